"""`select: plan`."""

import asyncio
import json
import re

import pytest
from support.plans import DONE, plan
from support.teams import agent, cut, methods, prompt, speakers, talker, team_of

from moot import (
    Agent,
    Approve,
    ChatError,
    Executor,
    Function,
    InputError,
    Manager,
    ModelError,
    Refuse,
    Reply,
    Team,
    TeamError,
    select,
    stop,
)
from moot.events import Planned
from moot.testing import Scripted, call


def planned(members, *replies, review=False, max_revisions=3, **settings):
    model = Scripted(*replies)
    return team_of(
        *members, select=select.plan(review=review, max_revisions=max_revisions), model=model, **settings
    ), model


def states(chat):
    return [step["state"] for step in chat.to_dict()["plan"]["steps"]]


def asked(model, index=-1):
    return "\n".join(item.text for item in model.requests[index].items)


async def test_it_plans_once_runs_independent_steps_together_and_asks_again_at_the_end(store):
    both = asyncio.Barrier(2)

    async def search(chat):
        await both.wait()
        return f"Found for: {chat.cue}"

    writer = agent("writer", "The report.")
    team, model = planned(
        [Function("web", search), writer], plan(["web"], ["web"], ["writer", "1", "2"]), DONE, store=store
    )
    chat = await team.run("Go.")
    assert (chat.stop.reason, chat.answer, len(model.requests)) == ("done", "The report.", 2)
    assert (methods(chat), states(chat)) == (["plan"] * 3, ["done"] * 3)
    assert all(text in prompt(writer) for text in ("for: Do part 1.", "for: Do part 2.", "[manager]: Do part 3."))
    assert sum(message.chosen.usage.calls for message in chat.messages[1:]) == 1
    assert (await team.chat(chat.id)).to_dict() == chat.to_dict()


async def test_a_step_reads_only_what_it_needs():
    last = agent("c")
    team, _ = planned(
        [agent("aside", "Unrelated."), agent("a", "First."), "b", last],
        plan(["aside"], ["a"], ["b", 2], ["c", 3]),
        DONE,
    )
    await team.run("Go.")
    assert ("First." in prompt(last), "Unrelated." in prompt(last)) == (True, False)


@pytest.mark.parametrize("failure", [[OSError("blocked")], [""], [cut("Half")] * 3], ids=["error", "blank", "cut off"])
async def test_a_failed_step_is_planned_around_and_the_transcript_is_kept(failure):
    writer = agent("writer", "The report.")
    members = [agent("web", *failure), agent("papers", "A paper."), agent("library", "A book."), writer]
    first = plan(["web"], ["papers"], ["writer", "1", "2"], known="Two sources.")
    team, model = planned(members, first, plan(["library"], ["writer", "1"]), DONE)
    chat = await team.run("Go.")
    assert (chat.complete, speakers(chat)[2:], chat.plan.revision) == (True, ["library", "writer"], 1)
    assert all(text in asked(model, 1) for text in ("1 (failed) web", "2 (done)", "3 (pending)", "Two sources."))
    assert ("A paper." in prompt(writer), "blocked" in asked(model, 1)) == (True, False)


async def test_a_step_that_is_tried_again_sees_the_calls_that_it_made():
    def pay() -> str:
        return "paid once"

    clerk = agent("clerk", call("pay"), OSError("down"), "Paid.", tools=[pay])
    team, _ = planned([clerk], plan(["clerk"]), plan(["clerk"]), DONE)
    assert ((await team.run("Go.")).answer, "paid once" in prompt(clerk)) == ("Paid.", True)


async def test_a_spin_brings_a_new_plan():
    steps = [["stuck"], *(["stuck", n] for n in range(1, 10))]
    team, model = planned([agent("stuck", "No luck."), "other"], plan(*steps), plan(["other"]), DONE)
    chat = await team.run("Go.")
    assert (chat.complete, chat.last.speaker, speakers(chat).count("stuck") < 7) == (True, "other", True)
    assert "repeating themselves" in asked(model, 1)
    log = await team.store.read(chat.id)
    assert [bool(event.stall) for event in log if isinstance(event, Planned)] == [False, True]


async def test_an_ending_may_repeat_the_steps_that_are_done():
    team, _ = planned(["a"], plan(["a"]), plan(["a"]).replace("false", "true"))
    assert (await team.run("Go.")).stop.reason == "done"


