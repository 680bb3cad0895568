"""The page folds a chat's log for itself. After every event, it must hold what Python's fold holds."""

import asyncio
import contextlib
import json
import random
import shutil
from pathlib import Path

import pytest
from chat.test_parallel_properties import Delayed, Office
from chat.test_properties import answer, random_team
from support.stores import Dying

from moot import (
    Agent,
    Approval,
    Approve,
    Cancel,
    ChatError,
    Context,
    File,
    Function,
    Human,
    Join,
    Leave,
    Manager,
    Refuse,
    Say,
    Team,
    Tool,
    stop,
)
from moot.core.log import events as ev
from moot.core.log.chat import Chat
from moot.core.log.state import State
from moot.select import plan, rule, vote
from moot.stores import open_store
from moot.stores.base import UnknownChatError
from moot.stores.memory import MemoryStore
from moot.studio.public_events import PublicEvents
from moot.testing import Scripted, call

from .teams import run_aside

DRIVER = """
import { createInterface } from "node:readline";
import { Chat } from "./fold";
import { stateOf } from "./plan";

const shown = (turn) => turn.steps.filter((step) => step.kind === "text" && !step.aside).at(-1)?.text;
const digests = (holder) => holder.files?.map((file) => file.digest) ?? [];
const use = ({ call, result, decision }) => [
  decision?.arguments ?? call.arguments ?? "{}",
  digests(result),
  decision && [decision.type === "approved", decision.by, decision.role, decision.at],
];
const uses = (turn) => turn.steps.filter((step) => step.result).map(use);
const message = (turn) =>
  [turn.number, turn.speaker, turn.said.text && shown(turn), turn.said.vote, digests(turn.said), uses(turn)];
const progress = (plan) => [
  plan.planned.steps.map((step) => [step.id, stateOf(plan, step), plan.taken.get(step.id)?.turn.said?.turn]),
  plan.reviewed?.approved ?? !plan.planned.review,
  Boolean(plan.outdated),
];
const held = (chat) => ({
  status: chat.status,
  verdict: chat.ending ? [chat.ending.stop.reason, chat.ending.stop.complete, chat.ending.stop.answer] : null,
  waits: chat.waits.map((waiting) => waiting.id ?? 0),
  open: chat.open.map((turn) => [turn.id, turn.speaker, turn.inner?.id, turn.message?.text, Boolean(turn.halted)]),
  placed: chat.entries.every((entry, index) => entry.index === index && entry.follows <= index),
  added: chat.roster.slice(chat.started.members?.length),
  messages: chat.entries.filter((entry) => entry.said).map(message),
  plan: chat.plan ? progress(chat.plan) : null,
  queue: chat.queue.map((one) => [one.speaker, one.text]),
  variables: Object.fromEntries([...chat.variables].map(([name, { value }]) => [name, value])),
  counts: [chat.logged, chat.turns, chat.spell, chat.idle, chat.total.tokens],
});

createInterface({ input: process.stdin }).on("line", (line) => {
  const chat = new Chat();
  console.log(`[${JSON.parse(line).map((event) => (chat.apply(event), JSON.stringify(held(chat))))}]`);
});
"""


def open_turn(state, turn):
    branch = state.branches.get(turn.id)
    message, halted = branch and branch.said and branch.said.text, bool(branch and branch.state.stop)
    return [turn.id, turn.speaker, turn.delegated and turn.delegated.chat, message, halted]


def digests(holder):
    return [file.digest for file in holder.files]


def use(one):
    made = one.approval
    return [one.arguments, digests(one), made and [made.approved, made.by, made.role, made.at]]


def held(state):
    chat, since, latest = Chat(state), state.since_user, state.plan
    return {
        "status": chat.status,
        "verdict": chat.stop and [chat.stop.reason, chat.complete, chat.answer],
        "waits": [waiting.id for waiting in chat.waits],
        "open": [open_turn(state, turn) for turn in state.open_turns],
        "placed": True,
        "added": list(state.added),
        "messages": [
            [m.turn, m.speaker, m.text, m.vote, digests(m), list(map(use, m.tool_calls))] for m in chat.messages
        ],
        "plan": latest and [[[one.id, one.state, one.turn] for one in latest.steps], latest.approved, latest.outdated],
        "queue": [[one.speaker, one.text] for one in chat.queued],
        "variables": json.loads(json.dumps(chat.variables)),
        "counts": [state.length, state.turns, since.turns, len(since.idle), chat.usage.tokens],
    }


