"""Several members at once: groups, `each` and cues."""

import asyncio
import re
import threading

import pytest
from pydantic import BaseModel
from support.groups import never, says, together
from support.teams import agent, cut, prompt, served, speakers, team_of

from moot import (
    Agent,
    Approve,
    Cancel,
    ChatError,
    Choice,
    ConflictError,
    Context,
    Function,
    InputError,
    Manager,
    Refuse,
    Reply,
    Say,
    Team,
    TeamError,
    Tool,
    select,
    stop,
)
from moot.select import rule
from moot.testing import Scripted, call


def payer(name, paid, **policy):
    async def pay() -> str:
        paid.append(name)
        return "paid"

    return agent(name, call("pay"), f"{name} is done", tools=[Tool(pay, **policy)])


async def test_all_read_the_same_transcript_and_join_it_in_the_order_named(store):
    second_is_done = asyncio.Event()

    async def slow(chat):
        await second_is_done.wait()
        return f"slow read {len(chat.messages)}"

    async def quick(chat):
        second_is_done.set()
        return f"quick read {len(chat.messages)}"

    writer = agent("writer", "Both.")
    team = together(Function("slow", slow), Function("quick", quick), then=[writer], store=store)
    chat = await team.run("Go.")
    assert [(m.turn, m.text) for m in chat.messages[1:]] == [(1, "slow read 1"), (2, "quick read 1"), (3, "Both.")]
    assert "[slow]: slow read 1\n\n[quick]: quick read 1" in prompt(writer)
    assert (await team.chat(chat.id)).to_dict() == chat.to_dict()
    assert chat.complete


def test_sync_functions_overlap_under_run_sync():
    barrier = threading.Barrier(3, timeout=30)
    members = [Function(name, lambda chat: str(barrier.wait())) for name in "abc"]
    assert sorted(message.text for message in together(*members).run_sync("Go.").messages[1:]) == ["0", "1", "2"]


async def test_no_more_run_at_once_than_the_cap():
    running, most = set(), []

    async def work(chat):
        running.add(chat.item)
        await asyncio.sleep(0.001)
        most.append(len(running))
        running.remove(chat.item)
        return str(chat.item)

    each = rule(after="user", each="[1, 2, 3, 4, 5, 6, 7]", to="w")
    chat = await team_of(Function("w", work), select=each, max_parallel=3).run("Go.")
    assert ([message.text for message in chat.messages[1:]], max(most)) == (list("1234567"), 3)


@pytest.mark.parametrize("rule_", [stop.says("DONE"), stop.after("a"), lambda chat: chat.last.speaker == "a"])
async def test_stop_rules_look_at_each_message(rule_):
    chat = await together(says("a", "Fine.\nDONE"), "b", then=[agent("c")], stop=rule_).run("Go.")
    assert (speakers(chat), chat.complete) == (["a", "b"], True)


async def test_a_group_that_ends_on_an_unfinished_turn_is_not_complete():
    assert (await together(agent("a", cut("Half")), "b").run("Go.")).stop.reason == "cut_short"


async def test_a_group_that_would_pass_the_limit_on_turns_is_not_opened():
    chat = await together("a", "b", "c", max_turns=2).run("Go.")
    assert (chat.stop.reason, speakers(chat)) == ("max_turns", [])


class Questions(BaseModel):
    questions: list[str]


async def test_each_gives_one_turn_to_each_item():
    lead = agent("lead", '{"questions": ["Why?", "How?"]}', output=Questions)
    researcher = agent("researcher", lambda request: f"On {request.items[-1].text.splitlines()[-1]}")
    rules = [rule(after="lead", each="last.data.questions", to="researcher", cue="Be brief.")]
    chat = await team_of(lead, researcher, first="lead", select=rules).run("Go.")
    assert [(m.text, m.chosen.item) for m in chat.messages[2:]] == [("On Why?", "Why?"), ("On How?", "How?")]
    assert "Be brief." in prompt(researcher)


