"""What an application needs of a team: owners, live objects, typed answers, and budgets for each message."""

import contextlib
import pickle
import sqlite3

import pytest
from pydantic import BaseModel
from support.teams import agent, team_of

from moot import (
    ChatError,
    Context,
    Function,
    InputError,
    Manager,
    ModelError,
    NotFoundError,
    Team,
    TeamError,
    Tool,
    stop,
)
from moot.testing import call


def whose(context: Context) -> str:
    return f"{context.owner} {context.chat.owner} {dict(context.resources)}"


def asking(name="clerk", tool=whose):
    return agent(name, lambda request: "Done." if request.items[-1].role == "tool" else call(tool), tools=[tool])


def alone(member, **settings):
    return Team([member], Manager(stop=stop.after(member)), **settings)


async def test_owners_list_and_continue_only_their_own(store):
    team = alone(Function("echo", lambda chat: f"Hello, {chat.owner}."), store=store)
    mine, theirs = await team.run("About Lisbon.", owner="alice"), await team.run("About Lisbon.", owner="bob")
    await team.run("Nobody's.")
    fork = await team.fork(mine, 1)
    assert (mine.answer, mine.to_dict()["owner"], fork.owner) == ("Hello, alice.", "alice", "alice")
    assert {one.id for one in await team.chats(owner="alice")} == {mine.id, fork.id}
    assert [one.id for one in await team.chats(owner="alice", status="finished", search="lisbon")] == [mine.id]
    for act in (team.run("Mine now.", chat=theirs, owner="alice"), team.chat(theirs.id, owner="alice")):
        with pytest.raises(NotFoundError):
            await act
    assert (await team.run("More.", chat=theirs.id)).owner == "bob"


@pytest.mark.parametrize("owner", ["", " alice", "a\x00b", "a" * 201, 7, "\ud800"])
async def test_a_bad_owner_is_refused_and_never_means_everyone(owner):
    team = team_of("a", max_turns=1)
    for act in (team.run("Hi.", owner=owner), team.chats(owner=owner)):
        with pytest.raises(InputError, match="cannot be an owner"):
            await act


async def test_nested_teams_get_the_owner_and_the_objects_of_the_run():
    seen = []

    def look(context: Context) -> None:
        seen.append((context.owner, dict(context.resources)))

    inner = alone(asking(tool=look), name="inner", resources={"db": "inner", "mail": "inner"})
    team = alone(inner, resources={"db": "outer", "mail": "outer", "clock": "outer"})
    chat = await team.run("Hi.", owner="alice", resources={"db": "run"})
    await team.run("Again.", chat=chat)
    assert seen == [("alice", {"db": db, "mail": "inner", "clock": "outer"}) for db in ("run", "inner")]


@pytest.mark.parametrize("kind", ["generator", "async generator", "context manager"])
async def test_a_function_opens_objects_for_each_run_and_they_are_closed(kind):
    log = []

    def generator(chat):
        log.append("open")
        yield {"db": chat.owner}
        log.append("close")

    async def later(chat):
        for objects in generator(chat):
            yield objects

    give = {"generator": generator, "async generator": later, "context manager": contextlib.contextmanager(generator)}
    team = alone(asking(), resources=give[kind])
    chat = await team.run("Hi.", owner="alice")
    await team.run(chat=chat)
    await team.run("Hi.", dry_run=True)
    assert chat.last.tool_calls[0].result == "alice alice {'db': 'alice'}"
    assert log == ["open", "close"]


def test_under_run_sync_a_connection_is_opened_on_the_thread_that_tools_use():
    def connect(chat):
        with contextlib.closing(sqlite3.connect(":memory:")) as db:
            yield {"db": db}

    def count(context: Context) -> int:
        return context.resources["db"].execute("SELECT 7").fetchone()[0]

    assert alone(asking(tool=count), resources=connect).run_sync("Hi.").last.tool_calls[0].result == "7"


async def test_objects_that_cannot_be_opened_fail_the_chat_resumably():
    def connect(chat):
        raise ConnectionError("the database is away")

    team = alone(asking())
    with pytest.raises(ChatError, match=r"`resources` could not be opened.*the database is away") as failed:
        await team.run("Hi.", resources=connect)
    assert (await team.run(chat=failed.value.chat, resources={})).complete


class Verdict(BaseModel):
    score: int
    tags: set[str] = set()