@pytest.fixture(scope="module")
def compare(in_node):
    """Holds both folds to every chat in a store, nested ones too, and gives the kinds of event that it met."""
    fold = in_node("chat/log", DRIVER)

    async def compare(store, ids):
        met = set()
        for id in ids:
            log, public, state = await store.read(id), PublicEvents(store, id), State()
            sent = [await public.of(event, at) for at, event in enumerate(log)]
            for event, in_page in zip(log, fold(*sent), strict=True):
                state.apply(event)
                assert in_page == held(state), (id, state.length, event)
            inner = {event.chat for event in log if isinstance(event, ev.Delegated)}
            met |= set(map(type, log))
            with contextlib.suppress(UnknownChatError):  # a turn may end before its nested chat begins
                met |= await compare(store, inner)
        return met

    return compare


def test_the_folds_agree_on_random_teams(compare):
    async def run():
        met = set()
        for seed in range(40):
            store = MemoryStore()
            team = random_team(seed, store, [])
            chat = await team.run("Go.", id="x")
            for after_a_stop in (None, Say("And then?"), None):
                chat = await team.run(answer(chat.waiting) if chat.waiting else after_a_stop, chat=chat)
            met |= await compare(store, ["x"])
        return met

    assert run_aside(run()) >= {ev.Doubted, ev.Clarified, ev.SentBack, ev.Delegated, ev.Relayed, ev.Resumed}


@pytest.mark.parametrize("as_graph", [False, True])
def test_the_folds_agree_on_random_groups_and_graphs(compare, as_graph):
    async def run():
        met = set()
        for seed in range(25):
            office = Office(seed, seed, Dying(seed), as_graph)
            await office.run()
            met |= await compare(office.store, ["x"])
        return met

    assert run_aside(run()) >= {ev.Finished, ev.Halted, ev.Paused, ev.Relayed, ev.Skipped if as_graph else ev.Grouped}


def random_panel(rng, store):
    """Its members vote, clash, fail, ask for approval, call a team and are dropped."""

    async def pause():
        for _ in range(rng.randint(0, 20)):
            await asyncio.sleep(0)

    def note(context: Context) -> str:
        context.variables["note"] = rng.randint(0, 1)
        return "noted"

    def agent(name, *tools):
        replies = ["ship", "ship", "fix", "Unsure.", OSError("down"), call("note"), call("pay")]
        replies += [call("desk", task="Check.")] * 2 * len(tools)
        own = [note, Tool(lambda: "paid", name="pay", approval=True), *tools]
        return Agent(name, model=Delayed(lambda _: rng.choice(replies), pause), tools=own)

    desk = Team([agent("clerk")], Manager(stop=stop.after("clerk")), name="desk", description="Checks.")
    members = [agent("a", desk), agent("b"), agent("c"), Human("d"), Agent("e", model=Scripted(["Hi."]), standby=True)]
    ballot = vote(["ship", "fix"], "verdict", early=rng.random() < 0.5)
    select = [
        rule(after="user", together=["a", "b", "c", "d"], vote=ballot),
        rule(after="e", each="vars.parts", to="a", wait=rng.choice([1, 2, "all"]), leave="e"),
        rule(when="vars.verdict == 'ship'", join="e", to="e"),
        "manual",
    ]
    variables = {"verdict": None, "note": None, "parts": ["x", {"y": 1}, 0]}
    manager = Manager(select=select, max_turns=12, stall=False)
    return Team(members, manager, store=store, variables=variables, model=Scripted(["Hello."]))


def random_input(rng, chat):
    if rng.random() < 0.25:
        others = [Say("Wait."), Say("Stop.", interrupt=True), Cancel(), Leave("d"), Join("d"), Join("new", "Help.")]
        return rng.choice(others)
    if not chat.waits:
        return Say("Again.") if chat.status == "finished" else None
    wait = rng.choice(chat.waits)
    if wait.call:
        return rng.choice([Approve(wait.id), Refuse(wait=wait.id)])
    return Say(rng.choice(wait.candidates or ["Yes."]), wait=wait.id)


