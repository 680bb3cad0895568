"""`moot replay`: holding a team to one stored chat, or its manager to many."""

from __future__ import annotations

import asyncio
from collections import Counter
from pathlib import Path

import click
import msgspec

from moot.cli import storage, teams
from moot.cli.exits import INCOMPLETE
from moot.cli.tables import print_listing
from moot.cli.terminal import complain, err, harmless, one_line, out, print_json, reserved_stdout
from moot.core.errors import InputError
from moot.core.log.state import State
from moot.core.text.ages import seconds_in
from moot.core.text.counting import count
from moot.judging.replaying import running
from moot.judging.replaying.findings import Difference, Replay
from moot.judging.replaying.recording import Recording
from moot.stores import Store
from moot.stores.base import started_of

_LISTED = 20
_STYLES = {"+": "green", "-": "red", "@": "dim"}


@click.command()
@click.argument("id", required=False)
@click.option("--team", "path", metavar="TEAM", help="The team to try. Default: the chat's own, as it is now.")
@click.option("--save", metavar="FILE.jsonl", help="Write the chat to a file, for a test. ID may be such a file.")
@click.option("--no-prompts", is_flag=True, help="Compare only decisions, and let prompts differ.")
@click.option("--since", metavar="AGE", help="With no ID: only the chats of the last 12h, 7d or 8w.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="With no ID: only the latest N chats.")
@click.option("--of", "name", metavar="NAME", help="With no ID: the chats of the team with this name.")
@click.option("--json", "as_json", is_flag=True, help="Print what was found as JSON.")
@storage.store_option
def replay(
    id: str | None,
    path: str | None,
    save: str | None,
    no_prompts: bool,
    since: str | None,
    limit: int | None,
    name: str | None,
    as_json: bool,
    store: str | None,
) -> None:
    """Check a team against a stored chat, with no model or tool.

    It shows the first decision or prompt that differs, and then exits with 3. With no ID, it tries TEAM's manager on
    all of that team's chats, and lists the turns that would have gone to someone else.
    """
    if id and (since or limit or name):
        raise InputError("--since, --limit and --of choose among many chats; leave out the chat's id, or them")
    if not id and (save or not path):
        raise InputError("give a chat's id, which `moot chats` lists; or only --team, to try it on all its chats")
    if id and Path(id).suffix in (".yaml", ".yml") and Path(id).is_file():
        raise InputError(f"{id} is a team, and not a chat; to try it on all its chats, write --team {id}")
    with reserved_stdout():
        if id:
            found = _one(id, path, save, not no_prompts, store)
        else:
            found = _many(str(path), since, limit, name, not no_prompts, storage.existing_store(store))
        if as_json:
            print_json(msgspec.to_builtins(found))
        else:
            (_print_one if id else _print_many)(found)
    if found.differences:
        raise click.exceptions.Exit(INCOMPLETE)


def _one(id: str, path: str | None, save: str | None, prompts: bool, store: str | None) -> Replay:
    if id.endswith(".jsonl") or Path(id).name != id:
        kept, recording = storage.store_at(store), Recording.read(id)
    else:
        kept = storage.existing_store(store)
        recording = asyncio.run(Recording.stored(kept, State(storage.find(kept, id)[:1]).started.id))
    started = recording.started
    if save:
        recording.write(save)
        err().print(harmless(f"Saved chat {started.id} as {save}."))
        if not (path or started.path):
            raise click.exceptions.Exit
    if not (path or started.path):
        raise InputError(f"chat '{started.id}' began in a Python program; name its team, as in --team app.py:team")
    with teams.loaded(path or teams.file_of(started), kept, started.model, run_code=True, name=started.team) as team:
        return asyncio.run(running.replay(team, recording, prompts=prompts))


def _many(path: str, since: str | None, limit: int | None, name: str | None, prompts: bool, store: Store) -> Replay:
    seconds = None if since is None else seconds_in(since)
    if since is not None and not seconds:
        raise InputError("--since needs a number and one of s, m, h, d and w, such as 7d")
    with teams.loaded(path, store, None, run_code=True) as team:
        found = asyncio.run(running.backtest(team, name=name, seconds=seconds, limit=limit, prompts=prompts))
    if found.damaged:
        complain(f"left out, as they are damaged: {', '.join(found.damaged[:_LISTED])}", label="warning")
    if not found.chats:
        fix = asyncio.run(_where_chats_are(store))
        raise InputError(f"the store has no chat of '{name or path}'{' in that time' * bool(since)}; {fix}")
    return found


async def _where_chats_are(store: Store) -> str:
    latest = await store.chats(100)
    starts = [await started_of(store, one.id) for one in latest if not one.damaged]
    if names := ", ".join(dict.fromkeys(one.team for one in starts if not (one.comparison or one.dry_run))):
        return f"name the team whose chats to use with --of; the latest are of {names}"
    if compared := next((one.id for one in starts if one.comparison), None):
        return f"the chats of comparisons are left out, but you can replay one by its id, such as {compared}"
    return "dry runs are left out" if starts else "check --store"


def _print_one(found: Replay) -> None:
    for difference in found.differences:
        _print_difference(difference)
    if not found.differences:
        out().print(f"No difference in {count(found.decisions, 'decision')} and {count(found.prompts, 'prompt')}.")
    if found.unchecked_prompts and not found.differences:
        err().print(f"The log cannot tell whether {count(found.unchecked_prompts, 'other prompt')} changed.")


def _print_difference(difference: Difference) -> None:
    for line in harmless(str(difference)).splitlines():
        out().print(line, style=_STYLES.get(line[:1]))


def _print_many(found: Replay) -> None:
    kinds = Counter(one.kind for one in found.differences)
    moved = [one for one in found.differences if one.kind == "speaker"]
    if moved:
        rows = [
            (
                harmless(one.chat),
                str(one.turn),
                *(one_line(text, 40) for text in (one.recorded, one.now)),
                one_line(one.why),
            )
            for one in moved[:_LISTED]
        ]
        print_listing(("CHAT", "TURN", "RECORDED", "NOW", "BECAUSE"), rows)
        out().print(f"... and {len(moved) - _LISTED} more, which --json lists.\n" if len(moved) > _LISTED else "")
    out().print(f"Of {count(found.decisions, 'decision')} in {count(found.chats, 'chat')}, {len(moved)} would differ.")
    if unknown := kinds["unknown"] + kinds["prompt"]:
        first = next(one for one in found.differences if one.kind != "speaker")
        out().print(
            harmless(f"For {unknown} more, the manager's model would be asked something new, so the log cannot tell.")
        )
        out().print(harmless(f"The first is turn {first.turn} of chat {first.chat}."))
    if found.calls_saved:
        out().print(f"It would do without {count(found.calls_saved, 'recorded call')} to the manager's model.")
    if not found.differences:
        err().print("This compared only who speaks. To compare cues and prompts too, give the id of one chat.")
