"""A chat as users read it: a snapshot, and its result JSON."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal

import msgspec
from msgspec.structs import asdict, astuple, replace

from moot.core import events as ev
from moot.core.messages import Message, ToolUse
from moot.core.ports import Usage
from moot.core.state import State

Status = Literal["running", "waiting", "finished", "failed"]


class ChatUsage(Usage, frozen=True, kw_only=True):
    """The whole chat's usage, and its parts."""

    manager: Usage
    members: Mapping[str, Usage]


def status_of(state: State) -> Status:
    if state.stop:
        return "failed" if state.stop.reason == "error" else "finished"
    return "waiting" if state.waiting else "running"


class Chat:
    """One conversation at one moment. Changing it changes nothing in the chat."""

    def __init__(self, state: State) -> None:
        self.id = state.started.id
        self.team = state.started.team
        self.created = state.started.at
        self.status = status_of(state)
        self.stop = state.stop
        self.waiting = state.waiting
        self.answer = state.answer
        self.seconds = state.seconds
        unfinished = (*state.abandoned, state.turn) if state.turn and state.turn.rounds else state.abandoned
        self.unfinished = [
            Message(t.number, t.speaker, "", t.chosen, uses) for t in unfinished if (uses := t.tool_uses())
        ]
        # Copies are made on first use, so a snapshot costs the same however long the chat.
        self._messages, self._count = state.messages, len(state.messages)
        self._variables, self._usage = state.variables, dict(state.usage)

    @property
    def complete(self) -> bool:
        """Whether the chat ended because its work was done, rather than at a limit."""
        return self.stop is not None and self.stop.reason in ev.COMPLETE

    @property
    def last(self) -> Message:
        return _copied(self._messages[self._count - 1])

    @cached_property
    def messages(self) -> list[Message]:
        return [m if m.data is None else _copied(m) for m in self._messages[: self._count]]

    @cached_property
    def variables(self) -> dict[str, Any]:
        return copy.deepcopy(self._variables)

    @cached_property
    def usage(self) -> ChatUsage:
        members = {name: usage for name, usage in self._usage.items() if name is not None}
        total = sum(self._usage.values(), Usage())
        return ChatUsage(*astuple(total), manager=self._usage.get(None, Usage()), members=members)

    def to_dict(self) -> dict[str, Any]:
        """The result JSON. It can be given back to a team as `history`."""
        members = {name: asdict(usage) for name, usage in self.usage.members.items()}
        return {
            "id": self.id,
            "status": self.status,
            "complete": self.complete,
            "stop": self.stop and asdict(self.stop),
            "answer": self.answer,
            "variables": copy.deepcopy(self._variables),
            "waiting": self.waiting and _waiting(self.waiting),
            "messages": [_message(message) for message in self.messages],
            "usage": {**asdict(self.usage), "manager": asdict(self.usage.manager), "members": members},
            **({"unfinished": [_message(turn) for turn in self.unfinished]} if self.unfinished else {}),
        }

    def __repr__(self) -> str:
        reason = f" ({self.stop.reason})" if self.stop else ""
        return f"<Chat {self.id}: {self.status}{reason}, {self._count} messages>"


class Result(ev.Event, frozen=True):
    """The last event of a stream."""

    chat: Chat


def _copied(message: Message) -> Message:
    return message if message.data is None else replace(message, data=copy.deepcopy(message.data))


def _message(message: Message) -> dict[str, Any]:
    out: dict[str, Any] = {"turn": message.turn, "speaker": message.speaker, "text": message.text}
    if message.chosen:
        out["tool_calls"] = [_tool_use(use) for use in message.tool_calls]
        out["handoff"] = message.handoff
    out["chosen"] = message.chosen and _chosen(message.chosen)
    if message.data is not None:
        out["data"] = copy.deepcopy(message.data)
    if message.error is not None:
        out["error"] = message.error
    if message.truncated:
        out["truncated"] = True
    return out


def _chosen(chosen: ev.Chosen) -> dict[str, Any]:
    return {
        "by": chosen.by,
        "why": chosen.why,
        "candidates": list(chosen.candidates),
        "excluded": dict(chosen.excluded),
        "passed": list(chosen.passed),
        "raw": list(chosen.raw),
        "retries": chosen.retries,
        "fallback": chosen.fallback,
        "seconds": chosen.seconds,
        "usage": asdict(chosen.usage),
    }


def _tool_use(use: ToolUse) -> dict[str, Any]:
    return {**asdict(use), "arguments": _arguments(use.arguments)}


def _waiting(waiting: ev.Waiting) -> dict[str, Any]:
    call = waiting.call
    return {
        "on": waiting.on,
        "need": waiting.need,
        "why": waiting.why,
        "number": waiting.number,
        "candidates": list(waiting.candidates),
        "member": waiting.member,
        "call": call and {**asdict(call), "arguments": _arguments(call.arguments)},
    }


def _arguments(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (msgspec.MsgspecError, RecursionError):
        return text
