"""What a secret looks like, and how to mask one in text.

In each pattern, the group, or else the whole match, is the secret. Patterns are compiled on first use. A caller
takes the widest set of them whose false alarms it can bear, and adds the `spellings` of the secrets that it knows.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import quote, quote_plus

from moot.core.text.words import Extent

SHORTEST = 6  # hiding a value such as "1" would garble the text around it
SECRET_WORD = r"(?:key(?<!monkey|turkey|hockey|donkey)|token|secret|password|passwd|authorization|cookie|credentials?)"
_VALUE = r"([^\s\"'&,\]}=][^\s\"'&,\]}]*)"

URL_LOGIN = r"://[^\s/:@{}]{0,200}:([^\s/@{}\"']{1,200})(?=@)"
# For code and prompts that must still work afterwards.
SURE = (
    r"(?<![A-Za-z0-9])(?:(?:sk|pk|tvly|pplx|nvapi|xai|xox[abp])-|(?:gsk|ghp|gho|hf|github_pat|sk_live|sk_test)_)"
    r"(?=[\w-]{0,200}[0-9A-Z])[\w-]{12,}|\bAIza[\w-]{20,}|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"
    r"|\beyJ[\w-]{8,2000}\.[\w-]{8,4000}\.[\w-]+|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]+-----END [A-Z ]+-----",
    URL_LOGIN,
    r"(?i)\bBearer ((?=[\w.~+/-]{0,200}\d)[\w.~+/-]{8,}=*)",
    r"(?i)[?&](?:[\w-]{0,30}(?:key|token|secret|password)|appid|sig|signature)=([\w.%~+/-]{6,})",
    r"(?i)(?:api[ _-]?key|password|secret|token)(?:: | is )((?=[\w!-]{0,200}\d)[\w!-]{8,})(?![\w(\[])",
)
# For settings that are only shown.
LIKELY = (
    *SURE,
    r"://([^\s/]+)(?=@)",
    r"://[^\s/:@]{0,200}:(?!\d+[/\"'])([^\s@]{1,200})(?=@)",  # a password with a slash in it
    rf"(?i)(?:[?&](?:sig|signature|code|auth)=|{SECRET_WORD}=[\"']?|{SECRET_WORD}:|\bBearer ){_VALUE}",
    rf"(?i)(?<![\w-])--[\w-]{{0,40}}{SECRET_WORD} +[\"']?{_VALUE}",
    r"(?<![\w-])(?:(?i:--header)|-H)[ =]\\?[\"']?[\w-]{1,60}: ?([^\"'\\\n]+)",
)
URL_PASSWORD = (r"://[^/:@]*:(.*)(?=@)", r"(?i)password=([^&]*)")  # in a lone URL, however badly escaped
KEY_FRAGMENT = r"\b(?:sk-|gsk_|AIza)[\w*.-]{6,}"  # as a provider quotes one, with stars in the middle
# For logs.
POSSIBLE = (
    *LIKELY,
    KEY_FRAGMENT,
    r"://[^\s/:@]{0,200}:(\S{0,500})(?=@)",
    r"(?i)(?:\bBearer |password=|[?&#](?:token|key|api_key)=)([^\s&]+)",
)

_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_RANDOM = re.compile(r"(?=[^_]*[a-z])(?=[^_]*[A-Z0-9])[^_]{20}|(?=[^_]*[0-9])[^_]{24}")


def names_a_variable(text: object) -> bool:
    """False for a key that was pasted in place of its variable's name, and so must never be echoed."""
    return isinstance(text, str) and bool(_VARIABLE.fullmatch(text)) and not any(map(_RANDOM.match, text.split("_")))


def is_opaque(value: str) -> bool:
    """Whether a value is odd enough that innocent text will not hold it."""
    return bool(re.fullmatch(r"(?=\S*\d)\S{12,}", value))


def keys_among(variables: Mapping[str, str]) -> dict[str, str]:
    """The environment variables that may hold a secret."""
    named = re.compile(r"(?i)KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTHORIZATION").search
    return {name: value for name, value in variables.items() if named(name) and len(value) >= SHORTEST}


def spellings(*secrets: str) -> list[str]:
    """Patterns for known secrets: as they are, and as JSON, Python and URLs escape them."""
    found = set()
    for secret in filter(None, secrets):
        bare = secret.strip() or secret
        data = bare.encode(errors="replace")
        found |= {bare, json.dumps(bare)[1:-1], repr(bare)[1:-1], quote(data), quote(data, safe=""), quote_plus(data)}
    return [re.escape(spelling) for spelling in found]


def spans_of(text: str, patterns: Iterable[str]) -> Iterator[Extent]:
    return (found.span(found.re.groups) for pattern in patterns for found in re.finditer(pattern, text))


def replaced(text: str, spans: Iterable[Extent], mask: Callable[[str], str]) -> str:
    """Spans that touch are replaced as one, so that no part of either is left."""
    merged: list[list[int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(end, merged[-1][1])
        else:
            merged.append([start, end])
    parts, done = [], 0
    for start, end in merged:
        parts += [text[done:start], mask(text[start:end])]
        done = end
    return "".join([*parts, text[done:]])


def redact(text: str, patterns: Sequence[str], mask: str) -> str:
    return replaced(text, spans_of(text, patterns), lambda _: mask)


def without_secrets(text: str, secrets: Mapping[str, str]) -> str:
    """With the name of each secret in place of its value."""
    for name in sorted(secrets, key=lambda name: -len(secrets[name])):
        text = redact(text, spellings(secrets[name]), f"[secret {name}]")
    return text


def map_strings(value: Any, hide: Callable[[str], str]) -> Any:
    """A JSON value with `hide` applied to all its text, keys included."""
    if isinstance(value, dict):
        return {map_strings(key, hide): map_strings(item, hide) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, hide) for item in value]
    return hide(value) if isinstance(value, str) else value
