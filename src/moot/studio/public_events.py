"""Events as they leave the machine, for a browser or an application."""

from __future__ import annotations

from typing import Any

import msgspec
from msgspec.structs import replace

from moot.core.log import events as ev
from moot.core.log import result
from moot.core.log.chat import Chat
from moot.core.log.state import State
from moot.stores import Store
from moot.stores.states import state_of


class Outcome(ev.Event, frozen=True, tag="result"):
    """The last event of a stream."""

    status: result.Status
    complete: bool
    stop: result.Stop | None
    answer: str | None

    @classmethod
    def of(cls, chat: Chat, stop: ev.Stopped | None) -> Outcome:
        why = result.stop_json(stop) if stop else None
        return cls(chat.status, chat.complete, why, chat.answer)


class PublicEvents:
    """One chat's events, in order. Each `stopped` gets the verdict at that point, so that no reader works it out."""

    def __init__(self, store: Store, chat: str) -> None:
        self._store, self._chat = store, chat
        self._state = State()  # brought up to date only at a stop, so following a running chat costs no fold

    async def of(self, event: ev.Heard | Outcome, position: int | None) -> dict[str, Any]:
        """`position` is the event's place in the log, if it is logged."""
        plain: dict[str, Any] = msgspec.to_builtins(event if isinstance(event, Outcome) else _stripped(event))
        if isinstance(event, ev.Stopped) and position is not None:
            await self._fold_up_to(position + 1)
            plain |= {"complete": event.complete, "answer": self._state.answer}
        return plain

    async def _fold_up_to(self, length: int) -> None:
        if not self._state.length and not await self._store.read(self._chat, length, length + 1):
            latest = await state_of(self._store, self._chat)  # which spares a long chat's reader the whole log
            if latest.length == length:
                self._state = latest
        for logged in await self._store.read(self._chat, self._state.length, length):
            self._state.apply(logged)


def _stripped(event: ev.Heard) -> ev.Heard:
    """Leaves out the team file's path and text, and what providers keep private."""
    match event:
        case ev.Started():
            return replace(event, path=None, definition=None)
        case ev.Drafted():
            return replace(event, private=None, context=0)
        case ev.Inner():
            return replace(event, event=_stripped(event.event))
    return event
