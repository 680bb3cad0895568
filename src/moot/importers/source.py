"""The file to import, read forgivingly: a value of the wrong shape counts as not set."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from moot.core.errors import InputError
from moot.core.text.credentials import map_strings
from moot.importers.secrets import Scrubber

FILE_BYTES = 10_000_000
_ITEMS = 2_000
_DEPTH = 50
_COMMENTS = re.compile(r"(?:(?:#|//)[^\n]*+\s*+|/\*.*?\*/\s*+)*+", re.DOTALL)
_LAST_COMMA = re.compile(r",\s*[]}]")
_TOO_DEEP = f"its values are nested over {_DEPTH} deep, which no exported team is"


def _fold(key: str) -> str:
    return key.replace("_", "").lower()


class Record:
    """A JSON object whose keys may be in camelCase or snake_case."""

    def __init__(self, value: Any = None, unusable: dict[str, str] | None = None) -> None:
        self.unusable = {} if unusable is None else unusable  # settings that were passed over, here or further in
        self.raw: dict[str, Any] = value if isinstance(value, dict) else {}
        self._values = {_fold(key): item for key, item in self.raw.items() if item is not None and item != ""}

    def __bool__(self) -> bool:
        return bool(self._values)

    def get(self, key: str) -> Any:
        return self._values.get(_fold(key))

    def record(self, key: str) -> Record:
        return Record(self.get(key), self.unusable)

    def text(self, key: str) -> str:
        """Without space around it."""
        return self.exact(key).strip()

    def exact(self, key: str) -> str:
        value = self.get(key)
        return str(value) if type(value) in (str, int) else ""

    def word(self, key: str) -> str:
        """One of the format's own words, in one spelling: `lastMsg` and `last_msg` are both `lastmsg`."""
        return _fold(self.text(key).replace(" ", "").replace("-", ""))

    def flag(self, key: str, default: bool = False) -> bool:
        return {"true": True, "false": False}.get(str(self.get(key)).strip().lower(), default)

    def number(self, key: str) -> float | None:
        """A number that is not negative."""
        try:
            value = float(str(self.get(key)))
        except ValueError:
            if self.get(key) is not None:
                self.unusable[key] = "a number"
            return None
        if not math.isfinite(value) or value < 0:
            return None
        return int(value) if value.is_integer() and value < 2**53 else value

    def count(self, key: str) -> int | None:
        value = self.number(key)
        if isinstance(value, float):
            self.unusable[key] = "a whole number"
        return value if isinstance(value, int) else None

    def items(self, key: str) -> list[Any]:
        """A list, of which a single value may stand for one."""
        value = self.get(key)
        if isinstance(value, list) and len(value) > _ITEMS:
            raise InputError(f"the file is too large: `{key}` has {len(value):,} items, and the limit is {_ITEMS:,}")
        return [] if value is None else value if isinstance(value, list) else [value]

    def records(self, key: str) -> list[Record]:
        return [Record(item, self.unusable) for item in self.items(key) if isinstance(item, dict)]

    def texts(self, key: str) -> list[str]:
        return [str(item) for item in self.items(key) if type(item) in (str, int) and str(item).strip()]


def parse(data: bytes) -> tuple[Record, int]:
    """The document with its secrets taken out, and how many there were."""
    if len(data) > FILE_BYTES:
        raise InputError(f"the file is too large: the limit is {FILE_BYTES:,} bytes")
    document = _decoded(data)
    if too_deep(document, _DEPTH):
        raise InputError(_TOO_DEEP)
    scrubber = Scrubber(document)
    clean = map_strings(document, scrubber.clean)
    return Record({"teams": clean} if isinstance(clean, list) else clean), len(scrubber.removed)


def _decoded(data: bytes) -> Any:
    try:
        return json.loads(data, strict=False, parse_constant=lambda _: None)
    except UnicodeDecodeError as error:
        if error.end >= len(data):
            raise InputError("the file is cut short; export it again") from None
        raise InputError("this is not UTF-8 text; give a Waldiez flow or AutoGen Studio's JSON as exported") from None
    except json.JSONDecodeError as error:
        raise InputError(_not_json(error)) from None
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    except ValueError:
        raise InputError("the file holds a number that is too long to read") from None


def _not_json(error: json.JSONDecodeError) -> str:
    text = error.doc.strip()
    if not text:
        return "the file is empty; export it again"
    if text.startswith("```"):
        return "this is not JSON as it stands; remove the ``` lines around it"
    if not text[opening.end() if (opening := _COMMENTS.match(text)) else 0 :].startswith(("{", "[")):
        return "this is not JSON; give a Waldiez flow, or a team or gallery from AutoGen Studio"
    if error.doc.startswith(("//", "/*", "#"), error.pos):
        return f"line {error.lineno} has a comment, which JSON does not allow; remove it"
    rest = error.doc[error.pos :].strip()
    if (comma := error.doc.rfind(",", 0, error.pos + 1)) > 0 and _LAST_COMMA.match(error.doc, comma):
        line = error.doc.count("\n", 0, comma) + 1
        return f"line {line} has a comma with nothing after it; remove it"
    if error.msg.startswith("Unterminated") or (error.msg != "Extra data" and not set(rest) & set("}]")):
        return f"the file is cut short at line {error.lineno}; export it again"
    return f"line {error.lineno}, column {error.colno} is not valid JSON ({error.msg}); correct it or export it again"


def too_deep(value: Any, limit: int) -> bool:
    level = [value]
    for _ in range(limit):
        level = [inner for item in level for inner in _inside(item)]
    return bool(level)


def _inside(value: Any) -> Iterator[Any]:
    yield from value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
