"""Running a comparison's chats. Each has an id that follows from what it is for, so the store is the only record of
what has been paid for."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from typing import TypeVar

import msgspec

from moot.core.errors import InputError
from moot.core.log import events as ev
from moot.core.log.chat import Chat, ChatError
from moot.core.log.inputs import Say
from moot.core.log.state import State
from moot.core.model_api import Usage
from moot.core.names import USER
from moot.runtime.chat_files import StoredFiles
from moot.runtime.journal import RunSettings
from moot.runtime.loop import advance
from moot.runtime.opening import create, first_events
from moot.runtime.operations import Run
from moot.runtime.resources import Resources
from moot.runtime.team import Team
from moot.stores import Store, open_store
from moot.stores.base import UnknownChatError
from moot.stores.lessons import Lessons, StoredLesson, lessons_in
from moot.stores.memory import MemoryStore

T = TypeVar("T")


class Spending:
    """What a comparison has cost, against its cap. It listens to each chat."""

    live = False

    def __init__(self, cap: float | None) -> None:
        self.cap, self.known, self.unpriced = cap, 0.0, False

    @property
    def usd(self) -> float | None:
        return None if self.unpriced else self.known

    def is_over(self) -> bool:
        """A call with no price could have cost anything."""
        return self.cap is not None and (self.unpriced or self.known >= self.cap)

    def add(self, usage: Usage) -> None:
        self.known += usage.usd or 0.0
        self.unpriced |= usage.usd is None and usage.tokens > 0

    def hear(self, event: ev.Heard) -> None:
        if isinstance(event, ev.ModelCalled):
            self.add(event.usage)

    async def caught_up(self) -> None:
        pass


class Chats:
    """One team's. Nobody is told of their waits, and `learned` takes no lessons from them."""

    def __init__(self, team: Team, spending: Spending) -> None:
        self.team, self.store, self._spending = replace(team, on_wait=None), open_store(team.store), spending
        self._resources = Resources(self.team, _Unlearning(self.store))

    def prepare(self, label: str) -> None:
        """Finds what is missing before anything is paid for."""
        self._resources.prepare()
        if self._spending.cap is not None and (unpriced := ", ".join(self._resources.unpriced())):
            raise InputError(
                f"the cap on spending cannot be kept, as the model of {unpriced} in {label} has no known price; "
                "give it a `price`, or leave out the cap"
            )

    async def stored(self, id: str) -> Chat | None:
        """The chat as it first came to rest, whatever a person has done with it since. Its cost is counted."""
        state = State()
        try:
            log = await self.store.read(id)
        except UnknownChatError:
            return None
        for event in log:
            state.apply(event)
            self._spending.hear(event)
            if (state.stop and state.stop.reason not in ev.HALTED) or (state.waiting and _is_for_user(state.waits)):
                break
        return Chat(state).of_team(self._resources.typed, StoredFiles(self.store, id))

    async def begin(self, id: str, text: str) -> Chat:
        started, *said = first_events(self.team, Say(text), id=id)
        assert isinstance(started, ev.Started)
        return Chat(await create(self.store, [msgspec.structs.replace(started, comparison=True), *said]))

    async def finish(self, id: str, text: str, begun: bool) -> Chat | None:
        """None if the cap on spending comes first. A chat that fails is returned like any other."""
        if self._spending.is_over():
            return None
        if not begun:
            await self.begin(id, text)
        settings = RunSettings(self._spending, leaving=self._spending.is_over)
        try:
            chat = await advance(self._resources, self.store, id, Run(), settings)
        except ChatError as error:
            return error.chat
        return None if chat.status == "running" else chat


def total(prices: Iterable[float | None]) -> float | None:
    listed = list(prices)
    return None if None in listed else sum(filter(None, listed), 0.0)


def has_ended(chat: Chat) -> bool:
    """Whether to run it again would change nothing, or would carry it past one of its own limits."""
    return chat.stop.reason not in ev.HALTED if chat.stop else chat.status == "waiting"


def is_answered(chat: Chat) -> bool:
    return chat.complete or (chat.answer is not None and _is_for_user(chat.waits) and not chat.last.truncated)


def _is_for_user(waits: list[ev.Waiting]) -> bool:
    return bool(waits) and all(wait.on == USER and wait.need == "reply" and not wait.turn_id for wait in waits)


async def each(items: Iterable[T], work: Callable[[T], Awaitable[None]], at_once: int) -> None:
    """In order, so many at a time. The first error ends them all, and is raised as it is."""
    waiting = iter(items)

    async def worker() -> None:
        for item in waiting:
            await work(item)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(at_once):
                group.create_task(worker())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__


class _ReadOnly(Lessons):
    def __init__(self, lessons: Lessons) -> None:
        self._lessons = lessons

    async def add(self, team: str, chat: str, lesson: bytes, keep: int) -> None:
        pass

    async def read(self, team: str, after: int = 0) -> tuple[dict[int, bytes], int]:
        return await self._lessons.read(team, after)

    async def all(self) -> list[StoredLesson]:
        return await self._lessons.all()

    async def forget(self, team: str) -> None:
        pass


class _Unlearning(MemoryStore):
    """What `learned` is given as its store. Else one run would teach the next, and one team its namesake."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        vars(self)["lessons"] = _ReadOnly(lessons_in(store))
