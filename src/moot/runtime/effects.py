"""Doing what the decision step asks for, when that takes a model, a tool or a user's code."""

from __future__ import annotations

import contextlib
from functools import partial

from moot.calling import describe
from moot.core.decide import turns
from moot.core.decide.steps import Check, Consult, Effect, RunTools, Speak, Step
from moot.core.errors import BusyError, MootError, StoreError
from moot.core.log import events as ev
from moot.core.model_api import ChatModel, Usage
from moot.core.prompt.labels import labeller
from moot.core.run_context import OverBudget, RunContext
from moot.core.spec.members import Agent, Member
from moot.core.spec.selectors import Auto, Learned, Plan
from moot.core.spec.team import Manager
from moot.members.ahead import EarlyCall
from moot.runtime.budgets import Budgeted
from moot.runtime.journal import TurnContext
from moot.runtime.nested import Nesting
from moot.runtime.resources import Resources
from moot.runtime.speakers import AgentSpeaker, Services, Speaker
from moot.selectors import auto, functions, plan
from moot.selectors.auto_prompt import AutoPrompt


class Effects:
    def __init__(self, manager: RunContext, resources: Resources, nesting: Nesting) -> None:
        self._run, self._resources, self._nesting = manager, resources, nesting
        self._ahead: EarlyCall | None = None
        self._model = partial(_model_for, manager, resources, [])
        self._follow_roster()

    def _follow_roster(self) -> None:
        team = self._run.team
        self._services = Services(team, self._resources, self._nesting, labeller(team), self._model)
        self._speakers: dict[str, Speaker] = {}
        self._prompt = AutoPrompt(team, self._services.label)

    async def drop_ahead(self, unless_for: Step | None = None) -> bool:
        """Drops a call made ahead of the choice, if this step has no use for it. True if it did."""
        if not self._ahead or (unless_for and self._ahead.suits(unless_for)):
            return False
        ahead, self._ahead = self._ahead, None
        await ahead.drop()
        return True

    async def perform(self, run: TurnContext, step: Effect) -> list[ev.Logged]:
        if (team := run.team) is not self._services.team:
            self._follow_roster()
        if isinstance(step, Check):
            return await functions.check(run)
        if isinstance(step, Consult):
            return await self._consult(step)
        member = team.roster[run.state.open.speaker]
        try:
            return await self._act(run, self._speaker(member), step)
        except (OverBudget, StoreError, BusyError):
            raise
        except Exception as error:
            problem = describe(error)
            turn = run.state.open
            goes_on = member.on_error == "skip" or turn.step  # the planner hears of it
            if goes_on and not (turn.unsettled or turn.interrupted):
                return [turns.message(team, run.state, "", error=problem)]
            raise MootError(f"{member.name} failed: {problem}") from error

    async def _consult(self, step: Consult) -> list[ev.Logged]:
        manager = self._resources.team.manager
        entry = manager.selectors[step.entry]
        if isinstance(entry, Auto) and self._resources.chooses_without_a_model:
            from moot.selectors import keyless

            return await keyless.consult(self._run, step, entry, self._resources.learner)
        if isinstance(entry, Auto):
            return await self._auto(step, entry)
        if isinstance(entry, Plan):
            return await plan.consult(self._run, step, self._model(manager), self._prompt.summarizer)
        if isinstance(entry, Learned):
            return await self._resources.learner.consult(self._run, step)
        assert callable(entry)
        return await functions.consult(self._run, step, entry)

    async def _auto(self, step: Consult, entry: Auto) -> list[ev.Logged]:
        run, resources = self._run, self._resources
        followers = resources.followers[run.state.last.speaker]
        if entry.ahead and not self._ahead:
            likeliest = run.team.roster.get(auto.likeliest(run.team, run.state, step.candidates, followers))
            if isinstance(likeliest, Agent) and isinstance(speaker := self._speaker(likeliest), AgentSpeaker):
                with contextlib.suppress(MootError):  # its tools' server is down: that can wait until it is chosen
                    self._ahead = (await speaker.session()).start_ahead(run)
        events = await auto.consult(run, step, entry, self._model(resources.team.manager), self._prompt)
        if entry.ahead:
            followers.update(event.speaker for event in events if isinstance(event, ev.Chosen))
        return events

    def _speaker(self, member: Member) -> Speaker:
        if member.name not in self._speakers:
            self._speakers[member.name] = self._services.speaker(member)
        return self._speakers[member.name]

    async def _act(self, run: TurnContext, speaker: Speaker, step: Speak | RunTools) -> list[ev.Logged]:
        if isinstance(step, RunTools):
            await self._services.tool_runner(run).run(step.calls, *await speaker.tools())
            return []
        if self._ahead and isinstance(speaker, AgentSpeaker):
            ahead, self._ahead = self._ahead, None
            return await speaker.speak(run, ahead)
        return await speaker.speak(run)


def _model_for(run: RunContext, resources: Resources, in_flight: list[Usage], caller: Agent | Manager) -> ChatModel:
    """No method of `Effects`, which would make a cycle that kept a finished chat in memory."""
    model, member = resources.model(caller), caller.name if isinstance(caller, Agent) else None
    if not resources.budgeted:
        return model
    return Budgeted(model, run, member, partial(resources.least_usd, caller), in_flight)
