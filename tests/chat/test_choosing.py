import pytest
from support.teams import agent, methods, prompt, speakers, talker, team_of

from moot import ChatError, Choice, InputError, Pick, TeamError, select, stop
from moot.select import rule
from moot.testing import Scripted


async def test_nobody_speaks_unless_chosen():
    quiet = agent("quiet")
    chat = await team_of("a", quiet, select=rule(to="a"), max_turns=3).run("Go.")
    assert (speakers(chat), quiet.model.requests) == (["a"] * 3, [])


async def test_first_applies_once_a_chat():
    team = team_of("a", "b", "c", select="Round Robin", first="b", max_turns=3)
    chat = await team.run("Go.")
    assert (speakers(chat), methods(chat)) == (["b", "c", "a"], ["first", "round_robin", "round_robin"])
    assert (await team.run("Again.", chat=chat.id)).messages[5].chosen.by == "round_robin"


@pytest.mark.parametrize(
    ("phrase", "text", "found"),
    [
        ("heart", "My HEART races", True),
        ("heart", "a hearty meal", False),
        ("heart", "sweetheart", False),
        ("migraine", "I get migraines.", True),
        ("query", "slow queries", True),
        ("crash", "it crashes", True),
        ("pan", "window panes", False),
        ("auth*", "Authentication fails", True),
        ("auth*", "oauth", False),
        ("auth", "the author", False),
        ("chest pain", "chest\n  pain", True),
        ("exitcode: 0", "exitcode: 0 (fine)", True),
        ("exitcode: 1", "exitcode: 124", False),
        ("c++", "in C++, please", True),
        ("心脏", "我的心脏不舒服", True),
        ("sql", "这个SQL很慢", True),
        ("straße", "STRASSE", True),
        ("can't", "I can’t", True),
        ("a.c", "abc", False),
    ],
)
async def test_contains(phrase, text, found):
    team = team_of("hit", "miss", select=[rule(contains=phrase, to="hit"), rule(to="miss")], max_turns=1)
    assert speakers(await team.run(text)) == ["hit" if found else "miss"]


async def test_said_by_reads_that_speakers_latest_message():
    rules = [rule(after="triage", said_by="user", contains="heart", to="cardio"), rule(after="triage", to="gp")]
    team = team_of(agent("triage", "Not the heart."), "cardio", "gp", first="triage", select=rules)
    assert speakers(await team.run("My heart.")) == ["triage", "cardio"]
    assert speakers(await team.run("My knee.")) == ["triage", "gp"]


async def test_a_rule_without_to_sets_and_later_entries_see_it():
    rules = [rule(contains="fire", set={"urgent": True}), rule(when="vars.urgent && turn == 0", to="b")]
    chat = await team_of("a", "b", select=rules, variables={"urgent": False}).run("Fire!")
    assert (speakers(chat), chat.variables, chat.stop.reason) == (["b"], {"urgent": True}, "end")


async def test_a_rule_whose_target_is_excluded_does_nothing():
    rules = [rule(to="a", set={"n": 1}), rule(to="b")]
    chat = await team_of("a", "b", first="a", repeat=False, select=rules, max_turns=2).run("Go.")
    assert (speakers(chat), chat.variables) == (["a", "b"], {})
    assert "a is excluded" in chat.last.chosen.passed[0]


@pytest.mark.parametrize("narrow", [rule(to=["r1", "r2"]), lambda chat, candidates: ["r1", "r2"]])
async def test_code_narrows_and_the_model_chooses_within(narrow):
    manager = Scripted("writer", "r2")
    chat = await team_of("writer", "r1", "r2", select=[narrow, "auto"], model=manager, max_turns=1).run("Go.")
    assert (speakers(chat), chat.last.chosen.candidates) == (["r2"], ("r1", "r2"))
    assert "narrowed" in chat.last.chosen.excluded["writer"]


async def test_the_fallback_keeps_to_the_narrowed_field():
    team = team_of("a", "b", "c", select=[rule(to=["b", "c"]), "auto"], model=Scripted("?"), max_turns=3)
    assert speakers(await team.run("Go.")) == ["b", "c", "b"]


@pytest.mark.parametrize(
    ("text", "speaker"),
    [
        ("@b please", "b"),
        ("Ask @Tax Adviser.", "Tax Adviser"),
        ("@tax_adviser?", "Tax Adviser"),
        ("@b and @b", "b"),
        ("@b and @Tax Adviser", "a"),
        ("mail me@b.org", "a"),
        ("@bob", "a"),
        ("```\n@b\ndef f(): ...\n```", "a"),
    ],
)
async def test_mention(text, speaker):
    team = team_of("a", "b", "Tax Adviser", select=["mention", rule(to="a")], max_turns=1)
    assert speakers(await team.run(text)) == [speaker]


