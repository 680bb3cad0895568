"""A chat's files: their bytes go to the store, and the log has only what they are."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from moot.core.attachments import Attachment
from moot.core.log import events as ev
from moot.core.log.event_files import WithFiles
from moot.core.log.inputs import Input, Say
from moot.files import Contents, detached
from moot.runtime.blocking import block_on
from moot.stores import Store


@dataclass(frozen=True)
class StoredFiles:
    store: Store
    chat: str

    async def read(self, file: Attachment) -> bytes:
        return await self.store.file(self.chat, file.digest)

    def read_sync(self, file: Attachment) -> bytes:
        return block_on(self.read(file))

    async def keep(self, files: Sequence[Attachment]) -> tuple[Attachment, ...]:
        if not files:
            return ()
        attachments, contents = detached(files)
        await self.store.add_files(self.chat, contents)
        return attachments

    async def keep_those_of(self, sent: Input) -> Input:
        return replace(sent, files=await self.keep(sent.files)) if isinstance(sent, Say) and sent.files else sent


def without_bytes(log: Sequence[ev.Logged]) -> tuple[list[ev.Logged], Contents]:
    """A new chat's log, and every file that it names."""
    events: list[ev.Logged] = []
    contents: Contents = {}
    for event in log:
        if isinstance(event, WithFiles) and event.files:
            parts = [detached([file]) for file in event.files]
            event = replace(event, files=tuple(files[0] for files, _ in parts))
            for _, found in parts:
                contents |= {digest: data for digest, data in found.items() if contents.get(digest) is None}
        events.append(event)
    return events, contents
