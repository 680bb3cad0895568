"""The work folders of executors, which go where their chats go: copied with a fork, and removed with a delete."""

from __future__ import annotations

import asyncio
import contextlib
import shutil
from collections.abc import Sequence

from moot.core import events as ev
from moot.core.chat import Chat
from moot.core.errors import StoreError
from moot.core.state import State
from moot.core.turns import RUN_CODE
from moot.stores import Store


async def delete_chat(store: Store, chat: str) -> None:
    ran_code = await _that_ran_code(store, chat)
    await store.delete(chat)
    for one in ran_code:
        from moot.tools.sandbox import chat_folder

        shutil.rmtree(chat_folder(one), ignore_errors=True)


async def copy_files(original: Sequence[ev.Logged], fork: Sequence[ev.Logged]) -> None:
    """Gives a fork that has run code the original's files, as they are now."""
    if original and any(map(_runs_code, fork)):
        from moot.tools.sandbox import chat_folder

        source, target = (chat_folder(Chat(State(log))) for log in (original, fork))
        with contextlib.suppress(OSError):  # the executor has a `folder` of its own, or ran on another machine
            await asyncio.to_thread(shutil.copytree, source, target, symlinks=True)


async def _that_ran_code(store: Store, chat: str) -> list[Chat]:
    """This chat and those nested in it, where they ran code. A log that cannot be read can still be deleted."""
    try:
        logs = [parcel.events for parcel in await store.pack(chat)]
    except StoreError:
        return []
    return [Chat(State(log)) for log in logs if any(map(_runs_code, log))]


def _runs_code(event: ev.Logged) -> bool:
    return isinstance(event, ev.ToolStarted) and event.call.name == RUN_CODE
