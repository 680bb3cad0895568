"""Commands that look after stored chats: `chats`, `show` and `delete`."""

from __future__ import annotations

import asyncio
import contextlib
from pathlib import Path
from typing import get_args

import click
import msgspec

from moot.cli import phrases, plans, storage
from moot.cli.saving import save_files
from moot.cli.screen import Screen
from moot.cli.summary import summarise
from moot.cli.tables import print_listing
from moot.cli.terminal import err, harmless, one_line, out, print_json
from moot.cli.view import View
from moot.core.errors import InputError
from moot.core.log.chat import Chat
from moot.core.log.events import COMPLETE
from moot.core.log.result import Status
from moot.core.log.state import State
from moot.core.text.counting import count
from moot.runtime.opening import owner_name
from moot.runtime.work_folders import delete_chat
from moot.stores import Summary
from moot.stores.base import DamagedError

_COLUMNS = ("ID", "TEAM", "OWNER", "STATUS", "TURNS", "COST", "UPDATED", "TASK")
_PAGE = 50


@click.command()
@click.option(
    "--limit", type=click.IntRange(min=1), metavar="N", help=f"List the latest N. Default: {_PAGE}; in JSON, all."
)
@click.option("--all", "everything", is_flag=True, help="List every chat.")
@click.option("--status", type=click.Choice(get_args(Status)), help="List only those with this status.")
@click.option("--owner", metavar="NAME", help="List only this owner's.")
@click.option("--search", metavar="WORDS", help="List only those that have all these words.")
@click.option("--json", "as_json", is_flag=True, help="Print the list as JSON.")
@storage.store_option
def chats(
    limit: int | None,
    everything: bool,
    status: Status | None,
    owner: str | None,
    search: str | None,
    as_json: bool,
    store: str | None,
) -> None:
    """List chats, the latest first."""
    if limit and everything:
        raise InputError("give only one of --limit and --all")
    kept = storage.existing_store(store)
    page = None if limit or everything or as_json else _PAGE
    found = asyncio.run(kept.chats(page + 1 if page else limit, status=status, owner=owner_name(owner), search=search))
    if as_json:
        print_json(msgspec.to_builtins(found))
    elif found:
        print_listing(_COLUMNS, [_row(chat) for chat in found[:page]])
        if page and len(found) > page:
            err().print(f"These are the latest {page}. For more, add --limit N or --all.", style="dim")
    elif search:
        err().print("No chat has all those words.")
    elif owner:
        err().print(harmless(f"{owner} has no chat{f' that is {status}' * bool(status)}."))
    else:
        err().print(f"No chat is {status}." if status else "No chats yet. Start one with `moot run`.")


def _status(chat: Summary) -> str:
    if chat.damaged:
        return "damaged"
    if chat.unattended:
        return "unattended"
    return str(chat.reason) if chat.status == "finished" and chat.reason not in COMPLETE else chat.status


def _row(chat: Summary) -> tuple[str, ...]:
    return (
        harmless(chat.id),
        one_line(chat.team, 20),
        one_line(chat.owner or "", 30),
        _status(chat),
        str(chat.turns),
        "unknown" if chat.usd is None else phrases.money(chat.usd),
        phrases.day(chat.updated),
        one_line(chat.task),
    )


@click.command()
@click.argument("id")
@click.option("--why", is_flag=True, help="Add each decision in full.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.option("--cases", is_flag=True, help="Print its decisions as cases for `moot eval`.")
@click.option("--html", is_flag=True, help="Print it as one web page that needs no server.")
@click.option("--save-files", "folder", metavar="DIR", help="Save its files in this folder, and print their paths.")
@storage.store_option
def show(id: str, why: bool, as_json: bool, cases: bool, html: bool, folder: str | None, store: str | None) -> None:
    """Print a chat, with reasons and costs."""
    if as_json + cases + html + (folder is not None) > 1:
        raise InputError("give only one of --json, --cases, --html and --save-files")
    kept = storage.existing_store(store)
    log = storage.find(kept, id)
    state = State(log)
    id = state.started.id
    chat = Chat(state, asyncio.run(kept.mail(id)), asyncio.run(kept.summary(id)).unattended)
    if as_json:
        print_json(chat.to_dict())
    elif folder is not None:
        saved = 0
        for path in save_files(kept, chat, log, Path(folder)):
            out().print(harmless(str(path)))
            saved += 1
        err().print(f"Saved {count(saved, 'file')}." if saved else "This chat has no files.", style="dim")
    elif cases:
        from moot.analysis import cases_of

        for case in cases_of(log):
            print_json(case, indent=None)
    elif html:
        from moot.studio.page import chat_page

        click.echo(asyncio.run(chat_page(kept, chat.id)), file=out().file, nl=False)
    else:
        places = {one.chosen.turn_id: one.turn for one in chat.messages if one.chosen}
        view = View(Screen(out()), costs=True, why=why, places=places, outcomes=plans.outcomes(log))
        for event in storage.as_heard(kept, chat.id, log):
            view.see(event)
        view.rest()
        summarise(view.screen, chat, log, held=chat.status == "running" and not chat.unattended)


@click.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@storage.store_option
def delete(ids: tuple[str, ...], store: str | None) -> None:
    """Remove chats for good. Give each id in full."""
    kept = storage.for_deleting(store)
    for id in ids:
        storage.require_own(kept, id)
        with contextlib.suppress(DamagedError):
            storage.find(kept, id, whole_id=True)
    for id in dict.fromkeys(ids):
        asyncio.run(delete_chat(kept, id))
        out().print(harmless(f"Deleted {id}"))
