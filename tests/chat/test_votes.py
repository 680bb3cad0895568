"""Votes: reading a pick, the count, and what the chat makes of it."""

import pytest
from support.groups import never, says, together
from support.teams import agent, cut, prompt, speakers, team_of

from moot import Human, InputError, Join, Reply, Say, select, stop
from moot.select import rule
from moot.testing import call


def panel(*replies, **vote):
    judges = [agent(f"j{n}", *reply) if isinstance(reply, tuple) else reply for n, reply in enumerate(replies)]
    vote = select.vote(["ship", "fix"], "verdict", **vote)
    rules = [rule(after="writer", together=judges, vote=vote)]
    return team_of(says("writer", "The draft."), *judges, first="writer", select=rules, variables={"verdict": "old"})


@pytest.mark.parametrize(
    ("replies", "pick"),
    [
        (["It reads well.\nship"], "ship"),
        (["**Fix.** The loop is off by one."], "fix"),
        (["I would not ship this.\n\nVote: FIX"], "fix"),
        (['{"pick": "ship", "reason": "no fix is needed"}'], "ship"),
        (["I vote to ship because it works."], "ship"),
        (["I've voted to ship the draft."], "ship"),
        (["I would not ship this.", "fix"], "fix"),
        (["ship\nOr rather:\nfix", "Fix"], "fix"),
        (["Ship. No wait, fix.", "fix"], "fix"),
        (["Ship\n\nActually the date is wrong, so I vote fix.", "fix"], "fix"),
        (["## Ship\nIt is quick, but the date is wrong.\n## Recommendation\nMend it first.", "fix"], "fix"),
        (["- [x] ship\n- [ ] fix", "ship"], "ship"),
        (["The options:\n1. ship\n2. fix", "ship"], "ship"),
        (["The options:\n1. ship\n2. fix\n\nship"], "ship"),
        (["Not yet. Still to do:\n1) add tests\n2) ship", "fix"], "fix"),
        (["- [ ] ship\n\nIt needs more work.", "fix"], "fix"),
        (["I can't recommend this:\n- ship", "fix"], "fix"),
        (["**I advise against:**\nship", "fix"], "fix"),
        (["This is not my pick:\nship", "fix"], "fix"),
        (["I can't find a fault. So I say:\nship"], "ship"),
        (["It does not need work, so here is my vote:\nship"], "ship"),
        (["# Ship\n\n## Reasons\nIt is clear."], "ship"),
        (["## Fix\nIt is not ready to ship."], "fix"),
    ],
)
async def test_a_pick_is_plain_or_is_asked_for_privately(replies, pick):
    chat = await panel(tuple(replies)).run("Go.")
    assert (chat.variables["verdict"], chat.to_dict()["messages"][-1]["vote"]) == (pick, pick)
    assert (chat.last.text, chat.usage.calls, chat.answer) == (replies[0], len(replies), "The draft.")


async def test_a_vote_is_blind_and_a_tie_gives_null():
    team = panel(("Secret reason.\nship",), ("fix",))
    chat = await team.run("Go.")
    assert (chat.variables["verdict"], [message.vote for message in chat.messages[2:]]) == (None, ["ship", "fix"])
    assert "Secret" not in prompt(team.roster["j1"])


@pytest.mark.parametrize(
    ("ballots", "answer"),
    [
        (["Clear.\nship", "Good.\nship", "Wrong.\nfix"], "Good.\nship"),
        (["ship", "fix"], "The vote had no winner: ship 1, fix 1."),
    ],
)
async def test_a_vote_on_the_users_message_is_answered_by_the_winning_side(ballots, answer):
    voters = [says(f"j{n}", ballot) for n, ballot in enumerate(ballots)]
    assert (await together(*voters, vote=select.vote(["ship", "fix"], "verdict")).run("Go.")).answer == answer


@pytest.mark.parametrize(("third", "reason"), [("Rejected", "after"), ("Approved", "says")])
async def test_a_stop_word_that_is_an_option_of_a_vote_counts_only_if_it_wins(third, reason):
    voters = says("a", "APPROVED"), says("b", "REJECTED"), says("c", third)
    terms = {"vote": select.vote(["approved", "rejected"], "verdict"), "stop": [stop.says("APPROVED"), stop.after("w")]}
    assert (await together(*voters, then=[says("w", "Reworked.")], **terms).run("Go.")).stop.reason == reason


@pytest.mark.parametrize(
    "terms", [{"together": ["a"], "vote": select.vote(["ship", "fix"], "verdict")}, {"each": "[1]", "to": "a"}]
)
async def test_a_vote_or_a_list_that_nobody_is_there_for_is_a_dead_end(terms):
    team = team_of("w", agent("a", "ship", standby=True), first="w", select=rule(after="w", **terms))
    chat = await team.run("Go.")
    assert chat.stop.reason == "dead_end" and "a is excluded (standby" in chat.stop.detail
    chat = await team.run(chat=await team.run(Join("a"), chat=chat))
    assert (chat.complete, speakers(chat)) == (True, ["w", "a"])


async def test_the_count_stands_over_what_a_voter_sets_or_gives_as_data():
    chat = await panel(("fix",), ("fix",), says("c", Reply("ship", set={"verdict": "ship"}, data={"ok": 1}))).run("Go.")
    assert (chat.complete, chat.variables["verdict"], chat.output) == (True, "fix", None)


async def test_a_voter_cannot_hand_off():
    asker = agent("asker", call("transfer_to_user"), "fix", handoffs=["user"])
    chat = await panel(asker, ("ship",), ("fix",)).run("Go.")
    assert (chat.complete, chat.variables["verdict"], chat.answer) == (True, "fix", "The draft.")


async def test_the_users_ballot_is_no_new_request():
    vote = rule(after="writer", together=["judge", "user"], vote=select.vote(["ship", "fix"], "verdict"))
    members = says("writer", "The draft."), says("judge", "ship"), Human("user")
    team = team_of(*members, select=[rule(after="user", to="writer"), vote])
    chat = await team.run("ship", chat=await team.run("Go."))
    assert (chat.complete, speakers(chat), chat.answer) == (True, ["writer", "judge", "user"], "The draft.")


def revising(writer, *judges):
    vote = rule(after="writer", together=judges, vote=select.vote(["ship", "fix"], "verdict"))
    rules = [vote, rule(to="writer")]
    return team_of(writer, *judges, select=rules, stop=stop.when("vars.verdict == 'ship'"))


async def test_the_verdict_on_one_answer_does_not_pass_the_next():
    team = revising(agent("writer", "First.", "Poor.", "Better."), agent("judge", "ship", "fix", "ship"))
    chat = await team.run("And another?", chat=await team.run("Go."))
    assert (chat.complete, chat.answer) == (True, "Better.")


async def test_a_stall_sends_the_floor_to_no_voter():
    chat = await revising(agent("writer", "The draft."), agent("a", "fix"), agent("b", "fix")).run("Go.")
    assert (chat.stop.reason, chat.answer) == ("stalled", "The draft.")


async def test_a_vote_with_a_ballot_that_was_cut_off_is_held_again_on_resume():
    team = panel(("ship",), ("fix",), (*[cut("It")] * 3, "fix"))
    chat = await team.run("Go.")
    assert chat.stop.reason == "cut_short"
    chat = await team.run(chat=chat)
    assert (chat.complete, chat.variables["verdict"], chat.answer) == (True, "fix", "The draft.")


async def test_a_person_is_asked_again_when_a_vote_is():
    team = panel(Human("user"), (*[cut("It")] * 3, "ship"))
    chat = await team.run("fix", chat=await team.run("Go."))
    assert chat.stop.reason == "cut_short"
    chat = await team.run("fix", chat=await team.run(chat=chat))
    assert (chat.complete, chat.variables["verdict"], speakers(chat)) == (True, None, ["writer", *["user", "j1"] * 2])


async def test_a_vote_ends_early_once_its_result_cannot_change():
    chat = await panel(("fix",), never("slow"), ("fix",), early=True).run("Go.")
    assert (chat.variables["verdict"], speakers(chat)) == ("fix", ["writer", "j0", "j2"])


async def test_a_vote_that_nobody_casts_is_held_again_on_resume():
    team = panel(("Hm.", "Hard to say.", "ship"))
    chat = await team.run("Go.")
    assert (chat.stop.reason, chat.last.text, chat.variables["verdict"]) == ("no_answer", "Hm.", None)
    chat = await team.run(chat=chat)
    assert (chat.complete, chat.variables["verdict"]) == (True, "ship")


async def test_a_person_votes_too():
    team = panel(("ship",), Human("Ann"))
    chat = await team.run("Go.")
    assert chat.waiting.candidates == ("ship", "fix")
    with pytest.raises(InputError, match="this is a vote"):
        await team.run(Say("Perhaps.", "Ann"), chat=chat)
    assert (await team.run(Say("ship", "Ann"), chat=chat)).variables["verdict"] == "ship"
