"""Keeps a burst of requests and of chats' steps from holding up the tokens that a server is passing on.

An event loop runs all that is ready before it looks at its sockets again. When hundreds of replies end together, that
is most of a second. So such work waits here, and only a little of it begins on each pass of the loop.
"""

from __future__ import annotations

import asyncio
import time
from collections import deque

_AT_ONCE = 2
_A_SECOND = 200  # more for each second of CPU that a pass takes, so that tokens cannot crowd all other work out

_queues: dict[asyncio.AbstractEventLoop, deque[asyncio.Future[None]]] = {}


async def give_way() -> None:
    """Returns at once if nothing else has come through on this pass of the loop. Otherwise first come, first served."""
    loop = asyncio.get_running_loop()
    if (queue := _queues.get(loop)) is None:
        _queues[loop] = deque()
        loop.call_soon(_admit, loop, time.thread_time())
    else:
        queue.append(admitted := loop.create_future())
        await admitted


def _admit(loop: asyncio.AbstractEventLoop, since: float) -> None:
    if not (queue := _queues[loop]):
        del _queues[loop]
        return
    now = time.thread_time()
    for _ in range(min(_AT_ONCE + int(_A_SECOND * (now - since)), len(queue))):
        if not (waiting := queue.popleft()).cancelled():
            waiting.set_result(None)
    loop.call_soon(_admit, loop, now)
