"""Warnings about conditions that test for a speaker whom the team does not have."""

from __future__ import annotations

import re
from collections.abc import Iterator

from moot.analysis.settings import expressions
from moot.core.errors import Problem, suggest
from moot.core.limits import MISTAKES
from moot.core.names import USER
from moot.core.spec import conditions
from moot.core.spec.team import TeamSpec

_TEXT = r"""(?:[rR]?(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'))"""
_LIST = rf"\[\s*(?:{_TEXT}\s*(?:,\s*)?)*\]"
_SPEAKER = r"(?:\(\s*last\.speaker\s*\)|(?<![\w.])last\.speaker\b)(?:\.\w+\(\))*"
_METHOD = r"\.(?:startsWith|endsWith|contains|matches)"
# Text by itself is matched last, so that nothing inside it is taken for a test.
_TESTS = re.compile(
    rf"(?P<speaker>{_SPEAKER})(?:\s*[=!]=\s*(?P<name>{_TEXT}|\(\s*{_TEXT}\s*\))(?!\s*[+.])"
    rf"|\s+in\s*(?P<names>{_LIST})(?!\s*[+.])|(?P<method>{_METHOD})\(\s*(?P<part>{_TEXT})\s*\))"
    rf"|(?P<first>{_TEXT})\s*[=!]=\s*(?P<second>{_SPEAKER})(?!\s*[+.])|\+\s*{_TEXT}|{_TEXT}"
)


def in_conditions(team: TeamSpec) -> Iterator[Problem]:
    speakers = dict.fromkeys((*team.names, USER))
    vain = (
        (path, text)
        for path, expression in expressions(team)
        for text, test in dict.fromkeys(_speaker_tests(expression))
        if not _fits_one(text, test, speakers)
    )
    for number, (path, text) in enumerate(vain):
        fix = suggest(text[1:-1], speakers) if number < MISTAKES else "name a member"
        yield Problem(path, f"this tests the speaker for {text}, which fits no member; {fix}")


def _speaker_tests(expression: str) -> Iterator[tuple[str, str]]:
    """Each text that the speaker is compared with, and a test that holds for a speaker whom it fits."""
    for found in _TESTS.finditer(expression):
        speaker = found["speaker"] or found["second"]
        if found["method"]:
            yield found["part"], f"{speaker}{found['method']}({found['part']})"
        elif speaker:
            for text in re.findall(_TEXT, found["name"] or found["names"] or found["first"]):
                yield text, f"{speaker} == {text}"


def _fits_one(text: str, test: str, speakers: dict[str, None]) -> bool:
    if test == f"last.speaker == {text}" and text[0] in "'\"" and "\\" not in text:  # the usual case needs no CEL
        return text[1:-1] in speakers
    return any(conditions.holds_of_speaker(test, name) for name in speakers)
