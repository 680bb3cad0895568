"""A chat's state: a fold over its events that needs no team.

A turn that may be open beside others has a `turn_id`, and a `Branch`: a copy of the state from when it opened, in
which it is the only open turn. So it reads neither the messages nor the variables of those beside it, and the code
that takes a turn need not know of them. What it said and set reaches the chat's own state when it is closed.
"""

from __future__ import annotations

import copy
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec.structs import replace

from moot.core.log import events as ev
from moot.core.log.plan import StepState
from moot.core.log.progress import Choosing, Done, Novelty
from moot.core.log.serial_state import ENDS_WAIT, SerialState
from moot.core.log.turn import Turn
from moot.core.names import END, USER

_CONTAINERS = (list, dict, set)


@dataclass(slots=True, eq=False)
class Branch:
    """An open turn with a `turn_id`. Its `state.stop` is why it cannot go on, and its `state.waiting` its wait."""

    chosen: ev.Chosen
    state: State
    opened: int
    writes: dict[str, Any] = field(default_factory=dict)
    updated: set[str] = field(default_factory=set)  # the writes that were made from the old value
    finished: ev.Finished | None = None
    finished_at: int = 0

    @property
    def can_move(self) -> bool:
        return not (self.finished or self.state.waiting or self.state.stop)

    @property
    def said(self) -> ev.Said | None:
        return self.finished.said if self.finished else None


@dataclass(slots=True, eq=False)
class Group:
    """The turns that one decision opened. In a graph, most are groups of one."""

    terms: ev.Grouped
    until: float | None = None  # the chat's `seconds` at which the late ones are dropped
    branches: list[Branch] = field(default_factory=list)
    interrupted: bool = False  # by a person
    joined: list[ev.Said] = field(default_factory=list)  # its messages that are in the transcript so far

    def is_overdue(self, seconds: float) -> bool:
        return self.until is not None and seconds >= self.until

    def came_to_nothing(self, seconds: float) -> bool:
        """Whether all its turns were late, or none of its messages cast its vote."""
        messages = [branch.said for branch in self.branches if branch.said]
        no_votes = self.terms.vote is not None and not any(said.vote for said in messages)
        return not self.interrupted and (no_votes if messages else self.is_overdue(seconds))


class ClosedGroup(NamedTuple):
    terms: ev.Grouped
    turns: tuple[ev.Chosen, ...]  # the dropped ones too
    messages: tuple[ev.Said, ...]


