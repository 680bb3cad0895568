"""Running a reply's tool calls, all at once. A start is on disk before its tool runs."""

from __future__ import annotations

import asyncio
import copy
import time
from collections.abc import Mapping, Sequence
from typing import Any

from moot.calling import describe
from moot.core import events as ev
from moot.core import limits
from moot.core.chat import Chat
from moot.core.credentials import throughout, without_secrets
from moot.core.errors import InputError, suggest
from moot.core.labels import tidy
from moot.core.members import Reply, ToolPolicy
from moot.core.ports import ToolCall
from moot.core.stage import Stage
from moot.core.turns import needs_person
from moot.core.variables import checked
from moot.core.words import clip
from moot.tools.base import Bound, Context, Runnable, ToolError


class ToolRunner:
    def __init__(self, stage: Stage, secrets: Mapping[str, str], resources: Mapping[str, Any]) -> None:
        self._stage, self._secrets, self._resources = stage, secrets, resources
        self._chat = Chat(stage.state)
        # One working copy, so that calls which run together see and keep each other's changes.
        self._variables = copy.deepcopy(stage.state.variables)
        self._logged = stage.state.variables

    async def run(self, calls: Sequence[ToolCall], tools: Mapping[str, Runnable], offered: Sequence[str]) -> None:
        """Runs the calls that can run. If none can, waits for a person to decide on the first."""
        stage, turn = self._stage, self._stage.state.open
        ready, waits = [], []
        for call in calls:
            try:
                bound = _bind(call, tools, offered)
            except ToolError as error:
                tried = call.id in turn.rounds[-1].started
                earlier = " An earlier try was cut off, and may have taken effect." if tried else ""
                stage.record(ev.ToolFinished(turn.speaker, call.id, call.name, f"Error: {error}{earlier}", error=True))
                continue
            if wait := needs_person(turn.rounds[-1], call, tools[call.name].policy):
                waits.append(wait)
            else:
                ready.append((call, bound))
        if not ready:
            stage.record(*waits[:1])
            return
        await self._log_starts([call for call, _ in ready])
        try:
            async with asyncio.TaskGroup() as group:
                for call, bound in ready:
                    group.create_task(self._run_one(call, bound, tools[call.name].policy))
        except ExceptionGroup as failures:  # only the store can have failed
            raise failures.exceptions[0] from None

    async def _log_starts(self, calls: Sequence[ToolCall]) -> None:
        stage, turn = self._stage, self._stage.state.open
        fresh = [call for call in calls if call.id not in turn.rounds[-1].started]
        stage.record(*(ev.ToolStarted(turn.speaker, call) for call in calls))
        try:
            await stage.commit(durable=True)
        except BaseException:
            stage.record(*(ev.ToolWithheld(call.id) for call in fresh))
            raise

    async def _run_one(self, call: ToolCall, bound: Bound, policy: ToolPolicy) -> None:
        stage, turn, began = self._stage, self._stage.state.open, time.monotonic()
        reply, failed = await self._outcome(call, bound, policy.timeout or limits.TOOL_SECONDS)
        seconds = round(time.monotonic() - began, 6)
        if reply.usage:
            stage.record(ev.ModelCalled(turn.speaker, call.name, reply.usage, seconds))
        try:
            self._log_variables(call, reply.set)
        except InputError as error:
            reply, failed = Reply(f"{reply.text}\nError: {error}"), True
        result = clip(tidy(self._hide(reply.text)), limits.MESSAGE_CHARS)
        stage.record(
            ev.ToolFinished(turn.speaker, call.id, call.name, result, failed, reply.handoff, seconds, policy.shared)
        )
        await stage.commit()

    async def _outcome(self, call: ToolCall, bound: Bound, limit: float) -> tuple[Reply, bool]:
        chat, turn = self._chat, self._stage.state.open
        key = f"{chat.id}:{chat.created}:{turn.number}:{len(turn.rounds)}:{call.id}"
        context = Context(chat, turn.speaker, key, self._variables, self._secrets, self._resources)
        deadline, task = asyncio.timeout(limit), asyncio.current_task()
        try:
            async with deadline:
                with self._stage.tracing(call.id):
                    return await bound(context), False
        except (Exception, asyncio.CancelledError) as error:
            if task and task.cancelling():  # else a CancelledError is the tool's own, and an error like any other
                raise
            late = f"no result after {limit:g} seconds; the call may still have taken effect"
            problem = str(error) if isinstance(error, ToolError | InputError) else describe(error)
            return Reply(f"Error: {late if deadline.expired() else problem}"), True

    def _log_variables(self, call: ToolCall, returned: Mapping[str, Any]) -> None:
        working, before = self._variables, self._logged
        working.update(returned)
        try:
            self._logged = checked({**dict.fromkeys(before), **working})
        except InputError:
            working.clear()
            working.update(checked(before))
            raise
        if changes := {name: new for name, new in self._logged.items() if name not in before or before[name] != new}:
            self._stage.record(ev.VariablesSet(self._hide(changes), call.name))

    def _hide(self, value: Any) -> Any:
        """Takes secrets out of what a tool gives back, since that is logged and prompted."""
        return throughout(value, lambda text: without_secrets(text, self._secrets))


def _bind(call: ToolCall, tools: Mapping[str, Runnable], offered: Sequence[str]) -> Bound:
    if call.name not in tools:
        raise ToolError(f"you have no tool '{clip(call.name, 100)}'; {suggest(call.name, offered)}")
    return tools[call.name].bind(call.arguments.strip() or "{}")
