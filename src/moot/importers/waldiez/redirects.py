"""In Waldiez, an agent whose condition holds passes the floor on unheard. Here a rule for each such way does that."""

from __future__ import annotations

import itertools
import math
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from moot.importers.draft import Draft, present
from moot.importers.waldiez.expressions import both
from moot.importers.waldiez.handoffs import Exits
from moot.teamfile.manager_keys import RULES

_MOST = 20  # redirects of one route; conditions that form cycles give more ways than any file could hold
_CONDITION_CHARS = 2000


class Route(NamedTuple):
    after: str | list[str] | None
    to: str
    when: str | None = None


class _Way(NamedTuple):
    names: tuple[str, ...]  # from the route's own target to whoever gets the floor
    when: str | None
    priority: tuple[int, ...]  # the position of each condition among its agent's


def as_rules(entries: list[Any], exits: Mapping[str, Exits], draft: Draft) -> list[Any]:
    """Each route becomes a rule, preceded by its redirects: the shortest, as far as `select` has room."""
    routes = {at: entry for at, entry in enumerate(entries) if isinstance(entry, Route)}
    searches = {at: _redirects(route, exits) for at, route in routes.items()}
    found: dict[int, list[_Way]] = {at: [] for at in routes}
    in_turns = ((at, way) for _ in range(_MOST) for at, search in searches.items() if (way := next(search, None)))
    for at, way in itertools.islice(in_turns, max(0, RULES - len(entries))):
        if len(way.when or "") < _CONDITION_CHARS:
            found[at].append(way)
        else:
            _report(draft, way)
    for search in searches.values():
        if left := next(search, None):
            _report(draft, left)
    rules = []
    for at, entry in enumerate(entries):
        for way in sorted(found.get(at, ()), key=lambda way: (*way.priority, math.inf)):  # a way before its own start
            rules.append(present(after=entry.after, when=way.when, to=way.names[-1]))
        rules.append(present(after=entry.after, when=entry.when, to=entry.to) if at in routes else entry)
    return rules


def _redirects(route: Route, exits: Mapping[str, Exits]) -> Iterator[_Way]:
    """The shortest first."""
    waiting = deque([_Way((route.to,), route.when, ())])
    while waiting:
        way = waiting.popleft()
        for position, (to, test) in enumerate(exits.get(way.names[-1], Exits()).conditions):
            if to not in way.names:
                waiting.append(_Way((*way.names, to), both(way.when, test), (*way.priority, position)))
                yield waiting[-1]


def _report(draft: Draft, way: _Way) -> None:
    how = "it may reply before its conditions pass the floor on, as the ways to it are too many or too long for rules"
    draft.changed(way.names[-2], how)
