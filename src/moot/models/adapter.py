"""Any model that pydantic-ai knows, written `pydantic-ai:PROVIDER:MODEL`."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import Any

from moot.core.errors import Fault, ModelError
from moot.core.extras import missing_extra
from moot.core.model_api import Item, ToolCall
from moot.core.spec.model import Model
from moot.core.text.credentials import SHORTEST, keys_among
from moot.models import wire
from moot.models.endpoint import printable, server_of
from moot.models.faults import ADVICE, Failure, Rejection, should_retry
from moot.models.prices import Tokens
from moot.models.providers import PROVIDERS
from moot.models.reply import Call, Reply, WithMedia
from moot.models.silence_timer import SilenceTimer

try:
    from pydantic_ai import exceptions, messages
    from pydantic_ai.direct import model_request, model_request_stream
    from pydantic_ai.models import ModelRequestParameters, infer_model
    from pydantic_ai.tools import ToolDefinition
except ImportError:
    raise ModelError("model", missing_extra("a pydantic-ai model", "providers")) from None

_FAULTS: dict[type[Exception], Fault] = {
    exceptions.ModelQuotaExceededError: "quota",
    exceptions.ModelAuthenticationError: "key",
    exceptions.ModelNotFoundError: "model",
    exceptions.ModelContextWindowExceededError: "context",
    exceptions.ContentFilterError: "filter",
    exceptions.UserError: "request",
}


class Adapter:
    address = "pydantic-ai"
    reads = ("image", "pdf")

    def __init__(self, model: Model) -> None:
        self._model = model
        # moot does the retrying, so that each attempt is counted.
        self._settings: Any = {"max_retries": 0, **model.options}
        if model.headers:
            self._settings["extra_headers"] = dict(model.headers)
        # Which variable holds the key is pydantic-ai's business, so hide all that might.
        headers = [value for value in model.headers.values() if len(value) >= SHORTEST]
        self._secrets = (*keys_among(os.environ).values(), *headers)
        try:
            infer_model(model.name)
            return
        except (exceptions.UserError, ImportError, ValueError) as error:
            said = printable(str(error), self._secrets)
        raise ModelError("key" if "environment variable" in said else "model", f"{model.label}: {said}")

    async def attempt(self, call: Call, reply: Reply) -> None:
        silence = SilenceTimer(self._model, PROVIDERS["pydantic-ai"], call, reply)
        try:
            _read(await self._ask(call, reply, silence), reply)
            return
        except TimeoutError:
            failure = Failure("outage", f"{self._model.label} timed out after {silence}.")
            failure.silent = reply.accepted = True
        except Exception as error:  # a malformed body can surface from the SDKs as almost anything
            failure = self._failure(error, reply)
        raise failure  # out here, so that it carries no context that might hold a key

    async def _ask(self, call: Call, reply: Reply, silence: SilenceTimer) -> messages.ModelResponse:
        tools = [
            ToolDefinition(name=tool.name, description=tool.description, parameters_json_schema=tool.parameters)
            for tool in call.request.tools
        ]
        extras: dict[str, Any] = {
            "model_settings": self._settings,
            "model_request_parameters": ModelRequestParameters(function_tools=tools),
        }
        history = [self._message(item) for item in call.request.items]
        # A client for each call, because pydantic-ai's belong to one event loop and have to be closed.
        async with infer_model(self._model.name) as model:
            if model.base_url:
                reply.server = server_of(model.base_url)
            with silence:
                if not call.stream:
                    return await model_request(model, list(_merged(history)), **extras)
                async with model_request_stream(model, list(_merged(history)), **extras) as stream:
                    async for event in stream:
                        reply.say(_text_of(event))
                        silence.heard(progress=True)
            response = stream.get()
        if not _said_it_finished(model, response):
            call.stream = False  # a whole body cannot be cut short unnoticed
            raise exceptions.UnexpectedModelBehavior("it sent only part of a reply")
        return response

    def _message(self, item: Item) -> messages.ModelMessage:
        if item.role == "system":
            return messages.ModelRequest([messages.SystemPromptPart(item.text)])
        if item.role == "user":
            return messages.ModelRequest([messages.UserPromptPart(_content(item))])
        if item.call:
            call = wire.portable(item.call)
            return messages.ModelRequest([messages.ToolReturnPart(call.name, _content(item), call.id)])
        calls = [messages.ToolCallPart(c.name, c.arguments, c.id) for c in map(wire.portable, item.tool_calls)]
        if not item.stale and (kept := wire.own(item, self._model.label, "pydantic-ai")):
            [original] = messages.ModelMessagesTypeAdapter.validate_json(kept)
            ids = [part.tool_call_id for part in original.parts if isinstance(part, messages.ToolCallPart)]
            if ids == [call.tool_call_id for call in calls]:
                return original
        return messages.ModelResponse([*([messages.TextPart(item.text)] if item.text.strip() else []), *calls])

    def _failure(self, error: Exception, reply: Reply) -> Failure:
        fault = next((fault for kind, fault in _FAULTS.items() if isinstance(error, kind)), None)
        # pydantic-ai itself refuses the kinds of file that it cannot send to a provider.
        status = 400 if type(error) in (exceptions.UserError, NotImplementedError, RuntimeError) else 0
        unexplained, said = False, str(error)
        if isinstance(error, exceptions.ModelHTTPError):
            rejection = Rejection(error.status_code, json.dumps(error.body, default=str).encode())
            # moot's own reading comes first, as pydantic-ai may take a rate limit's words for an overflow.
            fault = (rejection.fault == "request" and fault) or rejection.fault
            unexplained = fault == "request" and rejection.unexplained
            status, said = rejection.status, rejection.message
            reply.should_retry = should_retry(error.headers or {})
        fault = fault or "outage"
        failure = Failure(fault, f"{self._model.label} failed: {printable(str(error), self._secrets)}.", ADVICE[fault])
        failure.wait, failure.unexplained = getattr(error, "retry_after", None), unexplained
        failure.status, failure.said = status, printable(said, self._secrets)
        return failure


def _text_of(event: messages.ModelResponseStreamEvent) -> str:
    if isinstance(event, messages.PartStartEvent) and isinstance(event.part, messages.TextPart):
        return event.part.content
    if isinstance(event, messages.PartDeltaEvent) and isinstance(event.delta, messages.TextPartDelta):
        return event.delta.content_delta
    return ""


def _content(item: Item) -> str | list[messages.UserContent]:
    if not isinstance(item, WithMedia):
        return item.text
    pairs = ((one.caption, messages.BinaryContent(one.data, media_type=one.type)) for one in item.media)
    return [*(part for pair in pairs for part in pair), item.text]


def _said_it_finished(model: object, response: messages.ModelResponse) -> bool:
    # pydantic-ai makes up a finish reason for chat completions. The class is named, as its SDK may not be installed.
    if any(kind.__name__ == "OpenAIChatModel" for kind in type(model).__mro__):
        return bool(_own_reason(response)) or response.finish_reason != "stop"
    return bool(_own_reason(response) or response.finish_reason)


def _own_reason(response: messages.ModelResponse) -> object:
    """Why the reply ended, in the provider's word. pydantic-ai has none of its own for some, such as `pause_turn`."""
    return (response.provider_details or {}).get("finish_reason")


