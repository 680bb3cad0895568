"""A team within a team. Its turn as a member, or a call to it as a tool, is one chat of its own.

Its costs, waits and variables are passed up to the outer chat. Budgets and people's answers are passed down.
"""

from __future__ import annotations

import contextlib
import zlib
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from moot.core.decide.accept import accept
from moot.core.decide.stopping import over_budget
from moot.core.decide.turns import drop
from moot.core.errors import InputError
from moot.core.log import events as ev
from moot.core.log.chat import Chat, ChatError
from moot.core.log.inputs import Input, Say
from moot.core.log.state import State
from moot.core.log.turn import Turn
from moot.core.model_api import ToolCall
from moot.core.names import USER
from moot.core.prompt.labels import labelled
from moot.core.prompt.scope import Scope
from moot.core.run_context import OverBudget
from moot.core.spec.members import Reply
from moot.core.spec.variables import setting
from moot.runtime.journal import RunSettings, TurnContext
from moot.runtime.opening import create, opening
from moot.runtime.operations import Operation, RunNested
from moot.runtime.resources import Resources
from moot.stores import Store
from moot.stores.base import NESTED, TakenError, UnknownChatError, within
from moot.stores.states import state_of
from moot.tools.base import Suspended, ToolError

Advance = Callable[[Resources, Store, str, Operation, RunSettings], Awaitable[Chat]]


class _Relay:
    """Listens to the inner chat for the outer one."""

    def __init__(self, outer: TurnContext, chat: str, via: str | None) -> None:
        self._outer, self._chat, self._member, self._via = outer, chat, outer.state.open.speaker, via
        self.live = outer.live

    def hear(self, event: ev.Heard) -> None:
        self._outer.show(ev.Inner(self._member, self._chat, event))
        if isinstance(event, ev.ModelCalled):
            _bill(self._outer, event, self._via)

    async def caught_up(self) -> None:
        await self._outer.commit()
        if listener := self._outer.journal.listener:
            await listener.caught_up()


class Nesting:
    def __init__(self, store: Store, advance: Advance) -> None:
        self._store, self._advance = store, advance

    async def speak(self, outer: TurnContext, resources: Resources) -> list[ev.Logged]:
        turn = outer.state.open
        log = await _inner_log(outer, self._store, resources)
        assert turn.delegated
        _settle_bill(outer, log[turn.delegated.since :], turn.usage.calls)
        operation, complaint = _next_operation(outer, resources, State(log))
        try:
            inner = await self._run(outer, resources, turn.delegated.chat, operation)
        except ChatError:
            _pass_variables_up(outer, await state_of(self._store, turn.delegated.chat))
            raise
        _pass_variables_up(outer, inner)
        if inner.waiting:
            return [_passed_up(inner.waiting, complaint)]
        if turn.interrupted and operation.only_settle and not inner.open_turns:
            return [ev.Abandoned(turn.speaker, turn.interrupted.why)]
        return [_reply(turn.speaker, inner, inner.stop)] if inner.stop else []  # else it was left for the next attempt

    async def call(
        self, outer: TurnContext, resources: Resources, call: ToolCall, task: str, variables: dict[str, Any]
    ) -> Reply:
        """The team's typed result, or else its answer. What it sets is written into `variables`."""
        turn, latest = outer.state.open, outer.state.open.rounds[-1]
        chat = call_chat_id(outer.state, latest.draft.tool_calls.index(call))
        started = _opening(outer, resources, chat, call.name)
        with contextlib.suppress(TakenError):
            await create(self._store, [started, ev.Said(0, USER, task, at=started.at)])
        outer.record(ev.Delegated(turn.speaker, chat, via=call.id))
        log = await self._store.read(chat)
        _settle_bill(outer, log, latest.billed.count(call.id), call.id)
        relayed = turn.relayed if turn.relayed and turn.relayed.via == call.id else None
        sent, complaint = _passed_down(resources, State(log), relayed)
        dropped = turn.interrupted if turn.interrupted and turn.interrupted.turn_id else None  # by the manager
        operation = _settling(resources, State(log), dropped.why, sent) if dropped else RunNested(sent)
        inner = await self._run(outer, resources, chat, operation, call.id)
        if inner.open_turns if dropped else not inner.stop:
            raise Suspended(inner.waiting and _passed_up(inner.waiting, complaint, call.id))
        written = {name: inner.variables[name] for name in inner.set_by}
        has_copies = sum(one.name == call.name for one in latest.draft.tool_calls) > 1
        variables.update(
            _declared_outside(outer, written)
            if has_copies or (turn.chosen and turn.chosen.item is not None)
            else written
        )
        if dropped:
            uses = (use for one in (*inner.messages, *Chat(inner).unfinished) for use in one.tool_calls)
            done = "; ".join(f"{use.name}({use.arguments}), which gave {use.result}" for use in uses)
            raise ToolError(f"the team was stopped before it had finished. It had called: {done or 'nothing'}")
        assert inner.stop
        reply = _reply(turn.speaker, inner, inner.stop)
        text = reply.text if reply.data is None else msgspec.json.encode(reply.data).decode()
        if reply.truncated:
            raise ToolError(f"the team did not finish: {inner.stop.detail}. Its answer so far: {text or '(none)'}")
        return Reply(text, files=reply.files)

    async def _run(
        self, outer: TurnContext, resources: Resources, chat: str, operation: RunNested, via: str | None = None
    ) -> State:
        journal = outer.journal
        if journal.leaving:  # a write shows that the outer chat is still ours, and with it the right to take this over
            journal.tick()
        await journal.commit()
        settings = RunSettings(_Relay(outer, chat, via), outer, journal.leaving, as_tool=via is not None)
        with outer.tracing(via):
            await self._advance(resources, self._store, chat, operation, settings)
        inner = await state_of(self._store, chat)
        if (
            inner.stop
            and inner.stop.reason == "budget"
            and (stop := outer.budget_refusal)
            and not operation.only_settle
        ):
            raise OverBudget(stop)
        return inner


