"""The tasks of the turns that are open at once. Each takes its turn's steps, and all write through the one journal."""

from __future__ import annotations

import asyncio
import contextlib
from collections import deque
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from moot.calling import sync_thread
from moot.core.decide.steps import RunTurns
from moot.core.log import events as ev
from moot.runtime.inbox import Inbox
from moot.runtime.journal import Journal, TurnContext

TakeTurn = Callable[[TurnContext], Awaitable[None]]


class _Running(NamedTuple):
    task: asyncio.Task[None]
    context: TurnContext
    interrupted: ev.Interrupted | None  # as the turn was when the task began


class TurnTasks:
    def __init__(self, journal: Journal, inbox: Inbox) -> None:
        self._journal, self._inbox = journal, inbox
        self._running: dict[int, _Running] = {}

    async def run(self, step: RunTurns, take_turn: TakeTurn) -> None:
        """Sets going the turns that can move, and returns when they rest, mail comes, or the time is up."""
        self._reap()
        journal, queue = self._journal, deque[int]()
        for turn_id, branch in journal.state.branches.items():
            if not branch.can_move or turn_id in self._running:
                continue
            if branch.state.open.interrupted:  # it needs no place, or those ahead could keep the group from closing
                self._start(turn_id, take_turn)
            else:
                queue.append(turn_id)
        while queue or self._running:
            while queue and len(self._running) < journal.team.manager.max_parallel:
                self._start(queue.popleft(), take_turn)
            is_late = await self._news(step.until)
            if self._reap() or is_late or step.one_is_enough or self._inbox.mail:
                return
            await journal.commit()

    async def _news(self, until: float | None) -> bool:
        """Waits for mail or the end of a task. True if the time is up."""
        journal, news = self._journal, self._inbox.news
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(None if until is None else until - journal.seconds):
                await news.wait()
        news.clear()
        if is_late := until is not None and journal.seconds >= until:
            journal.tick()
        return is_late

    def _start(self, turn_id: int, take_turn: TakeTurn) -> None:
        async def run() -> None:
            sync_thread.set(None)  # on the one thread that called `run_sync`, sync code would run in a queue
            await take_turn(context)

        context = TurnContext(self._journal, turn_id)
        task = asyncio.create_task(run())
        task.add_done_callback(lambda _: self._inbox.news.set())
        self._running[turn_id] = _Running(task, context, context.state.open.interrupted)

    def _reap(self) -> bool:
        """True if a task ended before its turn came to rest. A turn's failure is in the log; the store's is raised."""
        broke_off = False
        for turn_id in [turn_id for turn_id, running in self._running.items() if running.task.done()]:
            if not (task := self._running.pop(turn_id).task).cancelled():
                task.result()
            branch = self._journal.state.branches.get(turn_id)
            broke_off |= branch is not None and branch.can_move
        return broke_off

    def recall_interrupted(self) -> None:
        """A model's call is cut off. A tool that has started is left to finish, so that its result is recorded."""
        for task, context, interrupted in self._running.values():
            if context.state.open.interrupted is not interrupted and not context.recalled:
                context.recalled = True
                if not context.tools_running:
                    task.cancel()

    async def finish(self) -> None:
        """Waits for each turn to end the step that it is taking."""
        for running in self._running.values():
            running.context.recalled = True
        if self._running:
            await asyncio.wait([running.task for running in self._running.values()])
        self._reap()

    async def cancel(self) -> None:
        tasks = [running.task for running in self._running.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        self._running.clear()
