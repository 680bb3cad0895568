import pytest
from support.teams import team_of

from moot import InputError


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
