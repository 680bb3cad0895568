"""Finding secrets. They leave the document before anything else reads it, so no output can hold one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit, urlunsplit

from moot.core.text.credentials import SURE, is_opaque, replaced, spans_of
from moot.core.text.urls import host_of

MARK = "REPLACE_ME"  # also what Waldiez writes when it hides a secret

_NAME = re.compile(
    r"(?:(?:api|access|secret|private|auth|license|subscription|account)_?key(?:_id)?|pwd"
    r"|token|secret|passw(?:or)?d|passphrase|authorization|cookie|credentials?)(?:_?\d+)?$"
)
_VAGUE_NAME = re.compile(r"(?:key|auth|pass|_pat)$")  # a secret only if its value looks like one
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


def is_secret(name: str, value: Any) -> bool:
    """Whether this is text that its name gives away as a credential."""
    if not isinstance(value, str) or value.strip(" \"'").lower() in ("", "none", "null", "true", "false"):
        return False
    spelled = re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name[-100:])).lower()
    return bool(_NAME.search(spelled) or (_VAGUE_NAME.search(spelled) and (value == MARK or is_opaque(value))))


def variable_for(name: str) -> str:
    """Where the user puts a secret that was taken out. The prefix keeps a file from naming a key they already have."""
    return "IMPORTED_" + (re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_").upper() or "SECRET")


def bare_url(url: str) -> str:
    """The address without a login or a query, either of which may be a credential. Empty if it is no address."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    query = urlencode([pair for pair in parse_qsl(parts.query) if pair[0] == "api-version"])
    return urlunsplit((parts.scheme, host_of(parts), parts.path, query, ""))


class Scrubber:
    """Blanks what looks like a key, and every other mention of a value that the document keeps as a secret."""

    def __init__(self, document: Any) -> None:
        self.removed: set[str] = set()
        # A short or plain word, such as a local server's dummy key, would match innocent text.
        known = {value for value in _declared(document) if len(value) >= 8 and not re.fullmatch(r"[a-z]{,15}", value)}
        known = {value for value in known if value != MARK and value.strip("*")}
        longest = sorted(known, key=lambda value: (-len(value), value))[:500]
        self._known = "|".join(map(re.escape, longest)) or "(?!)"

    def clean(self, text: str) -> str:
        text = _HALF_A_CHARACTER.sub("\ufffd", text)
        for pattern in (self._known, *SURE):
            text = replaced(text, spans_of(text, [pattern]), self._hidden)
        return text

    def _hidden(self, secret: str) -> str:
        self.removed |= {secret} - {MARK}
        return MARK


def _declared(value: Any, *, secret: bool = False) -> Iterator[str]:
    if isinstance(value, dict) and value.keys() == {"secret", "value"}:  # a skill's: a variable's name, and its value
        yield from _declared({str(value["secret"]): value["value"]}, secret=True)
    elif isinstance(value, dict):
        for key, item in value.items():
            # Waldiez's `secrets` are any environment variables, so ordinary settings are among them.
            opaque = isinstance(item, str) and secret and is_opaque(item)
            if opaque or is_secret(key, item):
                yield item.strip(" \"'").removeprefix("Bearer ")
            yield from _declared(item, secret=key == "secrets")
    elif isinstance(value, list):
        for item in value:
            yield from _declared(item)
