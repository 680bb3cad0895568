"""Past comparisons: a JSON file each, in a folder that belongs to the store which has their chats."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct
from platformdirs import user_data_path

from moot import private_files
from moot.core.errors import NotFoundError, StoreError
from moot.judging.comparing.fingerprint import digest
from moot.judging.comparing.result import Comparison, TeamResult
from moot.judging.comparing.texts import with_texts, without_texts
from moot.runtime.blocking import block_on
from moot.stores import Store, StoreLike, open_store
from moot.stores.memory import MemoryStore
from moot.stores.sqlite import SqliteStore
from moot.stores.sqlite.folders import FolderView


class Listed(Struct, frozen=True):
    """A comparison without its tasks and runs."""

    id: str
    at: float
    teams: tuple[TeamResult, ...]
    usd: float | None
    left: int


class Comparisons:
    """The past comparisons of a store. A store in memory keeps none.

    Args:
        store: The path of a SQLite file, a Postgres URL, or a team's `store`.
    """

    def __init__(self, store: StoreLike) -> None:
        self._store = open_store(store)
        self.folder = _folder_of(self._store)

    def add(self, comparison: Comparison) -> None:
        """It replaces an earlier one of the same runs, scored in the same way."""
        if self.folder:
            with self._reporting():
                private_files.write(self.folder / f"{comparison.id}.json", without_texts(comparison).to_json())

    def list(self) -> list[Listed]:
        """Lists the comparisons, the latest first, each with its `id` and `teams`. Damaged ones are left out."""
        found = []
        for path in self.folder.glob("*.json") if self.folder else ():
            with contextlib.suppress(OSError, msgspec.DecodeError):
                found.append(msgspec.json.decode(path.read_bytes(), type=Listed))
        return sorted((one for one in found if self._is_own(one.teams)), key=lambda one: -one.at)

    def open(self, id: str) -> Comparison:
        """Returns a past `Comparison`.

        Args:
            id: The comparison's id.
        """
        return block_on(with_texts(self._read(id), self._store))

    def _read(self, id: str) -> Comparison:
        path = self._path(id)
        with self._reporting():
            comparison = msgspec.json.decode(path.read_bytes(), type=Comparison)
        if not self._is_own(comparison.teams):
            raise _unknown(id)
        return comparison

    def delete(self, id: str) -> None:
        """Removes a comparison. Its chats stay in the store.

        Args:
            id: The comparison's id.
        """
        if isinstance(self._store, FolderView):
            self._read(id)
        with self._reporting():
            self._path(id).unlink()

    def _path(self, id: str) -> Path:
        if self.folder and re.fullmatch("[0-9a-f]{1,64}", id) and (path := self.folder / f"{id}.json").is_file():
            return path
        raise _unknown(id)

    def _is_own(self, teams: tuple[TeamResult, ...]) -> bool:
        return not isinstance(self._store, FolderView) or all(self._store.includes(team.path) for team in teams)

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"cannot use the comparisons in {self.folder}: {error.strerror}") from None
        except msgspec.DecodeError as error:
            raise StoreError(f"that comparison's file in {self.folder} is damaged ({error}); compare again") from None


def _unknown(id: str) -> NotFoundError:
    return NotFoundError(f"there is no comparison {id[:64]!r} in this store; `moot comparisons` lists them")


def _folder_of(store: Store) -> Path | None:
    if isinstance(store, SqliteStore):
        return Path(f"{store.database.path}-comparisons")
    if isinstance(store, MemoryStore):
        return None
    return user_data_path("moot", appauthor=False) / "comparisons" / digest(repr(store))  # its address, no password
