"""One more message to a long chat reads only what is new, and never what another chat left behind."""

import asyncio
import gc

import pytest
from support.server import Status
from support.teams import team_of

from moot import Agent, Function, select, stop
from moot.core.log.state import State
from moot.stores import open_store


def echo_team(store):
    echo = Function("echo", lambda chat: f"{len(chat.messages)}: {chat.last.text}")
    return team_of(echo, select="round_robin", stop=stop.after("echo"), store=store)


async def talk(team, word, messages):
    chat = await team.run(word, id="c")
    for _ in range(messages - 1):
        chat = await team.run(word, chat="c")
    return chat


async def test_only_what_is_new_is_read(store, monkeypatch):
    store, counts = open_store(store), []
    team, read = echo_team(store), store.read
    await talk(team, "x", 60)

    async def counting(*args):
        counts.append(len(log := await read(*args)))
        return log

    monkeypatch.setattr(store, "read", counting)
    assert (await team.run("more", chat="c")).answer == "121: more"
    assert sum(counts) < 20 < len(await read("c"))


async def test_a_chat_that_another_process_replaced_is_read_afresh(tmp_path):
    ours, theirs = echo_team(tmp_path / "chats.db"), echo_team(tmp_path / "chats.db")
    await talk(ours, "old", 60)
    await theirs.delete("c")
    await talk(theirs, "new", 61)
    assert {message.text.split()[-1] for message in (await ours.chat("c")).messages} == {"new"}


async def test_an_earlier_snapshot_does_not_change():
    team = echo_team(None)
    await talk(team, "x", 60)
    before = await team.chat("c")
    await team.run("more", chat="c")
    assert (len(before.messages), len((await team.chat("c")).messages)) == (120, 122)


async def states_left_by(team):
    def states():
        return sum(isinstance(one, State) for one in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        before = states()
        assert (await team.run("Go.")).complete
        await asyncio.sleep(0)
        return states() - before
    finally:
        gc.enable()


@pytest.mark.parametrize("way", ["round_robin", select.rule(after="user", together=["a", "b"])], ids=["alone", "group"])
async def test_a_finished_chat_is_freed_without_the_garbage_collector(way):
    assert await states_left_by(team_of("a", "b", select=way, stop=stop.after("b"))) == 0


async def test_so_is_one_whose_model_was_tried_again(server):
    server.script("m", Status(429, headers={"retry-after": "0"}), "Done.")
    assert await states_left_by(team_of(Agent("a", "Answer.", model=server.model("m")), stop=stop.after("a"))) == 0
