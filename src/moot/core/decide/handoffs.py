"""Handoffs: their tools, their spelling in text, and when one is refused."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from moot.core.decide.gate import gate_after
from moot.core.decide.roster import absent
from moot.core.log.state import State
from moot.core.model_api import ToolSpec
from moot.core.names import END, TRANSFER, USER
from moot.core.spec.conditions import holds
from moot.core.spec.members import Member
from moot.core.spec.team import TeamSpec
from moot.core.text import plain, words, written_calls

_CALL = r"transfer\\?_to(?:\\?_|[ \t]{0,2}\((?:\w{1,20} ?=)?)"
_OPENING = re.compile(
    rf"(?<![^\W_])(?:(?P<call>{_CALL})|hand[ _-]?off[ _*:]{{1,4}}to(?![^\W_]))[ \t*_`'\"“‘@:\[]{{0,6}}", re.IGNORECASE
)
_CLOSING = re.compile(r"""[*_`'"”’]{0,2}(?:,[^()\n]{0,200}\)| ?\)|\([^()\n]{0,200}\))?""")
_FENCED = re.compile(rf"^```\w*\n({_CALL}[^\n]{{1,110}})\n```$", re.MULTILINE)


@lru_cache(maxsize=1024)
def tool_names(targets: tuple[str, ...]) -> Mapping[str, str]:
    """Tool name -> target. Whatever the display names, these are valid at every provider and distinct."""
    out: dict[str, str] = {}
    untried: dict[str, Iterator[str]] = {}
    for target in targets:
        ascii_name = unicodedata.normalize("NFKD", target).encode("ascii", "ignore").decode()
        stem = TRANSFER + (re.sub(r"[^A-Za-z0-9_-]+", "_", ascii_name).strip("_")[:46] or "member")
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


def written(team: TeamSpec, member: Member, text: str) -> Written | None:
    """The plain handoff in a member's text: the first to a declared target, else the first."""
    if not member.exits or not (_OPENING.search(text) or "transfer_to" in text):
        return None
    text = _FENCED.sub(r"\1", text)  # models often fence the bare call; that is no code sample
    found = sorted([*_marked_up(team, member, text), *_plain(team, member, text)], key=lambda one: one.start)
    if not found:
        return None
    best = min(found, key=lambda one: one.target not in member.exits)
    return Written(best.target, plain.without(text, [(one.start, one.end) for one in found]))


def mentioned(team: TeamSpec, member: Member, text: str) -> tuple[str, ...]:
    """The declared targets to which the text may mean to hand off."""
    if not member.exits or not _OPENING.search(text):
        return ()
    targets = (one.target for one in _mentions(team, member, words.prose(text)))
    return tuple(dict.fromkeys(target for target in targets if target in member.exits))


def _marked_up(team: TeamSpec, member: Member, text: str) -> Iterator[_Mention]:
    for call in written_calls.marked_up(text):
        values = list(call.arguments.values()) if isinstance(call.arguments, dict) else []
        spelled = f"{TRANSFER}{values[0]}" if call.name == "transfer_to" and values else call.name
        if spelled.startswith(TRANSFER) and (mention := next(_mentions(team, member, spelled), None)):
            yield _Mention(mention.target, call.start, call.end)


def _plain(team: TeamSpec, member: Member, text: str) -> Iterator[_Mention]:
    text = words.prose(text)
    runs: list[_Mention] = []  # handoffs side by side make one sentence, in which the first counts
    for one in _mentions(team, member, text):
        if runs and not text[runs[-1].end : one.start].strip(" "):
            runs[-1] = runs[-1]._replace(end=one.end)
        else:
            runs.append(one)
    targets = {(one.start, one.end): one.target for one in runs}
    return (_Mention(targets[use], *whole) for use, whole in plain.among(text, targets, team.speakers))


def _mentions(team: TeamSpec, member: Member, text: str) -> Iterator[_Mention]:
    aliases = {name.removeprefix(TRANSFER): to for name, to in tool_names(tuple(member.exits)).items()}
    finder, at = words.finder(tuple(dict.fromkeys([*team.names, USER, END, *aliases]))), 0
    for opening in _OPENING.finditer(text):
        start, position = opening.span()
        found = finder.at(text, position)
        if not found and text[position : position + 4].lower() == "the ":
            found = finder.at(text, position + 4)
        if not found and opening["call"] and (stranger := re.match(r"[\w-]{1,100}", text[position : position + 100])):
            found = stranger[0], position + stranger.end()
        if found and start >= at:
            name, end = found
            closing = _CLOSING.match(text, end)
            at = closing.end() if closing else end
            yield _Mention(name if name in team.roster else aliases.get(name, name), start, at)


def refusal(team: TeamSpec, state: State, member: Member, target: str) -> str | None:
    """Why the member may not hand off to `target` now, in words for the member."""
    gate = gate_after(team, member.name).without(absent(team, state))

    def obstacle(to: str) -> str | None:
        if to not in member.exits:
            return "it is not among your handoffs"
        if state.turn and state.turn.among:  # the vote would be counted without it
            return "you are voting"
        if not gate.admits(to):
            return gate.excluded[to]
        guard = member.exits[to].when
        return f"it needs {guard}, which does not hold yet" if guard and not holds(guard, state) else None

    if (why := obstacle(target)) is None:
        return None
    others = ", ".join(to for to in member.exits if obstacle(to) is None)
    advice = f"You may hand off to {others}, or answer yourself." if others else "Please answer yourself."
    return f"The handoff to {target} was refused: {why}. {advice}"
