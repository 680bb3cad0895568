"""The routing is checked against real chats of random teams."""

import random
from collections import Counter

import pytest

from moot import Agent, Choice, Function, Handoff, Human, Manager, Pick, Reply, Say, Team, events, select, stop
from moot.analysis import cases_of, evaluate, routing
from moot.analysis.lookup import DEAD_END, START
from moot.core.errors import TeamError
from moot.testing import Scripted

WORDS = ["red", "red fox", "blue", "gre*"]
TESTS = ["vars.n == 1", "vars.n != 1", "turn > 2"]


def some(rng, items, least=1):
    return rng.sample(items, rng.randint(least, len(items)))


def maybe(rng, chance, value, otherwise=None):
    return value if rng.random() < chance else otherwise


def text(rng, names):
    words = rng.sample(["red", "red fox", "blue", "green", "so", "MORE", f"@{rng.choice(names)}"], rng.randint(1, 2))
    return " ".join(words) + maybe(rng, 0.1, ". DONE", "")


def member(rng, name, names, steady):
    if not steady and (name == "user" or rng.random() < 0.08):
        return Human(name)
    targets = maybe(rng, 0.3, some(rng, [*names, "user", "end"]), [])

    def speak(chat):
        said = maybe(rng, 0.9, text(rng, names), "")
        return Reply(said, handoff=maybe(rng, 0.5, rng.choice(targets or [None])), set=maybe(rng, 0.1, {"n": 1}, {}))

    return Function(name, speak, handoffs=[Handoff(to, when=maybe(rng, 0.2, TESTS[0])) for to in targets])


def entry(rng, names, steady):
    def wild(chat, candidates):
        to = rng.choice([None, None, rng.choice([*names, "user", "end"]), some(rng, names, 0)])
        return Choice(to, set=maybe(rng, 0.3, {"n": rng.randint(0, 1)}, {}))

    if rng.random() < 0.3:
        varied = [] if steady else [select.auto(), select.auto(may=["done", "user"]), "manual", wild]
        return rng.choice(["mention", "round_robin", select.random(1), *varied])
    to = rng.choice([*names, *names, "user", "end", None, some(rng, names), some(rng, names)])
    return select.rule(
        after=maybe(rng, 0.6, rng.sample([*names, "user"], rng.randint(1, 2))),
        contains=maybe(rng, 0.4, some(rng, WORDS)[:2]),
        said_by=maybe(rng, 0.2, rng.choice([*names, "user"])),
        when=maybe(rng, 0.3, rng.choice(TESTS)),
        set=maybe(rng, 0.2 if to else 1, {"n": rng.randint(0, 1)}, {}),
        to=to,
    )


def random_team(rng, steady=False):
    """A `steady` team's decisions follow from its transcript and variables."""
    names = list("abcde")[: rng.randint(1, 5)] + ([] if steady else maybe(rng, 0.1, ["user"], []))
    rules = [
        stop.says("DONE", by=maybe(rng, 0.5, names[0])),
        stop.after(rng.choice(names), unless=maybe(rng, 0.5, "MORE")),
        stop.when("turn > 6"),
        stop.all(stop.says("DONE"), stop.after(names[-1])),
    ]
    manager = Manager(
        select=[entry(rng, names, steady) for _ in range(rng.randint(0, 6))],
        stop=[rule for rule in rules if rng.random() < 0.25],
        first=maybe(rng, 0.5, rng.choice(names)),
        otherwise=rng.choice([None, None, None, "round_robin", "end", "user"]),
        transitions={name: some(rng, names, 0) for name in [*names, "user"] if rng.random() < 0.3},
        repeat=rng.choice([True, False, some(rng, names)]),
        max_turns=8,
        retries=0,
        model=Scripted(lambda _: rng.choice([*names, "done", "user", "unsure"])),
    )
    try:
        return Team([member(rng, name, names, steady) for name in names], manager, variables={"n": 0})
    except TeamError:  # `first` may not follow the user
        return random_team(rng, steady)


async def random_log(rng, team):
    people = ["user", *(m.name for m in team.members if isinstance(m, Human))]
    chat = await team.run(text(rng, team.names))
    for _ in range(3):
        if chat.waiting and chat.waiting.need == "pick" and rng.random() < 0.8:
            sent = Pick(rng.choice([*chat.waiting.candidates, "end"]))
        else:
            sent = Say(text(rng, team.names), None if chat.waiting else rng.choice(people))
        chat = await team.run(sent, chat=chat)
    return await team.store.read(chat.id)


def moves(log):
    """Each (source, target, by, entry, ordinary), where `ordinary` holds until a stall, blank or unasked message."""
    source, ordinary = START, True
    for event in log:
        match event:
            case events.Said() if event.turn:
                source = event.speaker
                ordinary &= bool(event.text) and not event.unprompted
            case events.Chosen():
                ordinary &= event.by != "stall"
                index = int(event.why.split()[1].rstrip(":")) - 1 if event.by == "rule" else None
                yield source, event.speaker, event.by, index, ordinary
            case events.Passed() if event.why.startswith("rule") and ", but " not in event.why:
                yield source, None, "rule", event.entry, ordinary
            case events.Stopped(reason="dead_end"):
                yield source, DEAD_END, "dead_end", None, False
            case events.Stopped(reason="says" | "after" | "when"):
                yield source, "end", "stop", None, False


@pytest.mark.parametrize("batch", range(4))
async def test_real_chats_stay_on_the_routing(batch):
    seen = Counter()
    for seed in range(batch * 150, (batch + 1) * 150):
        rng = random.Random(seed)
        team = random_team(rng)
        graph = routing(team)
        reach = {node.id: node.reach for node in graph.nodes}
        seen.update(f"{part.reach} {type(part).__name__}" for part in (*graph.entries, *graph.nodes[1:-3]))
        for _ in range(3):
            for source, target, by, index, ordinary in moves(await random_log(rng, team)):
                seen[by] += 1
                allowed = ("usual",) if ordinary else ("usual", "unusual")
                assert any(
                    edge.source == source
                    and (target is None or target in edge.targets)
                    and (edge.by == by or (by, edge.by) == ("only", "auto"))
                    and index in (None, edge.entry)
                    and edge.reach != "never"
                    for edge in graph.edges
                ), (seed, source, target, by)
                assert target is None or target == "user" or reach[target] in allowed, (seed, target)
                assert index is None or graph.entries[index].reach in allowed, (seed, index)
    ways = "first handoff rule mention only auto round_robin random manual function stall otherwise stop dead_end"
    assert seen.keys() >= {*ways.split(), "never Entry", "unusual Entry", "never Node", "unusual Node"}


async def test_exported_cases_replay_to_the_same_decisions():
    ways = Counter()
    for seed in range(200):
        rng = random.Random(seed)
        team = random_team(rng, steady=True)
        score = await evaluate(team, cases_of(await random_log(rng, team)))
        assert not score.misses, seed
        ways.update(score.by.keys())
    assert ways.keys() >= {"first", "handoff", "rule", "mention", "round_robin", "random", "otherwise", "stop"}


async def test_a_confirmed_stop_word_replays():
    critic = Agent("critic", "Judge.", model=Scripted("Not APPROVED", "NOT YET", "No issues, APPROVED", "APPROVED"))
    team = Team([critic], Manager(select="round_robin", stop=stop.says("APPROVED")))
    cases = cases_of(await team.store.read((await team.run("Go.")).id))
    assert [case["expected"] for case in cases] == ["critic", "critic", "end"]
    assert not (await evaluate(team, cases)).misses