async def test_revisions_are_capped():
    team, model = planned(["a"], plan(["a"]), max_revisions=2)
    chat = await team.run("Go.")
    assert (chat.stop.reason, len(speakers(chat)), len(model.requests)) == ("stalled", 3, 4)


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (plan(["stranger"]), "'stranger', who is not a member"),
        (plan(["law"]), "'law', who is not a member"),
        (plan(["a", "2"], ["a", "1"]), "has a cycle: step 1 needs 2 needs 1"),
        (plan(["a", "7"]), "need '7'"),
        (plan(*[["a"]] * 21), "only 20 more"),
        ('{"steps": [{"id": 1, "member": "a", "cue": "x"}, {"id": 1, "member": "a", "cue": "y"}]}', "two steps with"),
        ('{"steps": [{"member": "a"}]}', "does not say what a is to do"),
        ('{"steps": ["a goes first"]}', "a list of objects"),
        ('{"steps": []}', "has no steps"),
        (plan(["a"], ["a", "1"]).replace("needs", "depends_on"), "under `needs`"),
        ("First a, then b.", "is not JSON"),
        (plan(["a"])[:-9], "is not JSON"),
        (cut(plan(["a"])), "was cut off"),
        (plan(["a"]).replace("false", "true"), "yet has new steps"),
        (DONE, "no member has answered"),
    ],
)
async def test_a_plan_that_will_not_do_is_sent_back_with_the_reason(reply, told):
    members = ["a", talker("law", standby=True)]
    team, model = planned(members, reply, f"Here it is:\n```json\n{plan(['A'])}\n```", DONE)
    chat = await team.run("Go.")
    assert (chat.complete, speakers(chat), told in model.requests[1].items[-1].text) == (True, ["a"], True)
    chat = await planned(members, reply)[0].run("Go.")
    assert (chat.stop.reason, told in chat.stop.detail) == ("dead_end", True)


async def test_a_person_approves_or_changes_each_plan(store):
    team, model = planned(
        "ab", plan(["a"]), plan(["a"], ["b"]), plan(["b"]), DONE, review=True, max_revisions=0, store=store
    )
    chat = await team.run("Go.")
    assert (chat.waiting.need, speakers(chat), states(chat)) == ("approval", [], ["pending"])
    chat = await team.run(Refuse("Ask b too."), chat=chat)
    assert (len(chat.plan.steps), "Ask b too." in asked(model)) == (2, True)
    chat = await team.run("Only b, in fact.", chat=chat)
    chat = await team.run(Approve(), chat=chat)
    assert (chat.complete, speakers(chat)) == (True, ["user", "b"])


async def test_a_person_may_change_a_plan_as_they_approve_it():
    team, model = planned("ab", plan(["a"]), DONE, review=True)
    chat = await team.run("Go.")
    for wrong in ({"steps": "b"}, {"steps": []}, {"steps": json.loads(plan(["c"]))["steps"]}):
        with pytest.raises(InputError, match="plan"):
            await team.run(Approve(arguments=wrong), chat=chat)
    chat = await team.run(Approve(arguments={"steps": json.loads(plan(["b"]))["steps"]}, by="sam"), chat=chat)
    assert (chat.complete, speakers(chat), chat.plan.why, len(model.requests)) == (True, ["b"], "changed by sam", 2)


async def test_a_step_may_ask_the_user():
    team, model = planned(["a"], plan(["user"], ["a", "1"]), DONE)
    chat = await team.run("Go.")
    assert chat.waiting.why == "Do part 1."
    assert (speakers(await team.run("Oslo.", chat=chat)), len(model.requests)) == (["user", "a"], 2)


async def test_it_resumes_and_forks_without_planning_again():
    team, model = planned("ab", plan(["a"], ["b", "1"]), ModelError("outage", "down"), DONE)
    with pytest.raises(ChatError) as failed:
        await team.run("Go.")
    chat = await team.run(chat=failed.value.chat)
    assert (chat.complete, speakers(chat), len(model.requests)) == (True, ["a", "b"], 3)
    fork = await team.fork(chat, 2)
    assert states(fork) == ["done", "pending"]
    assert (speakers(await team.run(chat=fork)), len(model.requests)) == (["a", "b"], 4)


async def test_a_new_question_gets_a_new_plan():
    team, _ = planned("ab", plan(["a"]), DONE, plan(["b"]), DONE, max_revisions=0)
    assert speakers(await team.run("More.", chat=await team.run("Go."))) == ["a", "user", "b"]


async def test_work_that_ends_on_a_failed_step_is_not_complete():
    team, _ = planned(["a", agent("b", OSError("down"))], plan(["a"], ["b", "1"]), DONE)
    assert (await team.run("Go.")).stop.reason == "no_answer"


async def test_a_dry_run_asks_no_model():
    team, model = planned("ab", DONE)
    chat = await team.run("Go.", dry_run=True)
    assert (chat.complete, speakers(chat), model.requests) == (True, ["a", "b"], [])


def test_a_plan_and_a_graph_do_not_mix():
    with pytest.raises(TeamError, match="not both"):
        team_of("a", select=["plan", "graph"], model=Scripted())


