"""The routes under /api/chats."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncGenerator
from typing import Annotated, Any, get_args

import msgspec
from fastapi import APIRouter, Header, Query, Request
from starlette.responses import HTMLResponse, Response

from moot.core.errors import InputError
from moot.core.log import events as ev
from moot.core.log import result
from moot.core.log.events import Token
from moot.core.log.inputs import Approve, Join, Leave, Pick, Refuse, Say
from moot.core.log.result import Status
from moot.files import File
from moot.server import shapes, streams, uploads
from moot.server.access import Anyone, ChatId, Editor, Main
from moot.server.guard import BODY_BYTES, too_large
from moot.server.idempotency import MaybeKey, Sender, act_once, start_once
from moot.server.shapes import Accepted
from moot.server.views import View
from moot.service.chats.corrections import correct
from moot.service.chats.service import outermost
from moot.stores.base import started_of
from moot.studio.public_events import PublicEvents

router = APIRouter(prefix="/api/chats", tags=["chats"])

Words = Annotated[str | None, Query(max_length=1000, pattern=r"^[^\x00]*$")]

_TYPES = [*(kind.__struct_config__.tag for kind in get_args(ev.Heard)), "result"]
_EVENTS = {
    "description": f"Server-sent events, each named by its `type`: {', '.join(_TYPES)}. Those of turns that run at "
    "once have a `turn_id`. Such a turn's `waiting` leaves the chat running; `paused` says that it rests.",
    "content": {"text/event-stream": {}},
}


def _json(value: Any) -> Response:
    """Spares a long chat a second pass by pydantic."""
    return Response(msgspec.json.encode(value), media_type="application/json")


async def _files(given: list[shapes.Upload], request: Request) -> list[File]:
    if len(await request.body()) - sum(len(one.data) for one in given) * 21 // 20 > BODY_BYTES:  # JSON escapes some
        raise too_large(BODY_BYTES)
    return await uploads.decoded([(one.name, one.data) for one in given])


@router.post("")
async def start_chat(body: shapes.Start, caller: Anyone, key: MaybeKey, request: Request) -> Accepted:
    """Starts a chat, and returns at once."""
    files = await _files(body.files, request)

    async def start(id: str | None) -> str:
        return await caller.start(**{**dict(body), "id": id, "files": files})

    return {"id": await start_once(caller, key, body.id, start)}


@router.get("", response_model=shapes.Chats)
async def list_chats(
    caller: Anyone,
    owner: Words = None,
    search: Words = None,
    team: Words = None,
    status: Status | None = None,
    limit: shapes.Limit = 100,
    before: shapes.Before = None,
) -> Response:
    """The latest updated first. `search` finds words in any order, anywhere in a chat. A person has only their own."""
    found = await caller.chats(limit, owner=owner, team=team or None, status=status, search=search, before=before)
    return _json({"chats": [{**msgspec.structs.asdict(one), "complete": one.complete} for one in found]})


@router.get("/{id}", response_model=result.Chat)
async def read_chat(chat: ChatId, caller: Anyone) -> Response:
    return _json(await (await caller.view(chat)).result())


@router.delete("/{id}")
async def remove_chat(chat: ChatId, caller: Anyone) -> Accepted:
    """Cancels the chat if it is running, and removes it for good."""
    await caller.delete(chat)
    return {"id": chat}


@router.get("/{id}/events", response_class=Response, responses={200: _EVENTS})
async def follow_chat(
    chat: ChatId,
    caller: Anyone,
    stay: Annotated[bool, Query(description="Keeps the stream open once the chat has stopped.")] = False,
    last_event_id: Annotated[str, Header(pattern=r"^[0-9]{0,9}$")] = "",
) -> Response:
    """The chat's events from its start, or after `Last-Event-ID`. It ends with `result` once the chat has stopped."""
    store, start = caller.store, int(last_event_id or -1) + 1
    if not start:
        await store.summary(chat)
    elif not await store.read(chat, start - 1, start):
        raise InputError(f"chat '{chat}' has no event {start - 1}; leave out Last-Event-ID to read it from its start")
    caller.streams.admit()
    return streams.EventStream(caller.streams, _events(await caller.view(chat), PublicEvents(store, chat), start, stay))


async def _events(view: View, public: PublicEvents, start: int, stay: bool) -> AsyncGenerator[bytes, None]:
    async with contextlib.aclosing(view.follow(start, stay=stay)) as batches:
        async for batch in batches:
            lines = []
            for at, event in batch:
                data = event if isinstance(event, Token) else await public.of(event, at)  # a token hides nothing
                lines.append(streams.message(data, name=event.type, id=at))
            yield b"".join(lines) or streams.KEEP_ALIVE


