"""Taking in requests. Each is stored before it is acknowledged, and the chat is then handed to the runner."""

from __future__ import annotations

import asyncio
import contextlib
import hashlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from msgspec.structs import replace

from moot.core import limits
from moot.core.errors import BusyError, InputError, MootError, UnavailableError
from moot.core.log import events as ev
from moot.core.log.inputs import Approve, Cancel, Input, Say
from moot.core.log.state import State
from moot.core.transcripts import History
from moot.files import File
from moot.runtime.opening import create, first_events, fork_log, rewritten
from moot.runtime.sending import polling, send, take_in
from moot.runtime.team import Team, stand_in
from moot.runtime.work_folders import copied_files
from moot.service import logs
from moot.service.chats.runner import Lent, Runner
from moot.service.teams.served import ServedTeams
from moot.stores import Store
from moot.stores.base import NESTED, TakenError, UnknownChatError, require_free, started_of
from moot.stores.sqlite.folders import FolderStore
from moot.stores.states import state_of

Role = Literal["main", "run", "owner"]
Check = Callable[[], Awaitable[None]]


@dataclass(frozen=True)
class ChatService:
    """It needs none of a team's code or keys, unless its runner does."""

    teams: ServedTeams
    store: Store
    runner: Runner

    async def start(
        self,
        team: str,
        message: str,
        *,
        origin: Role = "main",
        id: str | None = None,
        owner: str | None = None,
        files: Sequence[File] = (),
        variables: Mapping[str, Any] | None = None,
        history: History | None = None,
        dry_run: bool = False,
        model: str | None = None,
        max_wait: float | None = None,
        last_check: Check | None = None,
        resources: Lent = None,
    ) -> str:
        """The new chat's id. The same request with the same `id` starts nothing twice.

        Here and below, `last_check` may raise: it is awaited once the team is ready, just before anything new is
        stored. `resources` go to the run that follows, and to no later one.
        """
        if max_wait is not None and not max_wait > 0:
            raise InputError("`max_wait` must be a number of seconds above 0")
        loaded = await asyncio.to_thread(self.teams.team, team, self.store, model=model, run_code=False)
        task = Say(message, files=files)
        log = first_events(loaded, task, id=id, variables=variables, history=history, dry_run=dry_run, owner=owner)
        chat = await self._open(log, origin, max_wait, named=id is not None, last_check=last_check)
        return await self._wake(chat, resources)

    async def fork(
        self,
        chat: str,
        at: int,
        *,
        speaker: str | None = None,
        id: str | None = None,
        origin: Role = "main",
        last_check: Check | None = None,
        resources: Lent = None,
    ) -> str:
        log = await self.store.read(outermost(chat))
        started = State(log[:1]).started
        forked = fork_log(await self.team_of(started), log, at, speaker, id)
        named = id is not None
        chat = await self._open(forked, origin, started.max_wait, named=named, files_of=log, last_check=last_check)
        return await self._wake(chat, resources)

    async def rewrite(
        self, chat: str, length: int, sent: Say, *, id: str, origin: Role, last_check: Check, resources: Lent
    ) -> str:
        """A fork in which this message follows the first `length` events."""
        kept = await self.store.read(outermost(chat), 0, length)
        started = State(kept[:1]).started
        log = rewritten(await self.team_of(started), kept, sent, id)
        chat = await self._open(log, origin, started.max_wait, named=True, files_of=kept, last_check=last_check)
        return await self._wake(chat, resources)

    async def send(
        self, chat: str, sent: Input, id: str | None = None, *, last_check: Check | None = None, resources: Lent = None
    ) -> None:
        """What is sent again with the same `id` counts once."""
        state = await state_of(self.store, outermost(chat))
        team = await self.team_of(state.started)
        if id is None or not await self.store.posted(chat, id):
            with_code = await self._admit(state.started, last_check)
            if with_code and isinstance(sent, Approve) and sent.arguments is not None:  # only the tool can check them
                team = with_code
        await send(team._resources, state, sent, id)
        await self._wake(chat, resources)

    async def resume(self, chat: str, *, last_check: Check | None = None, resources: Lent = None) -> None:
        started = await started_of(self.store, outermost(chat))
        team = await self.team_of(started)
        await self._admit(started, last_check)
        await take_in(team._resources, chat, resume=True)
        await self._wake(chat, resources)

    async def cancel(self, chat: str, why: str = "") -> None:
        """Returns once the chat has been let go, so that whatever is sent next finds it stopped."""
        state = await state_of(self.store, outermost(chat))
        if state.stop or not await send((await self._team_to_cancel(state))._resources, state, Cancel(why)):
            return
        async for _ in polling():
            if any(isinstance(event, ev.Stopped) for event in await self.store.read(chat, state.length)):
                with contextlib.suppress(BusyError):
                    if (await self.store.summary(chat)).reason:  # else it has been set going again already
                        await require_free(self.store, chat)
                    break
        await self._wake(chat)

    async def _team_to_cancel(self, state: State) -> Team:
        """Only the team knows where its remote agents are, but a chat can be cancelled though its team is gone."""
        if any(turn.dispatched or turn.delegated or turn.rounds for turn in state.open_turns):
            with contextlib.suppress(MootError):
                return await self.team_of(state.started)
        return stand_in(state.started, self.store)

    async def team_of(self, started: ev.Started) -> Team:
        def load() -> Team:
            return self.teams.team(self.teams.entry_of(started), self.store, model=started.model, run_code=False)

        return await asyncio.to_thread(load)

    async def locate(self, id: str) -> str:
        """The id under which this folder's chat is stored, which differs if another folder had taken that one."""
        if second := self._second_id(id):
            with contextlib.suppress(UnknownChatError):
                return (await self.store.summary(second)).id
        return id

    def _second_id(self, id: str) -> str | None:
        if not isinstance(self.store, FolderStore):
            return None
        suffix = "@" + hashlib.sha256(ascii((self.teams.place, id)).encode()).hexdigest()[:8]
        return id[: limits.CHAT_ID_CHARS - len(suffix)] + suffix

    async def _open(
        self,
        log: list[ev.Logged],
        origin: Role,
        max_wait: float | None,
        *,
        named: bool,
        files_of: Sequence[ev.Logged] = (),
        last_check: Check | None = None,
    ) -> str:
        started = State(log[:1]).started
        started = log[0] = replace(started, id=await self.locate(started.id), origin=origin, max_wait=max_wait)
        if not (named and await self._exists(log)):
            await self._admit(started, last_check)
            if not await self._create(log, files_of):
                started = log[0] = replace(started, id=self._second_id(started.id) or started.id)
                if not await self._create(log, files_of):
                    raise TakenError(started.id)
        return started.id

    async def _admit(self, started: ev.Started, last_check: Check | None) -> Team | None:
        with_code = await self.runner.admit(started)
        if last_check:
            await last_check()
        return with_code

    async def _create(self, log: list[ev.Logged], files_of: Sequence[ev.Logged]) -> bool:
        """False if a chat that this folder cannot reach has the id."""
        try:
            async with copied_files(files_of, log):
                await create(self.store, log)
        except TakenError:
            return await self._exists(log)  # the same request, sent twice at once
        return True

    async def _exists(self, log: Sequence[ev.Logged]) -> bool:
        """Whether this very chat is stored. Raises TakenError if another has its id."""
        id = State(log[:1]).started.id
        try:
            stored = await self.store.read(id, 0, len(log))
        except UnknownChatError:
            return False
        if _request(stored) != _request(log):
            raise TakenError(id)
        return True

    async def _wake(self, chat: str, resources: Lent = None) -> str:
        try:
            await self.runner.wake(chat, resources=resources)
        except UnavailableError as error:  # it is stored, so the next sweep finds it
            logs.log.warning("chat is stored, and will run later", extra={"chat": chat, "why": str(error)})
        return chat


def _request(log: Sequence[ev.Logged]) -> object:
    started = State(log[:1]).started
    said = [
        (event.speaker, event.text, [one.digest for one in event.files]) for event in log if isinstance(event, ev.Said)
    ]
    picked = [event.speaker for event in log if isinstance(event, ev.Chosen)]
    asked = "team", "origin", "owner", "forked_from", "dry_run", "variables", "model", "max_wait"
    return [getattr(started, field) for field in asked], said, picked


def outermost(chat: str) -> str:
    if NESTED in chat:
        raise InputError(f"'{chat}' is a nested team's chat; send this to '{chat.partition(NESTED)[0]}'")
    return chat
