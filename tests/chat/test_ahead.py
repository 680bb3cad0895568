import asyncio

import pytest
from support.server import Calls, Drop, Hang, Status
from support.teams import served, speakers, team_of
from support.waiting import until

from moot import Cancel, select, stop

AHEAD = select.auto(ahead=True)


def after_request_to(server, member, answer):
    """The manager's answer, held back until the member's model has been called."""

    async def reply(body):
        await until(lambda: server.sent(member))
        await asyncio.sleep(0.03)
        return answer

    return reply


async def test_a_right_guess_is_the_turns_own_call_and_shows_nothing_early(server):
    server.script("chair", after_request_to(server, "a", "hm"), "a")
    team = team_of(served(server, "a", "Hello there."), "b", model=server.model("chair"), select=AHEAD, max_turns=1)
    events = [event async for event in team.stream("Go.")]
    kinds = [event.type for event in events]
    assert kinds.index("chosen") < kinds.index("token")
    assert "".join(event.text for event in events if event.type == "token") == "Hello there."
    assert (len(server.sent("a")), events[-1].chat.usage.members["a"].calls) == (1, 1)


@pytest.mark.parametrize("guessed", [Hang("secret draft"), Calls(("act", {})), Status(500)])
async def test_a_wrong_guess_is_dropped_runs_no_tool_and_is_paid_for(server, guessed):
    acted = []

    def act() -> None:
        acted.append(True)

    server.script("chair", after_request_to(server, "a", "b"))
    members = served(server, "a", guessed, tools=[act]), served(server, "b")
    events = [e async for e in team_of(*members, model=server.model("chair"), select=AHEAD, max_turns=1).stream("Go.")]
    chat = events[-1].chat
    assert (speakers(chat), acted, len(server.sent("a"))) == (["b"], [], 1)
    assert {event.speaker for event in events if event.type == "token"} == {"b"}
    assert [event.member for event in events if event.type == "model_called" and event.wasted] == ["a"]
    assert chat.usage.calls == len(server.requests) == 3


async def test_waste_counts_towards_budgets(server):
    server.script("chair", after_request_to(server, "a", "b"))
    members = served(server, "a", Hang()), served(server, "b")
    chat = await team_of(*members, model=server.model("chair"), select=AHEAD, stop=stop.tokens(20)).run("Go.")
    assert (chat.stop.reason, server.sent("b")) == ("budget", [])


async def test_a_guess_that_fails_is_retried_once_it_is_confirmed(server, quick_retries):
    server.script("chair", after_request_to(server, "a", "a"))
    team = team_of(served(server, "a", Drop(), "Whole."), "b", model=server.model("chair"), select=AHEAD, max_turns=1)
    events = [event async for event in team.stream("Go.")]
    assert "".join(event.text for event in events if event.type == "token") == "Whole."
    assert events[-1].chat.usage.members["a"].calls == 2


async def test_the_transcript_is_the_same_and_guesses_improve(server):
    order = "acbacbacbaabacb"

    async def run(entry):
        server.script("chair", *order)
        members = [served(server, name, lambda body: f"I have read {len(str(body))}") for name in "abc"]
        team = team_of(*members, model=server.model("chair"), select=entry, max_turns=len(order))
        events = [event async for event in team.stream("Go.")]
        return [(m.speaker, m.text) for m in events[-1].chat.messages], sum(getattr(e, "wasted", 0) for e in events)

    (plain, _), (ahead, wasted) = await run("auto"), await run(AHEAD)
    assert ahead == plain
    assert 0 < wasted <= 5


async def test_cancelling_leaves_no_call_running(server):
    server.script("chair", Hang())
    team = team_of(served(server, "a", Hang()), "b", model=server.model("chair"), select=AHEAD)
    running = asyncio.create_task(team.run("Go.", id="x"))
    await until(lambda: server.active >= 2)
    await team.send("x", Cancel())
    assert (await running).usage.calls == 2
    await until(lambda: not server.active, 5)
