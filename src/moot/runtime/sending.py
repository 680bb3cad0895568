"""Reaching a chat without running it."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator

from msgspec.structs import replace

from moot.core.decide.accept import accept, as_seen
from moot.core.decide.approvals import has_approved
from moot.core.errors import BusyError, ConflictError
from moot.core.log import events as ev
from moot.core.log.inputs import Approve, Cancel, Input, RosterChange
from moot.core.log.state import State
from moot.runtime.chat_files import StoredFiles
from moot.runtime.loop import advance
from moot.runtime.operations import Deliver
from moot.runtime.resources import Resources
from moot.stores import Store

_PATIENCE = 5.0  # seconds to wait for a holder who has nothing left to do but let go


async def send(resources: Resources, state: State, sent: Input, id: str | None = None) -> bool:
    """True if something else is running the chat, and will take this in. Otherwise it is taken in here."""
    chat, mail, effect = state.started.id, as_seen(sent, state.waits), None
    if id is None or not await resources.store.posted(chat, id):
        await require_no_repeat(resources.store, chat, sent)
        resources.check_edits(state, accept(resources.team, state, mail))
        mail = await StoredFiles(resources.store, chat).keep_those_of(mail)
        effect = accept(resources.team, state, mail)
        await resources.store.post(chat, mail, id)
    elif not isinstance(sent, RosterChange) and sent.wait is not None and sent.wait > 0:
        # If it lost the first time, it must not seem to have won now.
        state = State(await resources.store.read(chat, 0, sent.wait + 1))
        sent = await StoredFiles(resources.store, chat).keep_those_of(sent)
        effect = accept(resources.team, state, as_seen(sent, state.waits))
    taken = await take_in(resources, chat, posted=mail)
    if effect and not isinstance(mail, Cancel | RosterChange) and mail.wait is not None:
        await _require_first(resources, state, effect[0])
    return not taken


async def require_no_repeat(store: Store, chat: str, sent: Input) -> None:
    """Changes that were meant for one call must not land on the next, when they are sent again."""
    if not (isinstance(sent, Approve) and sent.arguments and sent.wait is None):
        return
    if has_approved(await store.read(chat), sent.arguments):
        raise ConflictError(
            f"chat {chat} has had an approval with these arguments, so this may be a repeat; "
            "if it is for another call, give the id of that call's wait as `wait` (--wait)"
        )


async def take_in(resources: Resources, chat: str, *, posted: Input | None = None, resume: bool = False) -> bool:
    """Applies a chat's mail and takes no step. False if something else holds the chat, and will see to that."""
    async for last in polling():
        try:
            await advance(resources, resources.store, chat, Deliver(posted, resume))
            return True
        except BusyError:
            summary = await resources.store.summary(chat)
            ignored = summary.reason is not None if resume else summary.halted and not isinstance(posted, Cancel)
            if not ignored:  # whoever holds a halted chat lets go without reading its mail
                break
            if last:
                raise
    return False


async def polling() -> AsyncIterator[bool]:
    """Times at which to look again, and whether each is the last."""
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        yield False
        await asyncio.sleep(0.02)
    yield True


async def _require_first(resources: Resources, state: State, effect: ev.Logged) -> None:
    """Two people may answer one wait at once. The one who lost must be told: the call may have run."""
    async for _ in polling():
        since = await resources.store.read(state.started.id, state.length)
        if since and not await _is_unread(resources, state):
            since = await resources.store.read(state.started.id, state.length)
            if effect not in map(_timeless, since):
                raise ConflictError("someone else answered first, so this did not apply")
            return


async def _is_unread(resources: Resources, state: State) -> bool:
    """Turns that run beside the one that waits add to the log too, so that alone does not show that mail was read."""
    return bool(state.branches and await resources.store.mail(state.started.id))


def _timeless(event: ev.Logged) -> ev.Logged:
    if isinstance(event, ev.Finished) and event.said:
        return replace(event, said=replace(event.said, at=None))
    return replace(event, at=None) if isinstance(event, ev.Said | ev.Approved | ev.Refused | ev.Reviewed) else event
