"""Running a reply's tool calls in the order written. A start is on disk before its tool runs."""

from __future__ import annotations

import asyncio
import json
import logging
import re
import time
import traceback
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from moot.calling import describe, sync_thread
from moot.core import limits
from moot.core.attachments import Attachment
from moot.core.decide.approvals import approver, needs_person, unknown_outcome
from moot.core.errors import InputError, MootError, suggest
from moot.core.log import events as ev
from moot.core.log.chat import Chat, among_read
from moot.core.model_api import ToolCall
from moot.core.run_context import OverBudget, RunContext
from moot.core.spec.members import Member, Reply, Tool, ToolPolicy
from moot.core.spec.variables import checked
from moot.core.storable import check_usage, handoff_of
from moot.core.text.causes import with_cause
from moot.core.text.cleaning import tidy
from moot.core.text.words import clip
from moot.tools.base import Bound, Context, OutcomeUnknown, Runnable, Suspended, ToolError

log = logging.getLogger("moot")

Delegate = Callable[[Tool, ToolCall, str, dict[str, Any]], Awaitable[Reply]]  # runs a team on a task, with variables


class ToolRunner:
    """Takes one step through the calls that have no result: the first, with those after it that may overlap."""

    def __init__(
        self, run: RunContext, secrets: Mapping[str, str], resources: Mapping[str, Any], delegate: Delegate
    ) -> None:
        self._run, self._secrets, self._resources, self._delegate = run, secrets, resources, delegate
        self._turn, self._chat, self._before = run.state.open, Chat(run.state, files=run.files), run.state.variables
        self._written: set[str] = set()
        self._clashes: list[str] = []
        self._waits: list[ev.Waiting] = []
        self._failures: list[Exception] = []  # of teams, which are raised once the calls beside them are over

    async def run(self, calls: Sequence[ToolCall], tools: Mapping[str, Runnable], offered: Sequence[str]) -> None:
        ready = self._ready(calls, tools, offered)
        if ready:
            await self._log_starts([call for call, _ in ready])
            try:
                async with asyncio.TaskGroup() as group:
                    for call, bound in ready:
                        group.create_task(self._run_one(call, bound, tools[call.name]))
            except ExceptionGroup as failures:  # only the store can have failed
                raise failures.exceptions[0] from None
        if self._failures:
            raise self._failures[0]
        if self._clashes:
            raise MootError(f"{self._clashes[0]}; calls that set one variable cannot be `parallel`")
        self._run.record(*self._waits[:1])

    def _ready(
        self, calls: Sequence[ToolCall], tools: Mapping[str, Runnable], offered: Sequence[str]
    ) -> list[tuple[ToolCall, Bound | str]]:
        state, latest = self._run.state, self._turn.rounds[-1]
        ready: list[tuple[ToolCall, Bound | str]] = []
        for call in calls:
            policy = tools[call.name].policy if call.name in tools else ToolPolicy()
            if ready and not (policy.parallel and tools[ready[0][0].name].policy.parallel):
                break
            # A team's own log says what is left to do. But after a person's message it might be set to work anew.
            resumes = _is_team(policy) and not (self._turn.interrupted and not self._turn.interrupted.turn_id)
            asking = ToolPolicy(approval=policy.approval, idempotent=True) if resumes else policy
            wait = needs_person(state, call, asking, tools[call.name].values if call.name in tools else json.loads)
            if self._turn.interrupted and policy.idempotent and call.id in latest.started:
                self._refuse(call, "Interrupted: it may or may not have taken effect.")
                continue
            try:
                if not (wait and wait.need == "outcome"):  # nobody is asked to approve a call that cannot run
                    bound = _bind(call, tools, offered)
            except ToolError as error:
                if call.id not in latest.edits:
                    self._refuse(call, f"Error: {error}")
                    continue
                proposed = next(one for one in latest.draft.tool_calls if one.id == call.id)
                why = tidy(f"the changed arguments for {call.name} cannot be used: {error}")
                wait = ev.Waiting(approver(policy), "approval", why, member=self._turn.speaker, call=proposed)
            if wait:
                self._waits += [] if ready else [wait]
                break
            ready.append((call, bound))
        return ready

    def _refuse(self, call: ToolCall, why: str) -> None:
        self._run.record(ev.ToolFinished(self._turn.speaker, call.id, call.name, tidy(why), error=True))

    async def _log_starts(self, calls: Sequence[ToolCall]) -> None:
        fresh = [call for call in calls if call.id not in self._turn.rounds[-1].started]
        self._run.record(*(ev.ToolStarted(self._turn.speaker, call) for call in calls))
        try:
            await self._run.commit()
        except BaseException:
            self._run.record(*(ev.ToolWithheld(call.id) for call in fresh))
            raise

    async def _run_one(self, call: ToolCall, bound: Bound | str, tool: Runnable) -> None:
        run, speaker, began = self._run, self._turn.speaker, time.monotonic()
        variables = self._chat.fresh_variables()
        try:
            reply, failed = await (
                self._team_outcome(call, bound, tool, variables)
                if isinstance(bound, str)
                else self._outcome(call, bound, tool, variables)
            )
        except Suspended as suspended:
            self._waits += [suspended.waiting] if suspended.waiting else []
            return
        except OutcomeUnknown as lost:
            if not tool.policy.idempotent:
                what = with_cause("has no result", tidy(str(lost)))
                self._waits.append(unknown_outcome(speaker, call, tool.policy, what))
                return
            reply, failed = Reply(f"Error: {lost}; the call may still have taken effect"), True
        seconds, text, handoff = round(time.monotonic() - began, 6), reply.text, None
        files: tuple[Attachment, ...] = ()
        try:
            self._log_variables(call, variables, reply.set)
            handoff = handoff_of(reply)
            if reply.usage is not None:
                check_usage(reply.usage)
                run.record(ev.ModelCalled(speaker, call.name, reply.usage, seconds))
            files = await run.files.keep(reply.files)
        except InputError as error:
            text, failed = f"{text}\nThe call ran, and need not be made again. Error: {error}", True
        result, shared = clip(tidy(text), limits.RESULT_CHARS), tool.policy.shared
        run.record(ev.ToolFinished(speaker, call.id, call.name, result, failed, handoff, seconds, shared, files))
        await run.commit()

    async def _team_outcome(
        self, call: ToolCall, task: str, tool: Runnable, variables: dict[str, Any]
    ) -> tuple[Reply, bool]:
        """Its failure fails this chat, resumably. Told of it, the model would set the team to work a second time."""
        assert isinstance(tool.policy, Tool)
        try:
            return await self._delegate(tool.policy, call, task, variables), False
        except ToolError as unfinished:
            return Reply(f"Error: {unfinished}"), True
        except (MootError, OverBudget) as failure:
            self._failures.append(failure)
            raise Suspended(None) from None

    async def _outcome(
        self, call: ToolCall, bound: Bound, tool: Runnable, variables: dict[str, Any]
    ) -> tuple[Reply, bool]:
        chat, turn = self._chat, self._turn
        key = f"{chat.id}:{chat.created}:{turn.key}:{len(turn.rounds)}:{call.id}"
        context = Context(chat, turn.speaker, key, variables, self._secrets, self._resources)
        # `run_sync` cannot return while a tool holds its thread, so it may as well have the result.
        limit = None if tool.on_callers_thread and sync_thread.get() else tool.policy.timeout or limits.TOOL_SECONDS
        deadline, task = asyncio.timeout(limit), asyncio.current_task()
        try:
            async with deadline:
                with self._run.tracing(call.id):
                    return await bound(context), False
        except (Exception, asyncio.CancelledError) as error:
            if isinstance(error, OutcomeUnknown) or (task and task.cancelling()):
                raise  # any other CancelledError is the tool's own, and an error like the rest
            if deadline.expired():
                raise OutcomeUnknown(f"it timed out after {limit:g} seconds, and may still be running") from None
            if isinstance(error, ToolError | InputError):
                return Reply(f"Error: {error}"), True
            self._tell_operator(call, error)
            if _is_a_lost_reply(error):
                raise OutcomeUnknown(f"it raised {describe(error)}") from None
            return Reply(f"Error: {describe(error)}"), True

    def _tell_operator(self, call: ToolCall, error: BaseException) -> None:
        """Only the model would hear of it otherwise. A traceback would quote the exception without redaction."""
        place = traceback.extract_tb(error.__traceback__)[-1]
        what = clip(self._run.redaction.error(describe(error)), 1000)
        log.warning(
            "tool %s raised %r at %s:%s", call.name, what, place.filename, place.lineno, extra={"chat": self._chat.id}
        )

    def _log_variables(self, call: ToolCall, working: Mapping[str, Any], returned: Any) -> None:
        before, explicit = self._before, checked(returned)
        now = {**checked({**dict.fromkeys(before), **working}), **explicit}
        changes = {name: new for name, new in now.items() if name not in before or before[name] != new}
        if clash := self._written & changes.keys():
            self._clashes.append(
                f"{call.name} and a call beside it both set '{min(clash)}', and the first value stands"
            )
        changes = {name: new for name, new in changes.items() if name not in clash}
        self._written |= changes.keys()
        if changes:
            self._run.record(ev.VariablesSet(changes, call.name, among_read(working, changes)))


def _is_a_lost_reply(error: BaseException) -> bool:
    """A timeout within the tool, unless it never connected. Each HTTP client has classes of its own for these."""
    names = " ".join(kind.__name__ for kind in type(error).__mro__)
    return "Timeout" in names and not re.search(r"(Connect|Connection|Pool)Timeout", names)


def _is_team(policy: ToolPolicy) -> bool:
    return isinstance(policy, Tool) and isinstance(policy.function, Member)


def _bind(call: ToolCall, tools: Mapping[str, Runnable], offered: Sequence[str]) -> Bound | str:
    if call.name not in tools:
        raise ToolError(f"you have no tool '{clip(call.name, 100)}'; {suggest(call.name, offered)}")
    return tools[call.name].bind(call.arguments.strip() or "{}")
