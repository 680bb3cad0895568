"""`moot learned`: what a team's `learned` selector knows, and how it has done."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator

import click
import msgspec

from moot.cli import storage, teams
from moot.cli.tables import table
from moot.cli.terminal import harmless, out, print_json
from moot.core.text.counting import count
from moot.selectors.learned.report import Report, report
from moot.stores.lessons import lessons_in


@click.command()
@click.argument("path", metavar="TEAM")
@click.option("--reset", is_flag=True, help="Forget all of the team's lessons. Its chats stay.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@storage.store_option
def learned(path: str, reset: bool, as_json: bool, store: str | None) -> None:
    """Show or reset what a team has learned about routing."""
    kept = storage.for_team(storage.existing_store(store), path)
    with teams.loaded(path, kept, None, run_code=False) as team:
        found = asyncio.run(report(team, kept))
        forgotten = found.lessons + found.unused
        if reset:
            asyncio.run(lessons_in(kept).forget(team.name))
        if as_json:
            print_json({"team": team.name, "forgotten": forgotten} if reset else msgspec.to_builtins(found))
        elif reset:
            out().print(harmless(f"Forgot {count(forgotten, 'lesson')} of {team.name}"))
        else:
            unlisted = [] if team.manager.learned else ["\nThis team does not learn; add `learned` to its `select`."]
            out().print(harmless("\n".join([*_lines(found), *unlisted])))


def _lines(found: Report) -> Iterator[str]:
    unused = f", and {found.unused:,} that it cannot use" if found.unused else ""
    yield f"{found.team} has {count(found.lessons, 'lesson')}{unused}\n"
    rows = [[one.name or "(nobody fits)", f"{one.examples:,}", f"{one.lessons:,}"] for one in found.members]
    yield from table([["Choice", "examples", "lessons"], *rows])
    if found.after:
        yield ""
        rows = [[one.speaker, f"{one.lessons:,}", f"{one.confidence_needed:.0%}", one.state] for one in found.after]
        yield from table([["After", "lessons", "confidence needed", "state"], *rows])
    recent, audits, shadow = found.recent, found.audits, found.shadow
    yield f"\nDecided locally: {_share(recent.local, recent.local + recent.asked)} in {count(recent.chats, 'chat')}"
    yield f"Agreement in audits: {_share(audits.agreed, audits.sure)}"
    if shadow.total:
        yield f"In shadow, it would have decided: {_share(shadow.sure, shadow.total)}"
        yield f"Agreement in those: {_share(shadow.agreed, shadow.sure)}"


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%} ({part:,} of {whole:,})" if whole else "none yet"
