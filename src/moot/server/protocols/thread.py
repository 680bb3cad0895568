"""A protocol's thread or task, which is one chat. An exchange runs from a person's input until the chat rests."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from moot.core.errors import ConflictError
from moot.core.log import events as ev
from moot.core.log.chat import status_of
from moot.core.log.inputs import Input, Say
from moot.core.log.state import State
from moot.core.names import USER
from moot.files import File
from moot.runtime.opening import is_chat_id
from moot.server.caller import Caller
from moot.server.idempotency import digest
from moot.server.views import View
from moot.stores.base import TakenError, UnknownChatError
from moot.stores.states import state_of
from moot.studio.public_events import Outcome

_OPENED = "\0thread opened"
_PAGE = 200  # events read at a time, on the way back to the latest input


@dataclass(frozen=True)
class Rest:
    """How an exchange ended, as the caller may see it: with a `stop`, or else with `waits`."""

    stop: ev.Stopped | None
    waits: Sequence[ev.Waiting]
    answerable: Sequence[ev.Waiting]  # those that are for this caller
    answer: str | None
    length: int = 0  # of the log
    asks_nothing: bool = False  # the floor is back with the user only because nobody else is to speak

    @property
    def complete(self) -> bool:
        """Nothing else may be reported as success."""
        return self.stop is not None and self.stop.complete


@dataclass(frozen=True)
class Thread:
    """`write` and `send` give the place in the log from which to `follow`. With the same `key`, they act once."""

    caller: Caller
    team: str
    chat: str

    @classmethod
    async def named(cls, caller: Caller, team: str, id: str) -> Thread:
        """The thread that a client calls `id`, which may be any text. Its chat need not exist yet."""
        entry = await asyncio.to_thread(caller.service.teams.find, team)
        id = id if is_chat_id(id) else f"thread-{digest(id)}"
        try:
            chat = await caller.find(id)
        except UnknownChatError:
            return cls(caller, team, await caller.own_id(id))
        with contextlib.suppress(UnknownChatError):
            started = (await state_of(caller.store, chat)).started
            if (await asyncio.to_thread(caller.service.teams.entry_of, started)).file != entry.file:
                raise ConflictError(f"'{id}' is a chat with another team; use a new id")
        return cls(caller, team, chat)

    async def exists(self) -> bool:
        """For this caller."""
        try:
            return self.caller.may_read(await self.caller.store.summary(self.chat))
        except UnknownChatError:
            return False

    async def view(self) -> View:
        if not await self.exists():
            raise UnknownChatError(self.chat)
        return await self.caller.view(self.chat)

    async def is_open(self) -> bool:
        """Whether `write` has no chat left to start."""
        return await self.exists() and await self.caller.store.posted(self.chat, _OPENED)

    async def began_with(self, key: str) -> bool:
        return await self.caller.store.posted(self.chat, self._first(key))

    def _first(self, key: str) -> str:
        return f"{_OPENED} {digest(self.caller.scope, key)}"

    async def mark_open(self) -> None:
        await self.caller.store.mark(self.chat, _OPENED)

    async def write(self, text: str, files: Sequence[File] = (), *, key: str, **opening: Any) -> int:
        """The user's message, which starts the chat if there is none. `opening` is more for `Caller.start`."""
        if not await self.is_open():
            try:  # it starts nothing if this very message did before, though a crash left that unmarked
                await self.caller.start(self.team, text, id=self.chat, files=files, **opening)
                await self.caller.store.mark(self.chat, _OPENED, self._first(key))
            except TakenError:
                if not await self.exists():
                    raise
                await self.mark_open()
        if await self.began_with(key):
            return await self.latest_input()
        return await self.send(Say(text, files=files), key=key)

    async def send(self, sent: Input, *, key: str) -> int:
        await self.view()
        key = f"thread-{digest(key)}"
        length, repeated = (await self._state()).length, await self.caller.has_sent(self.chat, key)
        await self.caller.send(self.chat, sent, key)
        return await self.latest_input() if repeated else length

    async def answer(self, sent: Input) -> int:
        """An answer names its wait, so the same one again is a repeat."""
        return await self.send(sent, key=msgspec.json.encode(sent).decode())

    async def latest_input(self) -> int:
        """Where the latest exchange began."""
        return await self._latest(_is_input, (await self._state()).length)

    async def latest_message(self, until: int | None = None) -> int:
        """Where the user last wrote, at or before this place."""
        length = (await self._state()).length
        return await self._latest(_is_message, length if until is None else min(length, until + 1))

    async def _latest(self, is_wanted: Callable[[ev.Logged], bool], length: int) -> int:
        for end in range(length, 0, -_PAGE):
            start = max(0, end - _PAGE)
            page = await self.caller.store.read(self.chat, start, end)
            if inputs := [at for at, event in enumerate(page, start) if is_wanted(event)]:
                return inputs[-1]
        return 0

    async def rest(self) -> Rest | None:
        """None while the chat is running."""
        view, state = await self.view(), await self._resting()
        return self._rest(view, state) if state else None

    async def follow(self, start: int) -> AsyncGenerator[list[ev.Heard] | Rest, None]:
        """Batches of what the caller may see, empty while it is quiet, and then a `Rest`.

        There is no `Rest` if the caller may no longer read the chat, as after approving someone else's call.
        """
        view = await self.view()
        if not (state := await self._resting()):
            async with contextlib.aclosing(view.follow(start, stay=True)) as batches:
                async for batch in batches:
                    start = max([start, *(at + 1 for at, _ in batch if at is not None)])
                    yield (events := [event for _, event in batch if not isinstance(event, Outcome)])
                    may_rest = not events or any(isinstance(one, ev.Waiting | ev.Paused | ev.Stopped) for one in events)
                    if may_rest and (state := await self._resting()):
                        break
        if state and await self.exists():
            length, rest = state.length, self._rest(view, state)
            yield [event for _, event in await view.log(start, length)]
            yield rest

    async def _state(self) -> State:
        return await state_of(self.caller.store, self.chat)

    async def _resting(self) -> State | None:
        """Mail is looked at first, as it is removed in the same write that logs its effect."""
        unread, state = await self.caller.store.mail(self.chat), await self._state()
        halted = state.stop is not None and state.stop.reason in ev.HALTED
        return (
            state
            if status_of(state) != "running" and (halted or not (unread or (state.stop and state.queue)))
            else None
        )

    def _rest(self, view: View, state: State) -> Rest:
        theirs = [wait for wait in state.waits if self.caller.may_answer(wait, state.started.owner)]
        waits, answerable = ([view.wait(wait) for wait in some] for some in (state.waits, theirs))
        chosen = state.turn and state.turn.chosen
        asks_nothing = bool(waits and chosen and (chosen.speaker, chosen.by) == (USER, "otherwise"))
        return Rest(state.stop and view.stop(state.stop), waits, answerable, state.answer, state.length, asks_nothing)


def _is_message(event: ev.Logged) -> bool:
    return isinstance(event, ev.Said) and event.speaker == USER


def _is_input(event: ev.Logged) -> bool:
    if isinstance(event, ev.Said):
        return event.speaker == USER or event.unprompted
    return isinstance(event, ev.Approved | ev.Refused | ev.Reviewed | ev.Relayed | ev.Resumed)
