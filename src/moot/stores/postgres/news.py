"""Telling a chat's watchers of its tokens and its growth, through NOTIFY.

This is kept out of the appends: transactions that notify commit one at a time, and would each wait for the disk.
"""

from __future__ import annotations

import asyncio
import base64
import contextlib
import hashlib
import threading
from collections.abc import Iterator, Sequence

import msgspec

from moot.core.errors import StoreError
from moot.stores.base import Shown
from moot.stores.postgres.columns import name
from moot.stores.postgres.pool import Pool

Item = Shown | int

_GATHER = 0.025  # seconds for which news is collected into one statement
_PIECE = 7900  # a notification must stay under 8,000 bytes
_decode = msgspec.json.Decoder(list[Item]).decode
# A writer that has been replaced can say only how long the log is.
_NOTIFY = """SELECT pg_notify(channel, CASE WHEN chats.epoch <> news.epoch THEN length::text ELSE piece END)
    FROM unnest(%s::text[], %s::bigint[], %s::text[], %s::text[]) WITH ORDINALITY AS news (id, epoch, channel, piece, n)
    JOIN moot.chats ON chats.id = news.id ORDER BY n"""


def channel_of(chat: str) -> str:
    return "moot_" + hashlib.blake2b(name(chat).encode(), digest_size=16).hexdigest()


def _pieces(items: Sequence[Item]) -> Iterator[str]:
    """Each says how many follow it, which also keeps Postgres from merging two that are alike."""
    try:
        encoded = msgspec.json.encode(items)
    except UnicodeError:  # a token that is half a character; the log will have the whole
        encoded = msgspec.json.encode([item for item in items if isinstance(item, int)])
    text = base64.b64encode(encoded).decode()
    for start in range(0, len(text), _PIECE):
        yield f"{(len(text) - start - 1) // _PIECE} {text[start : start + _PIECE]}"


class Assembler:
    """Puts news together again. The pieces of one batch arrive in a row."""

    def __init__(self) -> None:
        self._pieces: list[str] = []

    def add(self, payload: str) -> list[Item]:
        number, _, piece = payload.partition(" ")
        self._pieces.append(piece)
        if piece and number != "0":
            return []
        text, self._pieces = "".join(self._pieces), []
        try:
            return _decode(base64.b64decode(text)) if piece else [int(number)]
        except (ValueError, msgspec.MsgspecError):  # from a newer moot, perhaps
            return []


class Outbox:
    def __init__(self, pool: Pool, loop: asyncio.AbstractEventLoop) -> None:
        self._pool, self._loop = pool, loop
        self._lock = threading.Lock()
        self._waiting: dict[tuple[str, int | None], list[Item]] = {}
        self._some, self._sending = asyncio.Event(), asyncio.Lock()

    def add(self, chat: str, epoch: int | None, *items: Item) -> None:
        """Any thread may call this."""
        with self._lock:
            if not self._waiting:
                self._loop.call_soon_threadsafe(self._some.set)
            self._waiting.setdefault((chat, epoch), []).extend(items)

    async def run(self) -> None:
        while await self._some.wait():
            await asyncio.sleep(_GATHER)
            self._some.clear()
            await self.flush()

    async def flush(self) -> None:
        async with self._sending:
            with self._lock:
                batch, self._waiting = self._waiting, {}
            rows = [
                (name(chat), epoch, channel_of(chat), piece)
                for (chat, epoch), items in batch.items()
                for piece in _pieces(items)
            ]
            if rows:
                with contextlib.suppress(StoreError):  # watchers ask for what they missed when they are back
                    await self._pool.ask(_NOTIFY, [list(column) for column in zip(*rows, strict=True)])
