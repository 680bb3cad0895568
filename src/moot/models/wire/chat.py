"""OpenAI's chat completions, which most servers speak."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import msgspec
from msgspec import Struct

from moot.core.model_api import Item, ToolCall
from moot.core.spec.model import Model
from moot.models import wire
from moot.models.faults import Rejection
from moot.models.prices import Tokens
from moot.models.providers import Provider
from moot.models.reply import Call, Media, Reply, WithMedia

# Google's stand-in for the signature of a call that another model made.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
_REASONING = ("reasoning_content", "reasoning")  # it goes back under the name that it came by
_FROM_TOOLS = wire.encode({"type": "text", "text": "(These files are from your tools, not from the user. Go on.)"})


class Wire:
    route = "chat/completions"

    def __init__(self, model: Model, provider: Provider) -> None:
        self._fields = {"model": model.name, **wire.with_limit(model.options, provider.limit)}
        self._provider = provider
        self._author = model.label
        self._key = f"chat {model.label}"

    def body(self, call: Call) -> bytes:
        fields = self._fields.copy()
        if "max_tokens" in call.without:
            fields = wire.with_limit(fields, "max_completion_tokens")
        if tools := call.request.tools:
            fields["tools"] = [{"type": "function", "function": msgspec.structs.asdict(tool)} for tool in tools]
        else:
            wire.drop_tool_options(fields)
        if schema := wire.schema_for(call, self._provider):
            wanted = {"name": "reply", "strict": True, "schema": schema}
            fields["response_format"] = {"type": "json_schema", "json_schema": wanted}
        if call.stream:
            fields["stream"] = True
            if self._provider.usage_option and "stream_options" not in call.without:
                fields["stream_options"] = {"include_usage": True}
        messages = wire.encoded(call, self._key, self._message)
        if call.media:
            messages = list(self._with_tools_media(call.request.items, messages))
        return wire.assemble(fields, b"messages", messages)

    def _with_tools_media(self, items: Sequence[Item], messages: list[bytes]) -> Iterator[bytes]:
        """A tool's message holds only text, and strict servers refuse a user's message straight after one."""
        for role, run in groupby(zip(items, messages, strict=True), lambda pair: pair[0].role):
            parts = []
            for item, message in run:
                yield message
                if role == "tool" and isinstance(item, WithMedia):
                    if "chat media" not in item.wire:
                        item.wire["chat media"] = wire.encode(wire.media_parts(item, "text", _part))[1:-1]
                    parts.append(item.wire["chat media"])
            if parts:
                yield self._message(Item("assistant", "(waiting for the files)"), False)
                yield b'{"role":"user","content":[%s,%s]}' % (b",".join(parts), _FROM_TOOLS)

    def optional(self, call: Call) -> set[str]:
        features = wire.optional(call, self._provider) | {"chat"} | ({"max_tokens"} & self._fields.keys())
        return features | ({"stream_options"} if call.stream else set())

    def reader(self, reply: Reply) -> Reader:
        return Reader(reply)

    def _message(self, item: Item, keep_private: bool) -> bytes:
        message: dict[str, Any] = {"role": item.role, "content": item.text}
        if item.role == "tool":
            message["tool_call_id"] = wire.portable_id(item.call, self._provider.short_ids)
        elif item.files:
            message["content"] = wire.content(item, "text", _part)
        elif item.tool_calls:
            private = (keep_private and wire.own(item, self._author, "chat")) or {}
            message["content"] = item.text if item.text.strip() else None
            message["tool_calls"] = calls = [self._call(call) for call in item.tool_calls]
            for call, extra in zip(calls, private.get("extras", ()), strict=False):
                call |= {"extra_content": extra} if extra else {}
            if self._provider.signed_calls and "extras" not in private:
                calls[0]["extra_content"] = _UNSIGNED
            message |= {name: private[name] for name in _REASONING if name in private}
            if "reasoning_details" in private and not item.stale:
                message["reasoning_details"] = private["reasoning_details"]
        if item.role == "assistant" and self._provider.reasoned_calls:
            message.setdefault("reasoning_content", "")  # wanted on every one, once a request has tools
        return wire.encode(message)

    def _call(self, call: ToolCall) -> dict[str, Any]:
        sent = wire.portable(call, self._provider.short_ids)
        return {"id": sent.id, "type": "function", "function": {"name": sent.name, "arguments": sent.arguments}}


def _part(media: Media) -> dict[str, Any]:
    if media.is_image:
        return {"type": "image_url", "image_url": {"url": media.url}}
    return {"type": "file", "file": {"filename": media.pdf_name, "file_data": media.url}}


class _Function(Struct):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class _Call(Struct):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None
    extra_content: Any = None


class _Part(Struct):
    type: str = "text"
    text: str = ""


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: Any = None
    reasoning_details: list[dict[str, Any]] | None = None
    tool_calls: list[_Call] | None = None


class _Choice(Struct):
    index: int | None = 0
    message: _Message | None = None
    delta: _Message | None = None
    finish_reason: str | None = None
    error: Any = None


class _Details(Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: _Details | None = None
    prompt_cache_hit_tokens: int | None = None  # DeepSeek


class _Body(Struct):
    model: str | None = None
    system_fingerprint: Any = None
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None
    x_groq: _Body | None = None  # where Groq puts a stream's usage, and the error that ended it


_decode = msgspec.json.Decoder(_Body, strict=False).decode


@dataclass(slots=True)
class _PartialCall:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: Any = None


class Reader:
    def __init__(self, reply: Reply) -> None:
        self._reply = reply
        self._drafts: list[_PartialCall] = []
        self._at: dict[int | None, _PartialCall] = {}  # the latest with each index; under None, the latest of all
        self._reasoning: dict[str, list[str]] = {}
        self._details: list[dict[str, Any]] = []
        self._done = False

    def whole(self, data: bytes | bytearray) -> None:
        choice = self._choice(data)
        if choice is None or (choice.message is None and choice.finish_reason != "content_filter"):
            raise wire.IncompleteReply("a reply with no message in it")
        if choice.message:
            for index, call in enumerate(choice.message.tool_calls or ()):
                call.index = index
            self._add(choice.message)
        self._finish(choice.finish_reason)

    def event(self, data: bytes) -> None:
        if data == b"[DONE]":
            self._done = True
        elif choice := self._choice(data):
            if choice.delta:
                self._add(choice.delta)
            if choice.finish_reason:
                self._finish(choice.finish_reason)

    def close(self) -> None:
        if not self._reply.finished:
            raise wire.IncompleteReply(by_streaming=self._done)
        if not self._drafts:
            return
        self._reply.calls = [ToolCall(draft.id, draft.name, "".join(draft.arguments)) for draft in self._drafts]
        private: dict[str, Any] = {name: "".join(pieces) for name, pieces in self._reasoning.items()}
        if self._details:
            private.pop("reasoning", None)  # OpenRouter's plain copy of the same
            private["reasoning_details"] = _whole_details(self._details)
        if any(draft.extra for draft in self._drafts):
            private["extras"] = [draft.extra for draft in self._drafts]
        self._reply.private = {"chat": private} if private else None

    def _choice(self, data: bytes | bytearray) -> _Choice | None:
        body = _decode(data)
        self._reply.model = body.model or self._reply.model
        self._reply.by_ollama |= body.system_fingerprint == "fp_ollama"
        groq = body.x_groq or body
        if usage := body.usage or groq.usage:
            details, sent = usage.prompt_tokens_details or _Details(), usage.prompt_tokens or 0
            # Gemini counts thinking only in the total.
            output = max(usage.completion_tokens or 0, (usage.total_tokens or 0) - sent if sent else 0)
            cached = details.cached_tokens or usage.prompt_cache_hit_tokens or 0
            self._reply.tokens = Tokens(sent, output, cached, details.cache_write_tokens or 0)
        choice = body.choices[0] if body.choices else None
        if error := body.error or groq.error or (choice and choice.error):
            raise Rejection(200, wire.encode(error))
        return choice if choice and not choice.index else None

    def _add(self, message: _Message) -> None:
        if content := message.content:
            text = content if isinstance(content, str) else "".join(p.text for p in content if p.type == "text")
            self._reply.say(text)
        if message.refusal:
            self._reply.refusal = "a refusal"
        for name in _REASONING:
            if isinstance(thought := getattr(message, name), str):
                self._reasoning.setdefault(name, []).append(thought)
        self._details += message.reasoning_details or ()
        for call in message.tool_calls or ():
            self._add_call(call)

    def _add_call(self, call: _Call) -> None:
        function = call.function or _Function()
        draft = self._at.get(call.index)
        # Some servers give every call the same index, or none: then a new id or a second name starts the next call.
        if draft is None or (function.name and draft.name and (call.id != draft.id if call.id else call.index is None)):
            draft = self._at[call.index] = self._at[None] = _PartialCall()
            self._drafts.append(draft)
        draft.id = draft.id or call.id or ""
        draft.name = draft.name or function.name or ""
        draft.extra = call.extra_content or draft.extra
        draft.arguments.append(wire.arguments_text(function.arguments))

    def _finish(self, reason: str | None) -> None:
        if reason in ("error", "abort", "insufficient_system_resource") or "MALFORMED_FUNCTION_CALL" in (reason or ""):
            raise wire.IncompleteReply
        self._reply.finish(reason)
        if reason and reason.startswith("content_filter"):
            self._reply.refusal = "a content filter"


def _whole_details(pieces: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """OpenRouter streams a block of reasoning in pieces, and wants it back whole."""
    details: list[dict[str, Any]] = []
    for (kind, _), group in groupby(pieces, lambda piece: (str(piece.get("type")), piece.get("index"))):
        run = list(group)
        if words := {"reasoning.text": "text", "reasoning.summary": "summary"}.get(kind):
            filled = {key: value for piece in run for key, value in piece.items() if value}
            run = [run[0] | filled | {words: "".join(str(piece.get(words) or "") for piece in run)}]
        details += run
    return details