@pytest.mark.parametrize(
    ("data", "told"),
    [({"q": "one"}, "not a list"), ({}, "null or missing"), ({"q": []}, "empty"), ({"q": [0] * 1001}, "1,001 items")],
)
async def test_each_over_what_will_not_do_is_a_dead_end(data, told):
    lead = says("lead", Reply("Plan.", data=data))
    chat = await team_of(lead, "b", first="lead", select=rule(after="lead", each="last.data.q", to="b")).run("Go.")
    assert (chat.stop.reason, speakers(chat), told in chat.stop.detail) == ("dead_end", ["lead"], True)


async def test_wait_drops_the_rest_and_their_cost_still_counts(server):
    from support.server import Say as Served

    slow = served(server, "slow", Served("Late.", delay=60))

    async def quick(chat):
        while not server.sent("slow"):
            await asyncio.sleep(0.005)
        return "First."

    chat = await together(slow, Function("quick", quick), wait=1).run("Go.")
    assert (speakers(chat), chat.last.turn, chat.complete) == (["quick"], 1, True)
    assert chat.usage.members["slow"].input_tokens > 0
    assert [(one.speaker, one.error) for one in chat.unfinished] == [("slow", "dropped: the group waited for 1 only")]


async def test_wait_keeps_exactly_that_many():
    assert speakers(await together(agent("a"), agent("b"), agent("c"), wait=2).run("Go.")) == ["a", "b"]


@pytest.mark.parametrize("nothing", ["", cut("Half of")])
async def test_a_blank_or_unfinished_reply_does_not_win_a_race(nothing):
    async def slower(chat):
        await asyncio.sleep(0.05)
        return "Whole."

    chat = await together(Function("slow", slower), agent("quick", nothing), wait=1).run("Go.")
    assert (chat.complete, chat.answer) == (True, "Whole.")


async def test_a_chat_whose_next_rule_follows_a_dropped_turn_is_a_dead_end():
    chat = await together(never("slow"), "quick", then=[says("writer", "The report.")], wait=1).run("Go.")
    assert chat.stop.reason == "dead_end" and "rule 2 follows slow, whose turn was dropped" in chat.stop.detail


async def test_a_rule_that_would_not_have_applied_to_a_dropped_turn_is_not_missed():
    rules = [rule(after="user", together=["slow", "quick"], wait=1), rule(after="slow", when="false", to="quick")]
    assert (await team_of(never("slow"), "quick", select=rules).run("Go.")).complete


async def test_a_timeout_drops_the_late():
    async def after_the_quick_one(chat):
        await asyncio.Event().wait()

    chat = await together(Function("a", after_the_quick_one), says("b", "Here."), timeout=1).run("Go.")
    assert (speakers(chat), chat.complete) == (["b"], True)


async def test_a_group_in_which_all_are_late_has_no_answer_and_is_opened_again_on_resume():
    calls = []

    async def second_time(chat):
        calls.append(1)
        return "Now." if len(calls) > 1 else await asyncio.Event().wait()

    team = together(Function("a", second_time), never("b"), timeout=1, wait=1)
    chat = await team.run("Go.")
    assert (chat.stop.reason, speakers(chat)) == ("no_answer", [])
    assert (await team.run(chat=chat)).answer == "Now."


async def test_a_tool_that_has_started_is_recorded_before_its_turn_is_dropped():
    started, dropped = asyncio.Event(), asyncio.Event()

    async def pay(context: Context) -> Reply:
        started.set()
        await dropped.wait()
        return Reply("paid", set={"paid": True})

    async def quick(chat):
        await started.wait()
        return "First."

    team = together(agent("a", call("pay"), "Done.", tools=[pay]), Function("b", quick), wait=1)
    async for event in team.stream("Go."):
        if event.type == "interrupted":
            dropped.set()
    chat = event.chat
    assert (speakers(chat), chat.unfinished[0].tool_calls[0].result, chat.variables) == (["b"], "paid", {"paid": True})


async def test_two_values_for_one_variable_fail_the_chat_and_a_resume_keeps_the_first():
    team = together(says("a", Reply("A.", set={"x": 1, "same": 0})), says("b", Reply("B.", set={"x": 2, "same": 0})))
    with pytest.raises(ChatError, match="a and b set 'x' at once, to 1 and 2; give") as failed:
        await team.run("Go.")
    assert [one.text for one in failed.value.chat.unfinished] == ["A.", "B."]
    chat = await team.run(chat=failed.value.chat)
    assert (chat.complete, speakers(chat), chat.variables) == (True, ["a", "b"], {"x": 1, "same": 0})