@router.get("/{id}/files/{digest}", response_class=Response, responses={200: {"content": {"*/*": {}}}})
async def read_file(chat: ChatId, digest: str, caller: Anyone) -> Response:
    """A file of one of the chat's messages or tool results: an image as it is, and anything else as a download."""
    return uploads.download(*await (await caller.view(chat)).file(digest))


@router.post("/{id}/messages")
async def write_to_chat(chat: ChatId, body: shapes.Text, sender: Sender, request: Request) -> Accepted:
    """Speaks as the user. A chat that has stopped goes on."""
    files = await _files(body.files, request)
    await sender.send_once(chat, Say(body.text, body.speaker, body.interrupt, body.wait, files), body.id)
    return {"id": chat}


@router.post("/{id}/pick")
async def pick_speaker(chat: ChatId, body: shapes.Picked, sender: Sender) -> Accepted:
    await sender.send_once(chat, Pick(body.speaker, body.wait), body.id)
    return {"id": chat}


@router.post("/{id}/approve")
async def approve_call(chat: ChatId, body: shapes.Approval, sender: Sender) -> Accepted:
    await sender.send_once(chat, Approve(body.wait, body.arguments, body.by, body.role), body.id)
    return {"id": chat}


@router.post("/{id}/refuse")
async def refuse_call(chat: ChatId, body: shapes.Refusal, sender: Sender) -> Accepted:
    await sender.send_once(chat, Refuse(body.why, body.wait, body.by, body.role), body.id)
    return {"id": chat}


@router.post("/{id}/join")
async def add_member(_: Main, chat: ChatId, body: shapes.Joining, sender: Sender) -> Accepted:
    """Brings in a member who is on standby or has left, or a new agent. A chat that has stopped stays so."""
    await sender.send_once(chat, Join(body.name, body.instructions), body.id)
    return {"id": chat}


@router.post("/{id}/leave")
async def remove_member(_: Main, chat: ChatId, body: shapes.Leaving, sender: Sender) -> Accepted:
    """Takes a member out. It may finish a turn that it has begun."""
    await sender.send_once(chat, Leave(body.name), body.id)
    return {"id": chat}


@router.post("/{id}/cancel")
async def cancel_chat(chat: ChatId, caller: Anyone, key: MaybeKey) -> Accepted:
    await act_once(caller.store, key, chat, lambda: caller.cancel(chat))
    return {"id": chat}


@router.post("/{id}/resume")
async def resume_chat(chat: ChatId, caller: Anyone, key: MaybeKey) -> Accepted:
    """Goes on with a chat that failed, was cancelled or reached a limit."""
    await act_once(caller.store, key, chat, lambda: caller.resume(chat))
    return {"id": chat}


@router.post("/{id}/fork")
async def fork_chat(chat: ChatId, body: shapes.Fork, caller: Anyone, key: MaybeKey) -> Accepted:
    """Starts a new chat with the messages before turn `at`."""

    async def fork(id: str | None) -> str:
        return await caller.fork(chat, body.at, speaker=body.speaker, id=id)

    return {"id": await start_once(caller, key, body.id, fork)}


@router.post("/{id}/corrections")
async def correct_speaker(chat: ChatId, body: shapes.Correction, caller: Editor) -> shapes.Corrected:
    """Saves who should have spoken as a case for `moot eval`, and teaches `learned` if the team uses it."""
    cases, taught, problem = await correct(caller.service, outermost(chat), body.turn, body.speaker)
    return {"cases": cases, "taught": taught, "problem": problem}


@router.get("/{id}/team")
async def team_of_chat(chat: ChatId, caller: Main) -> shapes.TeamOfChat:
    """The chat's team in this folder, and whether it has changed since the chat began."""
    started = await started_of(caller.service.store, chat)
    entry = await asyncio.to_thread(caller.service.teams.entry_of, started)
    return {"file": entry.file, "name": entry.name, "changed": caller.service.teams.has_changed(entry, started)}


@router.get("/{id}/html", response_class=Response, responses={200: {"content": {"text/html": {}}}})
async def export_chat(chat: ChatId, caller: Anyone) -> Response:
    """The chat as one self-contained page."""
    return HTMLResponse(await (await caller.view(chat)).page(), headers={"content-disposition": "attachment"})
