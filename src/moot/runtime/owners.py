"""Handing over, or removing, everything that a store has of one owner."""

from __future__ import annotations

import asyncio
import contextlib
import mimetypes
import os
import time
import zipfile
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import IO

import msgspec

from moot import private_files
from moot.core.errors import BusyError, InputError
from moot.core.log.chat import Chat
from moot.core.log.event_files import files_of
from moot.core.log.inputs import Cancel
from moot.core.log.state import State
from moot.runtime.opening import owner_name
from moot.runtime.work_folders import delete_chat
from moot.stores import Store
from moot.stores.base import UnknownChatError, outermost
from moot.stores.lessons import lessons_in

Destination = str | os.PathLike[str] | IO[bytes]

_PATIENCE = 30.0  # seconds for running chats to stop
_json = msgspec.json.Encoder()


async def owned(store: Store, owner: str) -> list[str]:
    """The ids of an owner's chats, at one moment."""
    if owner_name(owner) is None:  # to a store, None means everyone
        raise InputError("None cannot be an owner; give a name, such as 'alice'")
    return [summary.id for summary in await store.chats(owner=owner)]


async def export_owner(store: Store, owner: str, to: Destination) -> int:
    """Writes a zip, with one chat or one file in memory at a time. Returns the number of chats."""
    chats = await owned(store, owner)
    with _opened(to) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        async for name, data in _entries(store, owner, chats):
            await asyncio.to_thread(archive.writestr, name, data)
    return len(chats)


async def erase_owner(store: Store, owner: str, *, keep_spent: bool = False) -> int:
    """Cancels the chats that are running, and deletes them all. Returns how many there were."""
    erased, deadline, key = 0, None, f"erase {os.urandom(8).hex()}"
    while chats := await owned(store, owner):
        running = []
        for chat in chats:
            with contextlib.suppress(UnknownChatError):
                try:
                    await delete_chat(store, chat)
                    erased += 1
                except BusyError:
                    running.append(chat)
                    await store.post(chat, Cancel("its owner is being erased"), key)
        if running:
            if time.monotonic() > (deadline := deadline or time.monotonic() + _PATIENCE):
                raise BusyError(f"chat '{running[0]}' has not stopped; end the process that runs it, and erase again")
            await asyncio.sleep(0.05)
    if not keep_spent:
        await store.clear_spent(owner)
    return erased


async def _entries(store: Store, owner: str, chats: list[str]) -> AsyncIterator[tuple[str, bytes]]:
    written: set[str] = set()
    for chat in chats:
        with contextlib.suppress(UnknownChatError):
            types: dict[str, str] = {}
            for events, summary, mail, _ in await store.pack(chat, even_if_held=True):
                folder = f"chats/{summary.id.replace(':', '%3A')}"  # which Windows cannot have in a name
                yield f"{folder}/result.json", _json.encode(Chat(State(events), mail).to_dict())
                yield f"{folder}/events.jsonl", _json.encode_lines(events)
                if mail:
                    yield f"{folder}/mail.jsonl", _json.encode_lines(mail)
                types |= {file.digest: file.type for one in (*events, *mail) for file in files_of(one)}
            for digest in sorted(set(await store.digests(chat)) - written):
                extension = mimetypes.guess_extension(types.get(digest, "")) or ""
                yield f"files/{digest}{extension}", await store.file(chat, digest)
                written.add(digest)
    own = set(chats)
    lessons = [one for one in await lessons_in(store).all() if outermost(one.chat) in own]
    yield "lessons.jsonl", _json.encode_lines(one._asdict() | {"lesson": _unpacked(one.lesson)} for one in lessons)
    yield "owner.json", _json.encode({"owner": owner, "chats": chats, "spent": await store.spent(owner, 0)})


def _unpacked(lesson: bytes) -> object:
    try:
        return msgspec.msgpack.decode(lesson)
    except ValueError:
        return lesson


@contextlib.contextmanager
def _opened(to: Destination) -> Iterator[IO[bytes]]:
    """A path gets a whole export or none, which only its user can read."""
    if not isinstance(to, str | os.PathLike):
        yield to
        return
    path = Path(to).expanduser()
    try:
        if path.exists() and not (path.is_file() and (not path.stat().st_size or zipfile.is_zipfile(path))):
            raise InputError(f"{path} exists and is not a zip file; choose another name, such as export.zip")
        with private_files.writing(path) as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
