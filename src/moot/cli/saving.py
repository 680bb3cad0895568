"""Saving a chat's files to a folder."""

from __future__ import annotations

import asyncio
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from moot.cli import storage
from moot.core.errors import InputError
from moot.core.log import events as ev
from moot.core.log.chat import Chat
from moot.core.log.event_files import files_of
from moot.stores import Store
from moot.tools.sandbox.exchange import safe_name


def save_files(store: Store, chat: Chat, log: Sequence[ev.Logged], folder: Path) -> Iterator[Path]:
    """Gives each file's path. It overwrites nothing, and what it has saved before it does not save twice."""
    heard = (file for event in storage.as_heard(store, chat.id, log) for file in files_of(event))
    for file in dict.fromkeys([*heard, *(file for say in chat.queued for file in say.files)]):
        data = asyncio.run(store.file(chat.id, file.digest))
        try:
            folder.mkdir(parents=True, exist_ok=True)
            path = _save(folder / safe_name(file.name), data)
        except OSError as error:
            raise InputError(f"cannot save files in {folder}: {error.strerror}; choose another folder") from None
        yield path


def _save(wanted: Path, data: bytes) -> Path:
    for path in itertools.chain([wanted], (wanted.with_stem(f"{wanted.stem}-{n}") for n in itertools.count(2))):
        try:
            with path.open("xb") as file:
                file.write(data)
            break
        except FileExistsError:
            if path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data:
                break
    return path
