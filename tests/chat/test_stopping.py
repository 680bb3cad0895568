import asyncio

import pytest
from support.server import Status
from support.teams import agent, served, speakers, team_of

from moot import Agent, Function, Manager, Team, TeamError, stop
from moot.select import rule
from moot.testing import Scripted


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("APPROVED", None),
        ("**APPROVED**", None),
        ("✅ APPROVED!", None),
        ("Looks right. APPROVED.", "Looks right."),
        ("Looks right - **APPROVED**", "Looks right"),
        ("APPROVED: ship it.", "ship it."),
        ("_APPROVED_\n\nShip it.", "Ship it."),
        ("Fine.\n\n## APPROVED\n\nShip it.", "Fine.\n\nShip it."),
        ("No issues, APPROVED", "No issues"),
        ("I can't find a fault so APPROVED", "I can't find a fault so"),
        ("It does not leak. APPROVED", "It does not leak."),
        ("```py\nx = f(1)\n```\nAPPROVED", "```py\nx = f(1)\n```"),
        ('He said "yes" APPROVED', 'He said "yes"'),
        ("1. ```py\n   x\n   ```\nAPPROVED", "1. ```py\n   x\n   ```"),
        ("APPROVED: no issues found", "no issues found"),
        ("Tell me if you need more APPROVED", "Tell me if you need more"),
        ("Use f(x) APPROVED", "Use f(x)"),
        ("很好APPROVED。", "很好"),
    ],
)
async def test_says_stops(text, answer):
    chat = await team_of(agent("a", text), stop=stop.says("APPROVED"), max_turns=1).run("Go.")
    assert (chat.stop.reason, chat.complete, chat.answer, chat.last.text) == ("says", True, answer, text)


@pytest.mark.parametrize(
    "text",
    [
        "approved",
        "NOT APPROVED",
        "This is not **APPROVED**.",
        "It isn't yet APPROVED",
        "I cannot say that this is APPROVED",
        "NOT_APPROVED",
        "Needs tests before it can be APPROVED.",
        "Fix line 3 to get APPROVED",
        "Fix the bug and then it will be APPROVED",
        "APPROVED? No.",
        "APPROVED: false",
        "APPROVED once you add tests",
        "This is not, in my view, APPROVED.",
        "I can't say this is tested and APPROVED",
        "Status: NOT - APPROVED",
        "x\n" + "~" * 200_000 + "` APPROVED x",
        "UNAPPROVED",
        "UN-APPROVED",
        "APPROVED_BY is unset",
        "I will say APPROVED when it is right.",
        "```\nAPPROVED\n```",
        "Try:\n~~~\nAPPROVED",
        "```\nx\n```\nthen APPROVED\n```\ny\n```",
    ],
    ids=lambda text: text[:40],
)
async def test_says_does_not_stop(text):
    chat = await team_of(agent("a", text), stop=stop.says("APPROVED"), max_turns=1).run("Go.")
    assert (chat.stop.reason, chat.answer) == ("max_turns", text)


async def test_the_task_and_other_members_cannot_give_the_stop_word():
    team = team_of(
        agent("a", "FINISHED"), agent("b", "FINISHED"), select="round_robin", stop=stop.says("FINISHED", by="b")
    )
    assert speakers(await team.run("Agree on a name, then say FINISHED")) == ["a", "b"]


async def test_nothing_is_spent_on_choosing_after_a_stop():
    manager = Scripted("b")
    chat = await team_of("a", agent("b", "OVER"), model=manager, stop=stop.says("OVER")).run("Go.")
    assert (chat.stop.detail, len(manager.requests)) == ("b said OVER", 1)


async def test_a_cap_is_told_apart_from_finishing_and_counts_since_the_user_wrote():
    team = team_of("a", "b", select="round_robin", max_turns=3)
    chat = await team.run("Go.")
    assert (chat.status, chat.stop.reason, chat.complete, len(speakers(chat))) == ("finished", "max_turns", False, 3)
    assert len(speakers(await team.run(chat=chat.id))) == 3
    assert len(speakers(await team.run("More.", chat=chat.id))) == 7


async def test_rules_on_content_come_before_handoffs_budgets_and_the_cap():
    editor = agent("editor", "Fine. transfer_to(a)", handoffs="a")
    team = team_of(editor, "a", first="editor", select=[], stop=[stop.tokens(1), stop.after("editor")], max_turns=1)
    assert (await team.run("Go.")).stop.reason == "after"


async def test_after_unless_and_a_pass():
    writer = agent("writer", "**NEEDS MORE**", "", "The brief.")
    chat = await team_of("critic", writer, select="round_robin", stop=stop.after("writer", unless="NEEDS MORE")).run(
        "Go."
    )
    assert (len(speakers(chat)), chat.stop.reason, chat.answer) == (6, "after", "The brief.")


async def test_the_answer_is_apart_from_the_last_message():
    invoices = "1. A-17\n2. B-4\n3. C-9"

    def team(reply, **manager):
        return team_of(
            agent("worker", invoices), agent("boss", reply), select="round_robin", stop=stop.says("DONE"), **manager
        )

    assert (await team("DONE").run("List them.")).answer == invoices
    assert (await team("Results retrieved. DONE", answer="worker").run("List them.")).answer == invoices


async def test_functions_sync_and_async():
    async def long_enough(chat):
        return len(chat.messages) == 4

    chat = await team_of("a", stop=[lambda chat: False, long_enough]).run("Go.")
    assert (len(chat.messages), chat.stop.reason, chat.complete) == (4, "function", True)
    assert "long_enough" in chat.stop.detail


async def test_when():
    chat = await team_of("a", stop=stop.when("turn >= 2 && last.speaker == 'a'")).run("Go.")
    assert (len(speakers(chat)), chat.stop.reason) == (2, "when")


async def test_all_remembers_until_the_user_writes():
    both = stop.all(stop.says("OK", by="a"), stop.says("OK", by="b"), lambda chat: True)
    team = team_of(agent("a", "OK", "hm", "still no", "OK"), agent("b", "no", "OK"), select="round_robin", stop=both)
    chat = await team.run("Go.")
    assert (len(speakers(chat)), chat.complete) == (4, True)
    assert speakers(await team.run("Again.", chat=chat.id))[5:] == ["a", "b", "a"]


async def test_budgets_count_the_manager_and_are_checked_before_each_call(server):
    server.script("chair", "?", "a")
    team = team_of(served(server, "a"), "b", model=server.model("chair"), stop=stop.tokens(30))
    chat = await team.run("Go.")
    assert (chat.stop.reason, chat.complete, speakers(chat), len(server.requests)) == ("budget", False, [], 2)
    await team.run("Please.", chat=chat.id)
    assert len(server.requests) == 2


async def test_a_raised_budget_lets_a_chat_go_on(server, tmp_path):
    def team(limit):
        return team_of(served(server, "a"), stop=stop.tokens(limit), store=tmp_path / "chats.db")

    chat = await team(30).run("Go.")
    assert len(speakers(await team(60).run(chat=chat.id))) == 4


async def test_usd_stops_and_needs_a_price(server):
    server.script("m", lambda body: f"point {len(server.requests)}")
    priced = server.model("m", price={"input": 1000, "output": 2000})
    chat = await Team([Agent("a")], Manager(stop=stop.usd(0.05)), model=priced).run("Go.")
    assert (chat.stop.reason, chat.usage.calls, chat.usage.usd) == ("budget", 3, pytest.approx(0.06))
    with pytest.raises(TeamError, match="no known price"):
        Team([Agent("a")], Manager(stop=stop.usd(0.05)), model=server.model("m"))
    assert (await Team([Agent("a")], Manager(max_turns=1), model=server.model("m")).run("Go.")).usage.usd is None


async def test_seconds_leaves_out_waiting():
    async def slow(chat):
        await asyncio.sleep(1.1 if "slowly" in chat.last.text else 0)
        return f"at {len(chat.messages)}"

    team = team_of(Function("a", slow), select=rule(after="user", to="a"), otherwise="user", stop=stop.seconds(1))
    chat = await team.run("Go.")
    await asyncio.sleep(1.1)
    assert (await team.run("Again.", chat=chat.id)).status == "waiting"
    assert (await team.run("Now slowly.", chat=chat.id)).stop.reason == "budget"


async def test_a_budget_ends_retries_too(server):
    failing = served(server, "a", Status(503, headers={"Retry-After": "1.1"}))
    chat = await team_of(failing, stop=stop.seconds(1)).run("Go.")
    assert chat.stop.reason == "budget"
    assert 1 <= len(server.requests) <= chat.usage.calls <= 2


async def test_a_follow_up_is_answered_although_the_condition_still_holds():
    team = team_of("a", select=rule(to="a", set={"done": True}), stop=stop.when("vars.done"), variables={"done": False})
    assert speakers(await team.run("And?", chat=await team.run("Go."))) == ["a", "user", "a"]


async def test_silence_is_no_answer():
    assert (await team_of(agent("a", ""), first="a", select=[]).run("Go.")).stop.reason == "dead_end"
