"""What is done about a chat that goes in circles in spite of a cue: another speaker, and then a stop."""

from __future__ import annotations

from typing import NamedTuple

from moot.core.decide import stall_cue
from moot.core.decide.floor import give_floor
from moot.core.decide.gate import gate_now, next_in_order
from moot.core.decide.novelty import WINDOW, may_be_cued, novelty
from moot.core.log import events as ev
from moot.core.log.state import State
from moot.core.spec.members import Executor, Human
from moot.core.spec.team import TeamSpec

_VERDICTS = 3  # of the manager's model, running


class _Stall(NamedTuple):
    speakers: tuple[str, ...]
    why: str
    cue: str
    certain: bool  # enough to stop for


def stalled(team: TeamSpec, state: State) -> list[ev.Logged]:
    """A redirect or a stop, if one is due."""
    if not (stall := _stall(team, state)):
        return []
    redirected = state.since_user.redirected > novelty(state).recovered
    gate, last = gate_now(team, state).without(_bound_to_groups(state)), state.last.speaker
    # In a graph, another speaker would be one whose work is done, and all that needs it would be done again.
    if redirected or not gate.candidates or team.manager.has_graph:
        return [ev.Stopped("stalled", stall.why + ", even after a redirect" * redirected)] if stall.certain else []

    def rank(name: str) -> tuple[bool, ...]:
        member = team.roster[name]
        return isinstance(member, Executor), name in stall.speakers, name == last, isinstance(member, Human)

    best = min(map(rank, gate.candidates))
    speaker = next_in_order(team, last, tuple(name for name in gate.candidates if rank(name) == best))
    return give_floor(team, state, gate, speaker, "stall", stall.why, cue=stall.cue)


def _bound_to_groups(state: State) -> dict[str, str]:
    """A redirect would ask these to speak without the question or the item that they need."""
    latest = (state.messages[said.turn].chosen for said in state.latest.values())
    return {one.speaker: "it needs a vote or an item" for one in latest if one and (one.among or one.item is not None)}


def stall_seen(team: TeamSpec, state: State) -> str:
    """How the chat is going in circles, if a redirect or a stop is due."""
    return stall.why if stalled(team, state) and (stall := _stall(team, state)) else ""


def _stall(team: TeamSpec, state: State) -> _Stall | None:
    since = state.since_user
    if len(set(since.idle)) < len(since.idle):  # someone has come round twice with nothing at all
        return _Stall(since.idle, stall_cue.added_nothing(since.idle), stall_cue.idle_cue(team, state), True)
    if not (may_be_cued(state) and (seen := novelty(state)).cued):
        return None
    planned = since.turns - (len(state.messages) - state.plan.made_after) if state.plan else 0
    first = max(seen.cued, since.redirected + 1, planned + 1)  # only what came after the last remedy counts against it
    stale = [one for one in seen.latest if one.repeats and one.number >= first]
    if len(stale) >= WINDOW - 1 and stale[-1].number == since.turns:
        speakers, certain = tuple(one.speaker for one in stale), sum(one.empty for one in stale) == WINDOW
        return _Stall(speakers, stall_cue.repeating(stale), stall_cue.stale_cue(team, state, stale), certain)
    last = state.messages[-min(_VERDICTS, since.turns) :]
    if sum(bool(one.chosen and stall_cue.NO_PROGRESS in one.chosen.passed) for one in last) == _VERDICTS:
        why = f"the manager's model has seen no progress for {_VERDICTS} turns"
        return _Stall(tuple(one.speaker for one in last), why, stall_cue.NO_PROGRESS_CUE, False)
    return None
