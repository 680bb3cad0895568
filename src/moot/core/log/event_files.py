"""The files that an event or an input names."""

from __future__ import annotations

from collections.abc import Sequence

from moot.core.attachments import Attachment
from moot.core.log import events as ev
from moot.core.log.inputs import Input, Say

WithFiles = ev.Said | ev.Queued | ev.Drafted | ev.ToolFinished | Say


def files_of(event: ev.Event | Input | None) -> Sequence[Attachment]:
    match event:
        case ev.Inner():
            return files_of(event.event)
        case ev.Finished():
            return files_of(event.said)
    return event.files if isinstance(event, WithFiles) else ()
