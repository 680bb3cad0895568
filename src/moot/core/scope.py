"""Which turns a member or the manager is shown: windows, cleared history and trimming."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from moot.core import events as ev
from moot.core.members import USER
from moot.core.messages import Message
from moot.core.state import State

_SHORTEST_CLIP = 200


class Span(NamedTuple):
    """Turns from `start` on, after the `pinned` earlier messages. No text is longer than `clip`."""

    start: int
    pinned: tuple[int, ...]
    clip: int | None


class Scope:
    """Follows a chat for one reader (None: the manager), looking at no message twice."""

    def __init__(self, reader: str | None, window: int | None = None, sees: Collection[str] | None = None) -> None:
        self._reader, self._window = reader, window
        self._sees = None if sees is None else {*sees, USER, reader}
        self._seen: list[int] = []
        self._read = 1

    def shows(self, message: Message) -> bool:
        return self._sees is None or message.speaker in self._sees or message.turn == 0

    def span(self, state: State) -> Span:
        cleared = max(state.cleared.get(None, 0), state.cleared.get(self._reader, 0))
        trimmed = state.trimmed.get(self._reader)
        start = max(cleared, self._window_start(state), trimmed.before if trimmed else 0)
        # The task stays, and so does the latest thing that the user said before the cut.
        pinned: tuple[int, ...] = (0,) if start and not cleared else ()
        if (asked := bisect_left(state.from_user, start)) and state.from_user[asked - 1] >= cleared:
            pinned += (state.from_user[asked - 1],)
        return Span(start, pinned, trimmed.clip if trimmed else None)

    def _counted(self, state: State) -> Sequence[int]:
        """The turns that count towards the window."""
        if self._sees is None:
            return range(1, len(state.messages))
        self._seen += [message.turn for message in state.messages[self._read :] if self.shows(message)]
        self._read = len(state.messages)
        return self._seen

    def _window_start(self, state: State) -> int:
        """The window moves half its size at a time: one that slid every turn would miss providers' caches."""
        if self._window is None or len(counted := self._counted(state)) <= self._window:
            return 0
        step = max(1, self._window // 2)
        return counted[-((self._window - len(counted)) // step) * step]

    def messages(self, state: State, span: Span) -> list[Message]:
        return [*(state.messages[turn] for turn in span.pinned), *filter(self.shows, state.messages[span.start :])]

    def trim(self, state: State) -> ev.Trimmed | None:
        """Roughly halves what is shown, after an overflow. None when no more can go."""
        span, counted = self.span(state), self._counted(state)
        sizes = [min(size, span.clip or size) for size in self._sizes(state, span)]
        kept = counted[bisect_left(counted, span.start) :]
        longest = max(sizes, default=0)
        one_dominates = 2 * longest > sum(sizes) and longest >= 2 * _SHORTEST_CLIP
        if len(kept) > 1 and not one_dominates:
            return ev.Trimmed(self._reader, kept[len(kept) // 2], span.clip)
        return ev.Trimmed(self._reader, span.start, longest // 2) if longest >= 2 * _SHORTEST_CLIP else None

    def _sizes(self, state: State, span: Span) -> Iterator[int]:
        """Of each message shown, and each result of the reader's own tool calls."""
        messages = self.messages(state, span)
        yield from (len(state.shown(message)) for message in messages)
        unfinished = [turn for number, turns in state.abandoned.items() if number >= span.start for turn in turns]
        unfinished += [state.turn] if state.turn else []
        own = [state.rounds.get(message.turn, ()) for message in messages if message.speaker == self._reader]
        own += [turn.rounds for turn in unfinished if turn.speaker == self._reader]
        yield from (len(result.result) for rounds in own for one in rounds for result in one.results.values())