async def test_random_is_repeatable_with_a_seed_and_differs_without():
    async def draw(seed):
        return speakers(await team_of("a", "b", "c", select=select.random(seed), max_turns=40).run("Go."))

    assert await draw(1) == await draw(1) != await draw(2)
    assert await draw(None) != await draw(None)
    assert set(await draw(1)) == {"a", "b", "c"}


async def test_manual_waits_for_a_pick_or_new_instructions(store):
    team = team_of("a", "b", "c", select="manual", repeat=False, store=store)
    chat = await team.run("Go.")
    assert (chat.status, chat.stop, chat.to_dict()["waiting"]["need"]) == ("waiting", None, "pick")
    chat = await team.run(Pick("b"), chat=chat.id)
    assert chat.waiting.candidates == ("a", "c")
    with pytest.raises(InputError, match="twice running"):
        await team.run(Pick("b"), chat=chat.id)
    await team.run("Be brief.", chat=chat.id)
    await team.run("C", chat=chat.id)
    chat = await team.run(Pick("end"), chat=chat.id)
    assert (speakers(chat), methods(chat), chat.complete) == (["b", "user", "c"], ["manual", "manual"], True)


async def test_a_function_picks_passes_sets_and_stops():
    async def route(chat, candidates):
        step = chat.variables["step"]
        return Choice([None, "b", "end"][step], f"step {step}", set={"step": step + 1})

    chat = await team_of("a", "b", select=[route, "round_robin"], variables={"step": 0}).run("Go.")
    assert (speakers(chat), methods(chat)) == (["a", "b"], ["round_robin", "function"])
    assert (chat.last.chosen.why, chat.stop.reason, chat.variables) == ("step 1", "end", {"step": 3})


async def test_a_function_cannot_get_past_the_gate():
    team = team_of("a", "b", first="a", repeat=False, select=[lambda chat, names: "a", "round_robin"], max_turns=4)
    assert speakers(await team.run("Go.")) == ["a", "b", "a", "b"]


@pytest.mark.parametrize(
    "bad", ["stranger", ["a", "stranger"], 7, ZeroDivisionError("oops"), Choice("a", set={"x": object()})]
)
async def test_a_bad_selector_fails_the_chat_resumably(bad):
    answers = ["a", bad, "b", "end"]

    def route(chat, candidates):
        if isinstance(answer := answers.pop(0), Exception):
            raise answer
        return answer

    team = team_of("a", "b", select=route)
    with pytest.raises(ChatError, match=r"route.*a, b") as failure:
        await team.run("Go.")
    assert (failure.value.chat.status, speakers(failure.value.chat)) == ("failed", ["a"])
    assert speakers(await team.run(chat=failure.value.chat.id)) == ["a", "b"]


async def test_repeat_may_name_those_who_can():
    team = team_of(
        "a",
        "b",
        repeat=["b"],
        select=[lambda chat, names: chat.last.speaker if chat.last.turn else "a", "round_robin"],
        max_turns=3,
    )
    assert speakers(await team.run("Go.")) == ["a", "b", "b"]


@pytest.mark.parametrize(
    ("manager", "reason"),
    [
        ({"select": "round_robin", "transitions": {"a": []}}, "dead_end"),
        ({"select": "auto", "model": Scripted("a"), "transitions": {"a": []}}, "dead_end"),
        ({"select": []}, "dead_end"),
        ({"select": [], "first": "a"}, "end"),
        ({"select": lambda chat, names: Choice("end", "out of time", reason="budget")}, "budget"),
        ({"select": "round_robin", "transitions": {"a": ["end"]}}, "end"),
        ({"select": [], "otherwise": "end"}, "end"),
        ({"select": rule(to=["a", "b"]), "first": "a"}, "dead_end"),
        ({"select": [lambda chat, names: [], "round_robin"]}, "dead_end"),
        ({"select": [], "otherwise": "round_robin"}, "max_turns"),
        ({"select": rule(after="a", to="end"), "first": "a", "transitions": {"a": []}}, "end"),
    ],
)
async def test_when_nothing_decides(manager, reason):
    team = team_of("a", "b", **manager)
    assert (await team.run("Go.")).stop.reason == team.run_sync("Go.").stop.reason == reason


