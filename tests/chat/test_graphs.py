"""`select: graph`."""

import asyncio

import pytest
from support.teams import agent, cut, prompt, speakers, team_of

from moot import Approve, ChatError, Function, Join, Reply, Say, TeamError, Tool, stop
from moot.select import rule
from moot.testing import call


def node(name, needs=(), *, before=None, after=None, reply=None, **settings):
    """It waits for the event `before`, sets `after`, and says whom it read."""

    async def speak(chat):
        if before:
            await before.wait()
        if after:
            after.set()
        return reply(chat) if reply else f"{name} read {' '.join(message.speaker for message in chat.messages)}"

    return Function(name, speak, needs=needs, **settings)


def graph(*members, rules=(), **settings):
    return team_of(*members, select=[*rules, "graph"], **settings)


def texts(chat):
    return {message.speaker: message.text for message in chat.messages}


async def test_a_slow_branch_delays_only_what_needs_it_and_each_reads_its_ancestors(store):
    deep = asyncio.Event()
    members = node("slow", before=deep), node("a"), node("b", "a"), node("c", "b", after=deep)
    chat = await graph(*members, node("end_", ["slow", "c"]), store=store).run("Go.")
    assert (chat.complete, speakers(chat)[:2], chat.last.speaker) == (True, ["a", "b"], "end_")
    assert (texts(chat)["slow"], texts(chat)["c"]) == ("slow read user", "c read user a b")
    assert (chat.last.chosen.by, chat.last.chosen.why) == ("graph", "after slow, c")


async def test_an_agent_is_not_sent_another_branch():
    last = agent("c", needs="b")
    await graph(agent("other", "Aside."), agent("a", "First."), agent("b", needs="a"), last).run("Go.")
    assert ("First." in prompt(last), "Aside." in prompt(last)) == (True, False)


async def test_a_join_does_not_wait_for_one_that_was_skipped():
    sort = node("sort", reply=lambda chat: Reply("Sorted.", data={"legal": False}))
    members = sort, node("law", "sort", when="last.data.legal"), node("tax", "sort"), node("sum", ["law", "tax"])
    chat = await graph(*members).run("Go.")
    assert (chat.complete, speakers(chat)) == (True, ["sort", "tax", "sum"])
    assert chat.last.chosen.excluded == {"law": "skipped: `last.data.legal` does not hold"}


async def test_a_rule_sends_the_floor_back_and_all_below_is_due_again():
    coder, review = agent("coder", needs="spec"), agent("review", "REJECT: no tests", "Fine.", needs="coder")
    back = rule(after="review", contains="REJECT", to="coder")
    members = agent("spec"), coder, review, agent("logo"), agent("ship", needs=["review", "logo"])
    chat = await graph(*members, rules=[back]).run("Go.")
    assert [name for name in speakers(chat) if name != "logo"] == ["spec", "coder", "review", "coder", "review", "ship"]
    assert (speakers(chat).count("logo"), "no tests" in prompt(coder), "logo" in prompt(coder)) == (1, True, False)


async def test_sending_the_floor_back_drops_what_is_working_on_the_old_version():
    async def docs(chat):
        return "Docs." if len(chat.messages) > 2 else await asyncio.Event().wait()

    members = agent("coder"), agent("review", "REJECT", "Fine.", needs="coder"), Function("docs", docs, needs="coder")
    chat = await graph(*members, rules=[rule(after="review", contains="REJECT", to="coder")]).run("Go.")
    assert (chat.complete, speakers(chat)[:3], speakers(chat).count("docs")) == (True, ["coder", "review", "coder"], 1)


async def test_a_stop_rule_drops_the_open_turns():
    chat = await graph(node("slow", before=asyncio.Event()), agent("a", "Done.\nSTOP"), stop=stop.says("STOP")).run(
        "Go"
    )
    assert (chat.stop.reason, chat.answer, chat.unfinished[0].speaker) == ("says", "Done.", "slow")


async def test_a_wait_or_a_failure_holds_up_only_what_needs_it(store):
    paying = agent("pay", call("pay"), "Paid.", tools=[Tool(lambda: "ok", name="pay", approval=True)])
    members = paying, agent("down", OSError(), "Up."), node("a"), node("b", "a"), node("all", ["pay", "down", "b"])
    team = graph(*members, store=store)
    chat = await team.run("Go.")
    assert (chat.status, speakers(chat)) == ("waiting", ["a", "b"])
    with pytest.raises(ChatError, match="down failed"):
        await team.run(Approve(), chat=chat)
    assert speakers(await team.run(chat=chat.id)) == ["a", "b", "pay", "down", "all"]