async def test_a_failure_holds_up_nobody_and_only_its_turn_is_taken_again(store):
    a, b = agent("a", OSError("down"), "A."), agent("b", "B.")
    team = together(a, b, store=store)
    with pytest.raises(ChatError, match="a failed: OSError: down") as failed:
        await team.run("Go.")
    assert (isinstance(failed.value.__cause__, OSError), len(b.model.requests)) == (True, 1)
    assert (speakers(await team.run(chat=failed.value.chat)), len(b.model.requests)) == (["a", "b"], 1)


async def test_approvals_in_several_branches_are_answered_in_any_order(store):
    paid = []
    team = together(payer("a", paid, approval=True), payer("b", paid), payer("c", paid, approval=True), store=store)
    chat = await team.run("Go.")
    first, second = chat.waits
    assert (chat.status, chat.waiting, first.member, second.member, paid) == ("waiting", first, "a", "c", ["b"])
    chat = await team.run(Approve(wait=second.id), chat=chat.id)
    assert (chat.status, chat.waits, paid) == ("waiting", [first], ["b", "c"])
    with pytest.raises(ConflictError):
        await team.run(Approve(wait=second.id), chat=chat.id)
    chat = await team.run(Refuse(), chat=chat)
    assert (chat.complete, speakers(chat), paid) == (True, ["a", "b", "c"], ["b", "c"])


async def test_an_approval_takes_effect_while_another_member_still_works(store):
    paid = []

    async def until_paid(chat):
        while not paid:
            await asyncio.sleep(0.005)
        return "Seen."

    team = together(payer("a", paid, approval=True), Function("b", until_paid), store=store)
    running = asyncio.create_task(team.run("Go.", id="x"))
    while not (await team.chats() and (chat := await team.chat("x")).waits):
        await asyncio.sleep(0.005)
    assert chat.status == "running"
    await team.send(chat, Approve())
    assert (await running).complete


async def test_a_message_is_quoted_in_every_wait_and_joins_after_the_group():
    paid = []
    team = together(payer("a", paid, approval=True), payer("b", paid, approval=True), max_turns=2)
    before = await team.run("Go.")
    chat = await team.run("Wait!", chat=before.id)
    assert (chat.status, ['"Wait!"' in wait.why for wait in chat.waits]) == ("waiting", [True, True])
    with pytest.raises(ConflictError, match="a message has come"):
        await team.run(Approve(wait=before.waits[1].id), chat=chat.id)
    await team.run(Refuse(wait=before.waits[1].id), chat=chat.id)
    assert speakers(await team.run(Refuse(), chat=chat.id))[:3] == ["a", "b", "user"]


async def test_an_interruption_keeps_the_finished_and_drops_the_rest():
    async def once(chat):
        return "Quick now." if len(chat.messages) > 1 else await asyncio.Event().wait()

    team = together(Function("a", once), says("b", "B."))
    async for event in team.stream("Go.", id="x"):
        if event.type == "finished" and not (await team.chat("x")).messages[1:] and event.said:
            await team.send("x", Say("Hurry.", interrupt=True))
    assert speakers(event.chat) == ["b", "user", "a", "b"]


async def test_a_cancel_loses_no_finished_turn():
    calls, b = [], agent("b")

    async def second_time(chat):
        calls.append(1)
        return "A." if len(calls) > 1 else await asyncio.Event().wait()

    team = together(Function("a", second_time), b)
    async for event in team.stream("Go.", id="x"):
        if event.type == "finished":
            await team.send("x", Cancel())
    assert event.chat.stop.reason == "cancelled"
    assert (speakers(await team.run(chat="x")), len(b.model.requests)) == (["a", "b"], 1)


async def test_a_budget_binds_all_branches_together():
    members = [agent(name, "word " * 40) for name in "abcd"]
    chat = await together(*members, stop=stop.tokens(100), max_parallel=1).run("Go.")
    assert (chat.stop.reason, [len(one.model.requests) for one in members]) == ("budget", [1, 1, 0, 0])


