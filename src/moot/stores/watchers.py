"""Who in this process is watching which chat, and the reply in progress for those who come late."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator

from moot.stores.base import Hear, Shown


class Watchers:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._hearing: dict[str, list[Hear]] = {}
        self._shown: dict[str, list[Shown]] = {}  # since the chat's last append

    @property
    def chats(self) -> list[str]:
        return list(self._hearing)

    @contextlib.contextmanager
    def watch(self, chat: str, hear: Hear) -> Iterator[None]:
        with self._lock:
            self._hearing.setdefault(chat, []).append(hear)
            for shown in self._shown.get(chat, ()):
                hear(shown)
        try:
            yield
        finally:
            with self._lock:
                self._hearing[chat].remove(hear)
                if not self._hearing[chat]:
                    del self._hearing[chat]

    def show(self, chat: str, shown: Shown) -> None:
        with self._lock:
            self._shown.setdefault(chat, []).append(shown)
            for hear in self._hearing.get(chat, ()):
                hear(shown)

    def grew(self, chat: str, length: int) -> None:
        with self._lock:
            self._shown.pop(chat, None)
            for hear in self._hearing.get(chat, ()):
                hear(length)

    def rest(self, chat: str) -> None:
        """Nothing is writing the chat any more."""
        self._shown.pop(chat, None)
