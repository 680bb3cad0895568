"""One process's hold on one chat: its state, its log in the store, and whoever listens."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Literal, Protocol

from msgspec.structs import replace

from moot.core import events as ev
from moot.core.choosing import teaches
from moot.core.inputs import Input
from moot.core.selectors import kind_of
from moot.core.state import State
from moot.core.stopping import over_budget
from moot.core.team import TeamSpec
from moot.runtime import tracing
from moot.stores import Claim, Shown, Summary


class Listener(Protocol):
    @property
    def live(self) -> bool:
        """Whether it wants tokens."""

    def hear(self, event: ev.Heard) -> None: ...

    async def caught_up(self) -> None:
        """The chat goes no further until this returns."""


@dataclass(frozen=True)
class Go:
    """How to advance a chat."""

    sent: Input | None = None
    listener: Listener | None = None
    resume: bool = True  # with nothing sent, whether a chat that stopped short goes on
    until: Callable[[State], bool] | None = None  # leaves the chat as it is once this holds
    outer: Journal | None = None  # of the team around this one
    if_held: Literal["wait", "fail", "take over"] = "wait"  # by another claim, as a stream just closed still is
    posted: Input | None = None  # mail that the caller has just sent, which another holder may have taken in
    # Given by a supervisor, which will run the chat again. The chat is left running once this holds, and also when
    # the task is cancelled or the store fails.
    leaving: Callable[[], bool] | None = None


class Journal:
    """The `Stage` on which a chat runs. Listeners hear of a logged event only once it is stored."""

    def __init__(self, team: TeamSpec, state: State, claim: Claim, go: Go) -> None:
        self.team, self.state, self.claim, self.listener, self.outer = team, state, claim, go.listener, go.outer
        self.live = go.listener is not None and go.listener.live
        self.leaving = go.leaving
        self.taken: list[int] = []  # mail that the pending events answer
        self.lesson: ev.Chosen | None = None  # a decision that `learned` has yet to be shown
        self.trace = tracing.begin(team, state)
        self._pending: list[ev.Logged] = []
        self._shown = 0  # since the last append
        self._writing = asyncio.Lock()
        self._zero = time.monotonic() - state.seconds

    def record(self, *events: ev.Logged) -> None:
        if events and isinstance(events[-1], ev.Stopped | ev.Waiting):
            self.tick()
        for event in events:
            if isinstance(event, ev.Waiting):
                event = replace(event, id=self.state.length)
            if isinstance(event, ev.Passed):
                event = replace(event, kind=kind_of(self.team.manager.selectors[event.entry]))
            self._pending.append(event)
            self.state.apply(event)
            if isinstance(event, ev.Chosen) and self.team.manager.learned and teaches(event):
                self.lesson = event
            if self.trace:
                self.trace.see(event)

    def tick(self) -> None:
        self.record(ev.Elapsed(round(time.monotonic() - self._zero, 6)))

    async def commit(self, *, durable: bool = False, wait: bool = True) -> None:
        async with self._writing:
            events, taken = self._pending.copy(), self.taken.copy()
            if not events and not taken:
                return
            summary = Summary.of(self.state, time.time())
            await self.claim.append(self.state.length - len(events), events, summary, taken, durable)
            del self._pending[: len(events)], self.taken[: len(taken)]
            if events:
                self._shown = 0
        if self.listener:
            for event in events:
                self.listener.hear(event)
            if wait:
                await self.listener.caught_up()

    def show(self, event: ev.Live) -> None:
        if self.listener:
            self.listener.hear(event)
        if self.live:
            self.claim.show(Shown(self.state.length - len(self._pending), self._shown, event))
            self._shown += 1

    def budget_stop(self) -> ev.Stopped | None:
        """A nested team is bound by the budgets of those around it too."""
        if self.team.manager.timed:
            self.tick()
        return over_budget(self.team, self.state) or (self.outer.budget_stop() if self.outer else None)

    def over_budget(self) -> bool:
        return self.budget_stop() is not None

    def tracing(self, call_id: str | None = None) -> AbstractContextManager[object]:
        return self.trace.current(call_id) if self.trace else nullcontext()
