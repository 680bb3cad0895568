"""Commands that look after a whole store: `copy`, `prune`, `export` and `erase`."""

from __future__ import annotations

import asyncio
import contextlib
import time

import click

from moot.cli import storage
from moot.cli.exits import FAILED
from moot.cli.terminal import complain, err, harmless, out
from moot.core.errors import BusyError, InputError
from moot.core.text.ages import seconds_in
from moot.core.text.counting import count
from moot.runtime.owners import erase_owner, export_owner, owned
from moot.runtime.work_folders import delete_chat
from moot.stores import Store, Summary, open_store, upkeep
from moot.stores.sqlite.folders import FolderStore

# click would quote a stray argument, which here may well be a URL with a password.
_STRAYS_ARE_OURS = {"allow_extra_args": True}
_dry_run_option = click.option("--dry-run", is_flag=True, help="List the chats, and delete none.")


def _refuse_strays(usage: str) -> None:
    if click.get_current_context().args:
        raise InputError(f"too many arguments; write `moot {usage}`")


@click.command(context_settings=_STRAYS_ARE_OURS)
@click.argument("source", metavar="FROM")
@click.argument("target", metavar="TO")
def copy(source: str, target: str) -> None:
    """Copy chats and lessons from one store to another.

    Each is a SQLite file or a Postgres URL. Nothing in TO is overwritten, so it is safe to run this again.
    """
    _refuse_strays("copy FROM TO")
    if not {source, target}.isdisjoint({"", ":memory:"}):
        raise InputError("FROM and TO must each be the path of a SQLite file, or a Postgres URL")
    old, new = open_store(source), open_store(target)
    if path := storage.missing_file(old):
        raise InputError(f"there is no file {path} to copy from")
    copied = asyncio.run(upkeep.copy(old, new))
    for chat, why in copied.left.items():
        complain(f"chat '{chat}' was not copied: {why}", label="warning")
    already = f"; {count(copied.there_already, 'chat')} there already" if copied.there_already else ""
    out().print(f"Copied {count(copied.chats, 'chat')} and {count(copied.lessons, 'lesson')}{already}")
    if copied.left:
        raise click.exceptions.Exit(FAILED)


@click.command(context_settings=_STRAYS_ARE_OURS)
@click.option("--older-than", "age", required=True, metavar="AGE", help="Since its last event: 90m, 12h, 30d or 8w.")
@click.option("--waiting", is_flag=True, help="Also remove the chats that have waited for a person that long.")
@_dry_run_option
@storage.store_option
def prune(age: str, waiting: bool, dry_run: bool, store: str | None) -> None:
    """Remove old chats that have stopped, for good.

    Chats that are running stay, however old. Unless a store is named, so do those of other folders' teams.
    """
    _refuse_strays("prune --older-than AGE --store PATH_OR_URL")
    if (seconds := seconds_in(age)) is None:
        raise InputError("--older-than needs a number and one of s, m, h, d and w, such as 30d")
    before = time.time() - seconds
    kept = storage.for_deleting(store)
    pruned = asyncio.run(_prune(kept, before, waiting, dry_run))
    out().print(f"{'Would delete' if dry_run else 'Deleted'} {count(pruned, 'chat')}")
    _note_scope(kept)


@click.command(context_settings=_STRAYS_ARE_OURS)
@click.argument("owner")
@click.argument("to", metavar="FILE.zip")
@storage.store_option
def export(owner: str, to: str, store: str | None) -> None:
    """Write an owner's chats, files and lessons to a zip."""
    _refuse_strays("export OWNER FILE.zip --store PATH_OR_URL")
    kept = _for_owners(store)
    exported = asyncio.run(export_owner(kept, owner, to))
    out().print(harmless(f"Exported {count(exported, 'chat')} to {to}"), soft_wrap=True)
    _note_scope(kept)


@click.command(context_settings=_STRAYS_ARE_OURS)
@click.argument("owner")
@_dry_run_option
@storage.store_option
def erase(owner: str, dry_run: bool, store: str | None) -> None:
    """Remove an owner's chats, files and lessons, for good.

    Those of their chats that are running are cancelled first.
    """
    _refuse_strays("erase OWNER --store PATH_OR_URL")
    kept = _for_owners(store)
    if dry_run:
        chats = asyncio.run(owned(kept, owner))
        out().print(harmless("\n".join([*chats, f"Would delete {count(len(chats), 'chat')}"])))
    else:
        out().print(f"Deleted {count(asyncio.run(erase_owner(kept, owner)), 'chat')}")
    _note_scope(kept)


def _for_owners(store: str | None) -> Store:
    """A mistyped path must not pass for a store that has nothing of an owner."""
    if path := storage.missing_file(storage.store_at(store)):
        raise InputError(f"there is no store at {path}; check --store or MOOT_STORE")
    return storage.for_deleting(store)


def _note_scope(kept: Store) -> None:
    if isinstance(kept, FolderStore):
        note = f"Only this folder's chats were looked at. For every folder's, add {storage.whole_store_option(kept)}"
        err().print(harmless(note), soft_wrap=True)


async def _prune(store: Store, before: float, waiting: bool, dry_run: bool) -> int:
    pruned = 0

    async def one(listed: Summary) -> None:
        nonlocal pruned
        if dry_run:
            out().print(harmless(listed.id))
            pruned += 1
        elif await store.summary(listed.id) == listed:  # else someone has gone on with it since it was listed
            with contextlib.suppress(BusyError):
                await delete_chat(store, listed.id)
                pruned += 1

    await upkeep.for_each(store, one, "finished", before)
    await upkeep.for_each(store, one, "failed", before)
    if waiting:
        await upkeep.for_each(store, one, "waiting", before)
    return pruned
