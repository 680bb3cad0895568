"""Handoff patterns, beyond what the differential programs compare: the log, and where moot differs."""

import asyncio
import sqlite3

import pytest
from support.classic import parrot
from support.server import Calls, Status

from moot.compat import LeftOutError
from moot.compat.autogen import ConversableAgent
from moot.compat.autogen.agentchat import a_initiate_group_chat, initiate_group_chat, run_group_chat
from moot.compat.autogen.agentchat.group import (
    AgentNameTarget,
    AgentTarget,
    ContextExpression,
    ContextVariables,
    ExpressionContextCondition,
    GroupChatConfig,
    GroupChatTarget,
    NestedChatTarget,
    OnCondition,
    OnContextCondition,
    ReplyResult,
    StringAvailableCondition,
    StringLLMCondition,
    TerminateTarget,
)
from moot.compat.autogen.agentchat.group.patterns import AutoPattern, DefaultPattern, RoundRobinPattern
from moot.compat.autogen.agentchat.group.targets.group_manager_target import GroupManagerSelectionMessageContextStr
from moot.core.errors import ModelError


@pytest.fixture
def agent(server):
    def make(name, *replies, **settings):
        server.script(name, *replies)
        return ConversableAgent(name, llm_config={"model": name, "base_url": server.url}, **settings)

    yield make
    assert server.rejected == []


def when(prompt, target, **more):
    return OnCondition(target=target, condition=StringLLMCondition(prompt), **more)


def said(outcome):
    return [message["content"] for message in outcome[0].chat_history]


def test_the_log_gives_the_handoff_behind_each_turn(agent, logged):
    desk, gate, vip = agent("desk", Calls(("transfer_to_gate_1", {}))), parrot("gate"), parrot("vip")
    desk.handoffs.add(when("Entry", AgentTarget(gate)))
    high = ExpressionContextCondition(ContextExpression("${score} > 5"))
    gate.handoffs.add(OnContextCondition(target=AgentTarget(vip), condition=high))
    vip.handoffs.set_after_work(TerminateTarget())
    initiate_group_chat(DefaultPattern(desk, [desk, gate, vip], context_variables=ContextVariables({"score": 9})), "Hi")
    (chat,) = logged()
    assert [(message.chosen.by, message.chosen.why) for message in chat.messages[1:]] == [
        ("first", "the pattern's initial agent: desk"),
        ("only", "desk called a tool: _Group_Tool_Executor"),
        ("handoff", "desk's call of transfer_to_gate_1: gate"),
        ("rule", "gate's context condition (${score} > 5): vip"),
    ]
    assert (chat.complete, chat.stop.detail, chat.usage.calls) == (True, "vip's after-work ends the chat", 1)


def test_a_chat_cut_off_at_max_rounds_is_not_complete(logged):
    a, b = parrot("a"), parrot("b")
    initiate_group_chat(RoundRobinPattern(a, [a, b]), "Go.", max_rounds=4)
    (chat,) = logged()
    assert (chat.complete, chat.last.chosen.by) == (False, "round_robin")


def test_the_manager_borrows_a_model_without_its_tools_and_is_offered_no_helpers(agent, server):
    a, b = agent("a", "Hello.", "b"), parrot("b")
    a.handoffs.add(when("Never", TerminateTarget()))
    message = GroupManagerSelectionMessageContextStr(context_str_template="Given {facts}, pick from {agentlist}.")
    pattern = AutoPattern(a, [a, b], context_variables=ContextVariables({"facts": {"x": 1}}), selection_message=message)
    assert said(initiate_group_chat(pattern, "Go.", max_rounds=3)) == ["Go.", "Hello.", "b here"]
    asked = server.requests[-1]
    assert "tools" not in asked
    assert asked["messages"][-1]["content"].endswith("Given {'x': 1}, pick from ['a', 'b'].")
    assert "_Group" not in asked["messages"][0]["content"]


def test_a_transfer_that_is_not_on_offer_does_not_happen(agent):
    desk, vault = agent("desk", Calls(("transfer_to_vault_1", {})), "Sorry."), parrot("vault")
    desk.handoffs.add(when("Secrets", AgentTarget(vault), available=StringAvailableCondition("trusted")))
    outcome = initiate_group_chat(DefaultPattern(desk, [desk, vault]), "Open up.")
    assert said(outcome)[-2:] == ["Error: Function transfer_to_vault_1 not found.", "Sorry."]