async def test_calls_under_way_count_against_a_budget():
    class Slow(Scripted):
        async def complete(self, request, observer):
            await asyncio.sleep(0.01)
            return await super().complete(request, observer)

    model = Slow("Read.")
    chat = await together(*(Agent(name, model=model) for name in "abcd"), stop=stop.tokens(2500)).run("words " * 1200)
    assert (chat.stop.reason, len(model.requests)) == ("budget", 2)


async def test_each_token_carries_its_turn():
    texts = {}
    async for event in together(agent("a", "One two."), agent("b", "Three four.")).stream("Go."):
        if event.type == "token":
            texts[event.turn, event.turn_id] = texts.get((event.turn, event.turn_id), "") + event.text
    assert texts == {(1, 1): "One two.", (2, 2): "Three four."}


async def test_a_fork_takes_a_group_whole_or_not_at_all():
    team = together("a", "b", then=[agent("c")])
    chat = await team.run("Go.")
    with pytest.raises(InputError, match="within a group; branch before turn 1 or 3"):
        await team.fork(chat, 2)
    for at in (1, 3):
        assert speakers(await team.run(chat=await team.fork(chat, at))) == ["a", "b", "c"]


async def test_an_item_that_was_cut_off_is_given_again_on_resume():
    tries = []

    def reply(request):
        item = re.findall(r"only this:\n(\w+)", " ".join(one.text for one in request.items))[-1]
        tries.append(item)
        return cut("Half") if item == "oak" and tries.count(item) <= 3 else f"Did {item}."

    team = team_of(agent("worker", reply), select=rule(after="user", each="['oak', 'elm']", to="worker"))
    chat = await team.run(chat=await team.run("Go."))
    assert (chat.complete, chat.answer, tries.count("elm")) == (True, "Did oak.", 1)


async def test_items_that_need_no_words_are_no_stall():
    rules = [rule(after="user", each="[1, 2, 3]", to="sender"), rule(after="sender", to="clerk")]
    chat = await team_of(says("sender", ""), "other", says("clerk", "Sent."), select=rules).run("Go.")
    assert (chat.complete, chat.answer, chat.last.chosen.by) == (True, "Sent.", "rule")


async def test_a_function_opens_a_group_with_a_cue():
    def choose(chat, candidates):
        return Choice(together=["b", "a"], cue="One line each.") if len(chat.messages) == 1 else "end"

    a = agent("a")
    chat = await team_of(a, Function("b", lambda chat: chat.cue), select=choose).run("Go.")
    assert (speakers(chat), chat.messages[1].text) == (["b", "a"], "One line each.")
    assert "[manager]: One line each." in prompt(a)


async def test_the_managers_model_may_name_several():
    model = Scripted(
        '{"next": ["b", "a"], "cue": "Search.", "why": "both"}', '{"next": ["done"], "cue": "", "why": ""}'
    )
    chat = await team_of("a", "b", select=select.auto(may=["together"]), model=model).run("Go.")
    assert (speakers(chat), chat.stop.reason, chat.last.chosen.cue) == (["b", "a"], "done", "Search.")
    assert [message.chosen.usage.calls for message in chat.messages[1:]] == [1, 0]


async def test_a_dry_run_shows_groups_and_votes():
    rules = [
        rule(after="a", each="last.data.items", to="b"),
        rule(after="b", together=["c", "d"], vote={"among": ["x", "y"], "set": "v"}),
    ]
    chat = await team_of(*"abcd", first="a", select=rules).run("Go.", dry_run=True)
    assert (speakers(chat), chat.variables) == (list("abbcd"), {"v": "x"})


@pytest.mark.parametrize(
    ("terms", "told"),
    [
        ({"together": ["a", "bb"]}, "did you mean 'b'"),
        ({"together": ["a", "a"]}, "listed twice"),
        ({"together": ["a"], "to": "b"}, "leave out `to`"),
        ({"each": "last.data.x"}, "needs `to`"),
        ({"each": "last.text", "to": "a"}, "must give a list"),
        ({"together": ["a", "b"], "wait": 3}, "from 1 to 2"),
        ({"together": ["a", "b"], "timeout": 0}, "above 0"),
        ({"to": "a", "wait": 1}, "is for a group"),
        ({"together": ["a", "b"], "vote": {"among": ["x", "X"], "set": "v"}}, "two or more different"),
    ],
)
def test_a_mistake_in_a_group_is_named(terms, told):
    with pytest.raises(TeamError, match=told):
        team_of("a", "b", select=rule(**terms))


