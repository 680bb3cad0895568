"""Each team as a model, for programs that speak OpenAI's chat protocol. A request is one chat."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import secrets
import time
from collections import Counter
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from typing import Any

import msgspec
from fastapi import APIRouter, Request
from pydantic import BaseModel, Field
from starlette.responses import Response

from moot.core.decide.accept import awaited
from moot.core.errors import MootError, TeamError, UnavailableError
from moot.core.log import events as ev
from moot.core.log.chat import Chat, Result
from moot.core.log.result import waiting_json
from moot.core.log.state import State
from moot.core.model_api import Usage
from moot.core.names import USER
from moot.server import streams, uploads
from moot.server.access import Anyone
from moot.server.caller import Caller
from moot.server.errors import error_json, refusal
from moot.server.idempotency import Fingerprint, Key, MaybeKey, start_once
from moot.server.prompts import Turn, answer_without_team, read_request
from moot.server.retries import LEFT, Attempt, Listener
from moot.server.shapes import Name
from moot.server.views import View
from moot.service.chats.following import follow
from moot.studio.public_events import Outcome

router = APIRouter(prefix="/v1", tags=["OpenAI-compatible"])

_ONCE = {"x-should-retry": "false"}
_SOON = {"retry-after": "5"}  # time for a server to start again
_MAX_WAIT = 86400.0  # the client's next request is a new chat, so most waits are never answered


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class CompletionRequest(BaseModel):
    """Other fields, such as `temperature` and `tools`, are ignored: the team's file sets those."""

    model: Name
    messages: list[Turn] = Field(min_length=1)
    stream: bool | None = None
    stream_options: StreamOptions | None = None


def _model(name: str) -> dict[str, Any]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "moot"}


@router.get("/models")
async def list_models(caller: Anyone) -> dict[str, Any]:
    """Each team by its name. Two that share a name are listed by their files, for the main token alone."""
    entries = await asyncio.to_thread(caller.service.teams.listing)
    names = Counter(entry.name for entry in entries)
    offered = [one for one in entries if not one.errors and (names[one.name] == 1 or caller.role == "main")]
    return {"object": "list", "data": [_model(one.name if names[one.name] == 1 else one.file) for one in offered]}


@router.get("/models/{name:path}")
async def read_model(name: str, caller: Anyone) -> dict[str, Any]:
    if errors := (await asyncio.to_thread(caller.service.teams.find, name)).errors:
        raise TeamError(errors)
    return _model(name)


@router.post("/chat/completions", responses={200: {"content": {"application/json": {}, "text/event-stream": {}}}})
async def complete(
    body: CompletionRequest, caller: Anyone, request: Request, fingerprint: Fingerprint, key: MaybeKey
) -> Response:
    """The team's answer. A stream has the members' messages as `reasoning_content` first. `id` is the chat's."""
    if (text := answer_without_team(body.messages)) is not None:
        await read_model(body.model, caller)
        return _at_once(_Reply(body, f"no-chat-{secrets.token_hex(6)}"), _Answer(text))
    attempt = Attempt.of(caller.role, caller.name, fingerprint, request.headers)
    chat = await _chat_for(body, caller, request, attempt, key)
    reply, talk = _Reply(body, chat), _talk(caller, chat, await caller.retries.listen(chat), attempt.grace)
    cut = f"the server is stopping or has lost its store; chat {chat} is kept, so do not send this again"
    if body.stream:
        return streams.EventStream(caller.streams, _chunks(reply, talk), streams.message(error_json(503, cut)))
    rest = None
    with contextlib.suppress(MootError):
        rest = await caller.streams.hold(request.receive, _rested(talk))
    if rest is None:
        return refusal(503, cut, headers=_SOON if attempt.grace else _ONCE)  # only a retry that says so can be joined
    return refusal(502, rest.content, headers=_ONCE) if rest.failed else _at_once(reply, rest)


async def _chat_for(
    body: CompletionRequest, caller: Caller, request: Request, attempt: Attempt, key: Key | None
) -> str:
    task, given, history = read_request(body.messages)
    files = await uploads.decoded(given)
    admit = functools.cache(caller.streams.admit)  # once: before a new chat is stored, or else before one is joined

    async def still_wanted() -> None:
        if await request.is_disconnected():  # its retry may have started the chat on another replica already
            raise UnavailableError("the client left while the team was loading")

    async def start(id: str | None) -> str:
        admit()
        return await caller.start(
            body.model, task, id=id, files=files, history=history, max_wait=_MAX_WAIT, last_check=still_wanted
        )

    chat = await (start_once(caller, key, None, start) if key else caller.retries.chat_for(attempt, start))
    admit()
    return chat


