"""What people send to a running chat. It is read between steps, and an urgent item cuts a step short."""

from __future__ import annotations

import asyncio
import contextlib

from moot.core.decide.accept import accept
from moot.core.errors import InputError, StoreError
from moot.core.log.inputs import Cancel, Input, Say
from moot.runtime.journal import Journal
from moot.timers import Deadline


class Inbox:
    def __init__(self) -> None:
        self.mail: dict[int, Input] = {}
        self.seen = 0
        self.step: Deadline | None = None  # the scope of the call in flight
        self.news = asyncio.Event()  # set when mail comes
        self._journal: Journal | None = None
        self._loop = asyncio.get_running_loop()
        self._fetches: set[asyncio.Task[None]] = set()

    async def open(self, journal: Journal) -> None:
        self._journal = journal
        await self.fetch()

    def close(self) -> None:
        self._journal = None
        for task in self._fetches:
            task.cancel()

    def note_mail(self) -> None:
        """Called by the store, from any thread."""
        with contextlib.suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._fetch_soon)

    def _fetch_soon(self) -> None:
        async def quietly() -> None:
            with contextlib.suppress(StoreError):  # the next commit will report it
                await self.fetch()

        task = self._loop.create_task(quietly())
        self._fetches.add(task)
        task.add_done_callback(self._fetches.discard)

    async def fetch(self) -> None:
        if self._journal:
            found = await self._journal.claim.inbox()
            self.mail |= {number: sent for number, sent in found.items() if number > self.seen}
            self.seen = max([self.seen, *found])
            if self.mail:
                self.news.set()
            if self.step and self.urgent:
                self.step.expire()

    @property
    def urgent(self) -> bool:
        mail = self.mail.values()
        return bool(mail) and (self.cancels or any(isinstance(sent, Say) and sent.interrupt for sent in mail))

    @property
    def cancels(self) -> bool:
        """One that names a wait which is over will be ignored, so nothing is cut off for it."""
        if not (self.mail and self._journal):
            return False
        waits = {None, *(id for wait in self._journal.state.waits for id in wait.ids)}
        return any(isinstance(sent, Cancel) and sent.wait in waits for sent in self.mail.values())

    def deliver(self) -> bool:
        """Applies the mail, oldest first. True if the chat was cancelled."""
        journal = self._journal
        assert journal
        for number in list(self.mail):
            sent = self.mail.pop(number)
            with contextlib.suppress(InputError):  # an answer that someone else's got ahead of
                journal.record(*accept(journal.team, journal.state, sent))
            journal.taken.append(number)
            if isinstance(sent, Cancel) and journal.state.stop:
                return True
        return False
