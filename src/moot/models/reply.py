"""One attempt at a model call: what is asked, and the reply as it builds up."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from msgspec import Struct

from moot.core.model_api import CallDetails, Completion, Item, Private, Request, ToolCall
from moot.models.prices import Tokens

_MOST_TOKENS = 2**31  # in one call
# Why a reply may end before it is whole. Gateways pass on their upstream's word, so every protocol knows them all.
_CUT_OFF = frozenset(
    "length model_length max_tokens max_output_tokens max_messages model_context_window_exceeded pause_turn "
    "incomplete steered reasoning_deadline_exceeded".split()
)


class Media(Struct, frozen=True):
    """An image or a PDF, and the words that go before it."""

    caption: str
    name: str
    type: str
    data: bytes

    @property
    def is_image(self) -> bool:
        return self.type.startswith("image/")

    @property
    def pdf_name(self) -> str:
        """OpenAI goes by the ending."""
        return self.name if self.name.endswith(".pdf") else f"{self.name}.pdf"

    @property
    def base64(self) -> str:
        return b64encode(self.data).decode()

    @property
    def url(self) -> str:
        return f"data:{self.type};base64,{self.base64}"


class WithMedia(Item):
    media: Sequence[Media] = ()


class Call(Struct):
    """What lasts from one attempt to the next."""

    request: Request
    show: Callable[[str], None] | None
    stream: bool
    without: frozenset[str] = frozenset()  # features that the server has refused
    has_fallback: bool = False
    strays: int = 0  # replies that the server found not to fit the schema
    media: bool = False  # some of its items are `WithMedia`


class Reply(Struct):
    show: Callable[[str], None] | None
    parts: list[str] = []
    calls: list[ToolCall] = []
    private: dict[str, Any] | None = None  # by protocol
    tokens: Tokens | None = None
    finished: bool = False
    truncated: bool = False
    accepted: bool = False  # the provider may be working on it, and so may bill the prompt although no reply comes
    should_retry: bool | None = None  # if the server says
    by_ollama: bool = False
    refusal: str | None = None
    model: str | None = None  # as the server names it
    server: tuple[str | None, int | None] = (None, None)  # host and port

    def say(self, text: str) -> None:
        if text:
            self.parts.append(text)
            if self.show:
                self.show(text)

    @contextmanager
    def in_one_piece(self) -> Iterator[None]:
        """What is said in this block is shown together."""
        show, pieces = self.show, list[str]()
        self.show = pieces.append
        try:
            yield
        finally:
            self.show = show
        if show and pieces:
            show("".join(pieces))

    def settle(self, text: str) -> None:
        """The reply's whole text, which takes the place of what was streamed."""
        if not self.parts:
            self.say(text)
        self.parts = [text]

    def finish(self, *reasons: object) -> None:
        """The server says that the reply has ended, and why."""
        self.finished = True
        for reason in reasons:
            self.truncated |= str(reason).lower() in _CUT_OFF

    def completion(self, author: str) -> Completion:
        text = "".join(self.parts)
        if not self.calls:
            return Completion(text, truncated=self.truncated)
        private = Private(author, self.private) if self.private else None
        return Completion(text, tuple(_with_ids(self.calls)), private, self.truncated)

    def details(self, tokens: Tokens) -> CallDetails:
        reason = "length" if self.truncated else "tool_calls" if self.calls else "stop"
        reason = "content_filter" if self.refusal else reason
        model = self.model[:200] if self.model else None
        return CallDetails(reason if self.finished else None, model, *self.server, tokens.written)

    def spent(self, request: Request) -> Tokens:
        """What the server reported, or else a guess of four bytes a token, so that budgets still bind."""
        possible = self.tokens and min(self.tokens) >= 0 and max(self.tokens) < _MOST_TOKENS
        told = self.tokens if self.tokens and possible else Tokens()
        if told.input and (self.finished or told.output > 1):
            return told
        if not (self.finished or self.parts or self.accepted):
            return told
        output = _guess([*self.parts, *(call.name + call.arguments for call in self.calls)])
        if told.input:
            return told._replace(output=output)
        return Tokens(guess_prompt(request), told.output or output)


def guess_prompt(request: Request) -> int:
    texts = [item.text for item in request.items]
    texts += [call.arguments for item in request.items for call in item.tool_calls]
    return _guess(texts + [f"{tool.name}{tool.description}{tool.parameters}" for tool in request.tools])


def _guess(texts: Iterable[str]) -> int:
    return (len("".join(texts).encode(errors="replace")) + 3) // 4


def _with_ids(calls: list[ToolCall]) -> Iterable[ToolCall]:
    from uuid import uuid4

    seen = {""}
    for call in calls:
        name = f"call_{uuid4().hex[:16]}" if call.id in seen else call.id
        seen.add(name)
        yield ToolCall(name, call.name, call.arguments if call.arguments.strip() else "{}")
