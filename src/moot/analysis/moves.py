"""What may follow one speaker: the steps of `core.choosing`, taken with every outcome left open.

It errs one way only. It may list a move that no chat makes, and never leaves out one that a chat can make.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from moot.analysis.labels import entry_name, keyword_of
from moot.analysis.lookup import DEAD_END, START, KnownRule, Lookup, Move
from moot.core import conditions, stops
from moot.core.gate import candidates_after, next_in_order
from moot.core.members import END, USER, Human
from moot.core.selectors import Auto, Learned, Manual, Mention, RoundRobin, Rule
from moot.core.team import TeamSpec

_MOST_POOLS = 32
_Test = tuple[int, str | None]  # a condition, and whose message it is about, if anyone's


class _Pool(NamedTuple):
    """The candidates that an entry may be left with. Unless `exact`, any part of them."""

    names: frozenset[str]
    narrowed: bool = False
    exact: bool = True


class Walk:
    """The `moves` from one source, and why an entry makes none."""

    def __init__(self, lookup: Lookup, source: str) -> None:
        self._lookup, self._team, self._manager = lookup, lookup.team, lookup.team.manager
        self.source, self.speaker = source, USER if source == START else source
        self.moves: list[Move] = []
        self.stops_here = False  # a stop rule ends the chat after all but a blank reply
        self._allowed = candidates_after(self._team, self.speaker)
        everyone = len(self._allowed) == len(lookup.everyone)
        self._gate = lookup.everyone if everyone else frozenset(self._allowed)
        self._pools = [_Pool(self._gate)]
        self._blocked: dict[int, str] = {}
        self._last, self._closed = len(self._manager.selectors), ""  # the last entry reached, and why no later one is
        self._failed: dict[_Test, int] = {}  # rules that would have decided, had they held
        self._reading: dict[str, list[_Test]] = defaultdict(list)  # those tests, by the variables that they read
        self._changed: set[str] = set()
        self._coded = self._covered = False  # a function, or a `when` on variables, has probably decided

        self._stop_rules()
        self._first()
        self._handoffs()
        self._select()
        for pool in self._pools:
            self._otherwise(pool)
        if self._manager.stall and self.speaker != USER and not isinstance(self._team.roster[source], Human):
            self._add(self._allowed, "stall", "a redirect after a stall", unusual=True)
        self._failed.clear()
        self._reading.clear()

    def obstacle(self, index: int) -> str:
        """Why this entry makes no move from here. Empty if it makes one, or is not meant for this speaker."""
        known = self._lookup.rules.get(index)
        if known and (self._unheard(known.rule) or self.speaker not in (known.rule.after or [self.speaker])):
            return ""
        if index > self._last:
            return self._closed
        if known and known.named and self._gate.isdisjoint(known.named):
            return barred(self._team, self.speaker, known.named[0])
        return self._blocked.get(index, "")

    def _add(self, targets: Iterable[str], by: str, label: str, *, unusual: bool = False, **more: Any) -> None:
        self.moves.append(Move(tuple(targets), by, label, unusual=unusual or self.stops_here, **more))

    def _admits(self, name: str) -> bool:
        return name in self._gate or name in (USER, END)

    def _stop_rules(self) -> None:
        found = self._lookup.stops.get(self.source, ())
        self.moves += [move for _, move in found]
        member = self._team.roster.get(self.speaker)
        skipped = member is not None and member.on_error == "skip"  # its message is then blank
        self.stops_here = not skipped and any(isinstance(rule, stops.After) and not rule.unless for rule, _ in found)

    def _first(self) -> None:
        first = self._manager.first
        if self.source == START and first is not None and self._admits(first):
            self._add([first], "first", "first")
            self._pools, self._last = [], -1

    def _handoffs(self) -> None:
        if self.source == USER:
            for name in self._allowed:
                if USER in self._team.roster[name].exits:
                    self._add([name], "handoff", "back to the member who asked", needs=name)
        elif self.source != START and not self.stops_here:
            for to, handoff in self._team.roster[self.source].exits.items():
                if self._admits(to):
                    label = f"handoff if {handoff.when}" if handoff.when else "handoff"
                    self._add([to], "handoff", label, returns=self.source in self._lookup.after_user)

    def _select(self) -> None:
        entries, rules = self._manager.selectors, self._lookup.rules
        for index in self._lookup.entries(self.speaker, self._allowed) if self._pools else ():
            if index in rules:
                self._rule(index, rules[index])
            else:
                self._chooser(index, entries[index])
            if not self._pools:
                advice = "move this above it, or remove it"
                self._last, self._closed = index, f"{entry_name(index, entries[index])} always decides first; {advice}"
                return

    def _chooser(self, index: int, entry: Any) -> None:
        if callable(entry):
            pool = self._any_pool()
            self._add(self._lookup.targets(pool.names, USER, END), "function", self._lookup.labels[index], entry=index)
            self._pools, self._failed, self._coded = [pool], {}, True
        elif any(pool.names for pool in self._pools):
            self._pools = [pool for pool in self._pools if not pool.names or self._pick(index, entry, pool)]
        else:
            self._blocked[index] = f"no member may follow {self.speaker}; allow one under `transitions` or `repeat`"

    def _any_pool(self) -> _Pool:
        return _Pool(frozenset().union(*(pool.names for pool in self._pools)), True, False)

    def _in_order(self, pool: _Pool) -> Sequence[str]:
        return [next_in_order(self._team, self.speaker, pool.names)] if pool.exact else self._lookup.targets(pool.names)

    def _pick(self, index: int, entry: Any, pool: _Pool) -> bool:
        """Adds what a built-in entry may pick. True if it may pass instead."""
        by, label, passes = keyword_of(entry), self._lookup.labels[index], False
        others: Sequence[str] = ()
        match entry:
            case Auto() if pool.exact and len(pool.names) == 1:
                by, label = "only", f"{label}: the only candidate"
            case Auto():
                answers = self._manager.may(entry) if self.speaker != USER else ()
                others, passes = [END if answer == "done" else answer for answer in answers], True
            case Manual():
                others = USER, END
            case Mention():
                passes = True
            case Learned():
                passes = entry.shadow or index + 1 < len(self._manager.selectors)
        targets = self._in_order(pool) if isinstance(entry, RoundRobin) else self._lookup.targets(pool.names, *others)
        self._add(targets, by, label, entry=index)
        return passes or not pool.exact

    def _unheard(self, rule: Rule) -> bool:
        return self.source == START and rule.said_by not in (None, USER)

    def _rule(self, index: int, known: KnownRule) -> None:
        rule, move, named, *_ = known
        if self._unheard(rule):
            return
        open_to = [pool for pool in self._pools if not pool.names.isdisjoint(named)] if named else self._pools
        if why := (self._shadow(known) if open_to else self._left_out(named[0])):
            self._blocked[index] = why
            return
        self.moves.append(move._replace(unusual=True) if self.stops_here else move)
        if not move.targets:
            self._set(rule)
        elif not named or (len(open_to) == len(self._pools) and all(pool.exact for pool in open_to)):
            self._fail(index, known)
        left = self._pools
        if not rule.contains and not rule.when and rule.said_by in (None, USER, self.speaker):  # it is sure to hold
            left = [pool for pool in left if named and not (pool.exact and pool in open_to)]
        if not move.targets:
            narrowed = (pool if rule.to is None else _narrowed(pool, named) for pool in open_to)
            left = list(dict.fromkeys([*left, *narrowed]))
        self._pools = left
        if len(left) > _MOST_POOLS:
            self._pools = [self._any_pool()]

    def _set(self, rule: Rule) -> None:
        """A test that has failed may hold once its variables have changed."""
        for name in rule.set:
            self._changed.add(name)
            for test in self._reading.pop(name, ()):
                self._failed.pop(test, None)

    def _fail(self, index: int, known: KnownRule) -> None:
        rule = known.rule
        test = known.condition, rule.said_by or (self.speaker if rule.contains else None)
        self._failed.setdefault(test, index)
        if rule.when:
            self._covered = self._covered or self._likely(rule)
            for name in _reads(rule):
                self._reading[name].append(test)

    def _left_out(self, name: str) -> str:
        if name in self._gate:
            return f"an earlier rule has narrowed the candidates, and left {name} out; add {name} to its `to`"
        return barred(self._team, self.speaker, name)

    def _shadow(self, known: KnownRule) -> str:
        """Names an earlier rule that holds whenever this one does."""
        failed, whose = self._failed, (known.rule.said_by or self.speaker, None)
        earlier = [failed[wider, who] for wider in known.wider for who in whose if (wider, who) in failed]
        if not earlier:
            return ""
        return f"rule {min(earlier) + 1} holds whenever it does, and comes first; swap them, or remove one"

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
            for name in self._lookup.targets(pool.names) if self.source == USER else ():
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
