"""Random groups and graphs, with random delays and failures, and a crash at any write."""

import asyncio
import contextlib
import random
import re
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st
from support.stores import Dying

from moot import Agent, Approve, ChatError, Context, Function, Manager, StoreError, Team, Tool
from moot.judging import replay
from moot.select import rule, vote
from moot.testing import Scripted, call


class Delayed(Scripted):
    def __init__(self, reply, pause):
        super().__init__(reply)
        self._pause = pause

    async def complete(self, request, observer):
        await self._pause()
        return await super().complete(request, observer)


class Office:
    """The team follows from `seed`, and its delays and failures from `timing`. Each member says whom it read."""

    def __init__(self, seed, timing, store, as_graph):
        self.rng, self.timing, self.store = random.Random(seed), random.Random(timing), store
        self.names = [f"m{n}" for n in range(self.rng.randint(2, 6))]
        self.paid, self.allowed, self.reads, self.skipped, self.asked_after_finishing = (
            Counter(),
            Counter(),
            {},
            set(),
            [],
        )
        members, select = self.graph() if as_graph else self.groups()
        manager = Manager(select=select, max_parallel=self.rng.randint(1, 6), stall=False)
        self.team = Team(members, manager, store=store, variables={"skip": False})

    def graph(self):
        members, ancestors = [], {}
        for index, name in enumerate(self.names):
            needs = self.rng.sample(self.names[:index], self.rng.randint(0, min(index, 2)))
            ancestors[name] = set(needs).union(*(ancestors[need] for need in needs))
            if index and self.rng.random() < 0.2:
                self.skipped.add(name)
            self.reads[name] = ancestors[name] - self.skipped
            members.append(self.member(name, needs=needs, when="vars.skip" if name in self.skipped else None))
        return members, "graph"

    def groups(self):
        rules, waiting, spoken, after = [], self.rng.sample(self.names, len(self.names)), [], "user"
        while waiting:
            size = self.rng.randint(1, 4)
            group, waiting = waiting[:size], waiting[size:]
            rules.append(rule(after=after, together=group))
            self.reads |= {name: set(spoken) for name in group}
            spoken, after = spoken + group, self.rng.choice(group)
        self.order = spoken
        return [self.member(name) for name in self.names], rules

    async def pause(self):
        for _ in range(self.timing.randint(0, 12)):
            await asyncio.sleep(0)

    def member(self, name, **settings):
        pays, nested = self.rng.random() < 0.6, self.rng.random() < 0.25

        async def pay(context: Context) -> str:
            self.paid[name] += 1
            await self.pause()
            context.variables[name] = "paid"
            return "paid"

        async def before_reply():
            log = await self.store.read("x")
            if any(event.type == "finished" and event.said.speaker == name for event in log):
                self.asked_after_finishing.append(name)
            await self.pause()

        def reply(request):
            if self.timing.random() < 0.1:
                return OSError("down")
            if pays and request.items[-1].role != "tool":
                return call("pay")
            read = set(re.findall(r"<(m\d)>", " ".join(item.text for item in request.items)))
            return f"<{name}> read {' '.join(sorted(read))}"

        tools = [Tool(pay, approval=self.rng.random() < 0.3)]
        if not nested:
            return Agent(name, model=Delayed(reply, before_reply), tools=tools, **settings)
        inner = Agent("inner", model=Delayed(reply, before_reply), tools=tools)
        return Team([inner], Manager(select=rule(after="user", together=["inner"])), name=name, **settings)

    async def run(self):
        for _ in range(200):
            chat = await self.team.chat("x") if await self.team.chats() else None
            if chat and chat.complete:
                return chat
            wait = self.timing.choice(chat.waits) if chat and chat.waits else None
            self.allowed["again"] += bool(wait and wait.need == "outcome")
            with contextlib.suppress(ChatError, StoreError):
                await (self.team.run(wait and Approve(wait.id), chat="x") if chat else self.team.run("Go.", id="x"))
        raise AssertionError(f"it never finished: {chat.stop or chat.waiting}")


