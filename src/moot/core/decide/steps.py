"""What the decision step can ask of the loop."""

from __future__ import annotations

from msgspec import Struct

from moot.core.log.events import Logged
from moot.core.model_api import ToolCall


class Record(Struct, frozen=True):
    """Append these events, all or none."""

    events: list[Logged]


class Consult(Struct, frozen=True):
    """Ask the `select` entry at this index: a model or a function."""

    entry: int
    candidates: tuple[str, ...]


class Check(Struct, frozen=True):
    """Call the stop functions."""


class Speak(Struct, frozen=True):
    """Get one reply from the member who has the floor."""


class RunTools(Struct, frozen=True):
    calls: list[ToolCall]


class RunTurns(Struct, frozen=True):
    """Let the turns with a `turn_id` go on, until they come to rest or the chat has run for `until` seconds."""

    until: float | None = None
    one_is_enough: bool = False  # there may be something to decide as soon as any of them does


class Fail(Struct, frozen=True):
    """Append these events, and fail the chat."""

    why: str
    events: list[Logged] = []


class Rest(Struct, frozen=True):
    """Nothing happens until a person acts: the chat has stopped, or waits."""


Effect = Consult | Check | Speak | RunTools
Step = Record | Effect | RunTurns | Fail | Rest
