"""Server-sent events, as model servers send them: the data of each is JSON, or `[DONE]`."""

from __future__ import annotations

import codecs
import json


class Events:
    def __init__(self) -> None:
        self._line = bytearray()  # that has yet to end
        self._event = bytearray()  # that goes on over further lines
        self._after_cr = False

    @property
    def held(self) -> int:
        return len(self._line) + len(self._event)

    def feed(self, data: bytes) -> list[bytes]:
        """The events that this piece of a body completes. The empty piece at its end completes the last."""
        events, lines = [], self._lines(data or b"\r\r")
        for after, line in enumerate(lines, 1):
            if self._event:
                if not line:
                    events.append(bytes(self._event))
                    self._event.clear()
                elif line.startswith(b"data:"):
                    self._event += b"\n" + line[5:]
            elif line and line.startswith(b"data:") and (event := line[5:].strip()):
                if (after < len(lines) and not lines[after]) or _is_whole(event):
                    events.append(event)
                else:
                    self._event += event
        return events

    def _lines(self, data: bytes) -> list[bytes]:
        if self._after_cr:
            data, self._after_cr = data.removeprefix(b"\n"), False
        if ord("\r") in data:
            data, self._after_cr = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n"), data.endswith(b"\r")
        lines = data.split(b"\n")
        rest = lines.pop()
        if lines:
            lines[0] = (bytes(self._line) + lines[0] if self._line else lines[0]).removeprefix(codecs.BOM_UTF8)
            self._line.clear()
        self._line += rest
        return lines


def _is_whole(event: bytes) -> bool:
    """Some servers put no blank line after an event, so one that can have no more to it is not kept waiting."""
    try:
        json.loads(event.decode(errors="replace"))  # which, unlike msgspec, takes NaN and half a character
    except (ValueError, RecursionError):
        return event == b"[DONE]"
    return True
