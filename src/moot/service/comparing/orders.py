"""What was asked of each unfinished comparison. It is kept on disk, so that one can go on after a restart."""

from __future__ import annotations

import contextlib
import tempfile
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from moot import private_files
from moot.core.errors import InputError, StoreError
from moot.judging.comparing.result import Comparison
from moot.judging.comparing.tasks import Task, read_tasks
from moot.judging.comparing.texts import NOT_RUN


class Order(Struct, frozen=True):
    id: str
    at: float
    place: str  # of the served teams, since several servers may share a store
    files: tuple[str, ...]
    names: tuple[str, ...]
    repeats: int
    max_usd: float | None
    runs: int


def tasks_in(data: bytes, name: str) -> list[Task]:
    """Read as the command line reads a file of this name."""
    suffix = next((one for one in (".csv", ".tsv", ".json", ".jsonl") if name.lower().endswith(one)), "")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"tasks{suffix}")
        path.write_bytes(data)
        try:
            return read_tasks(path)
        except InputError as error:
            raise InputError(str(error).replace(f"{path}:", f"{name}, line ").replace(str(path), name)) from None


class Orders:
    def __init__(self, folder: Path, place: str) -> None:
        self._folder, self._place = folder, place

    def add(self, order: Order, tasks: list[Task]) -> None:
        try:
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            private_files.write(self._folder / f"{order.id}.tasks", msgspec.json.encode(tasks))
            private_files.write(self._folder / f"{order.id}.json", msgspec.json.encode(order))
        except OSError as error:
            raise StoreError(f"cannot keep the comparison in {self._folder}: {error.strerror}") from None

    def all(self) -> list[Order]:
        """The latest first."""
        found = []
        for path in self._folder.glob("*.json"):
            with contextlib.suppress(OSError, msgspec.DecodeError):
                found.append(msgspec.json.decode(path.read_bytes(), type=Order))
        return sorted((one for one in found if one.place == self._place), key=lambda one: -one.at)

    def tasks(self, order: Order) -> list[Task]:
        try:
            return msgspec.json.decode((self._folder / f"{order.id}.tasks").read_bytes(), type=list[Task])
        except (OSError, msgspec.DecodeError):
            raise StoreError("this comparison's tasks cannot be read; discard it, and start it again") from None

    def remove(self, order: Order) -> None:
        for suffix in "json", "tasks":
            (self._folder / f"{order.id}.{suffix}").unlink(missing_ok=True)

    def finish(self, order: Order, result: Comparison) -> None:
        """The tasks that a cap kept from running are in no chat, so they stay here for the next try."""
        self.forget(result.id)
        if result.left:
            with contextlib.suppress(OSError):
                (self._folder / f"{order.id}.tasks").replace(self._folder / f"{result.id}.left")
        self.remove(order)

    def filled_in(self, comparison: Comparison) -> Comparison:
        """With the text of the tasks that it did not run."""
        try:
            asked = msgspec.json.decode((self._folder / f"{comparison.id}.left").read_bytes(), type=list[Task])
            pairs = zip(comparison.tasks, asked, strict=True)
            return replace(comparison, tasks=tuple(whole if one.text == NOT_RUN else one for one, whole in pairs))
        except (OSError, ValueError, msgspec.DecodeError):
            return comparison

    def forget(self, comparison: str) -> None:
        (self._folder / f"{comparison}.left").unlink(missing_ok=True)