async def _talk(caller: Caller, chat: str, listener: Listener, grace: float) -> AsyncGenerator[str | _Answer, None]:
    """What members say, and last the answer. Their messages are the same in every view."""
    state, rests = State(), False
    try:
        view = await caller.view(chat)
        async with contextlib.aclosing(follow(caller.store, chat, stay=True)) as batches:
            async for batch in batches:
                said = ""
                for number, event in batch:
                    if number is not None and not isinstance(event, ev.Live | Result):
                        state.apply(event)
                        if isinstance(event, ev.Said) and event.speaker != USER:
                            said += f"{event.speaker}: {event.text}\n\n"
                if said or not batch:
                    yield said
                if state.stop and (state.stop.reason, state.stop.detail) == ("cancelled", LEFT):
                    await caller.service.resume(chat)  # this retry came late
                elif rests := bool(state.stop or state.waiting):
                    break
    finally:
        if not rests:
            with contextlib.suppress(MootError):
                await caller.retries.leave(listener, None if caller.streams.closing else grace)
    yield _Answer.of(Chat(state), view)


async def _rested(talk: AsyncGenerator[str | _Answer, None]) -> _Answer:
    async with contextlib.aclosing(talk):
        return await anext(one async for one in talk if isinstance(one, _Answer))


async def _chunks(reply: _Reply, talk: AsyncGenerator[str | _Answer, None]) -> AsyncGenerator[bytes, None]:
    opening = reply.opening()
    async with contextlib.aclosing(talk):
        async for one in talk:
            if isinstance(one, str):
                yield opening + (reply.chunk(reasoning_content=one) if one else streams.KEEP_ALIVE)
            elif one.failed:
                yield opening + streams.message(error_json(502, one.content))
            else:
                yield opening + reply.ending(one)
            opening = b""


def _at_once(reply: _Reply, answer: _Answer) -> Response:
    if reply.asked.stream:
        return Response(reply.opening() + reply.ending(answer), media_type="text/event-stream")
    return Response(msgspec.json.encode(reply.whole(answer)), media_type="application/json")


@dataclass(frozen=True)
class _Answer:
    content: str
    finish_reason: str = "stop"
    usage: Usage = field(default_factory=Usage)
    extra: dict[str, Any] = field(default_factory=dict)
    failed: bool = False

    @classmethod
    def of(cls, chat: Chat, view: View) -> _Answer:
        stop, waits = chat.stop and view.stop(chat.stop), [view.wait(one) for one in chat.waits]
        if stop and chat.status == "failed":
            return cls(f"chat {chat.id} failed, and can be resumed: {stop.detail}", failed=True)
        standing = {
            "status": chat.status,
            "complete": chat.complete,
            "stop": Outcome.of(chat, stop).stop,
            "waiting": waiting_json(waits[0]) if waits else None,
            "waits": [waiting_json(one) for one in waits],
        }
        finish = "length" if stop and not chat.complete else "stop"
        return cls(_content(chat, stop, waits), finish, chat.usage, {"moot": standing})


class _Reply:
    """OpenAI's shapes for an answer."""

    def __init__(self, asked: CompletionRequest, id: str) -> None:
        self.asked, self._head = asked, {"id": id, "created": int(time.time()), "model": asked.model}

    def whole(self, answer: _Answer) -> dict[str, Any]:
        message = {"role": "assistant", "content": answer.content}
        choices = [{"index": 0, "message": message, "finish_reason": answer.finish_reason}]
        return {**self._head, "object": "chat.completion", "choices": choices, **_usage(answer.usage), **answer.extra}

    def opening(self) -> bytes:
        return self.chunk(role="assistant", content="")

    def chunk(self, **delta: str) -> bytes:
        return self._event(choices=[{"index": 0, "delta": delta, "finish_reason": None}])

    def ending(self, answer: _Answer) -> bytes:
        last = self._event(choices=[{"index": 0, "delta": {}, "finish_reason": answer.finish_reason}], **answer.extra)
        options = self.asked.stream_options
        usage = self._event(choices=[], **_usage(answer.usage)) if options and options.include_usage else b""
        return self.chunk(content=answer.content) + last + usage + b"data: [DONE]\n\n"

    def _event(self, **fields: Any) -> bytes:
        return streams.message({**self._head, "object": "chat.completion.chunk", **fields})


def _content(chat: Chat, stop: ev.Stopped | None, waits: list[ev.Waiting]) -> str:
    if waits:
        asked = [one.text for one in chat.messages if one.speaker != USER and one.text]
        first, *others = waits
        # A human member who speaks beside others has not been asked anything by the last message.
        if first.need == "reply" and asked and not others and (first.on == USER or not first.turn_id):
            return asked[-1]
        needs = "; and for ".join(map(awaited, waits))
        return f"Chat {chat.id} needs a person, in the studio or through the API. It waits for {needs}"
    return chat.answer or f"The team stopped with no answer: {stop and stop.detail}"


def _usage(usage: Usage) -> dict[str, Any]:
    counts = {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }
    return {"usage": counts}
