"""One connection, and the response that is arriving on it."""

from __future__ import annotations

import asyncio
import select
import ssl
import sys
import zlib
from typing import cast

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser

MAX_OVERHEAD = 2**18  # bytes of headers, trailers or padding in a row
ONE_INFLATION = 2**18  # bytes at a time, so that a caller can refuse a body that inflates without end
ONE_WRITE = 2**15  # up to here, joining head and body is cheaper than a second system call


class HttpError(Exception):
    """No whole response came. It holds no part of the request, so no key."""


class Dropped(HttpError):
    """The connection ended early, or what came was not HTTP."""


class Response:
    """The `on_` methods are the parser's callbacks."""

    def __init__(self) -> None:
        self.status = 0
        self.headers: dict[str, str] = {}
        self.pieces: list[bytes] = []  # as sent, so perhaps compressed
        self.whole = self.broken = self.keep_alive = False
        self._overhead = 0
        self._inflate: zlib._Decompress | None = None
        self._parser: HttpResponseParser | None = HttpResponseParser(self)
        self._parser.set_dangerous_leniencies(  # dangerous to a server; clients have always put up with these
            lenient_headers=True, lenient_optional_cr_before_lf=True, lenient_spaces_after_chunk_size=True
        )

    def feed(self, data: memoryview) -> None:
        self._overhead += len(data)
        try:
            if self._parser:
                self._parser.feed_data(data)
            else:
                self.keep_alive = False
        except (HttpParserError, HttpParserUpgrade):
            self.end(cleanly=False)
        if self.whole:
            self._parser = None  # it refers back to this, and the collector need not be troubled
        elif self._overhead > MAX_OVERHEAD:
            self.end(cleanly=False)

    def end(self, cleanly: bool) -> None:
        """No more will come. A body of no stated length ends this way."""
        framed = "content-length" in self.headers or "chunked" in self.headers.get("transfer-encoding", "").lower()
        self.whole = self.whole or (cleanly and self.status > 0 and not framed and not self.broken)
        self.broken, self.keep_alive, self._parser = not self.whole, False, None

    def take(self) -> bytes:
        """The part of the body that has come since the last time, which may be nothing."""
        data = b"".join(self.pieces)
        self.pieces.clear()
        if not self._inflate:
            return data
        try:
            return self._inflate.decompress(self._inflate.unconsumed_tail + data, ONE_INFLATION)
        except zlib.error:
            self.keep_alive = False
            raise Dropped from None

    def on_message_begin(self) -> None:
        if self.whole:
            raise Dropped  # a second response to one request; this stops the parser

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:
            self.headers[name.decode("latin-1").lower()] = value.decode("latin-1").strip()

    def on_headers_complete(self) -> None:
        assert self._parser
        if (status := self._parser.get_status_code()) < 200:
            self.headers.clear()  # the real response is yet to come
            return
        self.status = status
        if self.headers.get("content-encoding", "").lower() in ("gzip", "deflate"):  # although not asked for
            self._inflate = zlib.decompressobj(wbits=zlib.MAX_WBITS | 32)

    def on_body(self, data: bytes) -> None:
        if not (self._inflate and self._inflate.eof):  # whatever follows a compressed body is padding
            self._overhead = 0
            self.pieces.append(data)

    def on_message_complete(self) -> None:
        assert self._parser
        if self.status:
            self.whole, self.keep_alive = True, self._parser.should_keep_alive()


class Connection(asyncio.BufferedProtocol):
    """Nothing here pauses the sender: a caller waits on nothing else between reads, and counts what it keeps."""

    _transport: asyncio.Transport

    def __init__(self, buffer: memoryview) -> None:
        self.idle_since = 0.0
        self._buffer = buffer  # shared with the loop's other connections, as it is parsed as soon as it is filled
        self._loop = asyncio.get_running_loop()
        self._response = Response()
        self._waiter: asyncio.Future[None] | None = None

    async def send(self, head: bytes, body: bytes = b"") -> Response:
        """Returns once the status and headers are in."""
        if self._transport.is_closing():
            raise Dropped
        self._response = response = Response()
        if len(body) <= ONE_WRITE:
            self._transport.write(head + body)
        else:
            self._transport.write(head)
            self._transport.write(memoryview(body))
        while not response.status:
            await self._more()
        return response

    async def read(self) -> bytes:
        """As much of the body as has come, and b"" at its end."""
        response = self._response
        while not ((data := response.take()) or response.whole):
            await self._more()
        return data

    async def start_tls(self, context: ssl.SSLContext, host: str) -> None:
        try:
            secured = await self._loop.start_tls(self._transport, self, context, server_hostname=host)
        except TypeError as error:  # how early releases of Python 3.11 report a failed handshake inside another
            raise error.__context__ or error from None
        if secured is None:
            raise ConnectionResetError
        self._transport = secured

    def reusable(self) -> bool:
        transport = self._transport
        return self._response.keep_alive and not transport.is_closing() and not transport.get_write_buffer_size()

    def quiet(self) -> bool:
        """False if the server has hung up, or spoken out of turn, and the loop has yet to notice."""
        sock = self._transport.get_extra_info("socket")
        if sys.platform == "win32":
            return not select.select([sock], [], [], 0)[0]
        poll = select.poll()
        poll.register(sock, select.POLLIN)
        return not poll.poll(0)

    def close(self) -> None:
        self._transport.abort()

    def _more(self) -> asyncio.Future[None]:
        if self._response.broken:
            raise Dropped
        self._waiter = self._loop.create_future()
        return self._waiter

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        self._response.feed(self._buffer[:nbytes])
        self._wake()

    def eof_received(self) -> None:
        self.connection_lost(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._response.end(cleanly=exc is None)
        self._wake()
