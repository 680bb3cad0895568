"""Where chats are kept."""

from __future__ import annotations

import os

from moot.core.errors import InputError
from moot.stores.base import Claim, Shown, Store, Summary
from moot.stores.memory import MemoryStore

__all__ = ["Claim", "Shown", "Store", "StoreLike", "Summary", "open_store"]

StoreLike = Store | str | os.PathLike[str] | None


def open_store(where: StoreLike) -> Store:
    """The store at a path or URL; for None, one in memory. Nothing is touched until it is used."""
    if where is None or where == ":memory:":
        return MemoryStore()
    if not isinstance(where, str | os.PathLike):
        return where
    from moot.stores.sqlite import SqliteStore

    path = os.fspath(where).removeprefix("sqlite:///")
    scheme, is_url, _ = path.partition("://")
    if is_url:
        raise InputError(f"moot has no '{scheme}' store; give the path of a SQLite file")
    return SqliteStore(path)
