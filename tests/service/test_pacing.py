"""A burst of work leaves the loop time for its sockets."""

import asyncio
import socket

from moot.service.pacing import give_way


async def test_a_socket_is_read_before_a_burst_is_through_and_the_burst_keeps_its_order():
    near, far = socket.socketpair()
    reader, writer = await asyncio.open_connection(sock=near)
    done = []

    async def work(number):
        await give_way()
        done.append(number)
        far.send(b"x")

    with far:
        burst = asyncio.gather(*map(work, range(200)))
        await reader.read(1)
        assert len(done) < 20
        await burst
        writer.close()
    assert done == list(range(200))


async def test_those_who_leave_the_queue_hold_up_nobody():
    tasks = [asyncio.create_task(give_way()) for _ in range(20)]
    await asyncio.sleep(0)
    for task in tasks[3:-1]:
        task.cancel()
    await tasks[-1]
    assert [task.cancelled() for task in tasks] == [False] * 3 + [True] * 16 + [False]
