"""Timers that are seldom reached, and are put off with each token.

asyncio makes, sorts and cancels a timer for each `timeout` and for each change to one, which costs more than a token
does. So all of a loop's timers share one of asyncio's, and setting one only notes the time.
"""

from __future__ import annotations

import asyncio
import threading
from abc import ABC, abstractmethod
from contextvars import Context
from math import inf

_GRAIN = 0.02  # seconds between two looks through the timers, however many come due


class _Alarm:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.loop, self.rings = loop, inf
        self.timers: dict[Timer, float] = {}
        self._handle: asyncio.TimerHandle | None = None

    def ring_at(self, when: float) -> None:
        if self._handle:
            self._handle.cancel()
        # One pass later, so that what arrived while the loop was blocked is read first.
        self._handle, self.rings = self.loop.call_at(when, self.loop.call_soon, self._ring, context=Context()), when

    def _ring(self) -> None:
        now, self.rings = self.loop.time(), inf
        for timer in [timer for timer, when in self.timers.items() if when <= now]:
            del self.timers[timer]
            timer.expire()
        if self.timers:
            self.ring_at(max(min(self.timers.values()), now + _GRAIN))


class _Thread(threading.local):
    alarm: _Alarm | None = None  # of the loop that it last ran


_thread = _Thread()


class Timer(ABC):
    """Its `expire` is called once the time that was last set has come."""

    def __init__(self) -> None:
        loop, alarm = asyncio.get_running_loop(), _thread.alarm
        if alarm is None or alarm.loop is not loop:
            alarm = _thread.alarm = _Alarm(loop)
        self.loop, self._alarm = loop, alarm

    @abstractmethod
    def expire(self) -> None: ...

    def set(self, when: float) -> None:
        """By the loop's clock."""
        self._alarm.timers[self] = when
        if when < self._alarm.rings:
            self._alarm.ring_at(when)

    def clear(self) -> None:
        self._alarm.timers.pop(self, None)


class Deadline(Timer):
    """Raises TimeoutError in its `with` block, once its time has come or it is told to `expire`."""

    expired = False

    def __enter__(self) -> None:
        task = asyncio.current_task()
        assert task
        self._task, self._cancelling = task, task.cancelling()

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.clear()
        if self.expired and self._task.uncancel() <= self._cancelling and kind is asyncio.CancelledError:
            raise TimeoutError

    def expire(self) -> None:
        if not self.expired:
            self.expired = True
            self._task.cancel()
