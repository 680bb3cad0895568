"""Chats in a SQLite file, shared by any number of processes on one machine."""

from __future__ import annotations

import contextlib
import itertools
import os
import sqlite3
import threading
import time
from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path

import msgspec

from moot.core.chat import Status
from moot.core.events import Logged
from moot.core.inputs import Input
from moot.stores.base import (
    NESTED,
    Claim,
    Hear,
    Parcel,
    Shown,
    Summary,
    TakenError,
    Taught,
    UnknownChatError,
    busy,
    due,
    fits,
)
from moot.stores.owners import Owner
from moot.stores.sqlite_file import SqliteFile
from moot.stores.watchers import Watchers

_POLL = 0.2  # seconds between looks for other processes' mail and events
_encode = msgspec.json.Encoder().encode
_event = msgspec.json.Decoder(Logged).decode
_input = msgspec.json.Decoder(Input).decode
_summary = msgspec.json.Decoder(Summary).decode
_POST = "INSERT INTO inbox (chat, input) VALUES (?, CAST(? AS TEXT))"
_EVENTS = "SELECT CAST(event AS BLOB) FROM events WHERE chat = ? AND seq >= ? ORDER BY seq"
_MAIL = "SELECT number, input FROM inbox WHERE chat = ? ORDER BY number"
# A chat with those nested in it, whose ids go on with ~, the last character before char(127).
_WITHIN = "({0} = :chat OR ({0} >= :chat || '~' AND {0} < :chat || char(127)))"


def _find(db: sqlite3.Connection, chat: str) -> tuple[int, str | None]:
    query = "SELECT number, owner FROM chats WHERE id = CAST(? AS TEXT)"
    row = db.execute(query, (chat.encode(errors="surrogatepass"),)).fetchone()
    if row is None:
        raise UnknownChatError(chat)
    return row[0], row[1]


def _mail(db: sqlite3.Connection, chat: int) -> dict[int, Input]:
    return {number: _input(sent) for number, sent in db.execute(_MAIL, (chat,))}


def _insert(db: sqlite3.Connection, number: int, at: int, events: Sequence[Logged], now: float) -> None:
    rows = [(number, at + offset, now, _encode(event)) for offset, event in enumerate(events)]
    db.executemany("INSERT INTO events VALUES (?, ?, ?, CAST(? AS TEXT))", rows)