async def test_otherwise_user_waits_and_the_last_member_goes_on():
    team = team_of("a", "b", select=rule(contains="bill", to="b"), first="a", otherwise="user")
    chat = await team.run("Hello.")
    for text in ("And?", "My bill.", "And?"):
        assert chat.status == "waiting"
        chat = await team.run(text, chat=chat.id)
    assert [name for name in speakers(chat) if name != "user"] == ["a", "a", "b", "b"]


async def test_variables_fill_instructions_and_other_braces_stay():
    member = agent("a", instructions='Use {tone} {n} {{tone}} ${tone} {other} {"k": 1}.')
    team = team_of(member, select=rule(to="a", set={"n": [1]}), variables={"tone": "warm"}, max_turns=1)
    await team.run("Say {tone}.", variables={"tone": "{n}"})
    assert 'Use {n} [1] {{tone}} ${tone} {other} {"k": 1}.' in prompt(member)
    assert "Say {tone}." in prompt(member)


async def test_chats_do_not_share_variables():
    def meddle(chat):
        chat.variables["seen"].append(1)
        return str(chat.variables["seen"])

    team = team_of(meddle, select="round_robin", variables={"seen": []}, max_turns=2)
    assert [m.text for _ in "12" for m in (await team.run("Go.")).messages[1:]] == ["[1]"] * 4


@pytest.mark.parametrize(
    ("expression", "advice"),
    [
        ("vars.urgnt", "did you mean 'urgent'"),
        ("varz.urgent", "vars.urgent"),
        ("last.speeker == 'a'", "last.speaker"),
        ("vars.count > 'many'", "types"),
        ("vars.urgent == 'yes'", "types"),
        ("vars.count + 1", "true or false"),
        ("vars.urgent and turn > 1", "&&"),
        ("last.text.__class__ == 1", "__class__"),
        ("__import__('os')", "__import__"),
        ("(" * 1000 + "true" + ")" * 1000, "in '"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_expression_is_refused_at_once(expression, advice):
    with pytest.raises(TeamError, match=r"manager\.select\.0\.when") as error:
        team_of(agent("a"), select=rule(when=expression, to="a"), variables={"urgent": False, "count": 0})
    assert advice in str(error.value)


@pytest.mark.parametrize(
    ("expression", "holds"),
    [
        ("vars.count > 0.5", True),
        ("vars.count == 2 && vars.ratio < 1", True),
        ("'x' in vars.tags && vars.order.paid", True),
        ("last.speaker == 'user' && last.text.lowerAscii().contains('go')", True),
        ("vars.unset", False),
        ("vars.unset > 1", False),
        ("vars.unset == null", True),
        ("vars.order.missing == 1", False),
        ("last.data.score > 1", False),
    ],
)
async def test_expressions(expression, holds):
    variables = {"count": 2, "ratio": 0.5, "tags": ["x"], "order": {"paid": True}, "unset": None}
    team = team_of(
        "yes", "no", select=[rule(when=expression, to="yes"), rule(to="no")], variables=variables, max_turns=1
    )
    assert speakers(await team.run("Go.")) == ["yes" if holds else "no"]


async def test_an_expression_that_meets_the_wrong_type_fails_the_chat():
    team = team_of("a", select=rule(when="vars.n > 1", to="a"), variables={"n": 0})
    with pytest.raises(InputError, match="variable 'n': give a number"):
        await team.run("Go.", variables={"n": "many"})
    with pytest.raises(ChatError, match=r"vars\.n > 1"):
        await team.run("Go.", history={"messages": [], "variables": {"n": "many"}})


async def test_a_dry_run_walks_the_routing_with_no_model_or_code():
    def never(*_):
        raise AssertionError

    member = agent("b")
    team = team_of(
        never,
        member,
        "c",
        select=[never, rule(after="never", to="c"), "auto"],
        stop=[never, stop.after("b")],
        transitions={"c": ["b"]},
    )
    chat = await team.run("Go.", dry_run=True)
    assert (speakers(chat), methods(chat)) == (["never", "c", "b"], ["otherwise", "rule", "only"])
    assert (chat.stop.reason, chat.usage.calls, member.model.requests) == ("after", 0, [])


async def test_a_dry_run_follows_handoffs_where_nothing_else_moves_the_floor():
    team = team_of(talker("a", handoffs=["b", "end"]), talker("b", handoffs="a"), first="a", select=[])
    assert speakers(await team.run("Go.", dry_run=True)) == ["a", "b", "a"]


async def test_a_dry_run_lets_a_member_answer_where_only_a_model_could_choose():
    chat = await team_of("a", "b", select="auto", otherwise="user").run("Go.", dry_run=True)
    assert (speakers(chat), chat.status) == (["a"], "waiting")
