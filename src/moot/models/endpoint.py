"""Where a model's requests go, and with which credentials."""

from __future__ import annotations

import base64
import os
import re
from dataclasses import dataclass, field
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from moot.core.errors import ModelError
from moot.core.spec.model import Model
from moot.core.text.credentials import KEY_FRAGMENT, SHORTEST, SURE, redact, spellings
from moot.core.text.urls import host_of
from moot.models.checks import url_problem
from moot.models.providers import Provider

_ROUTE = re.compile(r"/(chat/completions|responses|messages)$")
_FRAMING = ("content-length", "transfer-encoding")


@dataclass(frozen=True)
class Endpoint:
    base: str  # without password or query, so fit to be shown
    query: str = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)
    key_advice: str

    def url(self, route: str) -> str:
        return f"{self.base}/{route}{'?' if self.query else ''}{self.query}"


def server_of(url: str) -> tuple[str | None, int]:
    parts = urlsplit(url)
    return parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def base_url(model: Model, provider: Provider) -> str:
    return (model.base_url or os.environ.get(provider.url_env, "")).strip() or provider.url


def locate(model: Model, provider: Provider) -> Endpoint:
    """Reads the environment, and raises `ModelError` if something is missing from it."""
    url = base_url(model, provider)
    if not url:
        raise ModelError("model", f"{model.label} has no address: set {provider.url_env}, or give the model a base_url")
    if problem := url_problem(url):
        raise ModelError("model", f"{model.label}: {provider.url_env} {problem}")
    parts = urlsplit(url)
    variable = model.api_key_env or ("" if model.base_url else provider.key_env)
    key = _key(model, variable, needed=bool(model.api_key_env) or (url == provider.url and bool(variable)))
    headers = {"content-type": "application/json", "user-agent": "moot", "accept-encoding": "identity"}
    if provider.protocol == "messages":
        headers["anthropic-version"] = "2023-06-01"
    if login := basic(parts):
        headers["authorization"] = f"Basic {login}"
    if key:
        headers[provider.key_header.lower()] = f"Bearer {key}" if provider.key_header == "Authorization" else key
    headers |= {name.lower(): value for name, value in model.headers.items() if name.lower() not in _FRAMING}
    sent = (*model.headers.values(), headers.get("authorization", ""), *dict(parse_qsl(parts.query)).values())
    secrets = (key, *passwords(parts), *(word for value in sent for word in value.split() if len(word) >= 4))
    return Endpoint(_base(parts, provider), parts.query, headers, secrets, _key_advice(model, variable, key))


def basic(parts: SplitResult) -> str:
    """A URL's login as a Basic token, or "" if it has none."""
    login = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
    return "" if login == ":" else base64.b64encode(login.encode()).decode()


def passwords(parts: SplitResult) -> tuple[str, str, str]:
    password = parts.password or parts.username or ""
    return password, unquote(password), basic(parts)


def printable(text: str, secrets: tuple[str, ...]) -> str:
    """Someone else's words as one short, printable line without secrets."""
    anywhere = spellings(*(secret for secret in secrets if len(secret) >= SHORTEST))
    # A stand-in key such as "x" must not eat the letters of other words.
    as_words = [rf"(?<!\w){one}(?!\w)" for one in spellings(*secrets)]
    for patterns in (anywhere, as_words, (*SURE, KEY_FRAGMENT)):
        text = redact(text, patterns, "[hidden]")
    line = " ".join(text.split())
    return "".join(filter(str.isprintable, line[:400])) + ("..." if len(line) > 400 else "")


def _base(parts: SplitResult, provider: Provider) -> str:
    path = _ROUTE.sub("", parts.path.rstrip("/")) or provider.root
    if provider.protocol == "messages" and not path.endswith("/v1"):  # Anthropic's own clients add it too
        path += "/v1"
    return f"{parts.scheme}://{host_of(parts)}{path}"


def _key(model: Model, variable: str, needed: bool) -> str:
    key = (model.api_key or os.environ.get(variable, "")).strip()
    if needed and not key and not any(name.lower() in ("authorization", "x-api-key") for name in model.headers):
        raise ModelError("key", f"{model.label} needs a key: set the environment variable {variable}")
    if not (key.isascii() and key.isprintable()):
        source = "api_key" if model.api_key else variable
        raise ModelError("key", f"{model.label}: {source} holds a line break or an odd character; copy the key again")
    return key


def _key_advice(model: Model, variable: str, key: str) -> str:
    if key:
        return f"Check the key in {'api_key' if model.api_key else variable}."
    if variable:
        return f"No key was sent: set {variable}."
    return "No key was sent: put one in an environment variable, and name that in the model's api_key_env."
