"""Waiting for a condition to hold. Both return its value, and fail the test if the time runs out."""

import asyncio
import inspect
import time

SECONDS = 25  # less than the 30 after which moot drops an idle connection anyway, which would hide a leak


async def until(condition, seconds=SECONDS):
    """The condition may be async."""
    deadline = time.monotonic() + seconds
    while not (found := await asked if inspect.isawaitable(asked := condition()) else asked):
        assert time.monotonic() < deadline, "it did not happen in time"
        await asyncio.sleep(0.01)
    return found


def block_until(condition, seconds=SECONDS):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return found
