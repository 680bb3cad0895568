"""Exceptions. Outcomes, waiting included, are values; these mean that something failed."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

KeyPath = tuple[str | int, ...]


class MootError(Exception):
    """The base class of moot's exceptions."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Python's own calls the class with the message alone, which fails in most subclasses, and so breaks a pool."""
        return _rebuilt, (type(self), self.args), vars(self)


def _rebuilt(kind: type[MootError], args: tuple[object, ...]) -> MootError:
    return kind.__new__(kind, *args)


class InputError(MootError, ValueError):
    """You gave moot something that it cannot use. Nothing was changed."""


class NotFoundError(InputError):
    """There is no such chat, team or file."""


class ForbiddenError(InputError):
    """Someone tried to make a decision, such as an approval, that belongs to another person."""


class ConflictError(InputError):
    """An id is already taken, or something has changed since you read it, such as the wait that you answered."""


@dataclass(frozen=True, slots=True)
class Problem:
    """One mistake or warning. `path` is its place in team-file keys; `where` is "file:line" once that is known."""

    path: KeyPath
    message: str
    where: str = ""

    def __str__(self) -> str:
        place = self.where or ".".join(map(str, self.path))
        return f"{place}: {self.message}" if place else self.message


class TeamError(InputError):
    """A team's definition has mistakes.

    Attributes:
        problems: The mistakes. Each prints as its place and what is wrong there.
    """

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = tuple(problems)


class BusyError(MootError):
    """Another task or process is running this chat. Use `Team.send` to write to it."""


class StoreError(MootError):
    """The store cannot be opened, read or written."""


class UnavailableError(MootError):
    """A service that runs chats cannot be reached. It is safe to try again."""


Fault = Literal[
    "outage",  # unreachable, overloaded, silent, cut short or malformed: worth retrying
    "key",  # missing or refused
    "quota",
    "model",  # unknown to the provider, or its runtime is not installed
    "context",  # the prompt is too long
    "filter",  # a content filter or a refusal
    "request",  # any other rejection
]


class ModelError(MootError):
    """A model gave no usable reply. A model class of your own raises this when it gives up.

    Args:
        fault: The kind of failure: `"outage"`, `"key"`, `"quota"`, `"model"` (an unknown model), `"context"` (the
            prompt is too long), `"filter"` or `"request"` (any other rejection).
        message: What went wrong and what to do about it. It must not contain a key.
    """

    def __init__(self, fault: Fault, message: str) -> None:
        super().__init__(message)
        self.fault: Fault = fault


def suggest(word: str, valid: Iterable[str]) -> str:
    """The end of an error message: the nearest valid name, or else the valid names."""
    names = {name.casefold(): name for name in valid}
    if close := difflib.get_close_matches(word.casefold()[:200], names, n=1):
        return f"did you mean '{names[close[0]]}'?"
    shown = list(names.values())
    return f"use one of: {', '.join(shown[:30])}{', ...' if len(shown) > 30 else ''}" if shown else "none is defined"
