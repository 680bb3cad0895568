"""What every request passes before any route sees it: Host, Origin, sign-in and size."""

from __future__ import annotations

import asyncio
import re
import time
from collections import Counter
from collections.abc import Collection
from urllib.parse import urlsplit

from fastapi.exception_handlers import http_exception_handler
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from moot.importers import FILE_BYTES
from moot.server.errors import refusal
from moot.server.identity import Identity, SignIn
from moot.server.uploads import ENCODED_BYTES
from moot.service.pacing import give_way

BODY_BYTES = 2 * 2**20
OPEN_REQUESTS = 200  # of one person, so that nobody can take all of the server's listeners
LOOPBACK = ("localhost", "127.0.0.1", "::1")

_LARGER = {
    "/api/import": FILE_BYTES,
    "/api/chats(/[^/]+/messages)?": BODY_BYTES + ENCODED_BYTES,
    "/api/comparisons": BODY_BYTES + ENCODED_BYTES,
    "/mcp": BODY_BYTES + ENCODED_BYTES,
    "/a2a/[^/]+": BODY_BYTES + ENCODED_BYTES,
    "/v1/chat/completions|/(ag-ui|ai-sdk)/.+": 32 * 2**20,  # front ends send earlier images again
}
_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data", "text/plain")
_OPEN = ("/", "/health", "/ready")  # and the studio's files: none of them tells anything about a team or a chat
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-site",
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, sign_in: SignIn, hosts: Collection[str], origins: Collection[str]) -> None:
        self._app, self._sign_in, self._origins = app, sign_in, origins
        self._hosts = {*LOOPBACK, *(host_name(host) or host for host in hosts)}
        self._any_host = sign_in.has_users and not hosts  # the application around this one knows its own names
        self._open: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        headers, path = Headers(scope=scope), scope["path"].removeprefix(scope.get("root_path", ""))
        limit = next((size for pattern, size in _LARGER.items() if re.fullmatch(pattern, path)), BODY_BYTES)
        try:
            self._check_address(scope, headers)
            who = None if path in _OPEN or path.startswith("/assets/") else await self._identity(Request(scope))
            if (length := headers.get("content-length", "")).isdecimal() and int(length[:20]) > limit:
                raise too_large(limit)
        except HTTPException as error:
            return await refusal(error.status_code, error.detail)(scope, receive, with_headers)
        if isinstance(who, Response):
            return await who(scope, receive, with_headers)
        if who:
            await give_way()
        scope = {**scope, "moot.identity": who}
        # Every body is JSON, also from a `curl -d` that says otherwise. A form from another site never gets this far.
        MutableHeaders(scope=scope)["content-type"] = "application/json"
        if who and who.until:
            receive = _leaving_at(who.until, receive)
        if who and who.user:
            return await self._counted(who.user.name, scope, _at_most(limit, receive), with_headers)
        return await self._app(scope, _at_most(limit, receive), with_headers)

    async def _counted(self, person: str, scope: Scope, receive: Receive, send: Send) -> None:
        if self._open[person] >= OPEN_REQUESTS:
            full = refusal(429, f"you have {OPEN_REQUESTS} requests or streams open; close some, and try again")
            return await full(scope, receive, send)
        self._open[person] += 1
        try:
            return await self._app(scope, receive, send)
        finally:
            self._open[person] -= 1
            if not self._open[person]:
                del self._open[person]

    def _check_address(self, scope: Scope, headers: Headers) -> None:
        """Keeps out a page of another site, also one whose name has been pointed at this machine."""
        host, origin = headers.get("host", ""), headers.get("origin")
        name, own_address = host_name(host), (scope.get("server") or [""])[0]
        if not name or not (self._any_host or name in self._hosts or name == own_address):
            raise HTTPException(
                403, f"this server is not known as {host[:100]!r}; add it to --allow-host (allow_hosts)"
            )
        if origin is not None and origin not in (f"http://{host}", f"https://{host}", *self._origins):
            raise HTTPException(
                403, f"pages at {origin[:100]!r} are not allowed; add it to --allow-origin (allow_origins)"
            )

    async def _identity(self, request: Request) -> Identity | Response:
        """Or the application's own refusal."""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        bearer = scheme.lower() == "bearer"
        if bearer and (who := self._sign_in.by_token(token.strip())):
            return who
        if not self._sign_in.has_users:
            wrong = "that is not this server's token, or it has expired; use MOOT_TOKEN, or the link that it printed"
            missing = "send the server's token in a header: Authorization: Bearer $MOOT_TOKEN"
            raise HTTPException(401, wrong if bearer else missing)
        if not bearer:
            self._check_site(request)
        try:
            who = await self._sign_in.by_application(request)
        except HTTPException as error:
            return await http_exception_handler(request, error)
        if who is None:
            raise HTTPException(401, "sign in first")
        return who

    def _check_site(self, request: Request) -> None:
        """A browser adds its cookies to what any page sends. `Origin` has been checked, but some browsers omit it."""
        headers = request.headers
        if request.method in ("GET", "HEAD") or headers.get("origin") in self._origins:
            return
        if headers.get("sec-fetch-site", "same-origin") != "same-origin":
            raise HTTPException(403, "pages of other sites are not allowed; add this one to `allow_origins`")
        if "origin" not in headers and headers.get("content-type", "").strip().lower().startswith(_FORMS):
            raise HTTPException(403, "this could be a form on another site; send it as Content-Type: application/json")


def host_name(host: str) -> str | None:
    try:
        parts = urlsplit(f"//{host}")
    except ValueError:
        return None
    return parts.hostname if parts.netloc == host and "@" not in host else None


def _at_most(limit: int, receive: Receive) -> Receive:
    size = 0

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > limit:
            raise too_large(limit)
        return message

    return counted


def _leaving_at(moment: float, receive: Receive) -> Receive:
    """Ends a stream when its token expires, as if its listener had left."""

    async def until_then() -> Message:
        try:
            async with asyncio.timeout(moment - time.time()):
                return await receive()
        except TimeoutError:
            return {"type": "http.disconnect"}

    return until_then


def too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"this request's body may have at most {limit:,} bytes")