class SqliteStore:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.file = SqliteFile(Path(path).expanduser().resolve())
        self.claims: dict[int, _Claim] = {}
        self.watchers = Watchers()
        self._owners: dict[int, Owner] = {}  # by process, since a forked child is another writer
        self._poller: threading.Thread | None = None

    def __repr__(self) -> str:
        return f"SqliteStore({str(self.file.path)!r})"

    def _owner(self) -> Owner:
        pid = os.getpid()
        if pid not in self._owners:
            self._owners[pid] = Owner(Path(f"{self.file.path}-owners"))
        return self._owners[pid]

    def _held(self, number: int, holder: str | None) -> bool:
        if holder is None:
            return False
        return number in self.claims if holder == self._owner().token else self._owner().lives(holder)

    def _require_free(self, db: sqlite3.Connection, chat: str) -> int:
        number, holder = _find(db, chat)
        if self._held(number, holder):
            raise busy(chat)
        return number

    async def create(
        self, events: Sequence[Logged], summary: Summary, mail: Sequence[Input] = (), keys: Sequence[str] = ()
    ) -> None:
        def work(db: sqlite3.Connection) -> None:
            row = db.execute(
                "INSERT OR IGNORE INTO chats (id, length, updated, summary, due) VALUES (?, ?, ?, CAST(? AS TEXT), ?)",
                (summary.id, len(events), summary.updated, _encode(summary), due(summary)),
            )
            if not row.rowcount or row.lastrowid is None:
                raise TakenError(summary.id)
            _insert(db, row.lastrowid, 0, events, summary.updated)
            db.executemany(_POST, [(row.lastrowid, _encode(sent)) for sent in mail])
            db.executemany("INSERT INTO keys VALUES (?, ?)", [(row.lastrowid, key) for key in keys])

        await self.file.run(work, "write")

    async def claim(self, chat: str, on_mail: Callable[[], None], take_over: bool = False) -> Claim:
        def work(db: sqlite3.Connection) -> _Claim:
            number, token = _find(db, chat)[0] if take_over else self._require_free(db, chat), self._owner().token
            # A server's chat is due at once, should this process die before it lets go.
            held = "CASE WHEN json_extract(summary, '$.origin') IS NOT NULL THEN 0 END"
            db.execute(f"UPDATE chats SET owner = ?, due = {held} WHERE number = ?", (token, number))
            db.commit()  # first, so that a failure leaves no claim behind
            claim = self.claims[number] = _Claim(self, chat, number, token, on_mail)
            self._keep_polling()
            return claim

        return await self.file.run(work, "write")

    def _keep_polling(self) -> None:
        """Call this within a transaction, so that the thread cannot be on its way out."""
        if not (self._poller and self._poller.is_alive()):
            self._poller = threading.Thread(target=self._poll, name="moot-poll", daemon=True)
            self._poller.start()

    def _poll(self) -> None:
        """Two queries serve every chat that this process is running or watching."""
        seen, lengths = 0, set[tuple[str, int]]()

        def look(db: sqlite3.Connection) -> list[tuple[int, int]]:
            nonlocal lengths
            watched = self.watchers.chats
            if not self.claims and not watched:
                self._poller = None
            query = "SELECT number, id, length FROM chats WHERE id IN (SELECT value FROM json_each(CAST(? AS TEXT)))"
            rows = db.execute(query, (_encode(watched),))
            before, lengths = lengths, {(chat, length) for number, chat, length in rows if number not in self.claims}
            for chat, length in lengths - before:
                self.watchers.grew(chat, length)
            return db.execute("SELECT number, chat FROM inbox WHERE number > ? ORDER BY number", (seen,)).fetchall()

        while self._poller is threading.current_thread():
            time.sleep(_POLL)
            with contextlib.suppress(sqlite3.Error):  # the writers will report it
                for number, chat in self.file.run_now(look, "read"):
                    seen = number
                    self._notify(chat)

    def _notify(self, number: int) -> None:
        if claim := self.claims.get(number):
            claim.on_mail()

    async def read(self, chat: str, start: int = 0) -> list[Logged]:
        def work(db: sqlite3.Connection) -> list[Logged]:
            return [_event(row[0]) for row in db.execute(_EVENTS, (_find(db, chat)[0], start))]

        return await self.file.run(work, "read", f"chat '{chat}'")

    async def summary(self, chat: str) -> Summary:
        def work(db: sqlite3.Connection) -> Summary:
            query = "SELECT summary FROM chats WHERE number = ?"
            return _summary(db.execute(query, (_find(db, chat)[0],)).fetchone()[0])

        return await self.file.run(work, "read")

    @contextlib.asynccontextmanager
    async def watch(self, chat: str, hear: Hear) -> AsyncIterator[None]:
        with self.watchers.watch(chat, hear):
            await self.file.run(lambda _: self._keep_polling(), "read")
            yield

    async def post(self, chat: str, sent: Input, key: str | None = None) -> None:
        def work(db: sqlite3.Connection) -> int:
            number = _find(db, chat)[0]
            if key is None or db.execute("INSERT OR IGNORE INTO keys VALUES (?, ?)", (number, key)).rowcount:
                db.execute(_POST, (number, _encode(sent)))
            return number

        self._notify(await self.file.run(work, "write"))

    async def posted(self, chat: str, key: str) -> bool:
        query = "SELECT 1 FROM keys WHERE chat = ? AND key = ?"
        return bool(await self.file.run(lambda db: db.execute(query, (_find(db, chat)[0], key)).fetchone(), "read"))

    async def chats(
        self,
        limit: int | None = None,
        *,
        team: str | None = None,
        status: Status | None = None,
        search: str | None = None,
        before: float | None = None,
    ) -> list[Summary]:
        def work(db: sqlite3.Connection) -> list[Summary]:
            # Text is compared here, since SQLite stops at a NUL and knows only English letter case.
            query = """SELECT summary FROM chats WHERE NOT instr(id, :nested) AND (:before IS NULL OR updated < :before)
                AND (:status IS NULL OR json_extract(summary, '$.status') = :status) ORDER BY updated DESC"""
            with contextlib.closing(db.execute(query, {"nested": NESTED, "before": before, "status": status})) as rows:
                found = (_summary(summary) for (summary,) in rows)
                return list(itertools.islice((one for one in found if fits(one, team, search)), limit))

        return await self.file.run(work, "read")

    async def counts(self) -> dict[Status, int]:
        query = "SELECT json_extract(summary, '$.status'), count(*) FROM chats WHERE NOT instr(id, ?) GROUP BY 1"
        return await self.file.run(lambda db: dict(db.execute(query, (NESTED,)).fetchall()), "read")

    async def unattended(self, now: float) -> list[Summary]:
        def work(db: sqlite3.Connection) -> list[Summary]:
            rows = db.execute("SELECT number, owner, summary FROM chats WHERE due <= ?", (now,)).fetchall()
            return [_summary(summary) for number, holder, summary in rows if not self._held(number, holder)]

        return await self.file.run(work, "read")

    async def delete(self, chat: str) -> None:
        def work(db: sqlite3.Connection) -> None:
            self._require_free(db, chat)
            numbers = db.execute(f"SELECT number FROM chats WHERE {_WITHIN.format('id')}", {"chat": chat}).fetchall()
            db.executemany("DELETE FROM events WHERE chat = ?", numbers)
            db.executemany("DELETE FROM inbox WHERE chat = ?", numbers)
            db.executemany("DELETE FROM keys WHERE chat = ?", numbers)
            db.executemany("DELETE FROM chats WHERE number = ?", numbers)
            db.execute(f"DELETE FROM lessons WHERE {_WITHIN.format('chat')}", {"chat": chat})

        await self.file.run(work, "write")

    async def pack(self, chat: str) -> list[Parcel]:
        def work(db: sqlite3.Connection) -> list[Parcel]:
            self._require_free(db, chat)
            query = f"SELECT number, summary FROM chats WHERE {_WITHIN.format('id')} ORDER BY id"
            return [
                Parcel(
                    [_event(event) for (event,) in db.execute(_EVENTS, (number, 0))],
                    _summary(summary),
                    list(_mail(db, number).values()),
                    [key for (key,) in db.execute("SELECT key FROM keys WHERE chat = ? ORDER BY key", (number,))],
                )
                for number, summary in db.execute(query, {"chat": chat}).fetchall()
            ]

        return await self.file.run(work, "read", f"chat '{chat}'")

    async def add_lesson(self, team: str, chat: str, lesson: bytes, keep: int) -> None:
        def work(db: sqlite3.Connection) -> None:
            db.execute("INSERT INTO lessons (team, chat, lesson) VALUES (?, ?, ?)", (team, chat, lesson))
            surplus = "SELECT number FROM lessons WHERE team = ? ORDER BY number DESC LIMIT -1 OFFSET ?"
            db.execute(f"DELETE FROM lessons WHERE number IN ({surplus})", (team, keep))

        await self.file.run(work, "write")

    async def lessons(self, team: str, after: int = 0) -> tuple[dict[int, bytes], int]:
        def work(db: sqlite3.Connection) -> tuple[dict[int, bytes], int]:
            query = "SELECT number, lesson FROM lessons WHERE team = ? AND number > ? ORDER BY number"
            (count,) = db.execute("SELECT count(*) FROM lessons WHERE team = ?", (team,)).fetchone()
            return dict(db.execute(query, (team, after))), count

        return await self.file.run(work, "read")

    async def taught(self) -> list[Taught]:
        query = "SELECT team, chat, lesson FROM lessons ORDER BY number"
        return await self.file.run(lambda db: [Taught(*row) for row in db.execute(query)], "read")

    async def forget(self, team: str) -> None:
        await self.file.run(lambda db: db.execute("DELETE FROM lessons WHERE team = ?", (team,)), "write")


