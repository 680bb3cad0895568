"""Handoffs: their tools, their spelling in text, and when one is refused."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from moot.core import words
from moot.core.conditions import holds
from moot.core.gate import gate_after
from moot.core.members import END, USER, Member
from moot.core.ports import ToolSpec
from moot.core.state import State
from moot.core.team import TeamSpec

_PREFIX = "transfer_to_"
_CALL = r"transfer\\?_to(?:\\?_|[ \t]{0,2}\((?:\w{1,20} ?=)?)"
_OPENING = re.compile(
    rf"(?<![^\W_])(?:(?P<call>{_CALL})|hand[ _-]?off[ _*:]{{1,4}}to(?![^\W_]))[ \t*_`'\"“‘@:\[]{{0,6}}", re.IGNORECASE
)
_DECLINED = re.compile(r"(?:\bnot|n['’]t|\bnever|\bcannot)(?: (?:call|use|do|yet))?[ `*]*$", re.IGNORECASE)
_UNDECIDED = re.compile(r"\?|\b(?:if|once|when|unless|until|as soon as|after you|could|might)\b", re.IGNORECASE)
_CLAUSE_START = re.compile(r"(?:^|[^\w\s*`]|\n)[\s*_`]*$")
_CLOSING = re.compile(r"""(?:\(\))?[*_`'"”’\]]{0,4}[ ]?\)?[*_`\]]{0,3}[.!]?""")


@lru_cache(maxsize=1024)
def tool_names(targets: tuple[str, ...]) -> Mapping[str, str]:
    """Tool name -> target. Whatever the display names, these are valid at every provider and distinct."""
    out: dict[str, str] = {}
    untried: dict[str, Iterator[str]] = {}
    for target in targets:
        ascii_name = unicodedata.normalize("NFKD", target).encode("ascii", "ignore").decode()
        stem = _PREFIX + (re.sub(r"[^A-Za-z0-9_-]+", "_", ascii_name).strip("_")[:46] or "member")
        spellings = untried.setdefault(stem, _numbered(stem))
        out[next(name for name in spellings if name not in out)] = target
    return out


def _numbered(stem: str) -> Iterator[str]:
    yield stem
    yield from (f"{stem}_{n}" for n in itertools.count(2))


def describe(team: TeamSpec, member: Member, target: str) -> str:
    if described := member.exits[target].description:
        return described
    if target in team.roster:
        # Instructions are their member's own, so only a real description is shown to others.
        return team.roster[target].description
    return "The work is done." if target == END else "You need the user's reply."


def tool_specs(team: TeamSpec, member: Member) -> list[ToolSpec]:
    """Every declared handoff, allowed just now or not: a tool list that changes breaks providers' caches."""
    return [
        ToolSpec(
            name,
            f"{'End the chat' if to == END else f'Pass the floor to {to}'}. {describe(team, member, to)}".strip(),
            {"type": "object", "properties": {}},
        )
        for name, to in tool_names(tuple(member.exits)).items()
    ]


class Written(NamedTuple):
    target: str
    rest: str  # the text without its handoffs


class _Mention(NamedTuple):
    target: str
    start: int
    end: int
    call: bool  # transfer_to(...), rather than words
    alone: bool  # a clause of its own, so the text reads well without it


def written(team: TeamSpec, member: Member, text: str) -> Written | None:
    """The handoff in a member's text: the first call, else the first in words, a declared target before any other."""
    if not member.exits or not _OPENING.search(text):
        return None
    # Models often fence the bare call; that is no code sample.
    text = re.sub(rf"(?m)^```\w*\n({_CALL}[^\n]{{1,110}})\n```$", r"\1", text)
    found = [one for one in _mentions(team, member, words.prose(text)) if one.alone or one.target in member.exits]
    if not found:
        return None
    parts, at = [], 0
    for one in found:
        if one.alone:
            parts.append(text[at : one.start].rstrip("*_`["))
            at = one.end
    best = min(found, key=lambda one: (not one.call, one.target not in member.exits))
    return Written(best.target, "".join([*parts, text[at:]]).strip())


def _mentions(team: TeamSpec, member: Member, text: str) -> Iterator[_Mention]:
    aliases = {name.removeprefix(_PREFIX): to for name, to in tool_names(tuple(member.exits)).items()}
    finder, at = words.finder(tuple(dict.fromkeys([*team.names, USER, END, *aliases]))), 0
    for opening in _OPENING.finditer(text):
        start, position, call = opening.start(), opening.end(), bool(opening["call"])
        found = finder.at(text, position)
        if not found and text[position : position + 4].lower() == "the ":
            found = finder.at(text, position + 4)
        if not found and call and (stranger := re.match(r"[\w-]{1,100}", text[position : position + 100])):
            found = stranger[0], position + stranger.end()
        before = text[max(0, start - 200) : start]
        if start < at or not found or before.rpartition("\n")[2].lstrip().startswith(">"):
            continue
        name, end = found
        target, closing = name if name in team.roster else aliases.get(name, name), _CLOSING.match(text, end)
        at = closing.end() if closing else end
        if call and not _DECLINED.search(before):
            yield _Mention(target, start, at, True, True)
        elif not call and not words.negated(text, start):
            rest = re.split(r"[.!\n]", text[end : end + 200])[0]
            ends = not re.match(r"[ *_`]*\w", rest)
            if not _UNDECIDED.search(re.split(r"[.!?\n]", before)[-1] + rest) and (ends or target not in (USER, END)):
                yield _Mention(target, start, at, False, ends and bool(_CLAUSE_START.search(before)))


def refusal(team: TeamSpec, state: State, member: Member, target: str) -> str | None:
    """Why the member may not hand off to `target` now, in words for the member."""
    gate = gate_after(team, member.name)

    def obstacle(to: str) -> str | None:
        if to not in member.exits:
            return "it is not among your handoffs"
        if not gate.admits(to):
            return gate.excluded[to]
        guard = member.exits[to].when
        return f"it needs {guard}, which does not hold yet" if guard and not holds(guard, state) else None

    if (why := obstacle(target)) is None:
        return None
    others = ", ".join(to for to in member.exits if obstacle(to) is None)
    advice = f"You may hand off to {others}, or answer yourself." if others else "Please answer yourself."
    return f"The handoff to {target} was refused: {why}. {advice}"