def _passed_up(waiting: ev.Waiting, complaint: str | None, via: str | None = None) -> ev.Waiting:
    return replace(waiting, inner=waiting.id, earlier=(), why=complaint or waiting.why, via=via, turn_id=0)


def _reply(member: str, inner: State, stop: ev.Stopped) -> ev.Drafted:
    since = inner.messages[inner.asked.turn :] if inner.asked else inner.messages
    return ev.Drafted(
        member,
        inner.answer or "",
        data=inner.data.data if inner.data else None,
        truncated=not stop.complete,
        cause=None if stop.complete else f"its own chat stopped: {stop.detail}",
        trimmed=any(message.trimmed for message in since),
        files=tuple(
            {(one.speaker, file.name): file for one in since if one.speaker != USER for file in one.files}.values()
        ),
    )


async def _inner_log(outer: TurnContext, store: Store, resources: Resources) -> list[ev.Logged]:
    """The log in which this turn is taken. After a turn that did not finish it is the same, so nothing is redone."""
    state, turn = outer.state, outer.state.open
    if not turn.delegated:
        outer.record(await _continued(outer, store, resources) or ev.Delegated(turn.speaker, _new_id(state)))
    assert turn.delegated
    if not turn.delegated.since:
        started = _opening(outer, resources, turn.delegated.chat, turn.speaker)
        with contextlib.suppress(TakenError):
            await create(store, [started, replace(conversation_for(outer), at=started.at)])
    return await store.read(turn.delegated.chat)


def _opening(outer: TurnContext, resources: Resources, chat: str, name_outside: str) -> ev.Started:
    variables = _passed_variables(outer, resources, name_outside)
    return opening(resources.team, chat, variables, owner=outer.state.started.owner)


def _new_id(state: State) -> str:
    """A turn's number comes round again if its member left the team, and no nested turn has the number 0."""
    turn = state.open
    repeats = 0 if turn.id else len(state.abandoned.get(turn.number, ()))
    return f"{state.started.id}{NESTED}{turn.key}" + f"{NESTED}0" * repeats


def call_chat_id(state: State, index: int) -> str:
    """Of the chat for that call in the open turn's latest reply."""
    return f"{_new_id(state)}.{len(state.open.rounds)}.{index}"


async def _continued(outer: TurnContext, store: Store, resources: Resources) -> ev.Delegated | None:
    state, turn = outer.state, outer.state.open
    if not (earlier := state.unfinished.get(turn.job)):
        return None
    chat = earlier.delegated.chat if earlier.delegated else f"{state.started.id}{NESTED}{earlier.key}"
    if not within(chat, state.started.id):  # it belongs to the chat that this one was forked from
        return None
    try:
        inner = await state_of(store, chat)
    except UnknownChatError:
        return None
    spent = over_budget(resources.team, inner) and not (turn.chosen and turn.chosen.by == "resumed")
    return None if spent else ev.Delegated(turn.speaker, chat, inner.length)


