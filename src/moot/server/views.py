"""One chat as one caller sees it. Every route and protocol reads chats through a `View`, so they all agree."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import Any

from moot.core.attachments import Attachment
from moot.core.errors import NotFoundError
from moot.core.log import events as ev
from moot.core.log.chat import Result
from moot.core.log.event_files import files_of
from moot.server import conversation
from moot.server.withholding import withheld, withholding
from moot.service.chats.following import follow
from moot.stores import Store
from moot.stores.base import END_OF_LOG
from moot.stores.states import current
from moot.studio.page import chat_page
from moot.studio.public_events import Outcome

Seen = list[tuple[int | None, ev.Heard]]  # each with its position in the log, if a reader can go on from there
Batch = list[tuple[int | None, ev.Heard | Outcome]]


class View:
    """All of the chat, for the main token."""

    def __init__(self, store: Store, chat: str) -> None:
        self._store, self.chat = store, chat

    async def result(self) -> dict[str, Any]:
        """The result JSON."""
        return (await current(self._store, self.chat)).to_dict()

    async def log(self, start: int = 0, stop: int = END_OF_LOG) -> Seen:
        return await self._shown(list(enumerate(await self._store.read(self.chat, start, stop), start)))

    async def follow(self, start: int = 0, *, stay: bool = False) -> AsyncGenerator[Batch, None]:
        """The events from `start` on. Unless it is to `stay`, it ends with an `Outcome` once the chat has stopped."""
        async with contextlib.aclosing(follow(self._store, self.chat, start, stay=stay)) as batches:
            async for batch in batches:
                if not await self._is_open():
                    return
                shown: Batch = [*await self._shown([(at, one) for at, one in batch if not isinstance(one, Result)])]
                if batch and isinstance(last := batch[-1][1], Result):
                    shown.append((None, Outcome.of(last.chat, last.chat.stop and self.stop(last.chat.stop))))
                if shown or not batch:  # an empty batch means that the chat is quiet
                    yield shown

    async def page(self) -> str:
        return await chat_page(self._store, self.chat)

    async def files(self) -> dict[str, Attachment]:
        """By digest."""
        return {file.digest: file for _, one in await self.log() for file in files_of(one)}

    async def file(self, digest: str) -> tuple[Attachment, bytes]:
        if not (file := (await self.files()).get(digest)):
            raise NotFoundError(f"chat '{self.chat}' has no such file; its messages give the digests of those it has")
        return file, await self._store.file(self.chat, digest)

    def wait(self, waiting: ev.Waiting) -> ev.Waiting:
        return waiting

    async def _shown(self, events: Seen) -> Seen:
        return events

    def stop(self, stop: ev.Stopped) -> ev.Stopped:
        return stop

    async def _is_open(self) -> bool:
        return True


class WithoutErrors(View):
    """For the run-only token."""

    async def result(self) -> dict[str, Any]:
        return (await current(withholding(self._store), self.chat)).to_dict()

    async def page(self) -> str:
        return await chat_page(withholding(self._store), self.chat)

    def wait(self, waiting: ev.Waiting) -> ev.Waiting:
        return withheld(waiting)

    async def _shown(self, events: Seen) -> Seen:
        return [(at, withheld(one)) for at, one in events]

    def stop(self, stop: ev.Stopped) -> ev.Stopped:
        return withheld(stop)


class Conversation(View):
    """For a person. One who does not own the chat reads it only for as long as `may_read` holds."""

    def __init__(
        self, store: Store, chat: str, is_theirs: conversation.IsTheirs, may_read: Callable[[], Awaitable[bool]] | None
    ) -> None:
        super().__init__(store, chat)
        self._is_theirs, self._may_read = is_theirs, may_read
        self._calls: dict[tuple[int, str], ev.ToolStarted] = {}  # only its result says whether a call is shared
        self._writing: dict[int, ev.Token] = {}  # by `turn_id`
        self._came_back = False  # and so may hold tokens that this view never sent
        self._accounted: set[int] = set()  # turns for which that cannot be so any more

    def follow(self, start: int = 0, *, stay: bool = False) -> AsyncGenerator[Batch, None]:
        self._came_back = start > 0
        return super().follow(start, stay=stay)

    async def result(self) -> dict[str, Any]:
        return conversation.result_of(await current(self._store, self.chat), self._is_theirs)

    async def page(self) -> str:
        return await chat_page(self._store, self.chat, await self.log())

    def wait(self, waiting: ev.Waiting) -> ev.Waiting:
        return conversation.wait(waiting, self._is_theirs)

    async def _shown(self, events: Seen) -> Seen:
        shown: Seen = []
        for at, one in events:
            shown += [(None, earlier) for earlier in await self._before(one, at)]
            if kept := conversation.event(one, self._is_theirs):
                shown.append((at, kept))
        return shown

    async def _before(self, one: ev.Heard, at: int | None) -> list[ev.Heard]:
        """Takes back the tokens of a reply that proves to be a draft, and tells of a call that proves to be shared."""
        match one:
            case ev.Token():
                self._writing[one.turn_id] = one
            case ev.Said() | ev.Finished() | ev.Discard():
                self._writing.pop(one.turn_id, None)
            case ev.Chosen():
                self._accounted.add(one.turn_id)
            case ev.SentBack() | ev.Drafted(tool_calls=[_, *_]):
                return await self._retraction(one.turn_id, at)
            case ev.ToolStarted():
                self._calls[one.turn_id, one.call.id] = one
            case ev.ToolFinished():
                key = one.turn_id, one.call_id
                if one.shared and key not in self._calls and at:  # the reader came back in the middle of the call
                    earlier = await self._store.read(self.chat, 0, at)
                    self._calls |= {(e.turn_id, e.call.id): e for e in earlier if isinstance(e, ev.ToolStarted)}
                if (started := self._calls.pop(key, None)) and one.shared:
                    return [
                        ev.Drafted(one.speaker, "", (started.call,), turn_id=one.turn_id),
                        ev.ToolStarted(one.speaker, started.call, turn_id=one.turn_id),
                    ]
        return []

    async def _retraction(self, turn_id: int, at: int | None) -> list[ev.Heard]:
        turn: ev.Token | ev.Chosen | None = self._writing.pop(turn_id, None)
        if not turn and self._came_back and turn_id not in self._accounted and at:
            earlier = reversed(await self._store.read(self.chat, 0, at))
            turn = next((one for one in earlier if isinstance(one, ev.Chosen) and one.turn_id == turn_id), None)
        self._accounted.add(turn_id)
        return [ev.Discard(turn.turn, turn.speaker, turn_id=turn_id)] if turn else []

    def stop(self, stop: ev.Stopped) -> ev.Stopped:
        return conversation.stop(stop)

    async def _is_open(self) -> bool:
        return self._may_read is None or await self._may_read()
