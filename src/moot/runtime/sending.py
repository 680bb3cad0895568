"""Reaching a chat without running it."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator

from msgspec.structs import replace

from moot.core import events as ev
from moot.core.accept import accept
from moot.core.errors import BusyError, ConflictError
from moot.core.inputs import Answer, Cancel, Input, Refuse, Say
from moot.core.labels import tidy
from moot.core.members import USER
from moot.core.state import State
from moot.runtime.cast import Cast
from moot.runtime.journal import Go
from moot.runtime.loop import advance

_PATIENCE = 5.0  # seconds to wait for a holder who has nothing left to do but let go


async def send(cast: Cast, state: State, sent: Input, id: str | None = None) -> bool:
    """True if something else is running the chat, and will take this in. Otherwise it is taken in here."""
    chat, sent, effect = state.started.id, pinned(sent, state.waiting), None
    if id is None or not await cast.store.posted(chat, id):
        effect = accept(cast.team, state, sent)
        await cast.store.post(chat, _storable(sent, state), id)
    taken = await take_in(cast, chat, posted=_storable(sent, state))
    if effect and isinstance(sent, Answer):
        await _require_first(cast, state, effect[0])
    return not taken


async def take_in(cast: Cast, chat: str, *, posted: Input | None = None, resume: bool = False) -> bool:
    """Applies a chat's mail and takes no step. False if something else holds the chat, and will see to that."""
    async for last in moments():
        try:
            await advance(cast, cast.store, chat, Go(resume=resume, posted=posted, until=lambda _: True, patience=0))
            return True
        except BusyError:
            summary = await cast.store.summary(chat)
            ignored = summary.reason is not None if resume else summary.halted and not isinstance(posted, Cancel)
            if not ignored:  # whoever holds a halted chat lets go without reading its mail
                break
            if last:
                raise
    return False


async def moments() -> AsyncIterator[bool]:
    """Times at which to look again, and whether each is the last."""
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        yield False
        await asyncio.sleep(0.02)
    yield True


async def _require_first(cast: Cast, state: State, effect: ev.Logged) -> None:
    """Two people may answer one wait at once. The one who lost must be told: the call may have run."""
    async for _ in moments():
        if since := await cast.store.read(state.started.id, state.length):
            if effect not in since:
                raise ConflictError("someone else answered first, so this did not apply")
            return


def pinned(sent: Input, waiting: ev.Waiting | None) -> Input:
    """Ties an answer to the wait that its sender saw, so that it can never apply to a later one."""
    if isinstance(sent, Answer) and sent.wait is None:
        return replace(sent, wait=waiting.number if waiting else -1)
    return sent


def _storable(sent: Input, state: State) -> Input:
    if isinstance(sent, Say):
        return Say(tidy(sent.text), sent.speaker or (state.waiting.on if state.waiting else USER), sent.interrupt)
    return replace(sent, why=tidy(sent.why)) if isinstance(sent, Refuse | Cancel) else sent