def _next_operation(outer: TurnContext, resources: Resources, inner: State) -> tuple[RunNested, str | None]:
    """What the inner chat is to be told, and why a person's answer to its wait will not do."""
    turn = outer.state.open
    assert turn.delegated
    if not turn.interrupted and turn.delegated.since == inner.length:
        task = conversation_for(outer, outer.state.unfinished[turn.job])
        news = task.text
        if inner.stop and inner.stop.reason in ("max_turns", "stalled", "dead_end"):  # only a message renews its turns
            news = news or "Please go on, and give your answer."
        values = _passed_variables(outer, resources, turn.speaker).items()
        changed = {
            name: value for name, value in values if name not in inner.variables or inner.variables[name] != value
        }
        told = Say(news, interrupt=True, files=task.files) if news or task.files else None
        return RunNested(told, setting(changed, outer.team.name)), None
    sent, complaint = _passed_down(resources, inner, turn.relayed)
    return _settling(resources, inner, turn.interrupted.why, sent) if turn.interrupted else RunNested(sent), complaint


def _settling(resources: Resources, inner: State, why: str, sent: Input | None) -> RunNested:
    """Drops the inner chat's open turns, once the outcome of each call that they started is known."""
    if all(turn.interrupted for turn in inner.open_turns):
        return RunNested(sent, only_settle=True)
    return RunNested(first=drop(resources.team, inner, why), only_settle=True)


def _passed_variables(outer: TurnContext, resources: Resources, name_outside: str) -> dict[str, Any]:
    """All but those that the nested team alone declares and last set itself, which begin afresh in each chat."""
    state = outer.state
    own = {name for name in resources.team.variables if state.set_by.get(name) == name_outside}
    return {
        name: value for name, value in state.variables.items() if name not in own or name in state.started.variables
    }


def _pass_variables_up(outer: TurnContext, inner: State) -> None:
    ours, turn = outer.state.variables, outer.state.open
    if turn.delegated and turn.delegated.since == inner.length:  # it has yet to be given the newer values
        return
    changed = {
        name: inner.variables[name] for name in inner.set_by if name not in ours or ours[name] != inner.variables[name]
    }
    if turn.chosen and turn.chosen.item is not None:
        changed = _declared_outside(outer, changed)
    outer.record(*setting(changed, outer.state.open.speaker))


def _declared_outside(outer: TurnContext, values: dict[str, Any]) -> dict[str, Any]:
    """Copies of one team that work side by side each keep to themselves what the outer chat does not know of."""
    return {name: value for name, value in values.items() if name in outer.state.variables}


def _passed_down(resources: Resources, inner: State, relayed: ev.Relayed | None) -> tuple[Input | None, str | None]:
    """The answer to the wait that the inner chat is still in, or why it will not do."""
    if not (relayed and any(wait.id == relayed.wait for wait in inner.waits)):
        return None, None
    try:
        accept(resources.team, inner, relayed.input)
    except InputError as error:
        return None, str(error)
    return relayed.input, None


def conversation_for(outer: TurnContext, earlier: Turn | None = None) -> ev.Said:
    """The outer conversation as one message: all of it, or what others have said since that `earlier` turn."""
    state, member = outer.state, outer.state.open.speaker
    scope, chosen = Scope(member, sees=state.sees), state.open.chosen
    cue = chosen.cue if chosen and chosen.by not in ("handoff", "resumed", "stall") else ""
    since = earlier.reads if earlier else 0
    cue = "" if earlier and earlier.chosen and earlier.chosen.cue == cue else cue
    said = [one for one in scope.messages(state, scope.visible(state)) if one.turn >= since and state.shown(one)]
    said = [one for one in said if not since or one.speaker != member]
    files = tuple(dict.fromkeys(file for one in said for file in one.files))
    if len(said) == 1 and said[0].speaker == USER and not cue:
        return ev.Said(0, USER, said[0].text if files else state.shown(said[0]), files=files)
    parts = [labelled(outer.team, one.speaker, state.shown(one)) for one in said]
    parts += [labelled(outer.team, outer.team.manager.name, cue)] if cue else []
    asked = next((index for index, one in enumerate(said) if state.asked and one.turn == state.asked.turn), None)
    start = sum(len(part) + 2 for part in parts[: asked or 0])
    whole = start, start + (0 if asked is None else len(parts[asked]))
    return ev.Said(0, USER, "\n\n".join(parts) or ("" if since else "Please go on."), whole=whole, files=files)


def _settle_bill(outer: TurnContext, log: list[ev.Logged], billed: int, via: str | None = None) -> None:
    """Passes up the calls that the inner log holds and the outer does not, after a crash between the two."""
    counted = 0
    for event in log:
        if isinstance(event, ev.ModelCalled):
            counted += 1 if via else event.usage.calls
            if counted > billed:
                _bill(outer, event, via)


def _bill(outer: TurnContext, call: ev.ModelCalled, via: str | None) -> None:
    inner = zlib.crc32(msgspec.json.encode((call.member, call.turn_id, call.via, call.prompt, call.inner)))
    outer.record(replace(call, member=outer.state.open.speaker, via=via, prompt=None, turn_id=0, inner=inner))
