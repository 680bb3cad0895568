import pytest
from support.teams import team_of

from moot import BusyError, InputError, events


async def test_chats_are_listed_latest_first_and_deleted(store):
    team = team_of("a", max_turns=2, store=store)
    for name in ("old", "new", "old2"):
        await team.run(f"About {name}.", id=name)
    await team.delete("old")
    listed = [(s.id, s.task, s.status, s.reason, s.turns) for s in await team.chats()]
    assert listed == [(name, f"About {name}.", "finished", "max_turns", 2) for name in ("old2", "new")]
    assert len(await team.chats(1)) == 1
    with pytest.raises(InputError, match="no chat"):
        await team.chat("old")


async def test_a_write_at_the_wrong_position_is_refused(store):
    team = team_of("a", max_turns=1, store=store)
    await team.run("Go.", id="x")
    log, (summary,) = await team.store.read("x"), await team.chats()
    claim = await team.store.claim("x", lambda: None)
    with pytest.raises(BusyError):
        await claim.append(len(log) - 1, [events.Resumed()], summary, (), False)
    assert await team.store.read("x") == log


async def test_lessons_are_bounded_and_go_with_their_chat(store):
    team = team_of("a", max_turns=1, store=store)
    await team.run("Go.", id="x")
    for n, chat in enumerate("xyxy"):
        await team.store.add_lesson("t", chat, bytes([n]), 3)
    kept, count = await team.store.lessons("t")
    assert (list(kept.values()), count) == ([b"\1", b"\2", b"\3"], 3)
    await team.delete("x")
    assert await team.store.lessons("t", min(kept)) == ({max(kept): b"\3"}, 2)
