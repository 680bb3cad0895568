"""What may follow one speaker: the steps of `core.decide.choosing`, taken with every outcome left open.

It errs one way only. It may list a move that no chat makes, and never leaves out one that a chat can make.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from moot.analysis.lookup import DEAD_END, START, Lookup, Move
from moot.analysis.selection import Pool, Selection
from moot.core.names import END, USER
from moot.core.spec import stop_rules
from moot.core.spec.members import Human

_ORDER = {"stop": -2, "handoff": -1}  # both come before the entries of `select`


class MovesFrom:
    """The `moves` from one source, and why an entry makes none."""

    def __init__(self, lookup: Lookup, source: str, selection: Selection) -> None:
        self._lookup, self._team, self._manager = lookup, lookup.team, lookup.team.manager
        self.source, self.speaker = source, USER if source == START else source
        self.moves: list[Move] = []
        self.stops_here = False  # a stop rule ends the chat after all but a blank reply
        self.group: tuple[str, ...] = ()  # itself and those without whom it does not speak
        self._selection = self._decisive = selection

        self._stop_rules()
        self._opened = self._first()
        self._handoffs()
        if not self._opened:
            self.moves += [m._replace(unusual=True) for m in selection.moves] if self.stops_here else selection.moves
            for pool in selection.pools:
                self._otherwise(pool)
        else:
            self.moves += [move for move in selection.moves if move.by == "graph"]
        redirects = self._manager.stall and not self._manager.plan
        if redirects and self.speaker != USER and not isinstance(self._team.roster[source], Human):
            self._add(selection.allowed, "stall", "a redirect after a stall", unusual=True)

    def obstacle(self, index: int) -> str:
        if self._opened:
            return ""
        return self._decisive.closed if self.group and index > self._decisive.last else self._selection.obstacle(index)

    @staticmethod
    def merge(group: Sequence[MovesFrom], always: Collection[str]) -> None:
        """One decision follows a group. It takes the place of their own for those who `always` speak in this one."""
        decisive = min((walk._selection for walk in group), key=lambda selection: selection.last)
        stops = any(walk.stops_here for walk in group)

        def stands(walk: MovesFrom, move: Move) -> bool:
            if move.by == "stop" or (move.by == "handoff" and not stops):
                return True
            if move.entry is None:  # `otherwise` goes by the last message
                return not stops and not decisive.closed and walk is group[-1]
            return not stops and move.entry <= decisive.last

        shared = dict.fromkeys(move for walk in group for move in walk.moves if not move.unusual and stands(walk, move))
        ordered = sorted(shared, key=lambda move: _ORDER.get(move.by, math.inf) if move.entry is None else move.entry)
        for walk in (walk for walk in group if walk.source in always):
            walk.moves = [*ordered, *(move._replace(unusual=True) for move in walk.moves if move not in shared)]
            walk.stops_here, walk._decisive = stops, decisive
            walk.group = tuple(one.source for one in group)

    def _add(self, targets: Iterable[str], by: str, label: str, *, unusual: bool = False, **more: Any) -> None:
        self.moves.append(Move(tuple(targets), by, label, unusual=unusual or self.stops_here, **more))

    def _admits(self, name: str) -> bool:
        return name in self._selection.gate or name in (USER, END)

    def _stop_rules(self) -> None:
        found = self._lookup.stops.get(self.source, ())
        self.moves += [move for _, move in found]
        member = self._team.roster.get(self.speaker)
        skipped = member is not None and member.on_error == "skip"  # its message is then blank
        self.stops_here = not skipped and any(
            isinstance(rule, stop_rules.After) and not rule.unless for rule, _ in found
        )

    def _first(self) -> bool:
        first = self._manager.first
        if self.source != START or first is None or not self._admits(first):
            return False
        self._add([first], "first", "first")
        return True

    def _handoffs(self) -> None:
        if self.source == USER:
            for name in self._selection.allowed:
                if USER in self._team.roster[name].exits:
                    self._add([name], "handoff", "back to the member who asked", needs=name)
        elif self.source != START and not self.stops_here:
            for to, handoff in self._team.roster[self.source].exits.items():
                if self._admits(to):
                    label = f"handoff if {handoff.when}" if handoff.when else "handoff"
                    self._add([to], "handoff", label, returns=self.source in self._lookup.after_user)

    def _otherwise(self, pool: Pool) -> None:
        given = self._manager.otherwise_after(self.speaker)
        method = given or END
        if method == USER:
            for name in self._lookup.targets(pool.names) if self.source == USER else ():
                self._add([name], "otherwise", "otherwise the last member goes on", needs=name)
            self._add([USER], "otherwise", "otherwise", unusual=self.source == USER)
            return
        if given != END and not (pool.names - self._selection.unsure and pool.exact):
            doubtful = self._selection.coded or not pool.exact or bool(pool.names)
            self._add([DEAD_END], "dead_end", "no candidate", unusual=doubtful)
            if not pool.names:
                return
        if method == "round_robin":
            self._add(self._selection.in_order(self.speaker, pool), "otherwise", "otherwise, in order")
            return
        unanswered = self.speaker == USER
        if given is None:  # after a member it takes blank replies, or a person who wrote without being asked
            doubtful = (
                self._selection.coded
                or not pool.exact
                or (not pool.narrowed and (self._selection.covered or not unanswered))
            )
            self._add([DEAD_END], "dead_end", "nothing decides", unusual=doubtful)
        if given == END or not (unanswered or (pool.narrowed and pool.exact)):
            self._add([END], "otherwise", "otherwise")
