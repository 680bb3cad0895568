"""What may follow one speaker: the steps of `core.choosing`, taken with every outcome left open.

It errs one way only. It may list a move that no chat makes, and never leaves out one that a chat can make.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from moot.analysis.labels import entry_name, keyword_of, stop_edge
from moot.core import conditions, stops
from moot.core.gate import gate_after, next_in_order
from moot.core.members import END, USER, Human
from moot.core.selectors import Auto, Learned, Manual, Mention, RoundRobin, Rule
from moot.core.team import TeamSpec

# No member's name has a space around it, so these two are never taken.
START, DEAD_END = " start ", " dead end "
_MOST_POOLS = 32


class Move(NamedTuple):
    targets: tuple[str, ...]
    by: str
    label: str = ""  # an entry's is added later, once for all speakers
    entry: int | None = None
    unusual: bool = False
    needs: str | None = None  # someone who must have spoken before


class _Pool(NamedTuple):
    """The candidates that an entry may be left with. Unless `exact`, any part of them."""

    names: frozenset[str]
    narrowed: bool = False
    exact: bool = True


class Walk:
    """The `moves` from one source, and why each entry in `blocked` makes none."""

    def __init__(self, team: TeamSpec, source: str, wider: Mapping[int, Sequence[int]]) -> None:
        self.source, self.speaker = source, USER if source == START else source
        self.gate = gate_after(team, self.speaker)
        self.moves: list[Move] = []
        self.blocked: dict[int, str] = {}
        self.stops_here = False  # a stop rule ends the chat after all but a blank reply
        self._team, self._manager, self._wider = team, team.manager, wider
        self._pools = [_Pool(frozenset(self.gate.candidates))]
        self._closed = ""  # why no later entry is reached
        self._failed: dict[int, Rule] = {}  # rules that would have decided, had they held
        self._changed: set[str] = set()
        self._coded = self._covered = False  # a function, or a `when` on variables, has probably decided

        self._stop_rules()
        self._first()
        self._handoffs()
        for index, entry in enumerate(self._manager.selectors):
            self._entry(index, entry)
        for pool in self._pools:
            self._otherwise(pool)
        if self._manager.stall and self.speaker != USER and not isinstance(team.roster[source], Human):
            self._add(self.gate.candidates, "stall", "a redirect after a stall", unusual=True)

    def _add(self, targets: Iterable[str], by: str, label: str = "", *, unusual: bool = False, **more: Any) -> None:
        self.moves.append(Move(tuple(targets), by, label, unusual=unusual or self.stops_here, **more))

    def _stop_rules(self) -> None:
        rules = [rule for rule in self._manager.stop_rules if self._may_hold(rule)]
        for rule in rules:
            self._add([END], "stop", stop_edge(rule))
        member = self._team.roster.get(self.speaker)
        skipped = member is not None and member.on_error == "skip"  # its message is then blank
        self.stops_here = not skipped and any(isinstance(rule, stops.After) and not rule.unless for rule in rules)

    def _may_hold(self, rule: stops.StopRule) -> bool:
        match rule:
            case stops.Says():
                return self.source in rule.by if rule.by else self.speaker != USER
            case stops.After():
                return self.source in rule.members
            case stops.All():
                return any(isinstance(inner, stops.Budget) or self._may_hold(inner) for inner in rule.rules)
        return not isinstance(rule, stops.Budget)

    def _first(self) -> None:
        first = self._manager.first
        if self.source == START and first is not None and self.gate.admits(first):
            self._add([first], "first", "first")
            self._pools = []

    def _handoffs(self) -> None:
        if self.source == USER:
            for name in self.gate.candidates:
                if USER in self._team.roster[name].exits:
                    self._add([name], "handoff", "back to the member who asked", needs=name)
        elif self.source != START and not self.stops_here:
            for to, handoff in self._team.roster[self.source].exits.items():
                if self.gate.admits(to):
                    self._add([to], "handoff", f"handoff if {handoff.when}" if handoff.when else "handoff")

    def _entry(self, index: int, entry: Any) -> None:
        if isinstance(entry, Rule) and not self._concerns(entry):
            return
        if not self._pools:
            if self._closed:
                self.blocked[index] = self._closed
            return
        if isinstance(entry, Rule):
            self._rule(index, entry)
        elif callable(entry):
            self._add([*self._candidates(), USER, END], "function", entry=index)
            self._pools, self._failed, self._coded = [self._any_pool()], {}, True
        elif not self._candidates():
            self.blocked[index] = f"no member may follow {self.speaker}; allow one under `transitions` or `repeat`"
        else:
            self._pools = [pool for pool in self._pools if not pool.names or self._pick(index, entry, pool)]
        if not self._pools:
            self._closed = f"{entry_name(index, entry)} always decides first; move this above it, or remove it"

    def _candidates(self) -> tuple[str, ...]:
        return self._ordered(frozenset().union(*(pool.names for pool in self._pools)))

    def _ordered(self, names: frozenset[str]) -> tuple[str, ...]:
        return tuple(filter(names.__contains__, self.gate.candidates))

    def _any_pool(self) -> _Pool:
        return _Pool(frozenset(self._candidates()), True, False)

    def _in_order(self, pool: _Pool) -> Sequence[str]:
        names = self._ordered(pool.names)
        return [next_in_order(self._team, self.speaker, names)] if pool.exact else names

    def _pick(self, index: int, entry: Any, pool: _Pool) -> bool:
        """Adds what a built-in entry may pick. True if it may pass instead."""
        targets: Sequence[str] = self._ordered(pool.names)
        by, passes = keyword_of(entry), False
        match entry:
            case Auto() if pool.exact and len(pool.names) == 1:
                by = "only"
            case Auto():
                others = self._manager.may(entry) if self.speaker != USER else ()
                targets, passes = [*targets, *(END if other == "done" else other for other in others)], True
            case RoundRobin():
                targets = self._in_order(pool)
            case Manual():
                targets = [*targets, USER, END]
            case Mention():
                passes = True
            case Learned():
                passes = entry.shadow or index + 1 < len(self._manager.selectors)
        self._add(targets, by, entry=index)
        return passes or not pool.exact

    def _concerns(self, rule: Rule) -> bool:
        unheard = self.source == START and rule.said_by not in (None, USER)
        return not unheard and (not rule.after or self.speaker in rule.after)

    def _rule(self, index: int, rule: Rule) -> None:
        named = (rule.to,) if isinstance(rule.to, str) else tuple(rule.to or ())
        free = not named or rule.to in (USER, END)
        open_to = [pool for pool in self._pools if free or not pool.names.isdisjoint(named)]
        if why := (self._shadow(index, rule) if open_to else self._barred(named[0])):
            self.blocked[index] = why
            return
        self._add(named if isinstance(rule.to, str) else (), "rule", entry=index, needs=rule.said_by)
        certain = not rule.contains and not rule.when and rule.said_by in (None, USER, self.speaker)
        left = [pool for pool in self._pools if pool not in open_to or not (certain and (pool.exact or free))]
        if not isinstance(rule.to, str):
            left += [pool if rule.to is None else _narrowed(pool, named) for pool in open_to]
            self._changed |= rule.set.keys()
            self._failed = {at: r for at, r in self._failed.items() if rule.set.keys().isdisjoint(_reads(r))}
        elif free or all(pool.exact and pool in open_to for pool in self._pools):
            self._failed[index] = rule
            self._covered |= self._likely(rule)
        self._pools = list(dict.fromkeys(left))
        if len(self._pools) > _MOST_POOLS:
            self._pools = [self._any_pool()]

    def _barred(self, name: str) -> str:
        if name not in self.gate.excluded:
            return f"an earlier rule has narrowed the candidates, and left {name} out; add {name} to its `to`"
        return barred(self._team, self.speaker, name)

    def _shadow(self, index: int, rule: Rule) -> str:
        """Names an earlier rule that holds whenever this one does."""
        for at in filter(self._failed.__contains__, self._wider[index]):
            earlier = self._failed[at]
            same_message = (earlier.said_by or self.speaker) == (rule.said_by or self.speaker)
            if same_message or not (earlier.said_by or earlier.contains):
                return f"rule {at + 1} holds whenever it does, and comes first; swap them, or remove one"
        return ""

    def _likely(self, rule: Rule) -> bool:
        """Whether a rule on variables alone is a fair bet. At the start their values are known, `--var` aside."""
        if not rule.when or rule.contains or "last.text" in rule.when:
            return False
        if self.source != START or self._changed.intersection(_reads(rule)):
            return True
        return conditions.holds_at_start(rule.when, self._team.variables)

    def _otherwise(self, pool: _Pool) -> None:
        given = self._manager.otherwise_after(self.speaker)
        method = given or END
        if method == USER:
            for name in self._ordered(pool.names) if self.source == USER else ():
                self._add([name], "otherwise", "otherwise the last member goes on", needs=name)
            self._add([USER], "otherwise", "otherwise", unusual=self.source == USER)
            return
        if given != END and not (pool.names and pool.exact):
            self._add([DEAD_END], "dead_end", "no candidate", unusual=self._coded or not pool.exact)
            if not pool.names:
                return
        if method == "round_robin":
            self._add(self._in_order(pool), "otherwise", "otherwise, in order")
            return
        unanswered = self.speaker == USER
        if given is None:  # after a member it takes blank replies, or a person who wrote without being asked
            doubtful = self._coded or not pool.exact or (not pool.narrowed and (self._covered or not unanswered))
            self._add([DEAD_END], "dead_end", "nothing decides", unusual=doubtful)
        if given == END or not (unanswered or (pool.narrowed and pool.exact)):
            self._add([END], "otherwise", "otherwise")


def barred(team: TeamSpec, speaker: str, name: str) -> str:
    """Why the gate keeps `name` from following `speaker`, and what to change."""
    if name in team.manager.transitions.get(speaker, (name,)):
        return f"`repeat` does not let {name} speak twice running; list {name} under `repeat`"
    return f"`transitions` does not let {name} follow {speaker}; add {name} to the list for {speaker}"


def _narrowed(pool: _Pool, names: Sequence[str]) -> _Pool:
    return _Pool(pool.names.intersection(names), True, pool.exact)


def _reads(rule: Rule) -> tuple[str, ...]:
    return conditions.variables_read(rule.when) if rule.when else ()
