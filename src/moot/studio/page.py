"""A chat as one HTML file that needs no server and may fetch nothing."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import html
import json
import os
import re
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from msgspec.structs import replace

from moot.core.log import events as ev
from moot.stores import Store
from moot.stores.base import NESTED, UnknownChatError
from moot.studio.public_events import PublicEvents

_PAGE = """\
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body>
<noscript>This page needs JavaScript to show the chat.</noscript>
<div id="app"></div>
<script type="application/json" id="chat">{data}</script>
<script type="module">{script}</script>
</body>
</html>
"""


async def chat_page(store: Store, chat_id: str, only: Sequence[tuple[int | None, ev.Heard]] | None = None) -> str:
    """The page is ASCII, so it survives any encoding that a shell or a mail program gives it.

    With `only`, it has those events, each given with its position in the log, and no nested chats.
    """
    log, public = await store.read(chat_id), PublicEvents(store, chat_id)
    if only is None:
        tree = await _tree(store, log)
    else:
        tree = {"events": [await public.of(one, at) for at, one in only], "nested": {}}
    script = re.sub(r"<(?=/script|!--)", r"\\x3C", _asset("export.js"), flags=re.IGNORECASE)
    script = re.sub(r"[^\x00-\x7f]", lambda found: json.dumps(found[0])[1:-1], script)
    style = re.sub(r"[^\x00-\x7f]", lambda found: f"\\{ord(found[0]):x} ", _asset("export.css"))
    policy = f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:; font-src data:"
    return _PAGE.format(
        policy=f"{policy}; base-uri 'none'; form-action 'none'",
        title=html.escape(f"{_started(log).team}: chat {chat_id}").encode("ascii", "xmlcharrefreplace").decode(),
        style=style,
        data=json.dumps(tree, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
    )


async def _tree(store: Store, log: list[ev.Logged]) -> dict[str, Any]:
    """A chat's events, and the same of each nested team's chat: by its id, or by turn where the log names none."""
    lineage, nested = await _lineage(store, _started(log)), {}
    inner = {event.chat: event.chat for event in log if isinstance(event, ev.Delegated)}
    for turn in sorted({event.turn for event in log if isinstance(event, ev.Chosen)}):
        owner = next((one for one in lineage if not one.forked_from or turn >= one.forked_from[1]), None)
        if owner and (id := f"{owner.id}{NESTED}{turn}") not in inner:
            inner[str(turn)] = id
    for key, id in inner.items():
        with contextlib.suppress(UnknownChatError):
            if any(id.startswith(one.id + NESTED) for one in lineage):  # else that id may be another chat's by now
                nested[key] = await _tree(store, await store.read(id))
    places, public = _places(lineage[0]), PublicEvents(store, lineage[0].id)
    return {"events": [await public.of(_placeless(one, places), at) for at, one in enumerate(log)], "nested": nested}


def _places(started: ev.Started) -> dict[str, str]:
    """Folders of this machine that an error may name, and what to write instead."""
    folders = {os.path.dirname(started.path or ""): "", os.path.expanduser("~"): f"~{os.sep}"}  # noqa: PTH111, PTH120
    return {folder + os.sep: short for folder, short in folders.items() if folder.strip(os.sep)}


def _placeless(event: ev.Logged, places: dict[str, str]) -> ev.Logged:
    """Only errors and addresses are touched: what members and tools said is the chat itself."""

    def shortened(text: str) -> str:
        for place, short in places.items():
            text = text.replace(place, short)
        return text

    match event:
        case ev.Finished(said=ev.Said() as said):
            return replace(event, said=_placeless(said, places))
        case ev.Stopped() | ev.Halted():
            return replace(event, detail=shortened(event.detail))
        case ev.ToolFinished(error=True):
            return replace(event, result=shortened(event.result))
        case ev.ModelCalled():  # its details name a server, which may be a private one
            return replace(event, error=event.error and shortened(event.error), details=None)
        case ev.Said(error=str(error)):
            return replace(event, error=shortened(error))
        case ev.Drafted(cause=str(cause)) | ev.Said(cause=str(cause)):
            return replace(event, cause=shortened(cause))
    return event


async def _lineage(store: Store, started: ev.Started) -> list[ev.Started]:
    """A fork copies no nested chats: they stay with the chat in which the turn was taken, if that is still kept."""
    lineage = [started]
    with contextlib.suppress(UnknownChatError):
        while (origin := lineage[-1].forked_from) and all(one.id != origin[0] for one in lineage):
            if (original := _started(await store.read(origin[0]))).seed != started.seed:  # its id has been reused
                break
            lineage.append(original)
    return lineage


def _started(log: list[ev.Logged]) -> ev.Started:
    assert isinstance(log[0], ev.Started)
    return log[0]


def _asset(name: str) -> str:
    return (files("moot.studio") / "static" / "assets" / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
