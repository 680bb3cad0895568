"""Running a coroutine from sync code, even where an event loop is already running, as in a notebook."""

from __future__ import annotations

import asyncio
import atexit
import contextlib
import os
import queue
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

from moot.calling import Job, sync_thread
from moot.core.errors import InputError
from moot.stores.forking import LOCK

T = TypeVar("T")

_TICK = 0.1  # Windows delivers Ctrl-C only between waits
_TIDYING = 3.0  # seconds for connections and tool servers to close


class Background:
    """An event loop on a thread of its own, so that Ctrl-C is heard even while a team's code blocks the loop.

    A chat then has `grace` seconds to record that it was cancelled. With `calls_back`, sync callbacks run on the thread
    that waits, since they may hold things that belong to it, such as a SQLite connection.
    """

    def __init__(self, grace: float = 0.4, *, calls_back: bool = False) -> None:
        self.loop = asyncio.new_event_loop()
        self._closing: asyncio.Future[None] = self.loop.create_future()
        self._grace, self._calls_back, self._patience = grace, calls_back, _TIDYING
        self._thread = threading.Thread(target=self._serve, name="moot-loop", daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self.loop):  # which cancels what is left at the end
            self.loop.run_until_complete(self._closing)

    def run(self, work: Coroutine[Any, Any, T], tick: Job = lambda: None) -> T:
        """Waits for the work, calling `tick` now and then. If the wait is broken off, the work is cancelled."""
        if threading.current_thread() is self._thread:
            work.close()
            raise InputError(
                "run_sync was called from async code that moot is running; use `await team.run(...)` there"
            )
        jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
        tasks: list[asyncio.Task[T]] = []
        done = threading.Event()

        def finish(_: object) -> None:
            done.set()
            jobs.put(lambda: None)

        def start() -> None:
            sync_thread.set(jobs.put if self._calls_back else None)
            tasks.append(self.loop.create_task(work))
            tasks[0].add_done_callback(finish)

        self.loop.call_soon_threadsafe(start)
        try:
            while not done.is_set():
                job = tick
                with contextlib.suppress(queue.Empty):
                    job = jobs.get(timeout=_TICK)
                job()
        except BaseException:
            self._patience = _TICK
            self.loop.call_soon_threadsafe(lambda: tasks[0].cancel())
            done.wait(self._grace)
            raise
        return tasks[0].result()

    def close(self) -> None:
        if self._thread.is_alive():
            self.loop.call_soon_threadsafe(self._closing.set_result, None)
            self._thread.join(self._patience)


_shared: dict[int, Background] = {}  # by process: a fork has no threads


def block_on(coroutine: Coroutine[Any, Any, T]) -> T:
    """Runs on one loop for the whole process, which keeps connections open between calls."""
    with LOCK:  # which a forked child never finds taken
        if os.getpid() not in _shared or _shared[os.getpid()].loop.is_closed():  # as sys.exit() leaves it
            _shared[os.getpid()] = Background(grace=5, calls_back=True)
    return _shared[os.getpid()].run(coroutine)


@atexit.register
def _close_connections() -> None:
    """The loop itself stays, as a later exit hook may yet run a chat."""
    if (shared := _shared.get(os.getpid())) and shared.loop.is_running():
        with contextlib.suppress(TimeoutError):
            asyncio.run_coroutine_threadsafe(shared.loop.shutdown_asyncgens(), shared.loop).result(_TIDYING)
