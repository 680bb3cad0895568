"""What a store must do."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from msgspec import Struct
from msgspec.structs import replace

from moot.core.errors import BusyError, ConflictError, NotFoundError, StoreError
from moot.core.log.chat import status_of
from moot.core.log.events import COMPLETE, HALTED, Live, Logged, ModelCalled, Reason, Started
from moot.core.log.inputs import Input
from moot.core.log.result import Status
from moot.core.log.state import State
from moot.core.model_api import Usage
from moot.files import Contents

END_OF_LOG = 2**31 - 1
LEDGER_SECONDS = 35 * 86_400  # for which an owner's spending is kept


class Summary(Struct, frozen=True):
    """A chat in a list. It is derived from the log, and stored with each append."""

    id: str
    team: str
    status: Status
    reason: Reason | None
    task: str
    turns: int  # that members have had
    tokens: int
    usd: float | None
    created: float
    updated: float
    origin: str | None = None
    deadline: float | None = None  # of the wait that it is in
    dry_run: bool = False
    forked_from: str | None = None
    path: str | None = None  # of its team's file
    owner: str | None = None
    waits_for: tuple[str, ...] = ()  # each person on whom it has an open wait
    # A store works these two out as it lists the chat.
    unattended: bool = False  # it is `running`, but nothing is running it
    damaged: bool = False  # its summary cannot be read, so little else here is known

    @property
    def complete(self) -> bool:
        return self.reason in COMPLETE

    @property
    def halted(self) -> bool:
        """Whether only a person can set the chat going again."""
        return self.reason in HALTED

    @classmethod
    def of(cls, state: State, now: float) -> Summary:
        started = state.started
        return cls(
            started.id,
            started.team,
            status_of(state),
            state.stop.reason if state.stop else None,
            state.messages[0].text[:200],
            state.turns,
            state.tokens,
            state.usd if state.is_priced else None,
            started.at,
            now,
            started.origin,
            now + started.max_wait if state.waiting and started.max_wait else None,
            started.dry_run,
            started.forked_from[0] if started.forked_from else None,
            started.path,
            started.owner,
            tuple(dict.fromkeys(wait.on for wait in state.waits)),
        )


class Shown(Struct, frozen=True, gc=False):
    """An event that is not logged, shown while the log had length `at`. `index` numbers those of one reply from 0.

    `writer` differs for each claim, as whoever takes over a chat begins its replies again.
    """

    at: int
    index: int
    event: Live
    writer: int = 0


Hear = Callable[[Shown | int], None]


class ChatExport(NamedTuple):
    """All that a store has of one chat, as `create` takes it."""

    events: Sequence[Logged]
    summary: Summary
    mail: Sequence[Input]
    keys: Sequence[str]


class Query(NamedTuple):
    """Which chats to list. Their team file's path starts with `prefix`."""

    limit: int | None
    team: str | None
    status: Status | None
    search: str | None
    before: float | None
    prefix: str | None
    owner: str | None
    waiting_for: str | None
    forked_from: str | None


class Claim(Protocol):
    """The right to write one chat. It ends when released or taken over, or when its process dies."""

    async def append(
        self, at: int, events: Sequence[Logged], summary: Summary, taken: Sequence[int], durable: bool
    ) -> None:
        """Adds events to a log of length `at` and removes the `taken` mail, all or nothing.

        Raises BusyError if the claim has ended. After a call that failed or was cancelled, the next has the same `at`.
        """

    def show(self, shown: Shown) -> None:
        """Passes an event on to the chat's watchers, as far as the store can. It neither waits nor fails."""

    async def inbox(self) -> dict[int, Input]:
        """The chat's mail, oldest first. Its numbers only ever rise."""

    async def release(self, unless_mail_after: int | None = None) -> bool:
        """Ends the claim, unless newer mail than this has come: its sender counts on the holder to read it."""