class State(SerialState):
    def __init__(self, events: Iterable[ev.Logged] = ()) -> None:
        super().__init__()
        self.branches: dict[int, Branch] = {}
        self.groups: dict[int, Group] = {}
        self.last_turn_id = 0
        self._closed_groups: dict[str, ClosedGroup] = {}  # the latest in which each member spoke
        for event in events:
            self.apply(event)

    def copy(self) -> State:
        """One that goes on by itself, without the open turns."""
        twin = copy.copy(self)
        vars(twin).update({name: one.copy() for name, one in vars(self).items() if isinstance(one, _CONTAINERS)})
        twin.choosing, twin.since_user = replace(self.choosing), replace(self.since_user, novelty=Novelty())
        twin.variables, twin.present = self.variables, self.present  # which are replaced when they change
        twin.turn, twin.branches, twin.groups = None, {}, {}
        return twin

    @property
    def open_turns(self) -> list[Turn]:
        return [self.turn] if self.turn else [branch.state.open for branch in self.branches.values()]

    @property
    def waits(self) -> list[ev.Waiting]:
        """Every open wait, in the order in which their turns opened."""
        if self.branches:
            return [branch.state.waiting for branch in self.branches.values() if branch.state.waiting]
        return [self.waiting] if self.waiting else []

    def group_of(self, member: str) -> ClosedGroup | None:
        """The group that the member's latest message is of, if any."""
        group = self._closed_groups.get(member)
        return group if group and self.latest[member].turn <= group.messages[-1].turn else None

    def latest_of(self, member: str) -> list[ev.Said]:
        """Its latest message, or one for each item of its latest list."""
        group = self.group_of(member)
        return [said for said in group.messages if said.speaker == member] if group else [self.latest[member]]

    def apply(self, event: ev.Logged) -> None:
        self.length += 1
        match event:
            case ev.InTurn() if event.turn_id:
                self._apply_to_branch(event)
            case ev.Grouped():
                self.groups[event.group] = Group(event, event.timeout and self.seconds + event.timeout)
            case ev.Paused():
                self.waiting = self.waits[0]
            case ev.Interrupted() if self.branches:
                self._interrupt_branches(event)
            case ev.Stopped() if self.branches:
                self._stop_branches(event)
            case ev.ToolFinished() | ev.ModelCalled(wasted=False, via=None):
                self._apply(event)
                self.unnoted += event.seconds
            case _:
                self._apply(event)

    def _interrupt_branches(self, event: ev.Interrupted) -> None:
        self.waiting = None
        for group in self.groups.values():
            group.interrupted = True
        for branch in self.branches.values():
            branch.state.stop = None
            branch.state._apply(event)

    def _stop_branches(self, stop: ev.Stopped) -> None:
        """Each is tried again, or asks again, if the chat goes on. A stop that waited for them still does."""
        ending = self.ending
        self._apply(stop)
        self.ending = ending
        for branch in self.branches.values():
            branch.state.stop = branch.state.waiting = None
            branch.state.open.was_cancelled |= stop.reason == "cancelled"

    def _apply_to_branch(self, event: ev.Logged) -> None:
        assert isinstance(event, ev.InTurn)
        if isinstance(event, ENDS_WAIT):
            self.waiting = None
        if isinstance(event, ev.Chosen):
            self._open_branch(event)
            return
        branch = self.branches[event.turn_id]
        match event:
            case ev.Said() | ev.Abandoned():
                self._close_branch(branch, event)
                return
            case ev.Finished():
                branch.finished, branch.finished_at = event, self.length
            case ev.Interrupted():  # any message that it had is dropped too
                branch.finished = branch.state.stop = None
            case ev.Clashed():
                del branch.writes[event.variable]
            case ev.VariablesSet():
                branch.writes |= event.values
                branch.updated.update(event.updated)
            case ev.ModelCalled() | ev.Trimmed() | ev.Summarized():
                self._apply(event)
            case ev.ToolFinished():
                self._note_long_result(event)
        branch.state._apply(event)
        if self.waiting:
            self.waiting = self.waits[0]

    def _open_branch(self, chosen: ev.Chosen) -> None:
        group_id, state = chosen.group or chosen.turn_id, self.copy()
        state.queue, state.stop, state.ending = (), None, None
        state._apply(chosen)
        if chosen.sees is not None:
            state.sees = frozenset({*chosen.sees, chosen.speaker, USER})
            state.latest = {name: said for name, said in state.latest.items() if name in state.sees or not said.turn}
        job = state.open.job
        if chosen.step and job not in self.unfinished:  # a step that is planned again may be worded anew
            job = next((key for key, turn in self.unfinished.items() if turn.speaker == chosen.speaker), job)
        if earlier := self.unfinished.pop(job, None):  # only one turn may take it up
            state.unfinished[state.open.job] = earlier
        branch = self.branches[chosen.turn_id] = Branch(chosen, state, self.length)
        self.groups.setdefault(group_id, Group(ev.Grouped(group_id, 1))).branches.append(branch)
        self.last_turn_id = chosen.turn_id
        self._advance_step(chosen, "running")
        self._note_decision(chosen)

    def _close_branch(self, branch: Branch, event: ev.Said | ev.Abandoned) -> None:
        turn, group = branch.state.open, self.groups[branch.chosen.group or event.turn_id]
        del self.branches[event.turn_id]
        if branch is group.branches[-1]:
            del self.groups[group.terms.group]
        self._set(branch.writes, turn.speaker)
        self.not_again |= branch.state.not_again
        if isinstance(event, ev.Abandoned):
            if earlier := branch.state.unfinished.get(turn.job):
                self.unfinished[turn.job] = earlier
            self._abandon(turn)
            self._advance_step(branch.chosen, "pending")
        else:
            # While a person's message is queued the manager decides nothing, so what it has yet to see collects.
            undecided = self.recent if group.joined or (self.queue and not self.decided) else ()
            self.set_at |= dict.fromkeys(branch.writes, self.length)
            self._record(event, turn, branch.state.changed)
            self.recent = (*undecided, *self.recent)
            group.joined.append(event)
            self.done[turn.speaker] = Done(branch.opened, self.length)
            failed = self.is_blank(event) or event.error or event.truncated or event.code_failed
            # A step that is handed on, or that has asked the user, goes on in the turn that follows.
            goes_on = event.handoff not in (None, END) or (turn.speaker == USER and branch.chosen.by == "handoff")
            self._advance_step(branch.chosen, "failed" if failed else "running" if goes_on else "done", event.turn)
        if branch is group.branches[-1] and branch.chosen.group:
            closed = ClosedGroup(group.terms, tuple(one.chosen for one in group.branches), tuple(group.joined))
            self._closed_groups |= {said.speaker: closed for said in group.joined}
        if branch is group.branches[-1] and group.came_to_nothing(self.seconds):  # so its decision is due again
            self.recent, self.choosing, self.decided = branch.state.recent, Choosing(), False

    def _advance_step(self, chosen: ev.Chosen, now: StepState, turn: int | None = None) -> None:
        if self.plan and chosen.step is not None:
            self.plan = self.plan.with_step(chosen.step, now, turn)
