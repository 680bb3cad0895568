"""Reaching a chat without running it."""

from __future__ import annotations

from msgspec.structs import replace

from moot.core import events as ev
from moot.core.accept import accept
from moot.core.errors import BusyError
from moot.core.inputs import Approve, Input, Refuse, Say
from moot.core.members import USER
from moot.core.state import State
from moot.runtime.cast import Cast
from moot.runtime.journal import Go
from moot.runtime.loop import advance


async def send(cast: Cast, state: State, sent: Input, id: str | None = None) -> bool:
    """True if something else is running the chat, and will take this in. Otherwise it is taken in here."""
    chat, sent = state.started.id, pinned(sent, state.waiting)
    if isinstance(sent, Say) and sent.speaker is None:
        sent = replace(sent, speaker=state.waiting.on if state.waiting else USER)
    if id is None or not await cast.store.posted(chat, id):
        accept(cast.team, state, sent)
        await cast.store.post(chat, sent, id)
    return not await take_in(cast, chat, posted=sent)


async def take_in(
    cast: Cast, chat: str, *, posted: Input | None = None, resume: bool = False, patience: float = 0
) -> bool:
    """Applies a chat's mail and takes no step. False if something else holds the chat."""
    try:
        await advance(cast, cast.store, chat, Go(resume=resume, posted=posted, until=lambda _: True, patience=patience))
    except BusyError:
        return False
    return True


def pinned(sent: Input, waiting: ev.Waiting | None) -> Input:
    """Ties an approval to the wait that its sender saw, so that it can never apply to a later call."""
    if isinstance(sent, Approve | Refuse) and sent.wait is None:
        return replace(sent, wait=waiting.number if waiting else -1)
    return sent