async def test_each_copy_of_a_nested_team_has_its_own_chat_and_item():
    echo = Function("echo", lambda chat: chat.last.text.splitlines()[-1].upper())
    inner = Team([echo], Manager(select="round_robin", stop=stop.after("echo")), name="inner")
    chat = await team_of(inner, select=rule(after="user", each="['x', 'y']", to="inner")).run("Go.")
    assert [message.text for message in chat.messages[1:]] == ["X", "Y"]


async def test_two_updates_from_one_old_value_are_not_taken_for_agreement():
    def spend(context: Context) -> None:
        context.variables["spent"] += 10

    team = together(*(agent(name, call("spend"), "Done.", tools=[spend]) for name in "ab"), variables={"spent": 0})
    with pytest.raises(ChatError, match="a and b each updated the old value of 'spent'"):
        await team.run("Go.")


async def test_the_winner_of_a_race_has_its_variables():
    chat = await together(*(says(name, Reply(name, set={"by": name})) for name in "ab"), wait=1).run("Go.")
    assert (chat.answer, chat.variables) == ("a", {"by": "a"})


async def test_a_timeout_does_not_hide_a_failure():
    with pytest.raises(ChatError, match="bad key"):
        await together(agent("a", OSError("bad key")), never("b"), says("c", "C."), timeout=0.5).run("Go.")


async def test_the_users_reply_goes_back_to_those_who_asked():
    askers = [agent(name, "Where?\ntransfer_to(user)", "Booked.", handoffs=["user"]) for name in "ab"]
    team = together(*askers, "c")
    chat = await team.run("Go.")
    assert chat.waiting.member == "a"
    assert speakers(await team.run("Oslo.", chat=chat)) == ["a", "b", "c", "user", "a", "b"]


async def test_a_preloaded_group_is_still_a_group():
    history = (await together("a", "b").run("Go.")).to_dict()
    assert speakers(await together("a", "b", then=[agent("c")]).run(history=history)) == ["a", "b", "c"]


async def test_copies_of_a_nested_team_that_were_dropped_go_on_where_they_were():
    paid, open_ = [], asyncio.Event()

    async def pay(chat):
        paid.append(bill := chat.last.text[-1])
        return Reply("Paid.", set={"bill": bill})

    async def mail(chat):
        await open_.wait()
        return f"Mailed {chat.variables['bill']}."

    manager = Manager(first="pay", select=rule(after="pay", to="mail"))
    clerks = Team([pay, mail], manager, name="clerks", variables={"bill": None})
    team = team_of(clerks, select=rule(after="user", each="['x', 'y']", to="clerks", timeout=1))
    chat = await team.run("Go.")
    assert chat.stop.reason == "no_answer"
    open_.set()
    chat = await team.run(chat=chat)
    assert (sorted(paid), [message.text for message in chat.messages[1:]]) == (["x", "y"], ["Mailed x.", "Mailed y."])


async def test_a_team_called_by_the_loser_of_a_race_holds_up_nobody():
    paid, asked = [], asyncio.Event()
    clerks = Team([payer("clerk", paid, approval=True)], name="clerks")

    async def quick(chat):
        await asked.wait()
        return "First."

    team = together(agent("a", call("clerks", task="Pay."), tools=[clerks]), Function("b", quick), wait=1)
    async for event in team.stream("Go."):
        if event.type == "waiting":
            asked.set()
    assert (event.chat.complete, speakers(event.chat), paid) == (True, ["b"], [])


async def test_a_finished_turn_is_stored_while_the_rest_of_its_group_goes_on(store):
    stored = asyncio.Event()

    async def slow(chat):
        await stored.wait()
        return "Slow."

    async with asyncio.timeout(30):
        async for event in together("quick", Function("slow", slow), store=store).stream("Go."):
            if event.type == "finished":
                stored.set()
    assert speakers(event.chat) == ["quick", "slow"]
