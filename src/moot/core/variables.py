"""Context variables: JSON values, filled into instructions."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from moot.core import limits
from moot.core.errors import InputError
from moot.core.events import Logged, VariablesSet
from moot.core.labels import tidy

PLACEHOLDER = re.compile(r"(?<![{$])\{([^\W\d][\w-]*)\}")
_DIGITS = re.compile(r"\d+")
_KINDS = {bool: "true or false", int: "a number", float: "a number", list: "a list", dict: "a mapping"}


def fill(text: str, variables: Mapping[str, Any]) -> str:
    """Replaces `{name}` for each variable. Other braces stay as typed."""

    def value(match: re.Match[str]) -> str:
        found = variables.get(match[1], match[0])
        return found if isinstance(found, str) else msgspec.json.encode(found).decode()

    return PLACEHOLDER.sub(value, text) if variables and "{" in text else text


def _dump(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    raise TypeError(f"its type, {type(value).__name__}, is not JSON")


def as_json(value: Any, what: str) -> Any:
    """A copy of the value as the store would give it back, so that a resumed chat sees the same."""
    try:
        encoded = msgspec.json.encode(value, enc_hook=_dump)
        if len(encoded) > limits.MESSAGE_CHARS:
            raise ValueError(f"it is over {limits.MESSAGE_CHARS:,} bytes")
        return msgspec.json.decode(encoded)
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{what} cannot be kept: {error}. Live objects belong in the team's `resources`.") from None


def checked(values: Mapping[str, Any]) -> dict[str, Any]:
    return {tidy(str(name)): as_json(value, f"variable '{name}'") for name, value in values.items()}


def like(starting: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Values for a new chat. One of another kind than the team starts it with would trip a condition halfway."""
    values = checked(given)
    for name, value in values.items():
        if name not in starting and (meant := _misspelt(name, starting.keys() - values.keys())):
            fix = f"did you mean '{meant}'? If not, add it to the team's `variables`"
            raise InputError(f"the team has no variable '{name[:100]}'; {fix}")
        if value is not None and (kind := _KINDS.get(type(starting.get(name)))) and kind != _KINDS.get(type(value)):
            raise InputError(f"variable '{name}': give {kind}, as the team does, not {str(value)[:60]!r}")
    return values


def _misspelt(name: str, names: Iterable[str]) -> str | None:
    """Any other new name is taken as meant, since tools may read it. So is the next of a numbered series."""
    others = {other.casefold(): other for other in names if _DIGITS.sub("", other) != _DIGITS.sub("", name)}
    return next((others[near] for near in difflib.get_close_matches(name.casefold()[:100], others, 1, 0.8)), None)


def setting(values: Mapping[str, Any], by: str) -> list[Logged]:
    return [VariablesSet(checked(values), by)] if values else []
