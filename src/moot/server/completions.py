"""Each team as a model, for programs that speak OpenAI's chat protocol. A request is one new chat."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import AsyncGenerator
from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field
from starlette.responses import JSONResponse, Response

from moot.core import events as ev
from moot.core.accept import awaited
from moot.core.chat import Chat, Result
from moot.core.errors import InputError, MootError
from moot.core.members import USER
from moot.core.state import State
from moot.server import streams
from moot.server.access import Anyone, Caller
from moot.server.errors import error_json, refusal
from moot.server.shapes import Name
from moot.service.following import follow

router = APIRouter(prefix="/v1", tags=["OpenAI-compatible"])

# No member is known to have said what a front end sends back, so the user recounts it.
_LABELS = {"user": "", "system": "Instructions: ", "developer": "Instructions: ", "assistant": "The team answered: "}
_ONCE = {"x-should-retry": "false"}  # OpenAI's clients would otherwise have the whole chat run again
_MAX_WAIT = 86400.0  # the client's next request is a new chat, so most waits are never answered


class Part(BaseModel):
    type: str
    text: str = ""


class Turn(BaseModel):
    role: str
    content: str | list[Part] | None = None

    @property
    def text(self) -> str:
        if not isinstance(self.content, list):
            return self.content or ""
        if other := next((part.type for part in self.content if part.type != "text"), None):
            raise InputError(f"a team reads only text, and a message has a part of type {other[:40]!r}")
        return "\n".join(part.text for part in self.content)


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class Asked(BaseModel):
    """Other fields, such as `temperature` and `tools`, are ignored: the team's file sets those."""

    model: Name
    messages: list[Turn] = Field(min_length=1)
    stream: bool | None = None
    stream_options: StreamOptions | None = None


def _model(name: str) -> dict[str, Any]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "moot"}


@router.get("/models")
async def list_models(caller: Anyone) -> dict[str, Any]:
    """Each team by its name, or by its file where two share a name."""
    entries = await asyncio.to_thread(caller.desk.folder.listing)
    names = [entry.name for entry in entries]
    working = [entry.name if names.count(entry.name) == 1 else entry.file for entry in entries if not entry.errors]
    return {"object": "list", "data": [_model(name) for name in working]}


@router.get("/models/{name:path}")
async def read_model(name: str, caller: Anyone) -> dict[str, Any]:
    await asyncio.to_thread(caller.desk.folder.find, name)
    return _model(name)


@router.post("/chat/completions", responses={200: {"content": {"application/json": {}, "text/event-stream": {}}}})
async def complete(body: Asked, caller: Anyone, request: Request) -> Response:
    """The team's answer. A stream has the members' messages as `reasoning_content` first. `id` is the chat's."""
    *earlier, last = body.messages
    if last.role != "user":
        raise InputError("the last of `messages` must have the role `user`")
    history = [
        {"speaker": USER, "text": _LABELS[one.role] + one.text} for one in earlier if one.role in _LABELS and one.text
    ]
    caller.streams.admit()
    chat = await caller.desk.start(body.model, last.text, history=history, origin=caller.role, max_wait=_MAX_WAIT)
    head = {"id": chat, "created": int(time.time()), "model": body.model}
    cut = f"the server is stopping or has lost its store; chat {chat} is kept, so do not send this again"
    if body.stream:
        with_usage = bool(body.stream_options and body.stream_options.include_usage)
        return streams.EventStream(
            caller.streams, _chunks(caller, head, with_usage), streams.message(error_json(503, cut))
        )
    rest = None
    with contextlib.suppress(MootError):
        rest = await caller.streams.hold(request.receive, _rested(caller, chat))
    if rest is None:
        return refusal(503, cut, headers=_ONCE)
    if rest.status == "failed":
        return refusal(502, _failure(rest), headers=_ONCE)
    message = {"role": "assistant", "content": _content(rest)}
    choice = {"index": 0, "message": message, "finish_reason": _finish(rest)}
    return JSONResponse(
        {**head, "object": "chat.completion", "choices": [choice], "usage": _usage(rest), **_standing(rest)}
    )


async def _talk(caller: Caller, chat: str) -> AsyncGenerator[str | Chat, None]:
    """What members say, and last the chat at rest. If the client leaves first, nobody is left to pay for."""
    desk, state = caller.desk, State()
    try:
        async with contextlib.aclosing(follow(desk.store, chat, stay=True)) as batches:
            async for batch in batches:
                said = ""
                for number, event in batch:
                    if number is not None and not isinstance(event, ev.Live | Result):
                        state.apply(event)
                        if isinstance(event, ev.Said) and event.speaker != USER:
                            said += f"{event.speaker}: {event.text}\n\n"
                if said or not batch:
                    yield said
                if state.stop or state.waiting:
                    break
    finally:
        if not (state.stop or state.waiting or caller.streams.closing):
            with contextlib.suppress(MootError):
                await desk.cancel(chat, "the client left before the answer")
    yield Chat(state)


async def _rested(caller: Caller, chat: str) -> Chat:
    async with contextlib.aclosing(_talk(caller, chat)) as talk:
        return await anext(one async for one in talk if isinstance(one, Chat))


async def _chunks(caller: Caller, head: dict[str, Any], with_usage: bool) -> AsyncGenerator[bytes, None]:
    def chunk(rest: Chat | None = None, **delta: str) -> bytes:
        choice = {"index": 0, "delta": delta, "finish_reason": rest and _finish(rest)}
        return streams.message({**head, "choices": [choice], **(_standing(rest) if rest else {})})

    head = {**head, "object": "chat.completion.chunk"}
    opening = chunk(role="assistant", content="")
    async with contextlib.aclosing(_talk(caller, head["id"])) as talk:
        async for one in talk:
            if isinstance(one, str):
                yield opening + (chunk(reasoning_content=one) if one else streams.KEEP_ALIVE)
            elif one.status == "failed":
                yield opening + streams.message(error_json(502, _failure(one)))
            else:
                usage = streams.message({**head, "choices": [], "usage": _usage(one)}) if with_usage else b""
                yield opening + chunk(content=_content(one)) + chunk(one) + usage + b"data: [DONE]\n\n"
            opening = b""


def _content(chat: Chat) -> str:
    if waiting := chat.waiting:
        asked = [one.text for one in chat.messages if one.speaker != USER and one.text]
        if waiting.need == "reply" and asked:
            return asked[-1]
        return f"Chat {chat.id} needs a person, in the studio or through the API. It waits for {awaited(waiting)}"
    return chat.answer or f"The team stopped with no answer: {chat.stop and chat.stop.detail}"


def _standing(chat: Chat) -> dict[str, Any]:
    result = chat.to_dict()
    return {"moot": {key: result[key] for key in ("status", "complete", "stop", "waiting")}}


def _failure(chat: Chat) -> str:
    return f"chat {chat.id} failed, and can be resumed: {chat.stop and chat.stop.detail}"


def _finish(chat: Chat) -> str:
    return "stop" if chat.complete or chat.waiting else "length"


def _usage(chat: Chat) -> dict[str, Any]:
    usage = chat.usage
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }
