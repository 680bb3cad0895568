"""Which turns a member or the manager is shown: windows, cleared history and trimming."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection
from typing import NamedTuple

from moot.core import events as ev
from moot.core.members import USER
from moot.core.state import State, Turn

_SHORTEST_CLIP = 200


class Span(NamedTuple):
    """Turns from `start` on, after the `pinned` earlier ones. No text is longer than `clip`."""

    start: int
    pinned: tuple[int, ...]
    clip: int | None


class Scope:
    """Follows a chat for one reader (None: the manager), looking at each turn once."""

    def __init__(self, reader: str | None, window: int | None = None, sees: Collection[str] | None = None) -> None:
        self._reader, self._window = reader, window
        self._sees = None if sees is None else {*sees, USER, reader}
        self._read = 0
        self._counted: list[int] = []  # numbers of the turns that count towards the window
        self._from_user: list[int] = []
        self._pinnable: dict[int, Turn] = {}  # the task, and the user's later turns
        self._first = 0  # of the history: where the last span began. No later one begins before it

    def shows(self, turn: Turn) -> bool:
        return self._sees is None or turn.speaker in self._sees or turn.number == 0

    def span(self, state: State) -> Span:
        for turn in state.history[self._read :]:
            if turn.said and (turn.speaker == USER or not turn.number):
                self._pinnable[turn.number] = turn
            if turn.said and turn.number and self.shows(turn):
                self._counted.append(turn.number)
                if turn.speaker == USER:
                    self._from_user.append(turn.number)
        self._read = len(state.history)
        cleared = max(state.cleared.get(None, 0), state.cleared.get(self._reader, 0))
        trimmed = state.trimmed.get(self._reader)
        start = max(cleared, self._window_start(), trimmed.before if trimmed else 0)
        # The task stays, and so does the latest thing that the user said before the cut.
        asked = bisect_left(self._from_user, start)
        pinned = tuple(n for n in (0, *self._from_user[max(0, asked - 1) : asked]) if cleared <= n < start)
        return Span(start, pinned, trimmed.clip if trimmed else None)

    def _window_start(self) -> int:
        """The window moves half its size at a time: one that slid every turn would miss providers' caches."""
        if self._window is None or len(self._counted) <= self._window:
            return 0
        step = max(1, self._window // 2)
        return self._counted[-((self._window - len(self._counted)) // step) * step]

    def turns(self, state: State, span: Span) -> list[Turn]:
        history = state.history
        while self._first < len(history) and history[self._first].number < span.start:
            self._first += 1
        return [*(self._pinnable[number] for number in span.pinned), *filter(self.shows, history[self._first :])]

    def trim(self, state: State) -> ev.Trimmed | None:
        """Roughly halves what is shown, after an overflow. None when no more can go."""
        span = self.span(state)
        turns = self.turns(state, span) + ([state.turn] if state.turn else [])
        sizes = [min(size, span.clip or size) for turn in turns for size in self._sizes(turn)]
        kept = self._counted[bisect_left(self._counted, span.start) :]
        longest = max(sizes, default=0)
        one_dominates = 2 * longest > sum(sizes) and longest >= 2 * _SHORTEST_CLIP
        if len(kept) > 1 and not one_dominates:
            return ev.Trimmed(self._reader, kept[len(kept) // 2], span.clip)
        return ev.Trimmed(self._reader, span.start, longest // 2) if longest >= 2 * _SHORTEST_CLIP else None

    def _sizes(self, turn: Turn) -> list[int]:
        own = turn.rounds if turn.speaker == self._reader else ()
        sizes = [len(result.result) for one in own for result in one.results.values()]
        return [*sizes, len(shown(turn.said))] if turn.said else sizes


def shown(said: ev.Said) -> str:
    return said.text if said.shown is None else said.shown
