"""The choices of speaker that people have corrected in the studio, which are kept as cases beside the team's file."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

from moot.analysis.tables import json_values, text_of

SUFFIX = ".corrections.jsonl"


def corrections_in(text: str) -> Iterator[tuple[int, str, int]]:
    """The line, chat and turn of each. The file is the user's to edit, so whatever names none is passed over."""
    for line, case in json_values(text):
        match case:
            case {"chat": str(chat), "turn": int(turn)}:
                yield line, chat, turn


def corrected_turns(team_file: str) -> dict[str, set[int]]:
    """By chat."""
    turns: dict[str, set[int]] = {}
    with contextlib.suppress(ValueError):  # there is no such file, or `moot eval` will say what is wrong with it
        for _, chat, turn in corrections_in(text_of(Path(team_file).with_suffix(SUFFIX), "corrections")):
            turns.setdefault(chat, set()).add(turn)
    return turns
