"""Running a stored chat on behalf of a server or a worker, which will try again if this is cut off."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass

from moot.core.errors import InputError, ModelError, TeamError
from moot.core.log import events as ev
from moot.core.log.chat import Chat, ChatError, status_of
from moot.core.log.inputs import Cancel
from moot.runtime.journal import RunSettings
from moot.runtime.loop import advance
from moot.runtime.operations import Supervise
from moot.runtime.team import Team, stand_in
from moot.service.chats.runner import Lent
from moot.service.logs import log
from moot.service.pacing import give_way
from moot.service.teams.served import ServedTeams, UnfitTeamError
from moot.stores import Store, Summary
from moot.stores.base import started_of
from moot.stores.states import state_of


@dataclass(frozen=True)
class _Listener:
    hear: Callable[[ev.Heard], None]
    live = True

    async def caught_up(self) -> None:
        pass


async def run_supervised(
    teams: ServedTeams,
    store: Store,
    chat: str,
    *,
    leaving: Callable[[], bool] = lambda: False,
    take_over: bool = False,
    hear: Callable[[ev.Heard], None] = lambda _: None,
    expire: int | None = None,
    resources: Lent = None,
) -> Chat:
    """Runs the chat until it rests or `leaving` holds. A failure of the chat's own is in the result, not raised.

    `expire` is the id of a wait whose time is up. Raises StoreError, BusyError or UnknownChatError.
    """
    await give_way()
    started = await started_of(store, chat)
    try:
        team = await ready_team(teams, store, started)
    except InputError as error:
        if expire is None:
            return await fail(store, chat, str(error), take_over=take_over)
        team = stand_in(started, store)
    late = None if expire is None else Cancel(f"nobody answered within {started.max_wait:g} seconds", expire)
    operation = Supervise(late, "take over" if take_over else "wait")
    settings = RunSettings(_Listener(hear), leaving=leaving, resources=resources, give_way=give_way)
    try:
        return await advance(team._resources, store, chat, operation, settings)
    except ChatError as error:
        # The words of any other exception may quote a message, so for those the log has only the type and the place.
        why = {"why": str(error)} if isinstance(error.__cause__, ModelError) else {}
        log.info("chat failed", extra={"chat": chat, **why}, exc_info=error.__cause__)
        return error.chat


async def ready_team(teams: ServedTeams, store: Store, started: ev.Started) -> Team:
    """The chat's team with its code loaded. Raises InputError for a mistake in it, or a key or extra that it lacks."""

    def load() -> Team:
        team = teams.team(teams.entry_of(started), store, model=started.model, run_code=not started.dry_run)
        if not started.dry_run:
            try:
                team._resources.prepare()
            except TeamError:
                raise
            except InputError as error:
                raise UnfitTeamError(str(error)) from None
        return team

    return await asyncio.to_thread(load)  # importing a team's code can take seconds


async def fail(store: Store, chat: str, detail: str, *, take_over: bool = False) -> Chat:
    """Fails a running chat, resumably, for a reason that keeps its team from being used at all."""
    claim = await store.claim(chat, lambda: None, take_over)
    try:
        state = await state_of(store, chat)
        if status_of(state) == "running":
            log.info("chat failed", extra={"chat": chat, "why": detail})
            at, stop = state.length, ev.Stopped("error", detail)
            state.apply(stop)
            await claim.append(at, [stop], Summary.of(state, time.time()), (), False)
        return Chat(state)
    finally:
        await claim.release()
