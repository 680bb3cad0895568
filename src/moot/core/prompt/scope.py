"""Which turns a member or the manager is shown: windows, cleared history and trimming."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

from moot.core.attachments import Attachment
from moot.core.log import events as ev
from moot.core.log.messages import Message
from moot.core.log.state import State
from moot.core.log.turn import Round
from moot.core.names import USER
from moot.core.text.words import clip

_SHORTEST_CLIP = 200
_IMAGE_CHARS = 6000


class Visible(NamedTuple):
    """Turns from `start` on, after the `pinned` earlier messages.

    Up to turn `clipped_to`, no text is longer than `clip`, apart from what the user wrote in turn `whole`.
    `summary` stands for the messages that are left out.
    """

    start: int
    pinned: tuple[int, ...] = ()
    clip: int | None = None
    clipped_to: int = -1
    whole: int | None = None
    summary: str = ""

    def limit(self, turn: int) -> int | None:
        return self.clip if turn <= self.clipped_to else None

    def files(self, turn: int, files: tuple[Attachment, ...]) -> tuple[Attachment, ...]:
        """A file cannot be shortened, so a clip leaves only its name."""
        limit = self.limit(turn) if files and turn != self.whole else None
        return tuple(file for file in files if weight(file) <= limit) if limit else files


def weight(file: Attachment) -> int:
    """About what it takes of a prompt, in characters."""
    return _IMAGE_CHARS if file.type.startswith("image/") else file.size


class Scope:
    """Follows a chat for one reader (None: the manager), looking at no message twice."""

    def __init__(self, reader: str | None, window: int | None = None, sees: Collection[str] | None = None) -> None:
        self._reader, self._window = reader, window
        self._sees = None if sees is None else {*sees, USER, reader}
        self.reads_files = reader is not None  # the manager is given only their names
        self._seen: list[int] = []
        self._read = 1

    def shows(self, message: Message) -> bool:
        return self._sees is None or message.speaker in self._sees or message.turn == 0

    def visible(self, state: State) -> Visible:
        cleared = self._cleared(state)
        trimmed, clipped_to = state.trimmed.get(self._reader, (None, -1))
        start = max(cleared, self._window_start(state), trimmed.before if trimmed else 0)
        # The task stays, and so does the latest thing that the user said before the cut.
        pinned: tuple[int, ...] = (0,) if start and not cleared else ()
        if (index := bisect_left(state.from_user, start)) and state.from_user[index - 1] >= cleared:
            pinned += (state.from_user[index - 1],)
        summary = made.text if start and (made := self.summary(state)) else ""
        if not (trimmed and trimmed.clip):
            return Visible(start, pinned, summary=summary)
        asked = self._asked(state)
        whole = asked.turn if asked and asked.turn <= clipped_to else None
        return Visible(start, pinned, trimmed.clip, clipped_to, whole, clip(summary, trimmed.clip))

    def summary(self, state: State) -> ev.Summarized | None:
        return state.summaries.get((self._reader, state.sees))

    def unsummarized(self, state: State, summarize: bool | None) -> range:
        """The turns that have left the reader's view, and are not in its summary. By default, an overflow's only."""
        if not (summarize or (summarize is None and self._reader in state.trimmed)):
            return range(0)
        summary = self.summary(state)
        start = max(self._cleared(state) or 1, summary.before if summary else 0)
        return range(start if summarize else max(start, self._window_start(state)), self.visible(state).start)

    def _cleared(self, state: State) -> int:
        return max(state.cleared.get(None, 0), state.cleared.get(self._reader, 0))

    def _asked(self, state: State) -> ev.Said | None:
        """What the user last wrote is never shortened for a member."""
        return state.asked if self._reader else None

    def text(self, state: State, visible: Visible, message: Message) -> str:
        """What the reader is shown of someone else's message."""
        if not (limit := visible.limit(message.turn)):
            return state.shown(message)
        before, whole, after = self._parts(state, message)
        return clip(before, limit) + whole + clip(after, limit)

    def _parts(self, state: State, message: Message) -> tuple[str, str, str]:
        """Its text before the part that must stay whole, that part, and the rest."""
        text, asked = state.shown(message), self._asked(state)
        start, end = (asked.whole or (0, len(text))) if asked and asked.turn == message.turn else (0, 0)
        return text[:start], text[start:end], text[end:]

    def leaves_out(self, state: State, visible: Visible) -> bool:
        """Whether a window or an overflow keeps anything from the reader."""
        left = (turn for turn in range(self._cleared(state), visible.start) if turn not in visible.pinned)
        if any(self.shows(state.messages[turn]) for turn in left):
            return True
        return visible.clip is not None and any(
            size > (visible.limit(turn) or size) for turn, size in self._sizes(state, visible)
        )

    def is_mostly_the_request(self, state: State) -> bool:
        """Whether little would be gained by trimming, so that a model with a larger context is the better hope."""
        asked, visible = self._asked(state), self.visible(state)
        room = max(3 * _SHORTEST_CLIP, len(self._parts(state, state.messages[asked.turn])[1]) if asked else 0)
        if all(total <= room for total in accumulate(size for _, size in self._sizes(state, visible))):
            return True
        return self._reader in state.trimmed and self.trim(state) is None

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

    def messages(self, state: State, visible: Visible) -> list[Message]:
        return [
            *(state.messages[turn] for turn in visible.pinned),
            *filter(self.shows, state.messages[visible.start :]),
        ]

    def trim(self, state: State) -> ev.Trimmed | None:
        """Roughly halves what is shown, after an overflow. None when no more can go."""
        visible, counted = self.visible(state), self._counted(state)
        sizes = [min(size, visible.limit(turn) or size) for turn, size in self._sizes(state, visible)]
        kept = counted[bisect_left(counted, visible.start) :]
        longest = max(sizes, default=0)
        one_dominates = 2 * longest > sum(sizes) and longest >= 2 * _SHORTEST_CLIP
        if len(kept) > 1 and not one_dominates:
            return ev.Trimmed(self._reader, kept[len(kept) // 2], visible.clip)
        shorter = longest // 2 - (longest // 2 == visible.clip)  # the same clip again would not reach newer messages
        return ev.Trimmed(self._reader, visible.start, shorter) if longest >= 2 * _SHORTEST_CLIP else None

    def _sizes(self, state: State, visible: Visible) -> Iterator[tuple[int, int]]:
        """The turn and length of each text that may be shortened, the latest first: the reader's tool results too."""
        unfinished = [state.turn] if state.turn else []
        unfinished += [turn for number, turns in state.abandoned.items() if number >= visible.start for turn in turns]
        for turn in unfinished:
            if turn.speaker == self._reader:
                yield from ((turn.number, size) for size in _result_sizes(turn.rounds))
        for number in chain(range(len(state.messages) - 1, visible.start - 1, -1), visible.pinned):
            if self.shows(message := state.messages[number]):
                before, whole, after = self._parts(state, message)
                yield from ((number, len(text)) for text in (before, after) if text)
                if message.speaker == self._reader:
                    yield from ((number, size) for size in _result_sizes(state.closed[number].rounds))
                elif self.reads_files and not whole:
                    yield from ((number, weight(file)) for file in message.files)
        if visible.summary:
            yield 0, len(visible.summary)


def _result_sizes(rounds: Sequence[Round]) -> Iterator[int]:
    for result in (result for one in rounds for result in one.results.values()):
        yield len(result.shown or result.result)
        yield from map(weight, result.files)
