"""One process's hold on one chat: its state, its log in the store, and whoever listens."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from msgspec.structs import replace

from moot.core.decide import long_results
from moot.core.decide.choosing import teaches
from moot.core.decide.groups import addressed
from moot.core.decide.queued import quoting
from moot.core.decide.roster import with_added
from moot.core.decide.stopping import over_budget
from moot.core.decide.verdict import judge
from moot.core.log import events as ev
from moot.core.log.state import State
from moot.core.model_api import Usage
from moot.core.redaction import Redaction, may_hold_secrets
from moot.core.run_context import OverBudget
from moot.core.spec.members import Agent
from moot.core.spec.selectors import kind_of
from moot.core.spec.team import LiveObjects, TeamSpec
from moot.core.storable import check_event
from moot.runtime import tracing
from moot.runtime.chat_files import StoredFiles
from moot.runtime.secrets import redaction_for
from moot.stores import Claim, Shown, Store, Summary
from moot.stores.replies import forget_ended

_RESTS = ev.Stopped | ev.Waiting | ev.Paused
_DURABLE = ev.ToolStarted | ev.Dispatched
_DRIFT = 1.0  # seconds by which the log's account of the time may be off, as a function's turn logs no call


class Listener(Protocol):
    @property
    def live(self) -> bool:
        """Whether it wants tokens."""

    def hear(self, event: ev.Heard) -> None: ...

    async def caught_up(self) -> None:
        """The chat goes no further until this returns."""


@dataclass(frozen=True)
class RunSettings:
    """What whoever runs the chat asks of this run.

    A server or a worker, which will run the chat again, gives `leaving`. The chat is then left running once that
    holds, and also when the task is cancelled or the store fails.
    """

    listener: Listener | None = None
    outer: TurnContext | None = None  # of the turn in which this chat is nested
    leaving: Callable[[], bool] | None = None
    as_tool: bool = False  # that turn calls it as a tool, which is left to finish
    resources: LiveObjects | None = None  # for this run, over the team's
    give_way: Callable[[], Awaitable[None]] | None = None  # lets more urgent work go before each step


class Journal:
    """The only writer of a running chat. Listeners hear of a logged event only once it is stored."""

    def __init__(self, team: TeamSpec, state: State, claim: Claim, settings: RunSettings, store: Store) -> None:
        self.state, self.claim, self.listener, self.outer = state, claim, settings.listener, settings.outer
        self.team = with_added(team, state)
        self.live = settings.listener is not None and settings.listener.live
        self.leaving, self.as_tool, self._give_way = settings.leaving, settings.as_tool, settings.give_way
        self.files = StoredFiles(store, state.started.id)
        self.objects: Mapping[str, Any] = {}  # for tools
        self.given: Mapping[str, Any] = {}  # those of them that came with this run
        self.taken: list[int] = []  # mail that the pending events answer
        self.lesson: ev.Chosen | None = None  # a decision that `learned` has yet to be shown
        self.trace = tracing.begin(self.team, state)
        self._pending: list[ev.Logged] = []
        self._shown: dict[int, int] = {}  # by `turn_id`, how many events its reply has had
        self._writer = int.from_bytes(os.urandom(4))
        self._writing = asyncio.Lock()
        self._zero = time.monotonic() - state.seconds - state.unnoted

    @cached_property
    def redaction(self) -> Redaction:
        return self.outer.redaction if self.outer else redaction_for(self.team)

    def record(self, *events: ev.Logged, turn_id: int = 0) -> None:
        """Every event of a running chat comes through here. Raises InputError, recording none, for a bad value."""
        for event in events:
            check_event(event)
        if any(map(_needs_the_time, events)):
            self.tick()
        for event in events:
            if _ends_a_turn(event) and abs(self.seconds - self.state.seconds - self.state.unnoted) > _DRIFT:
                self.tick()  # a fork or a restart goes on from the time that the log shows
            event = self.redaction.event(event) if may_hold_secrets(self.team, event) else event
            event = self._completed(addressed(event, turn_id) if turn_id else event)
            self._pending.append(event)
            self.state.apply(event)
            if isinstance(event, ev.Chosen) and self.team.manager.learned and teaches(event):
                self.lesson = event
            elif isinstance(event, ev.Joined):
                self.team = with_added(self.team, self.state)
            if self.trace:
                self.trace.see(event)

    def _completed(self, event: ev.Logged) -> ev.Logged:
        """With what is known only as it is logged."""
        match event:
            case ev.Said(at=None) | ev.Approved() | ev.Refused() | ev.Reviewed():
                return replace(event, at=time.time())
            case ev.Finished(said=ev.Said() as said):
                return replace(event, said=replace(said, at=time.time()))
            case ev.ToolFinished() if event.name != long_results.READ_ON.name:
                member = self.team.roster.get(event.speaker)  # secrets are masked by now, so a cut shows half of none
                return long_results.in_part(event, member) if isinstance(member, Agent) else event
            case ev.Stopped():
                return judge(self.team, self.state, event)
            case ev.Waiting():
                return replace(quoting(event, self.state.queue), id=self.state.length)
            case ev.Passed():
                return replace(event, kind=kind_of(self.team.manager.selectors[event.entry]))
        return event

    @property
    def seconds(self) -> float:
        """For which the chat has run by now."""
        return time.monotonic() - self._zero

    def tick(self) -> None:
        self.record(ev.Elapsed(round(self.seconds, 6)))

    async def commit(self, *, wait: bool = True) -> None:
        """The start of a tool call or a remote task is stored so that it would survive a power cut."""
        if wait and self._give_way and self._pending:
            await self._give_way()
        async with self._writing:
            events, taken = self._pending.copy(), self.taken.copy()
            if not events and not taken:
                return
            summary = Summary.of(self.state, time.time())
            durable = any(isinstance(event, _DURABLE) for event in events)
            await self.claim.append(self.state.length - len(events), events, summary, taken, durable)
            del self._pending[: len(events)], self.taken[: len(taken)]
            forget_ended(self._shown, events)
        if self.listener:
            for event in events:
                self.listener.hear(event)
            if wait:
                await self.listener.caught_up()

    def show(self, event: ev.Live) -> None:
        if self.listener:
            self.listener.hear(event)
        if self.live:
            index = self._shown.get(event.turn_id, 0)
            self.claim.show(Shown(self.state.length - len(self._pending), index, event, self._writer))
            self._shown[event.turn_id] = index + 1


def _ends_a_turn(event: ev.Logged) -> bool:
    return isinstance(event, ev.Finished) or (isinstance(event, ev.Said) and not event.turn_id)


def _needs_the_time(event: ev.Logged) -> bool:
    return isinstance(event, _RESTS) or (isinstance(event, ev.Grouped) and event.timeout is not None)


class TurnContext:
    """The `RunContext` of the turn with this `turn_id`. With none, of the manager and of a chat's only turn."""

    def __init__(self, journal: Journal, turn_id: int = 0) -> None:
        self.journal, self.turn_id, self.live, self.files = journal, turn_id, journal.live, journal.files
        self.state = journal.state.branches[turn_id].state if turn_id else journal.state
        self.budget_refusal: ev.Stopped | None = None  # what the latest look at the budgets found
        self.tools_running = 0  # in this turn, or in a chat nested in it
        self.recalled = False  # it is to go no further than the step that it is taking

    @property
    def team(self) -> TeamSpec:
        return self.journal.team

    @property
    def redaction(self) -> Redaction:
        return self.journal.redaction

    def outward(self) -> Iterator[TurnContext]:
        """This one, and those of the turns in which its chat is nested."""
        yield self
        if self.journal.outer:
            yield from self.journal.outer.outward()

    @property
    def must_leave(self) -> bool:
        journal = self.journal
        from_outside = journal.outer and not journal.as_tool and journal.outer.must_leave
        return bool(self.recalled or from_outside or (journal.leaving and journal.leaving()))

    def record(self, *events: ev.Logged) -> None:
        self.journal.record(*events, turn_id=self.turn_id)

    async def commit(self) -> None:
        await self.journal.commit()

    def show(self, event: ev.Live) -> None:
        self.journal.show(replace(event, turn_id=self.turn_id) if self.turn_id else event)

    def budget_stop(self, least: Usage | None = None) -> ev.Stopped | None:
        """The budgets are the whole chat's, and a nested team is bound by those around it too."""
        journal = self.journal
        if journal.team.manager.timed:
            journal.tick()
        own = over_budget(journal.team, journal.state, least)
        self.budget_refusal = own or (journal.outer.budget_stop(least) if journal.outer else None)
        return self.budget_refusal

    def require_budget(self, least: Usage | None = None) -> None:
        if stop := self.budget_stop(least):
            raise OverBudget(stop)

    def tracing(self, call_id: str | None = None) -> AbstractContextManager[object]:
        trace = self.journal.trace
        return trace.current(call_id, self.turn_id) if trace else nullcontext()
