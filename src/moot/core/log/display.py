"""A chat as a notebook shows it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from moot.core.log.events import Stopped, Waiting
from moot.core.log.messages import Message, ToolUse
from moot.core.model_api import Usage
from moot.core.names import USER
from moot.core.text import markup
from moot.core.text.counting import count
from moot.core.text.markup import aside, block, bold, line, text

_FIRST, _LAST = 5, 35  # messages of a long chat
_MESSAGE_CHARS = 4_000
_LISTED = 10  # calls of a turn, and waits


def chat_html(
    team: str, id: str, messages: Sequence[Message], stop: Stopped | None, waits: Sequence[Waiting], usage: Usage
) -> str:
    skipped = max(len(messages) - _FIRST - _LAST, 0)
    shown = [*messages[:_FIRST], *messages[_FIRST + skipped :]]
    speakers = list(dict.fromkeys(one.speaker for one in shown if one.speaker != USER))
    colours = {name: markup.COLOURS[index % len(markup.COLOURS)] for index, name in enumerate(speakers)}
    blocks = [block(colours.get(one.speaker, markup.GREY), *_message(one)) for one in shown]
    if skipped:
        blocks.insert(_FIRST, line(aside(f"… {skipped:,} more, which chat.messages has …")))
    cost = f", ${usage.usd:,.4f}" if usage.usd else ""
    facts = f"chat {id}, {count(len(messages), 'message')}, {usage.tokens:,} tokens{cost}"
    return markup.frame(line(bold(team), aside(facts)), *blocks, *_standing(stop, waits))


def _message(message: Message) -> Iterator[str]:
    why = ""
    if chosen := message.chosen:
        method = chosen.by.replace("_", " ")
        why = aside(chosen.why if chosen.why.startswith(method) else f"{method}: {chosen.why}")
    yield line(bold(message.speaker), why)
    yield from (line(aside(_call(use), 600)) for use in message.tool_calls[:_LISTED])
    if (more := len(message.tool_calls) - _LISTED) > 0:
        yield line(aside(f"… and {more:,} more calls"))
    yield line(text(message.text, _MESSAGE_CHARS))
    files = dict.fromkeys([*(one for use in message.tool_calls[:_LISTED] for one in use.files), *message.files])
    yield from (line(aside(f"file: {one}")) for one in files)
    if message.error is not None:
        yield line(aside(f"skipped: {message.error}"))
    if message.truncated:
        yield line(aside("cut short"))
    if message.vote:
        yield line(aside(f"votes for {message.vote}"))


def _call(use: ToolUse) -> str:
    decision = ""
    if use.approval:
        decision = f", {'approved' if use.approval.approved else 'refused'} by {use.approval.by or 'a person'}"
    return f"{use.name} {use.arguments}{decision} → {use.result}"


def _standing(stop: Stopped | None, waits: Sequence[Waiting]) -> Iterator[str]:
    if stop:
        word, colour = ("Complete", markup.GOOD) if stop.complete else ("Incomplete", markup.WARN)
        word, colour = ("Failed", markup.BAD) if stop.reason == "error" else (word, colour)
        yield block(colour, line(bold(f"{word}:"), text(stop.detail, 1000), aside(f"({stop.reason})")))
    elif not waits:
        yield block(markup.WARN, line(bold("Not finished")))
    for wait in waits[:_LISTED]:
        call = aside(f"{wait.call.name} {wait.call.arguments}", _MESSAGE_CHARS) if wait.call else ""
        heading = line(bold(f"Waiting on {wait.on}:"), text(wait.why, 1000), aside(f"({wait.need}, wait {wait.id})"))
        yield block(markup.WARN, heading, line(call))
    if len(waits) > _LISTED:
        yield line(aside(f"… {len(waits) - _LISTED:,} more, which chat.waits has"))
