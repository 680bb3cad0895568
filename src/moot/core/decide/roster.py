"""Who is in the chat now: members on standby, those who joined or left, and agents that were added."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields

from moot.core import limits
from moot.core.errors import InputError, suggest
from moot.core.log import events as ev
from moot.core.log.inputs import Join, Leave
from moot.core.log.state import State
from moot.core.names import USER
from moot.core.spec import validate
from moot.core.spec.members import Agent
from moot.core.spec.team import TeamSpec


def absent(team: TeamSpec, state: State) -> dict[str, str]:
    """Each member who may not be chosen at all -> why."""
    if not (team.standing_by or state.present):
        return {}
    standing_by = {name: "standby: has not joined" for name in team.standing_by if name not in state.present}
    return standing_by | {name: "left the chat" for name, here in state.present.items() if not here}


def with_added(team: TeamSpec, state: State) -> TeamSpec:
    """The team with the agents that this chat has added to it."""
    added = [Agent(name, instructions) for name, instructions in state.added.items() if name not in team.roster]
    return _with(team, added) if added else team


def _with(team: TeamSpec, added: Sequence[Agent]) -> TeamSpec:
    settings = {field.name: getattr(team, field.name) for field in fields(TeamSpec) if field.init}
    return TeamSpec(**{**settings, "members": (*team.members, *added)})


def changes(team: TeamSpec, state: State, join: Sequence[str], leave: Sequence[str], by: str) -> list[ev.Logged]:
    if not (join or leave):
        return []
    for name in (*join, *leave):
        if name not in team.roster:
            fix = "; to add a new agent, give it instructions" * (name in join and by == USER)
            raise InputError(f"'{name}' is no member; {suggest(name, team.names)}{fix}")
    away = absent(team, state)
    joined = [ev.Joined(name, by) for name in join if name in away]
    return [*joined, *(ev.Left(name, by) for name in leave if name not in away or name in join)]


def accepted(team: TeamSpec, state: State, sent: Join | Leave) -> list[ev.Logged]:
    if isinstance(sent, Leave):
        # Nobody waits for the reply of a person who has gone.
        waits = (wait for wait in state.waits if wait.on == sent.name and wait.need == "reply" and not wait.inner)
        dropped = [ev.Interrupted(f"{sent.name} left the chat", turn_id=wait.turn_id) for wait in waits]
        return [*changes(team, state, (), [sent.name], USER), *dropped]
    if sent.instructions is None or state.added.get(sent.name) == sent.instructions:
        return changes(team, state, [sent.name], (), USER)
    if sent.name in team.roster:
        raise InputError(f"'{sent.name}' is a member already; leave out the instructions, or choose another name")
    if not sent.instructions or limits.too_long(sent.instructions, ""):
        raise InputError(f"a new agent needs instructions of 1 to {limits.MESSAGE_CHARS:,} characters")
    if problem := next(validate.problems(_with(team, [Agent(sent.name, sent.instructions)])), None):
        raise InputError(problem.message)
    if team.model is None:
        raise InputError(f"a new agent uses the team's `model`, and {team.name} has none; set one, and try again")
    return [ev.Joined(sent.name, USER, sent.instructions)]