@settings(max_examples=16)
@given(st.integers(0, 2**32), st.booleans())
async def test_nothing_finished_runs_again_and_each_reads_what_the_rules_say(seed, as_graph):
    unbroken = Office(seed, 0, Dying(-1), as_graph)
    await unbroken.run()
    for dies_at in range(unbroken.store.appends + 1):
        office = Office(seed, dies_at, Dying(dies_at), as_graph)
        chat = await office.run()
        said = [(message.speaker, message.text.strip()) for message in chat.messages[1:]]
        order = [name for name in office.names if name not in office.skipped] if as_graph else office.order
        expected = [(name, f"<{name}> read {' '.join(sorted(office.reads[name]))}".strip()) for name in order]
        assert (sorted(said) if as_graph else said) == expected, dies_at
        assert office.asked_after_finishing == []
        assert office.paid.total() - len(office.paid) <= office.allowed["again"]
        assert chat.variables == {"skip": False, **dict.fromkeys(office.paid, "paid")}
        if dies_at % 4 == 0:
            assert (await replay(office.team, chat)).differences == []


class Workshop:
    """A random graph in which rules start some members as lists, races and votes. Each member says whom it read."""

    def __init__(self, seed, timing, store):
        rng, self.timing, self.store = random.Random(seed), random.Random(timing), store
        self.needs, self.skipped, self.turns, self.races = {"m0": []}, set(), {"m0": 1}, []
        rules, sources = [], ["m0"]
        for _ in range(rng.randint(1, 4)):
            kind = rng.choice(["plain", "each", "race", "vote"] if sources else ["plain"])
            names = [f"m{len(self.needs) + n}" for n in range(3 if kind in ("race", "vote") else 1)]
            if kind == "plain":
                needs = rng.sample(list(self.needs), rng.randint(0, min(2, len(self.needs))))
                sources += names
            else:
                needs = [sources.pop(rng.randrange(len(sources)))]
                terms = {
                    "each": {"each": "[1, 2, 3]", "to": names[0]},
                    "race": {"together": names, "wait": 1},
                    "vote": {"together": names, "vote": vote(["yes", "no"], names[0])},
                }
                rules.append(rule(after=needs, **terms[kind]))
            self.needs |= dict.fromkeys(names, needs)
            self.skipped |= {name for name in names if rng.random() < 0.15}
            has_source = not self.skipped.issuperset(needs)
            self.turns |= dict.fromkeys(names, 3 * has_source if kind == "each" else 1)
            self.races += [names] if kind == "race" and has_source else []
        self.needs["last"], self.turns["last"] = list(self.needs), 1
        self.turns |= dict.fromkeys(self.skipped, 0)
        members = [self.member(name) for name in self.needs]
        manager = Manager(select=[*rules, "graph"], max_parallel=rng.randint(1, 6), max_turns=None, stall=False)
        self.team = Team(members, manager, store=store)

    def member(self, name):
        async def speak(chat):
            for _ in range(self.timing.randint(0, 12)):
                await asyncio.sleep(0)
            if self.timing.random() < 0.1:
                raise OSError("down")
            return f"{name} {chat.item} read {' '.join(message.speaker for message in chat.messages[1:])}\nyes"

        return Function(name, speak, needs=self.needs[name], when="false" if name in self.skipped else None)

    async def run(self):
        for _ in range(200):
            with contextlib.suppress(ChatError, StoreError):
                return await (self.team.run(chat="x") if await self.team.chats() else self.team.run("Go.", id="x"))
        raise AssertionError("it never finished")


@settings(max_examples=12)
@given(st.integers(0, 2**32))
async def test_groups_within_a_graph_give_each_member_its_turns_and_no_more(seed):
    unbroken = Workshop(seed, 0, Dying(-1))
    await unbroken.run()
    for dies_at in range(unbroken.store.appends + 1):
        shop = Workshop(seed, dies_at, Dying(dies_at))
        chat = await shop.run()
        spoke, expected = [message.speaker for message in chat.messages[1:]], Counter(shop.turns)
        for race in shop.races:
            winner = next((name for name in spoke if name in race), None)
            assert winner or shop.skipped.issuperset(race), dies_at
            expected.subtract({name: expected[name] for name in race if name != winner})
        assert chat.complete and Counter(spoke) == expected, dies_at
        for message in chat.messages[1:]:
            name, item, _, *read, _ = message.text.split()
            assert (item != "None") == (shop.turns[name] == 3), dies_at
            assert all(read.count(need) == expected[need] for need in shop.needs[name]), dies_at
