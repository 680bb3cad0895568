"""Reading a model's HTTP response, whole or as a stream."""

from __future__ import annotations

import asyncio
import re
import time
from itertools import filterfalse

import aiohttp

from moot.models import sessions, sse
from moot.models.faults import Rejection, retry_after, should_retry
from moot.models.reply import Reply
from moot.models.silence_timer import SilenceTimer
from moot.models.wire import IncompleteReply, Reader

MAX_REPLY_BYTES = 16 * 2**20
MAX_STREAM_BYTES = 128 * 2**20  # a stream wraps each token in some hundreds of bytes
MAX_ERROR_BYTES = 2**16
CONNECTION_ERRORS = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError)  # TimeoutError is an OSError
# A stream that brings more events than this a second is read in batches, as waking up costs more than a token does.
_FAST_STREAM, _BATCH_SECONDS = 100, 0.03
_PAUSE_GROWTH = 4  # times its age so far, so that a reply which is over at once does not wait out a whole batch
_FIRST_EVENTS = 3  # are passed on one by one, at any speed
_PING = re.compile(rb'\{\s*"type":\s*"(ping|keepalive)"')
_TOO_LARGE = "a reply too large to be real"


async def read(
    response: aiohttp.ClientResponse, reader: Reader, reply: Reply, silence: SilenceTimer, stream: bool
) -> None:
    reply.should_retry, reply.accepted = should_retry(response.headers), response.status == 200
    kind = response.headers.get("content-type", "")
    has_events = "event-stream" in kind or (stream and "json" not in kind)
    if reply.accepted and not has_events and response.content.is_eof():  # as it mostly is: there is no wait to watch
        reader.whole(response.content.read_nowait())
        return
    silence.heard(progress=False)
    with sessions.ending_with_its_connection(response):
        if not reply.accepted:
            raise Rejection(response.status, await _error_body(response), retry_after(response.headers))
        if has_events:
            # In a task of its own, or each token would wake every coroutine between the chat's loop and this one.
            await asyncio.create_task(_read_events(response, reader, reply, silence))
        else:
            reader.whole(await _read_all(response, silence))


async def _read_all(response: aiohttp.ClientResponse, silence: SilenceTimer) -> bytearray:
    gathered = bytearray()
    while data := await response.content.readany():
        gathered += data
        if len(gathered) > MAX_REPLY_BYTES:
            raise IncompleteReply(_TOO_LARGE)
        silence.heard(progress=not data.isspace())
    return gathered


async def _read_events(response: aiohttp.ClientResponse, reader: Reader, reply: Reply, silence: SilenceTimer) -> None:
    stream, size, count, began = sse.Events(), 0, 0, time.monotonic()
    while True:
        data = await response.content.readany()
        size += len(data)
        if size > MAX_STREAM_BYTES or stream.held > MAX_REPLY_BYTES:
            raise IncompleteReply(_TOO_LARGE)
        events = list(filterfalse(_PING.match, stream.feed(data)))
        if len(events) > 1 and count > _FIRST_EVENTS:  # the further behind a process is, the less each token costs it
            with reply.in_one_piece():
                for event in events:
                    reader.event(event)
        else:
            for event in events:
                reader.event(event)
        if not data:
            return
        silence.heard(bool(events))
        count += len(events)
        lasted = time.monotonic() - began
        if events and not reply.finished and count > _FIRST_EVENTS + _FAST_STREAM * lasted:
            await _let_gather(response, min(_BATCH_SECONDS, _PAUSE_GROWTH * lasted))


async def _let_gather(response: aiohttp.ClientResponse, seconds: float) -> None:
    """Leaves what comes next with the system for a moment."""
    transport = response.connection.transport if response.connection else None
    if transport is not None and not response.content.is_eof():
        transport.pause_reading()  # aiohttp's own pause stops its parser too, which holds a batch back for the next
        await asyncio.sleep(seconds)  # if this is cancelled, the connection is closed
        transport.resume_reading()


async def _error_body(response: aiohttp.ClientResponse) -> bytes:
    body = b""
    try:
        while len(body) < MAX_ERROR_BYTES and (data := await response.content.readany()):
            body += data
    except CONNECTION_ERRORS:
        pass  # the status says enough
    return body