@pytest.mark.parametrize("nested", [False, True])
async def test_a_typed_team_answers_in_the_users_own_type(store, nested):
    judge = agent("judge", '{"score": 4, "tags": ["ok"]}', "No idea.", output=Verdict, on_error="skip")
    team = alone(alone(judge, name="panel") if nested else judge, store=store)
    chat = await team.run("Rate it.")
    assert chat.output == (await team.chat(chat.id)).output == Verdict(score=4, tags={"ok"})
    assert pickle.loads(pickle.dumps(chat)).answer == chat.answer
    assert (await team.run("And this one?", chat=chat)).output is None


@pytest.mark.parametrize("reply", ["Here you go: [1, 2]", "As [3] says, they are\n[1, 2]\nand no more."])
async def test_a_typed_list_is_read_amid_prose_but_a_footnote_is_none(reply):
    counter = agent("counter", "I know of none, but see [3].", reply, output=list[int])
    assert (await alone(counter).run("Which?")).output == [1, 2]


async def test_errors_reach_the_caller_of_a_process_pool_whole():
    with pytest.raises(ChatError) as failed:
        await alone(agent("broken", ModelError("quota", "No credit."))).run("Go.")
    with pytest.raises(TeamError) as unfit:
        Team([agent("a")], Manager(first="b"))
    errors = failed.value, unfit.value, ModelError("quota", "No credit.")
    chat_error, team_error, model_error = copies = pickle.loads(pickle.dumps(errors))
    assert [(type(one), str(one)) for one in copies] == [(type(one), str(one)) for one in errors]
    assert (chat_error.chat.status, team_error.problems, model_error.fault) == ("failed", unfit.value.problems, "quota")


async def test_a_budget_for_each_message_is_renewed_by_the_next():
    writer = agent("writer")
    team = team_of(writer, select="round_robin", stop=[stop.tokens(1000), stop.tokens(150, per="message")])
    chat = await team.run("Write.")
    assert chat.stop.reason == "budget" and chat.stop.detail.endswith("of 150 for this message")
    calls = chat.usage.calls
    assert (await team.run(chat=chat)).usage.calls == calls
    while chat.stop.per == "message":
        chat, before = await team.run("More.", chat=chat), chat
        assert chat.usage.calls > before.usage.calls
    assert chat.stop.detail.endswith("of 1,000")


async def test_a_tool_is_not_given_another_runs_objects():
    team = alone(agent("clerk", call(whose), "Done.", call(whose), "Done.", tools=[Tool(whose)]))
    first, second = await team.run("Hi.", resources={"db": 1}), await team.run("Hi.")
    assert [chat.last.tool_calls[0].result for chat in (first, second)] == ["None None {'db': 1}", "None None {}"]


async def test_a_function_that_handles_the_chats_failure_does_not_hide_it():
    seen = []

    async def connect(chat):
        try:
            yield {}
        except Exception:
            seen.append("rolled back")

    with pytest.raises(ChatError, match="broken"):
        await alone(agent("a", RuntimeError("broken")), resources=connect).run("Hi.")
    assert seen == ["rolled back"]


async def test_a_nested_teams_output_has_the_type_of_the_member_who_gave_it():
    class Review(BaseModel):
        ok: bool = True

    members = [agent("judge", '{"score": 3}', output=Verdict), agent("reviewer", output=Review)]
    inner = Team(members, Manager(select="round_robin", stop=stop.after("judge")), name="panel")
    assert (await alone(inner).run("Rate it.")).output == Verdict(score=3)


@pytest.mark.parametrize("select", ["round_robin", "graph"])
async def test_a_spent_chat_is_told_from_a_spent_message_and_keeps_what_the_user_wrote(tmp_path, select):
    def team(limit):
        budgets = [stop.tokens(1, per="message"), stop.tokens(limit)]
        second = agent("b", needs="a") if select == "graph" else agent("b")
        return team_of(agent("a"), second, select=select, stop=budgets, store=tmp_path / "chats.db")

    assert (await team(10_000).run("Write.")).to_dict()["stop"]["per"] == "message"
    spent = await team(1).run("Write.")
    assert spent.stop.per == "chat"
    chat = await team(1).run("Hello?", chat=spent.id)
    assert (chat.stop.per, chat.last.text, chat.usage.calls) == ("chat", "Hello?", spent.usage.calls)
    assert (await team(10_000).run(chat=chat.id)).last.speaker != "user"
