"""`moot import`: a Waldiez flow or an AutoGen Studio team becomes a team file."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

import click
from rich.text import Text

from moot import importers
from moot.cli import hints
from moot.cli.terminal import harmless, out
from moot.core.errors import ConflictError, InputError
from moot.importers.draft import OPENING_FILE, TEAM_FILE
from moot.importers.names import slug
from moot.teamfile import saving

_HEADINGS = {"kept": "Kept", "changed": "Changed", "dropped": "Dropped", "needed": "Before you run it"}


@click.command("import")
@click.argument("path", metavar="FILE")
@click.option("-o", "--output", default=".", metavar="DIR", help="The folder for team.yaml. Default: this one.")
@click.option("--team", "picked", metavar="NAME", help="Import only this team of a gallery, by its name or number.")
@click.option("--force", is_flag=True, help="Overwrite files that exist.")
def import_(path: str, output: str, picked: str | None, force: bool) -> None:
    """Turn a Waldiez flow or an AutoGen Studio team into a team file.

    Each team of a gallery gets a folder of its own in DIR. None of the file's code is run.
    """
    try:
        teams = importers.convert(_read(path), picked)
    except InputError as error:
        if path.lower().endswith(".py") and os.path.isfile(path):  # noqa: PTH113 (never raises)
            run = hints.command("exec", path)
            raise InputError(f"{path} is a Python program, not an exported team; to run it on moot: {run}") from None
        raise InputError(f"{path}: {error}") from None
    folders = [Path(output, slug(one.name) if len(teams) > 1 else "") for one in teams]
    placed = list(zip(teams, folders, strict=True))
    _write({folder / name: text for one, folder in placed for name, text in one.files.items()}, force)
    for one, folder in placed:
        _report(one, folder)
    if len(teams) > 1:
        out().print(f"This gallery has {len(teams)} teams. To import just one, add --team with its name or number.")


def _read(path: str) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return file.read(importers.FILE_BYTES + 1)
    except (FileNotFoundError, ValueError):
        raise InputError("there is no such file; check the path") from None
    except OSError as error:
        raise InputError(f"the file cannot be read: {error.strerror}") from None


def _write(files: Mapping[Path, str], force: bool) -> None:
    try:
        saving.write_all({path: text.encode() for path, text in files.items()}, overwrite=force)
    except InputError as error:
        advice = "give another folder with -o" + ", or add --force" * isinstance(error, ConflictError)
        raise InputError(f"{error}; {advice}") from None


def _report(team: importers.Imported, folder: Path) -> None:
    console = out()
    wrote = ", ".join(str(folder / name) for name in team.files)
    console.print(harmless(f"{team.name}: wrote {wrote}" if wrote else f"{team.name}: not imported"))
    for outcome, heading in _HEADINGS.items():
        notes = [(note.subject, note.text) for note in team.notes if note.outcome == outcome]
        if outcome == "kept":
            subjects = dict.fromkeys(subject for subject, _ in notes)
            notes = [(name, ", ".join(text for subject, text in notes if subject == name)) for name in subjects]
        if notes:
            console.print(Text(f"\n{heading}", style="bold"))
            console.print(harmless("\n".join(f"  {subject}: {text}" for subject, text in notes)))
    if team.files:
        file = str(folder / TEAM_FILE)
        opening = team.files.get(OPENING_FILE, "").strip()
        short = 0 < len(opening) <= 200 and opening.isprintable() and not opening.startswith("-")
        run = hints.command("run", file, opening if short else "your message")
        console.print(harmless(f"\nNext:\n  {hints.command('check', file)}\n  {run}"))
    console.print()
