"""Logs made from other material: a transcript to preload, or the start of another chat."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from moot.core import limits
from moot.core.attachments import Attachment
from moot.core.decide import graph, handoffs
from moot.core.decide.verdict import answer_in
from moot.core.errors import InputError, suggest
from moot.core.log import events as ev
from moot.core.log.chat import Chat
from moot.core.log.messages import Message
from moot.core.log.state import State
from moot.core.names import USER
from moot.core.spec.team import TeamSpec
from moot.core.spec.variables import as_json
from moot.core.text.cleaning import tidy

History = Chat | Mapping[str, Any] | Sequence[Message | Mapping[str, Any]]


def preloaded(team: TeamSpec, history: History) -> tuple[list[ev.Logged], Mapping[str, Any]]:
    """The messages and variables of a chat, of its result JSON, or of a list of `{"speaker", "text"}`."""
    given = history.to_dict() if isinstance(history, Chat) else history
    whole = given if isinstance(given, Mapping) else {"messages": given}
    messages, variables = whole.get("messages"), whole.get("variables") or {}
    if not isinstance(messages, list | tuple) or not isinstance(variables, Mapping):
        raise InputError('history must be a chat\'s result JSON, or a list of {"speaker": ..., "text": ...}')
    said = [_said(team, turn, message) for turn, message in enumerate(messages)]
    groups = [None, *map(_group_of, messages)]
    said = [
        replace(one, beside=bool(now and now == before))
        for one, (before, now) in zip(said, pairwise(groups), strict=True)
    ]
    return list(_with_skips(team, said)) if team.manager.has_graph else list(said), variables


def _group_of(message: Message | Mapping[str, Any]) -> object:
    if isinstance(message, Message):
        return message.chosen and message.chosen.group
    chosen = message.get("chosen")
    return (chosen if isinstance(chosen, Mapping) else message).get("group")


def _with_skips(team: TeamSpec, messages: Sequence[ev.Said]) -> Iterator[ev.Logged]:
    """A member of a graph that has a `when`, and no message before those that need it, must have been skipped."""
    state = State()
    for said in messages:
        above = team.ancestors.get(said.speaker, ())
        for name in (name for name in team.ancestors if name in above and team.roster[name].when):
            if name not in graph.settled_in(team, state):
                state.apply(skip := ev.Skipped(name, "it has no message in the history"))
                yield skip
        state.apply(said)
        yield said


def _said(team: TeamSpec, turn: int, message: Any) -> ev.Said:
    fields = asdict(message) if isinstance(message, Message) else message
    if not isinstance(fields, Mapping) or not all(isinstance(fields.get(key), str) for key in ("speaker", "text")):
        raise InputError(f'message {turn} needs a "speaker" and a "text", both strings')
    speaker, text = fields["speaker"], tidy(fields["text"])
    if speaker != USER and speaker not in team.roster:
        raise InputError(f"message {turn}: unknown speaker '{speaker}'; {suggest(speaker, (USER, *team.names))}")
    if problem := limits.too_long(text, f"message {turn}"):
        raise InputError(problem)
    member = team.roster.get(speaker)
    written = handoffs.written(team, member, text) if member else None
    handoff = fields.get("handoff", written and written.target)
    if handoff is not None and not (isinstance(handoff, str) and member and handoff in member.exits):
        if fields.get("handoff"):
            raise InputError(f"message {turn}: {speaker} has no handoff to {handoff!r}")
        handoff = None
    shown, data = written and written.rest, as_json(fields.get("data"), f"the data of message {turn}")
    answer = answer_in(team, speaker, text, text if shown is None else shown)
    at = float(given) if type(given := fields.get("at", -1)) in (int, float) and 0 <= given < 2**53 else None
    truncated = fields.get("truncated") is True
    if (word := fields.get("stop_word")) is not None and not isinstance(word, str):
        raise InputError(f'message {turn}: "stop_word" must be a string, the word that its speaker confirmed')
    word = word if word in team.manager.stop_words else None
    said = ev.Said(turn, speaker, text, shown, handoff, answer, data=data, at=at, truncated=truncated, stop_word=word)
    return replace(said, files=_files(turn, fields.get("files") or ()))


def _files(turn: int, given: Any) -> tuple[Attachment, ...]:
    try:
        return tuple(one if isinstance(one, Attachment) else msgspec.convert(one, Attachment) for one in given)
    except (msgspec.ValidationError, TypeError):
        raise InputError(
            f'message {turn}: "files" must be a list of moot.File, or as a chat\'s result has it'
        ) from None


def before_turn(log: Sequence[ev.Logged], turn: int) -> list[ev.Logged]:
    """The log as it stood just before the speaker of this turn was chosen."""
    ends = [index + 1 for index, event in enumerate(log) if isinstance(event, ev.Said)]
    if not 1 <= turn <= len(ends):
        raise InputError(f"there is no turn {turn} to branch before; give a number from 1 to {len(ends)}")
    kept = log[: ends[turn - 1]]
    state = State(kept)
    if group := next((group for group in state.groups.values() if group.joined), None):
        joined = len(group.joined)
        if rest := sum(branch.chosen.turn_id in state.branches and bool(branch.said) for branch in group.branches):
            raise InputError(f"turn {turn} is within a group; branch before turn {turn - joined} or {turn + rest}")
        kept = log[: len(kept) + sum(branch.chosen.turn_id in state.branches for branch in group.branches)]
        state = State(kept)
    # Messages that had yet to join the transcript belong to later turns, and so do turns that were still open.
    queued = [index for index, event in enumerate(kept) if isinstance(event, ev.Queued)]
    unread = set(queued[len(queued) - len(state.queue) :])
    return _without_turns([event for index, event in enumerate(kept) if index not in unread], state)


def _without_turns(log: list[ev.Logged], state: State) -> list[ev.Logged]:
    def belongs(event: ev.Logged) -> bool:
        if isinstance(event, ev.Grouped):
            return event.group in state.groups
        return isinstance(event, ev.Paused) or (isinstance(event, ev.InTurn) and event.turn_id in state.branches)

    return [event for event in log if not belongs(event)]