def test_a_tool_call_whose_id_a_transfer_had_before_keeps_its_result(agent, server):
    def count() -> int:
        return 3

    a, b = agent("a", Calls(("transfer_to_b_1", {}))), agent("b", Calls(("count", {})), "Three.", functions=[count])
    a.handoffs.add(when("Counting", AgentTarget(b)))
    history = initiate_group_chat(DefaultPattern(a, [a, b]), "Go.")[0].chat_history
    assert history[1]["tool_calls"][0]["id"] == history[3]["tool_calls"][0]["id"]
    assert [message["content"] for message in server.requests[-1]["messages"] if message["role"] == "tool"] == ["3"]


def test_agents_with_tools_of_one_name_each_get_their_own(agent):
    def teller(name, target):
        def whoami() -> ReplyResult:
            return ReplyResult(message=f"I am {name}", target=target)

        return agent(name, Calls(("whoami", {})), functions=[whoami])

    a, b = teller("a", AgentNameTarget("b")), teller("b", TerminateTarget())
    assert said(initiate_group_chat(DefaultPattern(a, [a, b]), "Go."))[2::2] == ["I am a", "I am b"]


def test_context_variables_may_hold_live_objects(agent):
    def ask(context_variables: ContextVariables) -> int:
        return context_variables["db"].execute("SELECT 6 * 7").fetchone()[0]

    a, db = agent("a", Calls(("ask", {})), "Done.", functions=[ask]), sqlite3.connect(":memory:")
    assert "42" in said(
        initiate_group_chat(DefaultPattern(a, [a], context_variables=ContextVariables({"db": db})), "Go")
    )
    db.close()


@pytest.mark.parametrize("start", [initiate_group_chat, lambda *args: asyncio.run(a_initiate_group_chat(*args))])
@pytest.mark.parametrize("kind", ["nested", "group"])
def test_a_chat_as_after_work_runs_again_and_again(start, kind):
    lead, x, y = parrot("lead"), parrot("x"), parrot("y")
    inner = GroupChatConfig(pattern=RoundRobinPattern(x, [x, y]), messages="Discuss.", max_rounds=3)
    nested = NestedChatTarget(nested_chat_config={"chat_queue": [{"recipient": y, "max_turns": 1}]})
    lead.handoffs.set_after_work(nested if kind == "nested" else GroupChatTarget(group_chat_config=inner))
    for _ in range(2):
        assert said(start(DefaultPattern(lead, [lead]), "Go.", 4)) == ["Go.", "lead here", "y here", "lead here"]


def test_a_result_can_be_given_back_to_go_on():
    a, b = parrot("a"), parrot("b")
    first, _, _ = initiate_group_chat(RoundRobinPattern(a, [a, b]), "Go.", 2)
    more = [*first.chat_history, {"role": "user", "content": "More."}]
    assert said(initiate_group_chat(RoundRobinPattern(b, [a, b]), more, 2)) == ["Go.", "a here", "More.", "b here"]


def test_run_group_chat():
    a, b = parrot("a"), parrot("b")
    response = run_group_chat(RoundRobinPattern(a, [a, b], context_variables=ContextVariables({"n": 1})), "Go.", 3)
    response.process()
    assert (response.summary, response.last_speaker, response.context_variables["n"]) == ("b here", "b", 1)


def test_a_refused_key_fails_the_chat(agent, logged):
    a = agent("a", Status(401))
    with pytest.raises(ModelError):
        initiate_group_chat(DefaultPattern(a, [a]), "Go.")
    assert [chat.status for chat in logged()] == ["failed"]


def test_safeguards_are_refused_rather_than_ignored():
    a = parrot("a")
    with pytest.raises(LeftOutError, match="safeguard_policy"):
        initiate_group_chat(DefaultPattern(a, [a]), "Go.", safeguard_policy={"inter_agent_safeguards": {}})


@pytest.mark.parametrize("text", ["${a}.real", "(lambda: 1)()", "[x for x in ${a}]", "len(${a}, 1)", "${a}[0]"])
def test_an_expression_holds_only_logic(text):
    with pytest.raises(ValueError, match="may not hold"):
        ContextExpression(text)


def test_a_value_is_never_read_as_part_of_an_expression():
    assert not ContextExpression("${name} == 'admin'").evaluate(ContextVariables({"name": "x' or 'admin"}))
