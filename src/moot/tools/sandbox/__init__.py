"""Running an executor's code blocks, in a sandbox unless it has opted out."""

from __future__ import annotations

import asyncio
import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from moot.core.attachments import Attachment
from moot.core.decide.turns import CODE_SUCCEEDED, RUN_CODE
from moot.core.errors import InputError, NotFoundError
from moot.core.log.chat import Chat
from moot.core.model_api import ToolSpec
from moot.core.spec.members import Executor, Reply, ToolPolicy
from moot.folders import cache_folder
from moot.tools.base import Bound, Context, Runnable, ToolError
from moot.tools.sandbox import backends, exchange, process

__all__ = ["chat_folder", "require", "run_blocks", "runnable"]

_CHECKS_SECONDS = 3 * backends.PROBE_SECONDS + 30  # and for moving files


class _Arguments(msgspec.Struct):
    blocks: list[process.Block]


def require(executor: Executor) -> None:
    """Raises InputError if the executor's sandbox does not work here."""
    backends.choose(executor)


async def run_blocks(
    executor: Executor, blocks: Sequence[Mapping[str, str]], folder: str | os.PathLike[str]
) -> tuple[int, str]:
    """Runs `{"language", "code"}` blocks in order, up to the first failure. Gives the exit code and the output."""
    try:
        checked = msgspec.convert(blocks, list[process.Block])
    except msgspec.ValidationError as error:
        raise InputError(f'each block needs a "language", python or sh, and its "code" ({error})') from None
    backend = await asyncio.to_thread(backends.choose, executor)
    return await process.run(backend(executor, _made(folder)), executor, checked)


def _made(folder: str | os.PathLike[str]) -> Path:
    path = Path(folder).expanduser().resolve()
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot make the work folder {path} ({error.strerror}); set the executor's `folder`"
        ) from None
    return path


def runnable(executor: Executor) -> Runnable:
    def bind(arguments: str) -> Bound:
        try:
            blocks = msgspec.to_builtins(msgspec.json.decode(arguments, type=_Arguments).blocks)
        except msgspec.DecodeError as error:
            raise ToolError(f"wrong arguments: {error}") from None

        async def run(context: Context) -> Reply:
            lost = not executor.folder and _files_are_lost(context)
            folder = _made(executor.folder or chat_folder(context.chat))
            notes = ["[the work folder started empty: earlier runs' files are not on this machine]"] if lost else []
            notes += await _bring_files(context, folder, own_folder=not executor.folder)
            watch = await asyncio.to_thread(exchange.Watch, folder)
            code, output = await run_blocks(executor, blocks, folder)
            files, left_out = await asyncio.to_thread(watch.changed)
            ending = f"exitcode: {code} (execution failed)" if code else CODE_SUCCEEDED
            return Reply("\n".join(filter(None, [ending, *notes, output.rstrip(), *left_out])), files=files)

        return run

    spec = ToolSpec(RUN_CODE, executor.about, msgspec.json.schema(_Arguments))
    limit = executor.timeout + process.GRACE_SECONDS + _CHECKS_SECONDS
    return Runnable(spec, ToolPolicy(approval=executor.approval, timeout=limit), bind)


async def _bring_files(context: Context, folder: Path, own_folder: bool) -> list[str]:
    """Puts the files that others gave in the folder. Gives a line for each that is not there under its own name."""
    given: list[Attachment] = []
    for message in context.chat.messages:
        if message.speaker != context.member:
            given += message.files
        elif message.files:  # what its code made of a file stands in that file's place
            changed = {file.name for file in message.files if os.path.lexists(folder / file.name)}
            given = [file for file in given if file.name not in changed]
    notes = []
    for file, name in await asyncio.to_thread(exchange.places, folder, given, own_folder):
        try:
            await asyncio.to_thread(exchange.put, folder / name, await context.read(file))
        except (OSError, NotFoundError) as error:
            notes.append(f"[{file.name} could not be put in the work folder: {getattr(error, 'strerror', error)}]")
        else:
            notes += [f"[the attached {file} is in the work folder as {name}]"] if name != file.name else []
    return notes


def _files_are_lost(context: Context) -> bool:
    """The chat has moved to another machine, or the cache has been cleared."""
    if chat_folder(context.chat).exists():
        return False
    own = (use for message in context.chat.messages if message.speaker == context.member for use in message.tool_calls)
    return any(not use.error for use in own)


def chat_folder(chat: Chat) -> Path:
    """A chat that reuses a deleted one's id gets another folder."""
    digest = hashlib.sha256(ascii((chat.team, chat.id, chat.created)).encode()).hexdigest()[:16]
    return cache_folder() / "work" / f"{re.sub(r'[^A-Za-z0-9]', '_', chat.id)[:40]}-{digest}"