def _merged(history: list[messages.ModelMessage]) -> Iterator[messages.ModelMessage]:
    """pydantic-ai expects requests and responses in turn."""
    parts: list[messages.ModelRequestPart] = []
    for message in history:
        if isinstance(message, messages.ModelRequest):
            parts += message.parts
        else:
            yield from (messages.ModelRequest(parts), message)
            parts = []
    yield messages.ModelRequest(parts)


def _read(response: messages.ModelResponse, reply: Reply) -> None:
    usage, reply.model = response.usage, response.model_name
    cache = usage.cache_read_tokens, usage.cache_write_tokens, getattr(usage, "cache_write_1h_tokens", 0)
    reply.tokens = Tokens(usage.input_tokens, usage.output_tokens, *cache)
    if response.finish_reason == "error" or response.state not in ("complete", "suspended"):
        raise exceptions.UnexpectedModelBehavior("it sent only part of a reply")
    if not reply.parts:
        reply.say(response.text or "")
    reply.calls = [ToolCall(c.tool_call_id, c.tool_name, wire.arguments_text(c.args)) for c in response.tool_calls]
    if reply.calls:
        reply.private = {"pydantic-ai": messages.ModelMessagesTypeAdapter.dump_json([response]).decode()}
    reply.finish(response.finish_reason, _own_reason(response))
    if response.finish_reason == "content_filter":
        reply.refusal = "a content filter"
