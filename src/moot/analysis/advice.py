"""Warnings: a team that loads, and will not do what its author meant."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from moot.analysis import settings, teamwork, unknown_speakers, wording
from moot.analysis.graph import Edge, Routing, routing
from moot.analysis.lookup import DEAD_END, START
from moot.analysis.selection import barred
from moot.core.decide.gate import candidates_after
from moot.core.errors import KeyPath, Problem
from moot.core.names import END, USER
from moot.core.spec import stop_rules
from moot.core.spec.labels import listed
from moot.core.spec.members import Agent, Tool
from moot.core.spec.team import TeamSpec

Found = Iterator[Problem]


def warnings(team: TeamSpec, given: Collection[str] = (), *, graph: Routing | None = None) -> list[Problem]:
    """What to change in this team and those nested in it. `given` names variables that the caller will supply."""
    return list(_team(team, graph or routing(team), given))


def _team(team: TeamSpec, graph: Routing, given: Collection[str]) -> Found:
    yield from _members(team, graph)
    yield from _dead_ends(team, graph)
    yield from _entries(graph)
    yield from _handoffs(team, graph)
    yield from _endless(team, graph)
    yield from teamwork.groups(team)
    yield from teamwork.graph(team, graph)
    yield from wording.stop_words(team)
    yield from wording.descriptions(team, graph)
    yield from unknown_speakers.in_conditions(team)
    yield from settings.variables(team, given)
    yield from settings.idle(team, graph)
    passed_down = {*given, *team.variables, *settings.set_by_rules(team)}
    for node in graph.nodes:
        member = team.roster.get(node.id)
        if node.inner and isinstance(member, TeamSpec):
            for problem in _team(member, node.inner, passed_down):
                yield Problem(("members", node.id, *problem.path), f"in {node.id}: {problem.message}")
        for index, tool in enumerate(member.tools if isinstance(member, Agent) else ()):
            if isinstance(tool, Tool) and (inner := team.tool_teams.get(tool)):
                for problem in _team(inner, routing(inner), passed_down):
                    path = ("members", node.id, "tools", index, *problem.path)
                    yield Problem(path, f"in {inner.name}: {problem.message}")


def _members(team: TeamSpec, graph: Routing) -> Found:
    transitions = team.manager.transitions
    followers = {name for speaker, names in transitions.items() for name in names if name != speaker}
    for node in graph.nodes:
        if node.id not in team.roster or node.id == USER or node.reach == "usual":
            continue
        if team.roster[node.id].needs:  # the warning about what it waits for says more
            continue
        what = "it can never speak" if node.reach == "never" else "nothing chooses it in the normal course of a chat"
        fenced = node.id not in followers and any(speaker != node.id for speaker in transitions)
        fix = "add it to a list under `transitions`" if fenced else "add a rule or a handoff that leads to it"
        yield Problem(("members", node.id), f"{node.id} is unreachable: {what}; {fix}, or remove it")


def _dead_ends(team: TeamSpec, graph: Routing) -> Found:
    undecided = []
    for edge in graph.edges:
        if edge.reach != "usual" or DEAD_END not in edge.targets:
            continue
        speaker = USER if edge.source == START else edge.source
        if candidates_after(team, speaker):
            undecided.append({START: "the opening message", USER: "the user's reply"}.get(edge.source, speaker))
        elif not _told_how_to_end(team, edge):
            path: KeyPath = ("transitions", speaker) if speaker in team.manager.transitions else ("repeat",)
            fix = f"allow one under `{path[0]}`, or add the rule {{after: {speaker}, to: end}}"
            yield Problem(("manager", *path), f"dead end: no member may follow {speaker}; {fix}")
    if undecided:
        opening = "`first`, " * (undecided[0] == "the opening message")
        yield Problem(
            ("manager", "select"),
            f"dead end: after {listed(dict.fromkeys(undecided))}, it may be that nothing chooses a speaker; "
            f"add {opening}`otherwise`, or a last entry that always decides, such as {{to: {team.names[0]}}} or `auto`",
        )


def _told_how_to_end(team: TeamSpec, edge: Edge) -> bool:
    member = team.roster.get(edge.source)
    if member is None:
        return False
    rules = [rule for rule in team.manager.stop_rules if isinstance(rule, stop_rules.Says)]
    own = [word for rule in rules if not rule.by or member.name in rule.by for word in rule.words]
    return USER in member.exits or END in member.exits or wording.is_told(team, member, own)


def _entries(graph: Routing) -> Found:
    for index, entry in enumerate(graph.entries):
        if entry.reach != "usual":
            what = "can never fire" if entry.reach == "never" else "never fires in the normal course of a chat"
            yield Problem(("manager", "select", index), f"{entry.name} {what}: {entry.why}")


def _handoffs(team: TeamSpec, graph: Routing) -> Found:
    made = {(edge.source, to) for edge in graph.edges if edge.by == "handoff" for to in edge.targets}
    for name, member in team.roster.items():
        for index, to in enumerate(member.exits):
            if (name, to) in made or to == END:
                continue
            why = f"a stop rule ends the chat after {name} first; give that rule an `unless`"
            why = why if to == USER or to in candidates_after(team, name) else barred(team, name, to)
            message = f"{name} can never hand off to {to}: {why}, or remove the handoff"
            yield Problem(("members", name, "handoffs", index), message)


def _endless(team: TeamSpec, graph: Routing) -> Found:
    manager = team.manager
    rests = {USER, END, DEAD_END, *(node.id for node in graph.nodes if node.kind == "human")}
    limited = manager.max_turns is not None or any(isinstance(rule, stop_rules.Budget) for rule in manager.stop_rules)
    if not limited and not any(node.id in rests and node.reach == "usual" for node in graph.nodes):
        yield Problem(("manager", "max_turns"), "nothing ends this chat; add a `stop` rule, or set `max_turns`")