class Store(Protocol):
    async def create(
        self,
        events: Sequence[Logged],
        summary: Summary,
        mail: Sequence[Input] = (),
        keys: Sequence[str] = (),
        files: Contents | None = None,
    ) -> None:
        """Raises TakenError if the id is in use. A copy comes with the `mail` and `keys` of its original.

        `files` are added as by `add_files`, all or nothing.
        """
        await self._create(ChatExport(events, summary, mail, keys), files or {})

    async def _create(self, new: ChatExport, files: Contents) -> None: ...

    async def add_files(self, chat: str, files: Contents) -> None:
        """Gives files to the outermost chat of this one's family. Their bytes go with the last chat that has them.

        One without content must be a file of a chat with the same owner, or UnknownFileError is raised.
        """

    async def file(self, chat: str, digest: str) -> bytes:
        """Raises NotFoundError unless the outermost chat of this one's family has it."""

    async def digests(self, chat: str) -> list[str]:
        """Those of an outermost chat's files, in order."""

    async def spent(self, owner: str, since: float) -> Usage:
        """What an owner's model calls have cost, within `LEDGER_SECONDS`, whether or not their chats are still there.

        `usd` adds up the prices that are known, so that one call without a price does not hide the rest.
        """

    async def clear_spent(self, owner: str) -> None:
        """The last step in erasing an owner."""

    async def claim(self, chat: str, on_mail: Callable[[], None], take_over: bool = False) -> Claim:
        """Raises BusyError while another claim stands, unless to `take_over`. Any thread may call `on_mail`."""

    async def read(self, chat: str, start: int = 0, stop: int = END_OF_LOG) -> list[Logged]: ...

    async def summary(self, chat: str) -> Summary: ...

    def watch(self, chat: str, hear: Hear) -> AbstractAsyncContextManager[None]:
        """Calls `hear`, from any thread, with each new length of the log and with what is shown, replies in progress
        from their start. It may repeat itself. The chat need not exist.
        """

    async def post(self, chat: str, sent: Input, key: str | None = None) -> None:
        """Adds mail, unless the chat has had mail with this key."""

    async def mail(self, chat: str) -> list[Input]:
        """What the chat has yet to take in, oldest first."""

    async def held(self, chat: str) -> bool:
        """Whether a claim stands at this moment."""

    async def posted(self, chat: str, key: str) -> bool:
        """Whether the chat has had mail with this key, or has been marked with it."""

    async def mark(self, chat: str, key: str, *more: str) -> bool:
        """Gives the chat these keys at one moment, with no mail. If it has the first already, False, and no change."""

    async def ids(self, start: str, stop: str) -> list[str]:
        """The ids from `start` up to `stop`, in order, nested teams' chats aside. Both are ASCII."""

    async def chats(
        self,
        limit: int | None = None,
        *,
        team: str | None = None,
        status: Status | None = None,
        search: str | None = None,
        before: float | None = None,
        under: str | None = None,
        owner: str | None = None,
        waiting_for: str | None = None,
        forked_from: str | None = None,
    ) -> list[Summary]:
        """The latest updated first, nested teams' chats aside.

        `search` keeps those in which each of its words begins a word; see `searching`. `under` is the absolute path of
        a folder, and keeps the chats whose team file lies in it or below it. `waiting_for` keeps those with an open
        wait on that person, and `forked_from` the forks of that chat.
        """
        prefix = None if under is None else folder_prefix(under)
        search = search if search and search.strip() else None
        return await self._list(Query(limit, team, status, search, before, prefix, owner, waiting_for, forked_from))

    async def _list(self, query: Query) -> list[Summary]: ...

    async def counts(self) -> dict[Status, int]:
        """How many chats have each status, nested teams' chats aside."""

    async def unattended(self, now: float) -> list[Summary]:
        """Chats with an `origin` and no claim that are running, or past their deadline, or whose last holder died."""

    async def delete(self, chat: str) -> None:
        """Removes a chat, those of its nested teams, and the lessons drawn from them."""

    async def pack(self, chat: str, even_if_held: bool = False) -> list[ChatExport]:
        """A chat and then those nested in it, as they are at one moment. Raises BusyError while it is claimed.

        Its files, which may not fit in memory together, are left to `digests` and `file`.
        """


async def started_of(store: Store, chat: str) -> Started:
    return State(await store.read(chat, 0, 1)).started


async def require_reachable(store: Store) -> None:
    """Raises StoreError unless the store answers. It reads no chat."""
    await store.chats(1, before=0)


async def require_fit(store: Store) -> None:
    """For a service that is starting: a store that is away may come back, but one that is unfit will not do."""
    try:
        await require_reachable(store)
    except UnfitStoreError:
        raise
    except StoreError:
        pass


async def require_free(store: Store, chat: str) -> None:
    """Raises BusyError while the chat is held. It also clears the claim of a holder that has died."""
    await (await store.claim(chat, lambda: None)).release()


def due(summary: Summary) -> float | None:
    """From when a chat needs a runner, once nobody holds it."""
    return (0.0 if summary.status == "running" else summary.deadline) if summary.origin else None


def charges(summary: Summary, at: int, events: Sequence[Logged]) -> dict[int, Usage]:
    """What an append costs the chat's owner, by place in the log. A nested team's calls are in the outer log too."""
    if summary.owner is None or NESTED in summary.id:
        return {}
    return {seq: event.usage for seq, event in enumerate(events, at) if isinstance(event, ModelCalled)}


def total(usages: Sequence[Usage]) -> Usage:
    """As `Store.spent` gives it."""
    prices = [usage.usd for usage in usages if usage.usd is not None]
    return replace(sum(usages, Usage()), usd=sum(prices) if prices else None)


def folder_prefix(folder: str) -> str:
    """What the path of everything in or below a folder starts with."""
    return folder.rstrip(os.sep) + os.sep


NESTED = "~"  # joins a chat's id and a turn into the id of a nested team's chat


def outermost(chat: str) -> str:
    return chat.partition(NESTED)[0]


def within(chat: str, outer: str) -> bool:
    return chat == outer or chat.startswith(outer + NESTED)


class UnknownChatError(NotFoundError):
    def __init__(self, chat: str) -> None:
        super().__init__(f"there is no chat '{chat}' in this store")


class UnknownFileError(NotFoundError):
    def __init__(self, digest: str) -> None:
        super().__init__(f"there is no file with the digest {digest[:64]!r} for this chat; attach the file itself")


class TakenError(ConflictError):
    def __init__(self, chat: str) -> None:
        super().__init__(f"a chat '{chat}' exists already; resume it, or choose another id")


class UnfitStoreError(StoreError):
    """The store answers, but is set up in a way that moot cannot work with."""


class DamagedError(StoreError):
    """One chat cannot be read, though the store can."""

    def __init__(self, chat: str, why: str) -> None:
        super().__init__(
            f"chat '{chat}' is damaged, or from a newer moot ({why}); upgrade if a newer one has used this store, "
            "and otherwise `moot delete` removes it"
        )


def busy(chat: str) -> BusyError:
    return BusyError(f"chat '{chat}' is being run by another task or process; wait for it to stop, or cancel it")
