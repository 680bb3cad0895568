"""Warnings about what models are told: stop words and descriptions."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from moot.analysis.graph import Routing
from moot.analysis.labels import listed
from moot.core import stops, words
from moot.core.errors import KeyPath, Problem
from moot.core.members import USER, Agent, Executor, Member
from moot.core.prompts import roster
from moot.core.selectors import Auto, Learned
from moot.core.team import TeamSpec
from moot.core.variables import fill

_FILLER = frozenset("a agent ai an and are assistant helpful is that the useful very who you your".split())


def is_told(team: TeamSpec, member: Member, word: str) -> bool:
    """Whether the member is an agent whose instructions hold the word."""
    if not isinstance(member, Agent):
        return False
    told = fill(f"{team.instructions}\n{member.instructions}", team.variables)
    return words.lead(word) in told and bool(words.exact(word).search(told))


def stop_words(team: TeamSpec) -> Iterator[Problem]:
    for place, rule in stops.leaves(team.manager.stop_rules, ("manager", "stop")):
        if isinstance(rule, stops.Says):
            everyone = [name for name, m in team.roster.items() if name != USER and not isinstance(m, Executor)]
            yield from _untold(team, (*place, "says"), rule.words, rule.by or everyone, "the stop word")
        elif isinstance(rule, stops.After):
            yield from _untold(team, (*place, "unless"), rule.unless, rule.members, "the `unless` phrase")


def _untold(
    team: TeamSpec, path: KeyPath, phrases: Sequence[str], names: Sequence[str], what: str
) -> Iterator[Problem]:
    agents = [member for name in names if isinstance(member := team.roster.get(name), Agent)]
    if not agents or len(agents) < len(names):  # code and people need no telling
        return
    for index, phrase in enumerate(phrases):
        if not any(is_told(team, agent, phrase) for agent in agents):
            whom = listed(names)
            message = f"{what} '{phrase}' is not in the instructions of {whom}, in this letter case"
            yield Problem((*path, index), f"{message}; say there when to write it")


def descriptions(team: TeamSpec, graph: Routing) -> Iterator[Problem]:
    """Members that a model must choose between, with nothing to go on but their names."""
    readers = {at for at, entry in enumerate(team.manager.selectors) if isinstance(entry, Auto | Learned)}
    offers = {edge.targets for edge in graph.edges if edge.entry in readers and edge.reach == "usual"}
    rivals = [names for offer in offers if len(names := team.roster.keys() & offer) > 1]
    alike: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, member in team.roster.items():
        if not any(name in names for names in rivals) or (team.manager.learned and member.examples):
            continue
        if gist := _gist(roster(team, (name,), team.variables).removeprefix(f"- {name}")):
            alike[gist].append(name)
        else:
            message = f"nothing tells the manager's model what {name} does; give it a `description`"
            yield Problem(("members", name, "description"), message)
    for group in alike.values():
        together = max(([name for name in group if name in names] for names in rivals), key=len) if group[1:] else []
        if len(together) > 1:
            yield Problem(
                ("members", together[1], "description"),
                f"the descriptions of {listed(together, 'and')} are indistinguishable to the manager's model; "
                "give each a `description` that says when to choose it",
            )


def _gist(text: str) -> tuple[str, ...]:
    found = re.findall(r"\w+[+#]*", text.casefold())
    return tuple(word.removesuffix("s") or word for word in found if word not in _FILLER)
