"""Where the floor can move in a team, as plain data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from moot.analysis.labels import entry_label, entry_name, keyword_of, limit_labels, listed
from moot.analysis.moves import DEAD_END, START, Move, Walk
from moot.analysis.overlaps import wider_rules
from moot.core.members import END, USER, Human
from moot.core.selectors import Rule
from moot.core.team import TeamSpec

# "unusual" takes a stall, a blank reply, or a person who writes when the team did not ask and has no rule for it.
Reach = Literal["usual", "unusual", "never"]


class Node(Struct, frozen=True):
    """`kind` is a member's kind, or "start" (the opening message), "user" (a later one), "end" or "dead_end"."""

    id: str
    name: str
    kind: str
    reach: Reach
    inner: Routing | None = None  # of a nested team


class Edge(Struct, frozen=True):
    """After `source`, the floor may go to any of `targets`. A rule that only sets or narrows has none.

    `by` is as in a decision, or else "stop" or "dead_end". `entry` is a position in `select`.
    """

    source: str
    targets: tuple[str, ...]
    by: str
    label: str
    reach: Reach
    entry: int | None = None


class Entry(Struct, frozen=True):
    """One entry of `select`. Unless its use is usual, `why` says what stands in its way and what to change."""

    name: str
    reach: Reach
    why: str = ""


class Routing(Struct, frozen=True):
    """A source's edges are in the order that the manager tries them. `limits` can end the chat anywhere."""

    team: str
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]
    entries: tuple[Entry, ...]
    limits: tuple[str, ...]


def routing(team: TeamSpec) -> Routing:
    wider = wider_rules(team)
    walks = {source: Walk(team, source, wider) for source in dict.fromkeys([START, *team.names, USER])}
    spread = _Spread(team, walks)
    edges = _edges(team, walks, spread)
    used: dict[int | None, list[Edge]] = defaultdict(list)
    for edge in edges:
        used[edge.entry].append(edge)
    entries = [_entry(team, index, used[index], walks, spread) for index in range(len(team.manager.selectors))]
    nodes = [
        Node(START, "start", "start", "usual"),
        *(
            Node(name, name, "team", spread.of(name), routing(member))
            if isinstance(member, TeamSpec)
            else Node(name, name, keyword_of(member), spread.of(name))
            for name, member in team.roster.items()
            if name != USER
        ),
        Node(USER, USER, "user", spread.of(USER)),
        Node(END, END, "end", spread.of(END)),
        Node(DEAD_END, "dead end", "dead_end", spread.of(DEAD_END)),
    ]
    return Routing(team.name, tuple(nodes), edges, tuple(entries), limit_labels(team.manager))


class _Spread:
    """Follows the moves outward from the opening message: the usual ones, and then all."""

    def __init__(self, team: TeamSpec, walks: Mapping[str, Walk]) -> None:
        self._team, self._walks = team, walks
        self._usual: set[str] = {START}
        self._awaited = False  # whether the floor goes to the user with no set way back
        self._grow(self._usual, "usual")
        self._possible = {*self._usual, USER, *(name for name, m in team.roster.items() if isinstance(m, Human))}
        self._grow(self._possible, "unusual")

    def _grow(self, reached: set[str], worst: Reach) -> None:
        waiting = [(source, move) for source, walk in self._walks.items() for move in walk.moves]
        allowed = self._is_usual if worst == "usual" else self._is_possible
        returning = self._walks[USER].gate.candidates
        while True:
            left = []
            for source, move in waiting:
                if not allowed(source, move):
                    left.append((source, move))
                    continue
                reached.update(move.targets)
                if worst == "usual" and USER in move.targets:
                    self._awaited |= move.by != "handoff" or source not in returning
            if len(left) == len(waiting):
                return
            waiting = left

    def _is_usual(self, source: str, move: Move) -> bool:
        if move.unusual or (move.needs not in (None, USER) and move.needs not in self._usual):
            return False
        return (self._awaited or self._planned(move)) if source == USER else source in self._usual

    def _planned(self, move: Move) -> bool:
        """Whether the team provides for this move after a later message from the user."""
        manager = self._team.manager
        entry = None if move.entry is None else manager.selectors[move.entry]
        by_rule = isinstance(entry, Rule) and USER in entry.after
        return by_rule or move.by == "handoff" or (entry is not None and USER in manager.transitions)

    def _is_possible(self, source: str, move: Move) -> bool:
        return source in self._possible and (move.needs is None or move.needs in self._possible)

    def of(self, node: str) -> Reach:
        return "usual" if node in self._usual else "unusual" if node in self._possible else "never"

    def of_move(self, source: str, move: Move) -> Reach:
        return "usual" if self._is_usual(source, move) else "unusual" if self._is_possible(source, move) else "never"


def _edges(team: TeamSpec, walks: Mapping[str, Walk], spread: _Spread) -> tuple[Edge, ...]:
    labels = [entry_label(index, entry) for index, entry in enumerate(team.manager.selectors)]
    merged: dict[tuple[str, str, str, Reach, int | None], tuple[str, ...]] = {}
    for source, walk in walks.items():
        for move in walk.moves:
            label = move.label if move.entry is None else labels[move.entry]
            label += ": the only candidate" * (move.by == "only")
            key = (source, move.by, label, spread.of_move(source, move), move.entry)
            if move.targets or move.by == "rule":
                merged[key] = tuple(dict.fromkeys([*merged.get(key, ()), *move.targets]))
    return tuple(Edge(key[0], targets, *key[1:]) for key, targets in merged.items())


def _entry(team: TeamSpec, index: int, edges: list[Edge], walks: Mapping[str, Walk], spread: _Spread) -> Entry:
    entry = team.manager.selectors[index]
    name = entry_name(index, entry)
    # An entry that only serves the user's later messages is doing a job, planned or not.
    if any(edge.reach == "usual" or (edge.source == USER and edge.reach != "never") for edge in edges):
        return Entry(name, "usual")
    reach: Reach = "unusual" if any(edge.reach == "unusual" for edge in edges) else "never"
    needed = entry.said_by if isinstance(entry, Rule) else None
    if needed and needed != USER and spread.of(needed) != "usual":
        return Entry(name, reach, f"nothing gives {needed} the floor; route to {needed}, or change `said_by`")
    sources = (isinstance(entry, Rule) and entry.after) or tuple(walks)
    heard = [walks[source] for source in sources if source in (START, USER) or spread.of(source) == "usual"]
    reasons = (
        f"a stop rule ends the chat after {walk.speaker}; give that rule an `unless`, or remove this"
        if walk.stops_here
        else walk.blocked.get(index)
        for walk in sorted(heard, key=lambda walk: walk.stops_here)
    )
    why = next(filter(None, reasons), f"nothing gives {listed(sources)} the floor; route to them, or change `after`")
    return Entry(name, reach, why)
