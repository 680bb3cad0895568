"""Server-sent events, with a limit on how many listen and on how long one may leave its data unread."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Coroutine
from typing import Any, TypeVar

import msgspec
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from moot.core.errors import MootError
from moot.service.chats.runner import FullError
from moot.timers import Deadline

T = TypeVar("T")

PATIENCE = 30.0  # seconds for which a listener may read nothing while data waits for it
KEEP_ALIVE = b": waiting\n\n"

_encode = msgspec.json.Encoder().encode


def message(data: object, *, name: str | None = None, id: int | None = None) -> bytes:
    head = ("" if id is None else f"id: {id}\n") + ("" if name is None else f"event: {name}\n")
    line = _encode(data)
    if not line.isascii():
        for mark in "\u2028\u2029\x85":  # some clients split lines at these too, though JSON lets them stand
            line = line.replace(mark.encode(), b"\\u%04x" % ord(mark))
    return b"%sdata: %s\n\n" % (head.encode(), line)


class Streams:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._held: set[asyncio.Task[Any]] = set()
        self.closing = False

    def admit(self) -> None:
        if len(self._held) >= self._limit:
            raise FullError(f"the limit of {self._limit} listeners is reached; try again, or raise --max-listeners")

    async def hold(self, receive: Receive, work: Coroutine[Any, Any, T]) -> T | None:
        """Does the work of one listener. None if that listener leaves first, or the server closes."""
        task, leaving = asyncio.create_task(work), asyncio.create_task(_disconnected(receive))
        self._held.add(task)
        try:
            await asyncio.wait([task, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._held.discard(task)
            task.cancel()
            leaving.cancel()
            await asyncio.wait([task])
        return None if task.cancelled() else task.result()

    def close(self) -> None:
        """Ends every stream, so that the server need not wait for them. Listeners resume from their last id."""
        self.closing = True
        for task in self._held:
            task.cancel()


class EventStream(Response):
    media_type = "text/event-stream"

    def __init__(self, streams: Streams, chunks: AsyncGenerator[bytes, None], if_cut: bytes = b"") -> None:
        self._streams, self._chunks, self._if_cut = streams, chunks, if_cut
        self.status_code, self.background = 200, None
        self.init_headers({"x-accel-buffering": "no"})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        with contextlib.suppress(TimeoutError, OSError):  # it reads nothing, or has gone
            whole = await self._streams.hold(receive, self._pump(send))
            async with asyncio.timeout(PATIENCE):
                await send({"type": "http.response.body", "body": b"" if whole else self._if_cut})

    async def _pump(self, send: Send) -> bool:
        # If the store is away or the chat is gone, the stream ends, and the listener's next request is told why.
        with contextlib.suppress(MootError):
            deadline = Deadline()
            async with contextlib.aclosing(self._chunks):
                with deadline:
                    async for chunk in self._chunks:
                        deadline.set(deadline.loop.time() + PATIENCE)
                        await send({"type": "http.response.body", "body": chunk, "more_body": True})
                        deadline.clear()
            return True
        return False


async def _disconnected(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
