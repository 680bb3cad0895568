"""One HTTP exchange with a model, in any of the protocols."""

from __future__ import annotations

import io
import os
import socket
from importlib import import_module
from urllib.parse import urlsplit

import aiohttp
import msgspec

from moot.core.errors import Fault
from moot.core.spec.model import Model
from moot.models import network, sessions
from moot.models.cut_prompts import was_cut
from moot.models.endpoint import Endpoint, passwords, printable, server_of
from moot.models.faults import ADVICE, Failure, Rejection
from moot.models.features import refused_feature
from moot.models.providers import Provider, as_served_at
from moot.models.reading import CONNECTION_ERRORS, read
from moot.models.reply import Call, Reply
from moot.models.silence_timer import SilenceTimer
from moot.models.wire import IncompleteReply, Wire, with_limit

_ONE_WRITE = 2**20  # aiohttp wants a larger body as a file


class Client:
    def __init__(self, model: Model, provider: Provider, endpoint: Endpoint) -> None:
        self.address = endpoint.base
        self._server = server_of(endpoint.base)
        self._model = model
        self._provider = as_served_at(provider, self._server[0] or "", model.name)
        self.reads = self._provider.reads
        self._endpoint = endpoint
        self._proxy = network.proxy_for(endpoint.base)
        self._trust = network.trust_for(endpoint.base, self._proxy or "")
        self._secrets = (*endpoint.secrets, *passwords(urlsplit(self._proxy or "")))
        self._limit = with_limit(model.options, "max_tokens").get("max_tokens")
        self._hangs_up = endpoint.base.startswith("http:")  # until it has shown that it is not llama.cpp
        self._wires: dict[str, Wire] = {}
        self._wire(self._provider.protocol)

    def _wire(self, protocol: str) -> Wire:
        if protocol not in self._wires:
            self._wires[protocol] = import_module(f"moot.models.wire.{protocol}").Wire(self._model, self._provider)
        return self._wires[protocol]

    async def attempt(self, call: Call, reply: Reply) -> None:
        reply.server = self._server
        wire = self._wire("responses" if "chat" in call.without else self._provider.protocol)
        async with network.sockets:
            silence = SilenceTimer(self._model, self._provider, call, reply)
            try:
                await self._exchange(wire, call, reply, silence)
                if not ((self._provider.cuts_prompts or reply.by_ollama) and was_cut(call.request, reply.tokens)):
                    return
                advice = "Raise OLLAMA_CONTEXT_LENGTH where the server runs, or give the member a window."
                failure = self._failure("context", "read only part of the prompt", advice)
            except Rejection as rejection:
                failure = self._rejected(rejection, call, wire, reply)
            except IncompleteReply as broken:
                failure = self._failure("outage", f"sent {broken}")
                call.stream = call.stream and not broken.by_streaming
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                reply.accepted = False
                advice = "Check that base_url leads to a model's API."
                failure = self._failure("outage", "sent a malformed reply", advice)
            except CONNECTION_ERRORS as error:
                failure = self._timed_out(silence, reply) if silence.expired else self._unreachable(error)
        raise failure  # out here, so that it carries no context: a server's words may hold the key

    async def _exchange(self, wire: Wire, call: Call, reply: Reply, silence: SilenceTimer) -> None:
        reader = wire.reader(reply)
        try:
            with silence:
                response = await self._send(wire, call)
                try:
                    if self._hangs_up and response.status == 200:
                        self._hangs_up = "llama" in response.headers.get("server", "")
                    await read(response, reader, reply, silence, call.stream)
                finally:
                    response.release()
        except CONNECTION_ERRORS:
            if not reply.finished:
                raise
        reader.close()
        # llama.cpp's Responses API calls a reply that reached the cap complete, and a tool call is not worth the risk.
        if (reply.calls or wire.route == "responses") and reply.tokens and reply.tokens.output == self._limit:
            reply.truncated = True

    async def _send(self, wire: Wire, call: Call) -> aiohttp.ClientResponse:
        body, headers = wire.body(call), self._endpoint.headers
        # llama.cpp hangs up after a stream without saying so, which would fail the next request on that connection.
        # And when sockets are scarce, idle ones must not use up what calls to another server need.
        if (call.stream and self._hangs_up) or network.sockets.half_full():
            headers = {**headers, "connection": "close"}
        return await (await sessions.current()).post(
            self._endpoint.url(wire.route),
            data=body if len(body) <= _ONE_WRITE else io.BytesIO(body),
            headers=headers,
            proxy=self._proxy,
            ssl=self._trust or True,
            allow_redirects=False,
        )

    def _rejected(self, rejection: Rejection, call: Call, wire: Wire, reply: Reply) -> Failure:
        fault, status = rejection.fault, rejection.status
        advice = self._endpoint.key_advice if fault == "key" else ""
        if 300 <= status < 400:
            advice = "moot follows no redirect, since it would carry the key: set base_url to the final address."
        said = printable(rejection.message, self._secrets).rstrip(". ")
        what = "reported an error" if status == 200 else f"answered HTTP {status}"
        what += f": {said}" if said else ""
        if rejection.wait and fault == "outage":
            what += f". It asks for a pause of {rejection.wait:.0f} s"
        failure = self._failure(fault, what, advice)
        failure.wait, failure.unexplained = rejection.wait, rejection.unexplained
        failure.status, failure.said = status, said
        reply.accepted = False
        if status in (504, 524):  # a gateway tired of waiting, which a stream's first bytes would prevent
            call.stream = True
        ran = status >= 500 and reply.should_retry is False  # as a served team says, whose tools must not run twice
        if not ran and (feature := refused_feature(rejection, call, wire.optional(call) - call.without)):
            call.without |= {feature}
            failure.mended = True
        return failure

    def _timed_out(self, silence: SilenceTimer, reply: Reply) -> Failure:
        reply.accepted = True
        advice = "Check the server, or raise the model's timeout."
        failure = self._failure("outage", f"timed out after {silence}", advice)
        failure.silent = True
        return failure

    def _unreachable(self, error: Exception) -> Failure:
        """aiohttp's own words are not repeated, as they may hold a proxy's password."""
        if why := _why_untrusted(error):
            advice = "Check base_url; for a private certificate authority, set SSL_CERT_FILE to its PEM file."
            return self._failure("request", f"cannot be trusted: {why}", advice)
        if (reason := _why_unconnected(error)) is None:
            return self._failure("outage", "dropped the connection before its reply was whole")
        if self._proxy:
            what, advice = "cannot be reached through the proxy", "Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY."
        else:
            what = "cannot be reached"
            advice = "Check that the server is running, and that base_url and the network are right."
        failure = self._failure("outage", f"{what} ({reason})", advice)
        failure.silent = isinstance(error, TimeoutError)
        return failure

    def _failure(self, fault: Fault, what: str, advice: str = "") -> Failure:
        return Failure(fault, f"{self._model.label} at {self.address} {what}.", advice or ADVICE[fault])


def _why_untrusted(error: BaseException | None) -> str | None:
    """What was wrong with a certificate. aiohttp wraps that error, more than once inside an https proxy's tunnel."""
    if error is None:
        return None
    return getattr(error, "verify_message", None) or _why_untrusted(error.__cause__ or error.__context__)


def _why_unconnected(error: Exception) -> str | None:
    """None if there was a connection."""
    match error:
        case aiohttp.ClientHttpProxyError():
            return f"it answered HTTP {error.status}"
        case aiohttp.ClientSSLError():
            return "the TLS handshake failed"
        case aiohttp.ClientConnectorError() if error.errno and not isinstance(error.os_error, socket.gaierror):
            return os.strerror(error.errno)
        case aiohttp.ClientConnectorError() | aiohttp.ConnectionTimeoutError() | aiohttp.InvalidURL():
            return "no answer from that address"
    return None
