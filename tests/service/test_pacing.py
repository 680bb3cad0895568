"""A burst of work leaves the loop time for its sockets."""

import asyncio
import socket
import time

from support.waiting import until

from moot import Agent, Completion, Manager, Say, Team, Tool, ToolCall, select
from moot.runtime.opening import create, first_events
from moot.service.chats.supervising import run_supervised
from moot.service.pacing import give_way
from moot.service.teams.opening import open_teams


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
        assert len(done) < 100
        await burst
        writer.close()
    assert done == list(range(200))


async def test_the_queue_keeps_moving_when_tokens_fill_every_pass():
    burst, passes = asyncio.gather(*(give_way() for _ in range(100))), 0
    while not burst.done():
        busy_until = time.thread_time() + 0.04
        while time.thread_time() < busy_until:
            pass
        passes += 1
        await asyncio.sleep(0)
    assert passes < 20


async def test_those_who_leave_the_queue_hold_up_nobody():
    tasks = [asyncio.create_task(give_way()) for _ in range(20)]
    await asyncio.sleep(0)
    for task in tasks[3:-1]:
        task.cancel()
    await tasks[-1]
    assert [task.cancelled() for task in tasks] == [False] * 3 + [True] * 16 + [False]


async def test_a_turn_that_is_dropped_while_it_gives_way_takes_no_further_step():
    go, ready, paid = asyncio.Event(), [], []

    async def quick(chat):
        ready.append(chat.id)
        await go.wait()
        return "First."

    class Paying:
        async def complete(self, request, observer):
            await go.wait()
            return Completion("", (ToolCall("1", "pay"),))

    slow = Agent("slow", "Pay.", model=Paying(), tools=[Tool(lambda: paid.append(1), name="pay", approval=True)])
    team = Team([quick, slow], Manager(select=select.rule(after="user", together=["quick", "slow"], wait=1)))
    served, store = open_teams(team, None)
    for chat in "0123456789":
        await create(store, first_events(served.team("team", store), Say("Go."), id=chat))
    runs = asyncio.gather(*(run_supervised(served, store, chat) for chat in "0123456789"))
    await until(lambda: len(ready) == 10)
    go.set()
    assert [chat.status for chat in await runs] == ["finished"] * 10 and not paid