class _Claim:
    def __init__(self, store: SqliteStore, chat: str, number: int, token: str, on_mail: Callable[[], None]) -> None:
        self._store, self._chat, self._number, self._token, self.on_mail = store, chat, number, token, on_mail

    @property
    def _stands(self) -> bool:
        return self._store.claims.get(self._number) is self

    async def append(
        self, at: int, events: Sequence[Logged], summary: Summary, taken: Sequence[int], durable: bool
    ) -> None:
        def work(db: sqlite3.Connection) -> None:
            fence = db.execute(
                "UPDATE chats SET length = ?, updated = ?, summary = CAST(? AS TEXT) "
                "WHERE number = ? AND length = ? AND owner = ?",
                (at + len(events), summary.updated, _encode(summary), self._number, at, self._token),
            )
            if not (fence.rowcount and self._stands):
                raise busy(summary.id)
            _insert(db, self._number, at, events, summary.updated)
            for number in taken:
                db.execute("DELETE FROM inbox WHERE number = ?", (number,))

        await self._store.file.run(work, "durable" if durable else "write")
        if events:
            self._store.watchers.grew(self._chat, at + len(events))

    def show(self, shown: Shown) -> None:
        if self._stands:
            self._store.watchers.show(self._chat, shown)

    async def inbox(self) -> dict[int, Input]:
        return await self._store.file.run(lambda db: _mail(db, self._number), "read", f"mail for chat '{self._chat}'")

    async def release(self, unless_mail_after: int | None = None) -> bool:
        def forget() -> None:
            if self._stands:
                del self._store.claims[self._number]
                self._store.watchers.rest(self._chat)

        def work(db: sqlite3.Connection) -> bool:
            mine = "SELECT summary FROM chats WHERE number = ? AND owner = ?"
            row = db.execute(mine, (self._number, self._token)).fetchone()
            if not (row and self._stands):
                forget()
                return True
            newer = "SELECT 1 FROM inbox WHERE chat = ? AND number > ?"
            if db.execute(newer, (self._number, unless_mail_after)).fetchone():
                return False
            db.execute("UPDATE chats SET owner = NULL, due = ? WHERE number = ?", (due(_summary(row[0])), self._number))
            forget()
            return True

        try:
            return await self._store.file.run(work, "write")
        except BaseException:
            forget()  # this process can then claim it again, though the row still names it
            raise
