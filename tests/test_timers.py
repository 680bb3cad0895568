"""Deadlines, which all share one of asyncio's timers."""

import asyncio

import pytest
from support.clock import skip
from support.waiting import until

from moot.timers import Deadline


async def held(deadline, seconds):
    with deadline:
        deadline.set(deadline.loop.time() + seconds)
        await asyncio.Event().wait()


async def test_each_expires_in_its_own_time_whatever_the_order_in_which_they_were_set():
    tasks = {seconds: asyncio.create_task(held(Deadline(), seconds)) for seconds in (3000, 1000, 2000)}
    await asyncio.sleep(0)
    for seconds in (1000, 2000, 3000):
        skip(1001)
        with pytest.raises(TimeoutError):
            await tasks.pop(seconds)
        assert not any(task.done() for task in tasks.values())


async def test_one_that_was_put_off_outlasts_its_first_time():
    deadline = Deadline()
    task, other = (asyncio.create_task(held(one, 1000)) for one in (deadline, Deadline()))
    await asyncio.sleep(0)
    deadline.set(deadline.loop.time() + 2000)
    skip(1001)
    await until(other.done)
    assert isinstance(other.exception(), TimeoutError) and not task.done()
    skip(1000)
    with pytest.raises(TimeoutError):
        await task


async def test_a_cancel_that_comes_with_the_deadline_stays_a_cancel():
    task = asyncio.create_task(held(deadline := Deadline(), 1000))
    await asyncio.sleep(0)
    deadline.expire()
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled()


async def test_one_whose_block_is_over_cancels_nothing():
    deadline = Deadline()
    with deadline:
        deadline.set(deadline.loop.time() + 1000)
    later = asyncio.create_task(held(Deadline(), 1000))
    await asyncio.sleep(0)
    skip(1001)
    with pytest.raises(TimeoutError):
        await later
    assert not deadline.expired