async def test_a_nested_team_whose_step_is_worded_anew_goes_on_in_the_same_chat():
    def pay() -> str:
        return "paid once"

    clerk = agent("clerk", call("pay"), OSError("down"), "Paid.", tools=[pay])
    clerks = Team([clerk], Manager(stop=stop.after("clerk")), name="clerks")
    team, model = planned([clerks], plan(["clerks"]), plan(["clerks"]).replace("Do part", "Try part"), DONE)
    assert ((await team.run("Go.")).answer, "paid once" in prompt(clerk)) == ("Paid.", True)
    assert "repeating themselves" not in asked(model)


async def test_a_step_that_asks_the_user_is_not_done_until_it_has_the_reply():
    asker = agent("a", "Which colour?\ntransfer_to(user)", "Blue it is.", handoffs=["user"])
    team, _ = planned([asker, "order"], plan(["a"], ["order", "1"]), DONE)
    chat = await team.run("Go.")
    assert (speakers(chat), states(chat)) == (["a"], ["running", "pending"])
    assert speakers(await team.run("Blue.", chat=chat)) == ["a", "user", "a", "order"]


async def test_the_planner_remembers_every_objection():
    team, model = planned("a", plan(["a"]), review=True)
    chat = await team.run(Refuse("No email."), chat=await team.run("Go."))
    await team.run(Refuse("Be brief."), chat=chat)
    assert ("No email." in asked(model), "Be brief." in asked(model)) == (True, True)


async def test_a_plan_that_is_kept_after_a_false_alarm_runs_to_its_end():
    def planner(request):
        first = len(checker.model.requests)
        steps = [
            {"id": n, "member": "c", "cue": f"File {n}.", "needs": [n - 1] * (n > first)} for n in range(first, 12)
        ]
        return json.dumps({"steps": steps, "done": not steps})

    checker = agent("c", "No problems found.")
    chat = await planned([checker], planner, max_revisions=0)[0].run("Go.")
    assert (chat.complete, len(speakers(chat))) == (True, 12)


def slow(name, reply):
    async def speak(chat):
        await asyncio.sleep(0.05)
        return reply

    return Function(name, speak)


async def test_the_result_does_not_depend_on_the_order_in_which_steps_finish():
    team, _ = planned([slow("log", Reply("Logged.")), agent("w", "The report.")], plan(["log"], ["w"]), DONE)
    assert (await team.run("Go.")).answer == "The report."
    team, _ = planned([agent("a", OSError()), slow("b", "A note."), "w"], plan(["a"], ["b"], ["w", "1", "2"]), DONE)
    assert (await team.run("Go.")).stop.reason == "no_answer"


async def test_an_executor_runs_the_code_of_each_step_that_it_needs_and_fails_with_it():
    coder = Agent(
        "coder", model=Scripted(lambda request: f"```python\nprint({request.items[-1].text.count('part 1')} + 40)\n```")
    )
    critic, broken = Agent("critic", model=Scripted("Fine.")), Agent("broken", model=Scripted("```sh\nexit 3\n```"))

    async def run(*steps):
        manager = Manager(select="plan", model=Scripted(plan(*steps), DONE))
        return await Team([coder, critic, broken, Executor("runner")], manager).run("Go.")

    chat = await run(["coder"], ["coder"], ["critic", "1", "2"], ["runner", "1", "2", "3"])
    assert chat.complete and chat.last.text.split()[-2:] == ["41", "40"]
    chat = await run(["broken"], ["runner", "1"], ["critic", "2"])
    assert not chat.complete and [step.state for step in chat.plan.steps] == ["done", "failed", "pending"]


async def test_a_step_whose_code_was_refused_has_failed():
    coder = Agent("coder", model=Scripted("```sh\necho 1\n```"))
    manager = Manager(select="plan", model=Scripted(plan(["coder"], ["runner", "1"]), DONE))
    team = Team([coder, Executor("runner", approval=True)], manager)
    chat = await team.run(Refuse("Not on this machine."), chat=await team.run("Go."))
    assert not chat.complete and states(chat) == ["done", "failed"]


async def test_an_agent_that_reports_an_exit_code_has_done_its_step():
    team, _ = planned([agent("analyst", "exitcode: 137 means that it ran out of memory.")], plan(["analyst"]), DONE)
    chat = await team.run("What does this log mean?")
    assert chat.complete and states(chat) == ["done"]


async def test_an_executor_in_a_graph_runs_the_code_of_each_member_that_it_needs():
    coders = [Agent(name, model=Scripted(f"```sh\necho {name}\n```")) for name in ("first", "second")]
    chat = await Team([*coders, Executor("runner", needs=["first", "second"])], Manager(select="graph")).run("Go.")
    assert chat.last.text.split()[-2:] == ["first", "second"]


async def test_a_model_that_follows_the_schema_cannot_put_words_in_needs():
    team, planner = planned([agent("a")], plan(("a",)), DONE)
    await team.run("Go.")
    step = planner.requests[0].schema["properties"]["steps"]["items"]["properties"]
    for field in step["id"], step["needs"]["items"]:
        assert re.search(field["pattern"], "12") and not re.search(field["pattern"], "open file 1")
