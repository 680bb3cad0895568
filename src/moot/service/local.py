"""Running a server's chats in its own process."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import time

from moot.core.errors import BusyError, InputError, StoreError
from moot.core.events import Started
from moot.core.state import State
from moot.service import metrics
from moot.service.attending import attend, ready_team
from moot.service.folder import Folder
from moot.service.runner import FullError
from moot.stores import Store, Summary
from moot.stores.base import UnknownChatError

SWEEP = 1.0  # seconds between looks for chats that nobody runs
GRACE = 3.0  # seconds that calls in flight get to finish, on the way out

_log = logging.getLogger("moot")


class LocalRunner:
    def __init__(self, folder: Folder, store: Store, max_chats: int) -> None:
        self._folder, self._store, self._max_chats = folder, store, max_chats
        self._slots = asyncio.Semaphore(max_chats)
        self._running: dict[str, asyncio.Task[None]] = {}
        self._woken: dict[str, int | None] = {}  # chat -> the wait whose time is up, if that is why
        self._foreign: set[Summary] = set()
        self._sweeper: asyncio.Task[None] | None = None
        self._leaving = False

    async def start(self) -> None:
        self._leaving = False
        self._sweeper = asyncio.create_task(self._sweep())

    async def stop(self) -> None:
        self._leaving = True
        if self._sweeper:
            self._sweeper.cancel()
        if tasks := list(self._running.values()):
            await asyncio.wait(tasks, timeout=GRACE)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def check(self) -> None:
        pass

    async def admit(self, started: Started) -> None:
        await ready_team(self._folder, self._store, started)
        if started.id not in self._running and len(self._running) >= self._max_chats:
            raise FullError(f"the limit of {self._max_chats} running chats is reached; try again, or raise --max-chats")

    async def wake(self, chat: str, expire: int | None = None) -> None:
        self._woken[chat] = expire
        if chat not in self._running:
            self._running[chat] = asyncio.create_task(self._run(chat))

    async def _run(self, chat: str) -> None:
        try:
            async with self._slots:
                while chat in self._woken and not self._leaving:
                    await self._attend(chat, self._woken.pop(chat))
        finally:
            del self._running[chat]

    async def _attend(self, chat: str, expire: int | None) -> None:
        try:
            done = await attend(
                self._folder, self._store, chat, leaving=lambda: self._leaving, hear=metrics.observer(), expire=expire
            )
        except (BusyError, UnknownChatError):  # another process runs it, or it has been deleted
            return
        except StoreError as error:
            _log.warning("chat %s will go on when the store is back: %s", chat, error)
        else:
            _log.info("chat %s is %s", chat, done.status)

    async def _sweep(self) -> None:
        while True:
            with contextlib.suppress(StoreError):  # requests and the readiness route report it
                found = await self._store.unattended(time.time())
                self._foreign.intersection_update(found)
                for summary in found:
                    if summary.id not in self._running and summary not in self._foreign:
                        await self._adopt(summary)
            await asyncio.sleep(SWEEP)

    async def _adopt(self, summary: Summary) -> None:
        with contextlib.suppress(UnknownChatError):
            state = State(await self._store.read(summary.id))
            if not await asyncio.to_thread(self._is_ours, state.started):
                self._foreign.add(summary)
            elif summary == await self._store.summary(summary.id):  # else the wait just read may be a later one
                overdue = state.waiting and summary.deadline is not None and summary.deadline <= time.time()
                await self.wake(summary.id, state.waiting.number if state.waiting and overdue else None)

    def _is_ours(self, started: Started) -> bool:
        """Servers of other folders may share the store, and even the names of their teams."""
        if started.path and self._folder.holds(started.path):
            return True
        try:
            source = self._folder.team(self._folder.entry_of(started), self._store, run_code=False).source
        except InputError:
            return False
        return source is not None and source.digest == started.digest