async def test_a_graph_that_cannot_go_on_is_a_dead_end():
    team = graph(node("a"), node("law", standby=True), node("b", ["a", "law"]))
    chat = await team.run("Go.")
    assert (chat.stop.reason, "b needs law" in chat.stop.detail) == ("dead_end", True)
    await team.send(chat, Join("law"))
    assert speakers(await team.run(chat=chat)) == ["a", "law", "b"]
    assert (await graph(node("a", when="turn > 5")).run("Go.")).stop.reason == "dead_end"


async def test_an_unfinished_end_of_any_branch_is_not_complete():
    chat = await graph(agent("a", cut("Half")), node("b"), node("c", "b"), node("d", "c")).run("Go.")
    assert (chat.stop.reason, chat.stop.member) == ("cut_short", "a")


@pytest.mark.parametrize(("cap", "reason"), [(3, "end"), (2, "max_turns")])
async def test_the_limit_on_turns(cap, reason):
    chat = await graph(node("a"), node("b"), node("c"), max_turns=cap).run("Go.")
    assert (chat.stop.reason, len(speakers(chat))) == (reason, cap)


async def test_a_new_question_runs_the_graph_again():
    team = graph(node("a"), node("b", "a"))
    assert speakers(await team.run("Again.", chat=await team.run("Go."))) == ["a", "b", "user", "a", "b"]


async def test_what_follows_waits_for_a_question_to_the_user():
    team = graph(node("a"), node("b", "a"), rules=[rule(after="a", to="user")])
    chat = await team.run("Go.")
    assert (chat.status, speakers(chat)) == ("waiting", ["a"])
    assert speakers(await team.run(Say("Yes."), chat=chat)) == ["a", "user", "b"]


async def test_a_rule_fans_out_within_a_graph():
    fan = rule(after="lead", each="[1, 2, 3]", to="work")
    chat = await graph(node("lead"), node("work", "lead"), node("sum", "work"), rules=[fan]).run("Go.")
    assert chat.answer == "sum read user lead work work work"


@pytest.mark.parametrize(
    ("lead", "work", "fan"), [({"when": "false"}, {}, {}), ({}, {"when": "false"}, {}), ({}, {}, {"when": "false"})]
)
async def test_the_member_of_an_each_is_skipped_if_there_is_no_work_for_it(lead, work, fan):
    members = node("lead", **lead), node("work", "lead", **work), node("sum", "work")
    chat = await graph(*members, rules=[rule(after="lead", each="[1, 2]", to="work", **fan)]).run("Go.")
    assert (chat.complete, chat.last.speaker, "work" in speakers(chat)) == (True, "sum", False)


async def test_an_each_still_applies_after_the_floor_has_gone_aside():
    members = node("lead"), node("check", when="false"), node("work", "lead", reply=lambda chat: f"Did {chat.item}")
    rules = [rule(after="lead", to="check"), rule(after="lead", each="[1, 2]", to="work")]
    chat = await graph(*members, rules=rules).run("Go.")
    assert (speakers(chat), chat.answer) == (["lead", "check", "work", "work"], "Did 2")


async def test_a_rule_about_the_latest_message_comes_before_an_each_that_is_still_due():
    members = node("lead"), node("check", when="false"), node("work", "lead")
    rules = [
        rule(after="lead", to="check"),
        rule(after="lead", each="[1, 2]", to="work"),
        rule(after="check", to="end"),
    ]
    assert speakers(await graph(*members, rules=rules).run("Go.")) == ["lead", "check"]


async def test_a_members_when_sees_what_its_groups_rule_sets():
    members = node("lead"), node("work", "lead", when="vars.deep")
    rules = [rule(after="lead", each="[1, 2]", to="work", set={"deep": True})]
    assert speakers(await graph(*members, rules=rules, variables={"deep": False}).run("Go.")) == [
        "lead",
        "work",
        "work",
    ]


async def test_an_item_that_was_cut_off_keeps_a_graph_from_being_complete_and_is_given_again():
    listed, replies = asyncio.Event(), [cut("Half")] * 3 + ["Did oak."]

    def reply(request):
        return replies.pop(0) if any("this:\noak" in one.text for one in request.items) else "Did elm."

    members = node("lead"), agent("work", reply, needs="lead"), node("other", "lead", before=listed)
    rules = [rule(after="lead", each="['oak', 'elm']", to="work")]
    team = graph(*members, rules=rules)
    async for event in team.stream("Go."):
        if event.type == "said" and event.text == "Did elm.":
            listed.set()
    assert (event.chat.stop.reason, event.chat.last.speaker) == ("cut_short", "other")
    chat = await team.run(chat=event.chat)
    assert (chat.complete, chat.last.text, chat.last.chosen.item) == (True, "Did oak.", "oak")


@pytest.mark.parametrize("terms", [{"wait": 1}, {"timeout": 0.05}])
async def test_a_graph_goes_on_without_a_member_that_its_group_dropped(terms):
    members = node("lead"), node("quick", "lead"), node("slow", "lead", before=asyncio.Event())
    rules = [rule(after="lead", together=["quick", "slow"], **terms)]
    chat = await graph(*members, node("sum", ["quick", "slow"]), rules=rules).run("Go.")
    assert (chat.answer, len(chat.unfinished)) == ("sum read user lead quick", 1)
    assert chat.complete and "slow was skipped (the group" in chat.stop.detail


