"""The decision step: what a chat does next, from its team and its state alone."""

from __future__ import annotations

from moot.core.decide import graph, groups, plans, queued, votes
from moot.core.decide.choosing import choose, handed, speak_again
from moot.core.decide.floor import out_of_turns, turns_left
from moot.core.decide.gate import gate_now
from moot.core.decide.stall import stalled
from moot.core.decide.steps import Check, Consult, Fail, Record, Rest, RunTurns, Step
from moot.core.decide.stopping import content_stop, over_budget
from moot.core.decide.turns import continue_turn, drop, settle
from moot.core.log import events as ev
from moot.core.log.state import State
from moot.core.names import END, USER
from moot.core.spec.team import TeamSpec


def decide(team: TeamSpec, state: State) -> Step:
    if state.queue and state.stop and state.stop.reason not in ev.HALTED:  # a message sets the chat going again
        wrote = f"{state.queue[0].speaker} wrote again"
        return Record(drop(team, state, wrote) if state.open_turns else queued.released(team, state, state.queue))
    if state.stop or state.waiting:
        return Rest()
    if state.groups:
        return _while_several_are_open(team, state)
    if state.ending:
        return Record([state.ending])
    if state.turn and state.turn.interrupted:  # no budget stands in the way of learning a call's outcome
        return settle(team, state)
    step = continue_turn(team, state) if state.turn else _between_turns(team, state)
    assert step
    if not isinstance(step, Record | Check) and (stop := over_budget(team, state)):
        return Record([stop])
    return step


def _between_turns(team: TeamSpec, state: State) -> Record | Check | Consult | None:
    """What the manager does about the latest messages. In a graph, other turns may be open meanwhile."""
    if state.again in team.roster and not state.queue:
        return Record(speak_again(team, state, str(state.again)))
    if lapsed := votes.lapsed(team, state):
        return Record(lapsed)
    if not state.choosing.passes and (stop := content_stop(team, state)):
        return stop
    if state.queue:
        return Record(queued.released(team, state, state.queue))
    if state.choosing.passes:
        return choose(team, state)
    # These cost nothing, so no limit stands in their way.
    if next((said.handoff for said in state.recent if said.handoff), None) in (USER, END):
        return Record(handed(team, state, gate_now(team, state)))
    if state.branches:  # which must not be dropped for a limit that each turn meets for itself
        return choose(team, state)
    if (budget := over_budget(team, state)) and not team.manager.overlaps:
        return Record([budget])
    if turns_left(team, state) <= 0 and not team.manager.overlaps:  # a graph may yet prove to be done
        return Record([out_of_turns(team)])
    if team.manager.stall and not team.manager.plan and (events := stalled(team, state)):
        return Record(events)
    return choose(team, state)


def _while_several_are_open(team: TeamSpec, state: State) -> Step:
    """Each open turn takes its own steps. These are the chat's: dropping, closing and, in a graph, opening more."""
    for group in state.groups.values():
        if late := groups.late(state, group):
            return Record(late)
    branches = state.branches.values()
    moving, waiting = any(branch.can_move for branch in branches), any(branch.state.waiting for branch in branches)
    over = [group for group in state.groups.values() if all(branch.finished for branch in group.branches)]
    # What stops the chat is put off until the other turns have gone as far as they can.
    closings = ((group, groups.closing(team, state, group)) for group in over)
    ready = [(group, step) for group, step in closings if not ((moving or waiting) and _stops(step))]
    if dropped := [step for group, step in ready if not any(branch.said for branch in group.branches)]:
        return dropped[0]
    # A decision that waits for turns to be dropped is about the latest messages, so no others may join before it.
    if not (team.manager.overlaps and any(one.state.open.interrupted and not one.finished for one in branches)):
        if team.manager.overlaps and not (state.queue or state.ending) and (step := _in_a_graph(team, state)):
            return step
        if ready:
            return ready[0][1]
    if moving:
        deadlines = (group.until for group in state.groups.values())
        until = min((until for until in deadlines if until and until > state.seconds), default=None)
        may_end_early = any(group.terms.wait is not None or group.terms.early for group in state.groups.values())
        return RunTurns(until, one_is_enough=team.manager.overlaps or may_end_early)
    if waiting:
        return Record([ev.Paused()])
    stops = [branch.state.stop for branch in branches if branch.state.stop and not branch.finished]
    failures = [stop.detail for stop in stops if stop.reason == "error"]
    return Fail("; ".join(list(dict.fromkeys(failures))[:5])) if failures else Record([stops[0]])


def _in_a_graph(team: TeamSpec, state: State) -> Step | None:
    starts = plans.starts if team.manager.plan else graph.starts
    step = Record(starts(team, state)) if state.decided else _between_turns(team, state)
    if not isinstance(step, Record):
        return step
    events = graph.making_way(team, state, step.events)
    return Record(events) if events else None


def _stops(step: Record | Fail) -> bool:
    return isinstance(step, Fail) or isinstance(step.events[-1], ev.Stopped)
