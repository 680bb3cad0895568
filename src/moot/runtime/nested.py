"""A team as a member: one outer turn is one chat of its own. Costs and waits go up; budgets and input go down."""

from __future__ import annotations

import contextlib
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from moot.core import events as ev
from moot.core.accept import accept
from moot.core.chat import Chat
from moot.core.errors import InputError
from moot.core.inputs import Input
from moot.core.labels import labelled
from moot.core.members import USER
from moot.core.ports import Usage
from moot.core.scope import Scope
from moot.core.stage import OverBudget
from moot.core.state import State
from moot.core.variables import setting
from moot.runtime.cast import Cast
from moot.runtime.journal import Go, Journal
from moot.runtime.opening import create, opening
from moot.stores import Store
from moot.stores.base import NESTED, TakenError

Advance = Callable[[Cast, Store, str, Go], Awaitable[Chat]]


class _Relay:
    """Listens to the inner chat for the outer one."""

    def __init__(self, outer: Journal, chat: str) -> None:
        self._outer, self._chat, self._member = outer, chat, outer.state.open.speaker
        self.live = outer.live

    def hear(self, event: ev.Heard) -> None:
        self._outer.show(ev.Inner(self._member, self._chat, event))
        if isinstance(event, ev.ModelCalled):
            self._outer.record(replace(event, member=self._member))

    async def caught_up(self) -> None:
        await self._outer.commit()
        if self._outer.listener:
            await self._outer.listener.caught_up()


async def speak(outer: Journal, store: Store, advance: Advance, cast: Cast) -> list[ev.Logged]:
    turn, variables = outer.state.open, outer.state.variables
    chat_id = f"{outer.state.started.id}{NESTED}{turn.number}"
    with contextlib.suppress(TakenError):
        await create(store, [opening(cast.team, chat_id, variables), ev.Said(0, USER, _task(outer))])
    log = await store.read(chat_id)
    _settle_bill(outer, log)
    inner = State(log)
    sent, complaint = _passed_down(cast, inner, turn.relayed)
    if outer.leaving:  # a write shows that the outer chat is still ours, and with it the right to take this one over
        outer.tick()
        await outer.commit()
    go = Go(sent, _Relay(outer, chat_id), outer=outer, if_held="take over", leaving=outer.leaving)
    with outer.tracing():
        chat = await advance(cast, store, chat_id, go)
    if chat.status == "running":  # it was left for the next attempt
        return []
    if chat.waiting:
        return [replace(chat.waiting, inner=chat.waiting.id, why=complaint or chat.waiting.why)]
    assert chat.stop
    if chat.stop.reason == "budget" and outer.over_budget():
        raise OverBudget
    changed = {name: value for name, value in chat.variables.items() if variables.get(name, value) != value}
    draft = ev.Drafted(turn.speaker, chat.answer or "", truncated=not chat.complete)
    return [*setting(changed, turn.speaker), draft]


def _passed_down(cast: Cast, inner: State, relayed: ev.Relayed | None) -> tuple[Input | None, str | None]:
    """The answer to the wait that the inner chat is still in, or why it will not do."""
    if not (relayed and inner.waiting and relayed.wait == inner.waiting.id):
        return None, None
    try:
        accept(cast.team, inner, relayed.input)
    except InputError as error:
        return None, str(error)
    return relayed.input, None


def _task(outer: Journal) -> str:
    """The outer conversation so far."""
    state, scope = outer.state, Scope(outer.state.open.speaker)
    said = [(one.speaker, text) for one in scope.messages(state, scope.span(state)) if (text := state.shown(one))]
    if len(said) == 1 and said[0][0] == USER:
        return said[0][1]
    return "\n\n".join(labelled(outer.team, speaker, text) for speaker, text in said) or "Please go on."


def _settle_bill(outer: Journal, log: list[ev.Logged]) -> None:
    """Passes up the calls that the inner log holds and the outer does not, after a crash between the two."""
    turn, counted = outer.state.open, Usage()
    owed_from = turn.usage.calls
    for event in log:
        if isinstance(event, ev.ModelCalled):
            counted += event.usage
            if counted.calls > owed_from:
                outer.record(replace(event, member=turn.speaker))
