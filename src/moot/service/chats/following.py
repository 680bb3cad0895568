"""A chat's events as they happen, whichever process is running it."""

from __future__ import annotations

import asyncio
import contextlib
import threading
from collections import deque
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field

from moot.core.log import events as ev
from moot.core.log.chat import Chat, Result
from moot.stores import Shown, Store
from moot.stores.base import UnknownChatError
from moot.stores.replies import ENDS_REPLY, forget_ended
from moot.stores.states import state_of
from moot.timers import Timer

QUIET = 5.0  # seconds after which the log is read anyway, in case news of it was lost
BACKLOG = 20_000  # tokens kept for a reader who lags; the log has the whole text of the rest

Batch = list[tuple[int | None, ev.Heard | Result]]  # each with its position in the log, if it is logged


async def follow(store: Store, chat: str, start: int = 0, *, stay: bool = False) -> AsyncGenerator[Batch, None]:
    """Each logged event from `start`, once and in order, with tokens between. While it is quiet, batches are empty.

    Unless it is to `stay`, it ends with a `Result` once the chat has stopped. A slow reader never slows the chat.
    """
    news, cursor = _Notices(), _Cursor(store, chat, start)
    async with store.watch(chat, news.hear):
        opened = await store.summary(chat)
        has_stopped = opened.reason is not None
        batch = await cursor.catch_up()
        while True:
            has_stopped |= any(isinstance(event, ev.Stopped) for _, event in batch)
            if has_stopped and not stay and (ending := await cursor.ending()):
                yield batch + ending
                return
            yield batch
            batch = []
            while not batch and (heard := await news.take()):
                batch = await cursor.take_in(heard)
            batch = batch or await cursor.catch_up()
            if has_stopped:  # it may since have been deleted, and its id given to someone else's chat
                now = await store.summary(chat)
                if now.created != opened.created:
                    raise UnknownChatError(chat)
                has_stopped = now.reason is not None


class _Notices(Timer):
    """What the store tells, from any thread."""

    def __init__(self) -> None:
        super().__init__()
        self._items: deque[Shown | int] = deque()
        self._thread = threading.get_ident()
        self._reader: asyncio.Future[None] | None = None

    def hear(self, item: Shown | int) -> None:
        if len(self._items) < BACKLOG:
            self._items.append(item)
        if threading.get_ident() == self._thread:
            self._wake()
        else:
            with contextlib.suppress(RuntimeError):  # the loop has closed
                self.loop.call_soon_threadsafe(self._wake)

    def expire(self) -> None:
        self._wake()

    def _wake(self) -> None:
        if self._reader and not self._reader.done():
            self._reader.set_result(None)

    async def take(self) -> list[Shown | int]:
        """Nothing, if it has been quiet."""
        if not self._items:
            self.set(self.loop.time() + QUIET)
            self._reader = self.loop.create_future()
            try:
                await self._reader
            finally:
                self.clear()
        taken = []
        while self._items:
            taken.append(self._items.popleft())
        return taken


@dataclass
class _Reply:
    """What a reader has had of one turn's reply."""

    writer: int
    must_discard: bool  # the reader may hold the start of it from before
    index: int = 0
    early: dict[int, ev.Live] = field(default_factory=dict)

    def in_order(self, shown: Shown) -> Batch:
        if shown.index == self.index and not (self.early or self.must_discard):
            self.index += 1
            return [(None, shown.event)]
        batch: Batch = []
        if shown.index == self.index or (shown.index > self.index and len(self.early) < BACKLOG):
            self.early[shown.index] = shown.event
        while (event := self.early.pop(self.index, None)) is not None:
            if self.must_discard and isinstance(event, ev.Token):
                batch.append((None, ev.Discard(event.turn, event.speaker, turn_id=event.turn_id)))
            batch.append((None, event))
            self.index, self.must_discard = self.index + 1, False
        return batch


class _Cursor:
    """How far one reader has come: in the log, and in the reply that each open turn is writing."""

    def __init__(self, store: Store, chat: str, start: int) -> None:
        self._store, self._chat = store, chat
        self._start = self._at = self._known_from = start
        self._unsent: deque[ev.Logged] = deque()  # read already, but there may be tokens to send first
        self._replies: dict[int, _Reply] = {}  # by `turn_id`
        self._ended: dict[int | None, int] = {}  # the log's length when each turn's last reply ended; None is all turns

    async def catch_up(self) -> Batch:
        self._unsent += await self._store.read(self._chat, self._at + len(self._unsent))
        return await self._up_to(self._at + len(self._unsent))

    async def take_in(self, heard: list[Shown | int]) -> Batch:
        batch: Batch = []
        for item in heard:
            if not isinstance(item, Shown):
                batch += await self._up_to(item)
                continue
            if item.at > self._at:
                batch += await self._up_to(item.at)
            if item.at < self._known_from:
                await self._look_back(item.at)
            batch += self._in_order(item)
        return batch

    async def ending(self) -> Batch:
        """The rest of the log and the result, if the chat has stopped."""
        if (await self._store.summary(self._chat)).reason is None:
            return []
        state = await state_of(self._store, self._chat)
        return [*await self._up_to(state.length), (None, Result(Chat(state)))] if state.stop else []

    async def _up_to(self, length: int) -> Batch:
        if length > self._at + len(self._unsent):
            self._unsent += await self._store.read(self._chat, self._at + len(self._unsent))
        batch: Batch = []
        while self._unsent and self._at < length:
            batch.append((self._at, event := self._unsent.popleft()))
            self._at += 1
            self._note_end(event, self._at)
            forget_ended(self._replies, [event])
        return batch

    async def _look_back(self, start: int) -> None:
        """A reader who came back may be told of a reply that began, or even ended, before where it went on."""
        for length, event in enumerate(await self._store.read(self._chat, start, self._known_from), start + 1):
            self._note_end(event, length)
        self._known_from = start

    def _note_end(self, event: ev.Logged, length: int) -> None:
        if isinstance(event, ENDS_REPLY | ev.Stopped):
            turn = None if isinstance(event, ev.Stopped) else event.turn_id
            self._ended[turn] = max(length, self._ended.get(turn, 0))

    def _in_order(self, shown: Shown) -> Batch:
        turn = shown.event.turn_id
        began = max(self._ended.get(turn, 0), self._ended.get(None, 0))
        if shown.at < began:
            return []
        reply = self._replies.get(turn)
        if reply is None or reply.writer != shown.writer:
            reply = self._replies[turn] = _Reply(shown.writer, reply is not None or self._start >= max(began, 1))
        return reply.in_order(shown)
