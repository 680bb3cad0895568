"""Calling functions from the loop without blocking it: users' own, sync or async, and moot's slow ones."""

from __future__ import annotations

import asyncio
import contextvars
import functools
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Literal, TypeVar

from moot.core.errors import MootError
from moot.core.text.cleaning import tidy

T = TypeVar("T")
Job = Callable[[], None]

# Set under `run_sync`: hands a job to the thread that is blocked in that call.
sync_thread: contextvars.ContextVar[Callable[[Job], None] | None] = contextvars.ContextVar(
    "moot_sync_thread", default=None
)


def in_thread(function: Callable[[], T], *, daemon: bool = True) -> Future[T]:
    """Starts the function at once. Nobody who waits for it can cancel it.

    Not a pool: a function that hangs must not hold up others, or the interpreter's exit.
    """
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()
    threading.Thread(target=_settle, args=[future, function, BaseException], name="moot-call", daemon=daemon).start()
    return future


async def call(function: Callable[[], Any], where: Literal["loop", "thread", "own thread"]) -> Any:
    """Calls the function and awaits what it returns, if need be.

    A sync function runs on the thread that called `run_sync`, where its connections and thread-locals are. Failing
    that it runs `where` is given: the loop for quick ones, else a thread. "own thread" holds under `run_sync` too.
    """
    submit = None if where == "own thread" else sync_thread.get()
    here = inspect.iscoroutinefunction(function) or (submit is None and where == "loop")
    try:
        result = function() if here else await _elsewhere(function, submit)
        return await result if inspect.isawaitable(result) else result
    except SystemExit as error:  # it would end the loop, and every other chat on it
        raise RuntimeError(repr(error)) from error


async def _elsewhere(function: Callable[[], Any], submit: Callable[[Job], None] | None) -> Any:
    context = contextvars.copy_context()
    context.run(sync_thread.set, None)  # a chat that the function runs must not queue work behind the function itself
    work = functools.partial(context.run, function)
    if submit is None:
        return await asyncio.wrap_future(in_thread(work))
    future: Future[Any] = Future()

    def job() -> None:
        if future.set_running_or_notify_cancel():
            _settle(future, work, Exception)  # Ctrl-C is for the thread that called `run_sync`

    submit(job)
    return await asyncio.wrap_future(future)


def _settle(future: Future[T], function: Callable[[], T], caught: type[BaseException]) -> None:
    try:
        future.set_result(function())
    except (StopIteration, SystemExit, asyncio.CancelledError) as error:  # these would end the loop or its task
        future.set_exception(RuntimeError(repr(error)))
    except caught as error:
        future.set_exception(error)


def describe(error: BaseException) -> str:
    """An exception as text that can be logged. moot's own say what is wrong without their type."""
    text = tidy(str(error))
    return text if isinstance(error, MootError) else f"{type(error).__name__}: {text}".removesuffix(": ")
