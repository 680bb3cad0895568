"""Server-sent events, as model servers send them: each `data` line is one whole event."""

from __future__ import annotations

import codecs


class Events:
    def __init__(self) -> None:
        self.unfinished = bytearray()  # the line that has yet to end

    def feed(self, data: bytes) -> list[bytes]:
        """The events that this piece of a body completes. The empty piece at its end completes the last."""
        *lines, rest = (data or b"\n").replace(b"\r", b"\n").split(b"\n")
        if lines:
            lines[0] = (bytes(self.unfinished) + lines[0]).removeprefix(codecs.BOM_UTF8)
            self.unfinished.clear()
        self.unfinished += rest
        return [event for line in lines if line.startswith(b"data:") and (event := line[5:].strip())]
