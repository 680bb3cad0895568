"""The parts of a chat's state that say how far it has come."""

from __future__ import annotations

from typing import NamedTuple

from msgspec import Struct, field

from moot.core.log import events as ev
from moot.core.model_api import Usage
from moot.core.text.phrases import Phrases


class Choosing(Struct):
    """How far the manager has come since the last message."""

    checked: ev.Checked | None = None
    passes: tuple[ev.Passed, ...] = ()
    misreads: tuple[ev.Misread, ...] = ()  # by the entry now being consulted
    raw: tuple[str, ...] = ()
    retries: int = 0
    seconds: float = 0.0
    usage: Usage = Usage()

    @property
    def undone(self) -> str | None:
        """Why the chat must not end as if its work were done."""
        return next((passed.why for passed in self.passes if passed.needed), None)

    def apply(self, event: ev.Passed | ev.Misread | ev.Checked) -> None:
        match event:
            case ev.Passed():
                self.passes += (event,)
                self.misreads = ()
                self.raw += event.raw
                self.retries += max(0, len(event.raw) - 1)
            case ev.Misread():
                self.misreads += (event,)
                self.raw += (event.raw,)
                self.retries += 1
            case ev.Checked():
                self.checked = event


class Judged(NamedTuple):
    """What one turn added. `number` counts the turns since the user wrote, from 1."""

    number: int
    speaker: str
    repeats: str = ""  # what it goes over again, if it is stale
    empty: bool = False  # it has not even a new word


class Novelty(Struct):
    """What the first `read` turns since the user wrote have added."""

    read: int = 0
    phrases: Phrases = field(default_factory=Phrases)
    latest: tuple[Judged, ...] = ()  # the last few that were either fresh or stale
    fresh_run: int = 0  # how many fresh ones end them
    recovered: int = 0  # the number of the last turn to end a long run of fresh ones
    cued: int = 0  # the number of the first turn since then to be given a cue


class Spent(NamedTuple):
    tokens: int = 0
    usd: float = 0.0
    seconds: float = 0.0


class SinceUser(Struct):
    """What has happened since a person last set the chat going."""

    turns: int = 0
    before: Spent = Spent()  # what the chat had spent by then
    answered: bool = False  # whether any of those turns had text
    reopened: bool = False  # after a stop by a condition, which may well still hold
    held: frozenset[int] = frozenset()
    idle: tuple[str, ...] = ()  # speakers of the run of idle messages that ends the transcript
    redirected: int = 0  # how many of those turns came before the latest redirect, if there was one
    novelty: Novelty = field(default_factory=Novelty)  # a cache of what follows from those turns' messages


class Question(Struct, frozen=True):
    """What members have done about the user's latest question."""

    answer: ev.Said | None = None
    acted: frozenset[str] = frozenset()  # those who used a tool, set a variable or gave data
    data: ev.Said | None = None  # the latest message that has any


class Done(NamedTuple):
    """The places in the log at which a member's latest turn opened and closed."""

    opened: int
    closed: int
    skipped: str | None = None  # why it had no turn
