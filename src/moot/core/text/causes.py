"""A reason may quote an error, or a model that has read one. That part is for the operator, so it must come off."""

from __future__ import annotations

_OPENING = " ("


def with_cause(reason: str, cause: object) -> str:
    return f"{reason}{_OPENING}{cause})" if cause else reason


def without_cause(reason: str) -> str:
    return reason.partition(_OPENING)[0]
