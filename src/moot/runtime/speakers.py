"""Every kind of member answers the loop through `Speaker`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from moot.core.decide import turns
from moot.core.errors import InputError, MootError
from moot.core.log import events as ev
from moot.core.model_api import ChatModel, ToolCall
from moot.core.prompt.labels import Label
from moot.core.spec.members import A2A, MCP, Agent, Executor, Function, Member, Reply, Tool
from moot.core.spec.team import TeamSpec
from moot.members import function, remote
from moot.members.agent import AgentSession
from moot.members.ahead import EarlyCall
from moot.runtime.journal import TurnContext
from moot.runtime.nested import Nesting, conversation_for
from moot.runtime.resources import Resources
from moot.tools.base import Runnable
from moot.tools.running import ToolRunner


class Speaker(Protocol):
    """One member in one chat. Several of its turns may be under way at once, each with its own context."""

    async def speak(self, run: TurnContext) -> list[ev.Logged]:
        """The events of one reply."""

    async def tools(self) -> tuple[Mapping[str, Runnable], Sequence[str]]:
        """What its replies may call, and the names that it was offered, which include its handoffs."""
        return {}, ()


@dataclass(frozen=True)
class Services:
    """What one chat's speakers are made from."""

    team: TeamSpec
    resources: Resources
    nesting: Nesting
    label: Label
    model: Callable[[Agent], ChatModel]

    def speaker(self, member: Member) -> Speaker:
        match member:
            case Agent():
                return AgentSpeaker(member, self)
            case Function():
                return _FunctionSpeaker(member)
            case Executor():
                return _ExecutorSpeaker(member)
            case A2A():
                return _RemoteSpeaker(member)
        return _TeamSpeaker(self.resources.inner[member.name], self.nesting)

    def tool_runner(self, run: TurnContext) -> ToolRunner:
        async def delegate(tool: Tool, call: ToolCall, task: str, variables: dict[str, Any]) -> Reply:
            return await self.nesting.call(run, self.resources.tool_teams[tool], call, task, variables)

        return ToolRunner(run, self.resources.secrets(), run.journal.objects, delegate)


class AgentSpeaker(Speaker):
    def __init__(self, agent: Agent, services: Services) -> None:
        self._agent, self._services = agent, services
        self._session: AgentSession | None = None
        self._has_servers = any(isinstance(source, MCP) for source in agent.tools)

    async def speak(self, run: TurnContext, ahead: EarlyCall | None = None) -> list[ev.Logged]:
        return await (await self.session()).speak(run, ahead)

    async def tools(self) -> tuple[Mapping[str, Runnable], Sequence[str]]:
        session = self._session or await self.session()
        return session.tools, session.offered

    async def session(self) -> AgentSession:
        """An MCP server can change its tools, so they are looked up again before each reply."""
        agent, services, session = self._agent, self._services, self._session
        if session and not self._has_servers:
            return session
        try:
            tools = await services.resources.tools(agent)
        except MootError as error:
            if not session or isinstance(error, InputError):
                raise
            return session  # a server is down, which the model learns if it calls one of its tools
        if not session or session.tools != tools:
            output = services.resources.output(agent)
            session = AgentSession(services.team, agent, services.model(agent), tools, output, services.label)
            self._session = session
        return session


@dataclass(frozen=True)
class _FunctionSpeaker(Speaker):
    member: Function

    async def speak(self, run: TurnContext) -> list[ev.Logged]:
        return await function.speak(run, self.member)


@dataclass(frozen=True)
class _ExecutorSpeaker(Speaker):
    member: Executor

    async def speak(self, run: TurnContext) -> list[ev.Logged]:
        return [turns.code_to_run(self.member, run.state)]

    async def tools(self) -> tuple[Mapping[str, Runnable], Sequence[str]]:
        from moot.tools.sandbox import runnable

        return {turns.RUN_CODE: runnable(self.member)}, ()


@dataclass(frozen=True)
class _RemoteSpeaker(Speaker):
    member: A2A

    async def speak(self, run: TurnContext) -> list[ev.Logged]:
        was_cancelled = any(one.state.open.was_cancelled for one in run.outward())
        return await remote.speak(run, self.member, conversation_for(run), was_cancelled)


@dataclass(frozen=True)
class _TeamSpeaker(Speaker):
    resources: Resources
    nesting: Nesting

    async def speak(self, run: TurnContext) -> list[ev.Logged]:
        return await self.nesting.speak(run, self.resources)