def random_planner(rng, store):
    """Its steps fail, say nothing, only act, wait for people and are sent back or overtaken."""

    async def pause():
        for _ in range(rng.randint(0, 20)):
            await asyncio.sleep(0)

    def write(_):
        names = rng.choices(["a", "b", "mute", "d", "user"], k=rng.randint(1, 4))
        steps = [
            {"id": str(n), "member": name, "cue": "Work.", "needs": [str(m) for m in range(n) if rng.random() < 0.3]}
            for n, name in enumerate(names)
        ]
        return rng.choice([json.dumps({"steps": steps})] * 5 + ['{"done": true}', "No plan."])

    def mute(chat):
        chat.variables["note"] = rng.randint(0, 1)
        return ""

    def agent(name):
        replies = ["Found.", "More.", "", "", OSError("down"), call("pay")]
        pay = Tool(lambda: "paid", name="pay", approval=True)
        return Agent(name, model=Delayed(lambda _: rng.choice(replies), pause), tools=[pay])

    manager = Manager(select=plan(review=rng.random() < 0.6), model=Delayed(write, pause), max_turns=12)
    members = [agent("a"), agent("b"), Function("mute", mute), Human("d")]
    return Team(members, manager, store=store, variables={"note": 0}, model=Scripted(["Hello."]))


@pytest.mark.parametrize(
    ("build", "kinds"),
    [(random_panel, {ev.Voted, ev.Clashed, ev.Delegated}), (random_planner, {ev.Planned, ev.Reviewed, ev.Misread})],
)
def test_the_folds_agree_on_votes_lists_called_teams_plans_and_a_changing_roster(compare, build, kinds):
    async def run():
        met = set()
        for seed in range(25):
            rng, store = random.Random(seed), MemoryStore()
            team = build(rng, store)
            with contextlib.suppress(ChatError):
                await team.run("Go.", id="x")
            for _ in range(14):
                with contextlib.suppress(ChatError):
                    await team.run(random_input(rng, await team.chat("x")), chat="x")
            met |= await compare(store, ["x"])
        return met

    assert run_aside(run()) >= {*kinds, ev.Joined, ev.Left, ev.Interrupted, ev.Queued}


@pytest.mark.parametrize("nested", [False, True])
def test_the_folds_agree_when_people_write_during_a_turn(compare, nested):
    async def pay() -> str:
        await team.send("x", Cancel())
        await asyncio.Event().wait()

    store = MemoryStore()
    member = Agent("a", model=Scripted([call("pay"), "Not paid.", "Noted."]), tools=[Tool(pay, approval=True)])
    if nested:
        member = Team([member], Manager(stop=stop.after("a")), name="a")
    team = Team([member], Manager(stop=stop.after("a")), store=store)

    async def run():
        await team.run("Pay.", id="x")
        for sent in (Say("Wait."), Approve(), None, Say("Stop.", interrupt=True), Refuse(), Say("Anything else?")):
            await team.run(sent, chat="x")
        return await compare(store, ["x"])

    assert run_aside(run()) >= {ev.Queued, ev.Interrupted, ev.Abandoned, ev.Approved}


def test_the_folds_agree_on_chats_stored_by_the_first_release(compare, tmp_path):
    async def run():
        store = open_store(shutil.copy(Path(__file__).parents[1] / "promises/stored/format-1.db", tmp_path))
        return await compare(store, [one.id for one in await store.chats(100)])

    assert ev.Stopped in run_aside(run())


def test_the_folds_agree_on_decisions_files_and_summaries(compare):
    def pay(amount: int):
        return ["Paid.", File(b"receipt")]

    store = MemoryStore()
    model = Scripted(
        lambda request: call("pay", amount=9) if request.tools and request.items[-1].role == "user" else "Ok."
    )
    member = Agent("a", model=model, tools=[Tool(pay, approval=Approval(by="boss"))], window=2, summarize=True)
    team = Team([member], Manager(stop=stop.after("a")), store=store)

    async def run():
        await team.run(Say("Pay.", files=[File(b"bill")]), id="x", owner="alice")
        for sent in (
            Say("", files=[File(b"more")]),
            Approve(arguments={"amount": 5}, by="dana", role="boss"),
            Refuse("No.", by="boss"),
            Say("Again."),
            Approve(by="boss"),
        ):
            await team.run(sent, chat="x")
        return await compare(store, ["x"])

    assert run_aside(run()) >= {ev.Approved, ev.Refused, ev.Summarized, ev.Queued}
