"""A stop word or a handoff that an agent may or may not mean. The manager asks it once, privately."""

from __future__ import annotations

from moot.core.decide import handoffs, votes
from moot.core.log import events as ev
from moot.core.log.state import State
from moot.core.model_api import Completion
from moot.core.spec.members import Agent
from moot.core.spec.team import TeamSpec
from moot.core.text import stop_words


def raised(team: TeamSpec, state: State, agent: Agent, text: str) -> ev.Doubted | None:
    """The question that a reply with no plain handoff, or no plain vote, calls for."""
    if among := state.open.among:
        return votes.question(agent.name, among)
    if not (team.manager.stop_words or agent.exits):
        return None
    binding = team.manager.stop_words_of(agent)
    if stop_words.given(text, binding, team.speakers):
        return None
    words = stop_words.mentioned(text, binding)
    targets = tuple(to for to in handoffs.mentioned(team, agent, text) if not handoffs.refusal(team, state, agent, to))
    if not words and not targets:
        return None
    options = [f"- {word}, if your message says so outright and without conditions." for word in words]
    options += [f"- transfer_to({to}), if you are passing the conversation on right now." for to in targets]
    question = "\n".join(
        [
            "Nobody else sees this. Your message is unclear. Reply with exactly one of these, and nothing more:",
            *options,
            "- NOT YET, if your message only mentions that, denies it, or asks for something first.",
        ]
    )
    return ev.Doubted(agent.name, question, words, targets)


def settled(team: TeamSpec, agent: Agent, doubt: ev.Doubted, reply: Completion) -> ev.Clarified:
    """Only a whole, plain reply counts, and only for what was asked about."""
    if reply.truncated:
        return ev.Clarified(agent.name, reply.text)
    if doubt.among:
        return ev.Clarified(agent.name, reply.text, vote=votes.pick_in(doubt.among, reply.text))
    transfers = handoffs.tool_names(tuple(agent.exits))
    written = handoffs.written(team, agent, reply.text)
    targets = [*(transfers.get(call.name) for call in reply.tool_calls), written and written.target]
    handoff = next((target for target in targets if target in doubt.handoffs), None)
    return ev.Clarified(agent.name, reply.text, stop_words.given(reply.text, doubt.stop_words, team.speakers), handoff)
