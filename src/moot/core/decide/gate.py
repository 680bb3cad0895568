"""The one gate: who may speak next. Every way of choosing goes through it."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import NamedTuple

from moot.core.decide.roster import absent
from moot.core.log import events as ev
from moot.core.log.state import State
from moot.core.names import END, USER
from moot.core.spec.team import TeamSpec


class Gate(NamedTuple):
    candidates: tuple[str, ...]
    excluded: dict[str, str]  # name -> why
    narrowed: bool = False

    def admits(self, name: str) -> bool:
        return name in self.candidates or name in (USER, END)

    def without(self, barred: dict[str, str]) -> Gate:
        candidates = tuple(name for name in self.candidates if name not in barred)
        return Gate(candidates, {**self.excluded, **barred}, self.narrowed)


def candidates_after(team: TeamSpec, speaker: str) -> tuple[str, ...]:
    """Who may follow `speaker`, by `transitions` and `repeat`, in member order."""
    manager, names = team.manager, team.names
    if (allowed := manager.transitions.get(speaker)) is not None:
        names = tuple(filter(set(allowed).__contains__, names))
    may_repeat = manager.repeat if isinstance(manager.repeat, bool) else speaker in manager.repeat
    return names if may_repeat else tuple(name for name in names if name != speaker)


def gate_after(team: TeamSpec, speaker: str) -> Gate:
    """Those candidates, and why each other member is none."""
    candidates, excluded = candidates_after(team, speaker), {}
    if len(candidates) < len(team.names):
        allowed, why = set(team.manager.transitions.get(speaker, team.names)), f"transitions: may not follow {speaker}"
        excluded = {name: why for name in team.names if name not in allowed}
        if speaker in team.roster and speaker not in candidates:
            excluded.setdefault(speaker, "repeat: may not speak twice running")
    return Gate(candidates, excluded)


def gate_now(team: TeamSpec, state: State, changes: Sequence[ev.Logged] = ()) -> Gate:
    """Who may follow the last message, or any of a group's, after any narrowing so far and these `changes`."""
    gate, *others = (gate_after(team, name) for name in dict.fromkeys(said.speaker for said in state.recent))
    if others:
        barred = {name: why for name, why in gate.excluded.items() if all(name in one.excluded for one in others)}
        gate = Gate(team.names, {}).without(barred)
    away = absent(team, state)
    for change in changes:
        if isinstance(change, ev.Joined):
            del away[change.member]
        elif isinstance(change, ev.Left):
            away[change.member] = "left the chat"
    gate = gate.without(away) if away else gate
    for passed in state.choosing.passes:
        if passed.narrowed is not None:
            kept = set(passed.narrowed)
            gate = gate.without({name: passed.why for name in gate.candidates if name not in kept})
            gate = gate._replace(narrowed=True)
    return gate


def next_in_order(team: TeamSpec, speaker: str, candidates: Container[str]) -> str:
    """The first candidate after `speaker` in member order. After an outsider, the first of all."""
    start = team.names.index(speaker) + 1 if speaker in team.roster else 0
    return next(name for name in team.names[start:] + team.names[:start] if name in candidates)
