"""The name and the arguments by which a model calls a tool of any kind."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Container
from itertools import count
from typing import Any

from moot.tools.base import ToolError


def valid_name(name: str, taken: Container[str] = ()) -> str:
    """A spelling that every provider accepts."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    if not re.fullmatch(r"[A-Za-z0-9_-]+", plain):
        # Letters of other scripts become their numbers, so that such names stay distinct.
        plain = re.sub(r"[^\W_a-zA-Z0-9]", lambda letter: f"u{ord(letter[0]):x}", plain)
        plain = re.sub(r"[^A-Za-z0-9_-]+", "_", plain).strip("_") or "tool"
    stem = plain if re.match(r"[A-Za-z_]", plain) else f"_{plain}"
    spellings = (stem[:64] if n == 1 else f"{stem[:58]}_{n}" for n in count(1))
    return next(spelling for spelling in spellings if spelling not in taken)


def json_object(arguments: str) -> dict[str, Any]:
    try:
        values = json.loads(arguments)
    except (ValueError, RecursionError) as error:
        raise not_json(error) from None
    if not isinstance(values, dict):
        raise ToolError('the arguments must be one JSON object, as in {"name": "value"}')
    return values


def not_json(error: Exception) -> ToolError:
    return ToolError(f"the arguments are not valid JSON ({error}); call again with one JSON object")