async def test_work_that_is_sent_back_to_a_member_who_has_left_is_a_dead_end():
    members = node("text"), node("editor", "text", reply=lambda chat: "REWRITE")
    rules = [rule(after="text", leave="text"), rule(after="editor", contains="REWRITE", to="text")]
    chat = await graph(*members, rules=rules).run("Go.")
    assert chat.stop.reason == "dead_end" and "text is excluded (left the chat)" in chat.stop.detail


async def test_branches_that_set_one_variable_fail_the_chat():
    first = asyncio.Event()
    a = node("a", after=first, reply=lambda chat: Reply("A", set={"x": 1}))
    with pytest.raises(ChatError, match="a and b set 'x'"):
        await graph(a, node("b", before=first, reply=lambda chat: Reply("B", set={"x": 2}))).run("Go.")


async def test_a_fork_takes_again_the_turns_that_were_open():
    go = asyncio.Event()
    team = graph(node("slow", before=go), node("a"), node("b", "a", after=go))
    fork = await team.fork(await team.run("Go."), 2)
    assert sorted(speakers(await team.run(chat=fork))) == ["a", "b", "slow"]


@pytest.mark.parametrize(
    ("members", "select", "told"),
    [
        ([node("a", "b"), node("b", "a")], "graph", "a needs b needs a"),
        ([node("a", "bb"), node("b")], "graph", "did you mean 'b'"),
        ([node("a", "b"), node("b")], "round_robin", "add `graph` to `select`"),
        ([node("a")], ["round_robin", "graph"], "would never choose"),
    ],
)
def test_a_mistake_in_a_graph_is_named(members, select, told):
    with pytest.raises(TeamError, match=told):
        team_of(*members, select=select)


async def test_sending_the_floor_back_drops_a_whole_group_that_works_on_the_old_version():
    verdicts, first = ["Fine.", "REDO"], asyncio.Event()

    async def after_the_redo(chat):
        return await asyncio.Event().wait() if len(verdicts) == 2 else "Made."

    check = node("check", ["a", "b"], reply=lambda chat: verdicts.pop())
    group = Function("x", after_the_redo, needs=["a", "b"]), Function("y", after_the_redo, needs="b")
    rules = [rule(after="b", together=["x", "y"]), rule(after="check", contains="REDO", to="a")]
    chat = await graph(node("a", after=first), node("b", before=first), check, *group, rules=rules).run("Go.")
    assert (chat.complete, speakers(chat).count("a"), len(chat.unfinished)) == (True, 2, 2)


async def test_a_member_to_whom_two_hand_off_reads_both():
    first = asyncio.Event()

    async def law(chat):
        first.set()
        read = [message.speaker for message in chat.messages]
        return " ".join(read) if "b" in read else await asyncio.Event().wait()

    over = {"reply": lambda chat: Reply("Yours.", handoff="law"), "handoffs": ["law"]}
    members = node("a", **over), node("b", before=first, **over), Function("law", law, when="false")
    assert (await graph(*members).run("Go.")).answer == "user a b"


async def test_the_limit_on_turns_lets_open_turns_finish():
    ending = asyncio.Event()
    members = node("slow", before=ending), node("a"), node("review", "a")
    async for event in graph(*members, rules=[rule(after="review", to="a")], max_turns=3).stream("Go."):
        if event.type == "ending":
            ending.set()
    assert (event.chat.stop.reason, speakers(event.chat)) == ("max_turns", ["a", "review", "slow"])


async def test_a_graph_whose_last_member_has_left_is_not_complete():
    chat = await graph(node("text"), node("editor", "text"), rules=[rule(after="text", leave="editor")]).run("Go.")
    assert chat.stop.reason == "dead_end"


async def test_a_preloaded_graph_goes_on_from_where_it_was():
    history = [{"speaker": "user", "text": "Go."}, {"speaker": "a", "text": "A."}]
    assert speakers(await graph(node("a"), node("b", "a")).run(history=history)) == ["a", "b"]


def test_a_member_of_an_each_must_not_be_started_without_its_item():
    with pytest.raises(TeamError, match="would start work with no item"):
        graph(node("a"), node("b"), node("work", ["a", "b"]), rules=[rule(after="a", each="[1]", to="work")])


async def test_a_loop_that_stalls_does_not_run_finished_work_again():
    members = node("charge"), agent("text", "A draft.", needs="charge"), agent("editor", "REWRITE", needs="text")
    chat = await graph(*members, rules=[rule(after="editor", contains="REWRITE", to="text")]).run("Go.")
    assert (chat.stop.reason, speakers(chat).count("charge")) == ("stalled", 1)
