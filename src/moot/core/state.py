"""A chat's state: a fold over its events that needs no team."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, assert_never

from msgspec import Struct

from moot.core import events as ev
from moot.core.members import END, USER
from moot.core.messages import Message, ToolUse
from moot.core.ports import ToolCall, Usage

_InRound = ev.SentBack | ev.ToolStarted | ev.ToolWithheld | ev.ToolFinished | ev.Approved
_ANSWERS = (ev.Said, ev.Chosen, ev.Approved, ev.ToolFinished, ev.Relayed, ev.Abandoned)


class Round(Struct, gc=False):
    """One reply within a turn, and what became of it."""

    draft: ev.Drafted
    results: dict[str, ev.ToolFinished] = {}
    started: tuple[str, ...] = ()
    approved: tuple[str, ...] = ()
    sent_back: str | None = None

    @property
    def unanswered(self) -> list[ToolCall]:
        return [call for call in self.draft.tool_calls if call.id not in self.results]

    @property
    def plain(self) -> bool:
        """Whether the turn's message holds all that its speaker will need of it."""
        return not (self.draft.tool_calls or self.draft.private) and self.sent_back is None


class Turn(Struct, gc=False):
    """One speaker's go, while it is open or if it was abandoned. Once it has a message, it is let go."""

    number: int
    speaker: str
    chosen: ev.Chosen | None = None
    rounds: tuple[Round, ...] = ()
    usage: Usage = Usage()
    relayed: ev.Relayed | None = None

    def tool_uses(self) -> tuple[ToolUse, ...]:
        return tuple(
            ToolUse(call.name, call.arguments, result.result, result.error)
            for one in self.rounds
            for call in one.draft.tool_calls
            if (result := one.results.get(call.id))
        )


@dataclass(slots=True)
class Choosing:
    """How far the manager has come since the last message."""

    checked: ev.Checked | None = None
    passes: tuple[ev.Passed, ...] = ()
    misreads: tuple[ev.Misread, ...] = ()  # by the entry now being consulted
    raw: tuple[str, ...] = ()
    retries: int = 0
    seconds: float = 0.0
    usage: Usage = field(default_factory=Usage)


@dataclass(slots=True)
class Spell:
    """What has happened since a person last set the chat going."""

    turns: int = 0
    answered: bool = False  # whether any of those turns had text
    reopened: bool = False  # after a stop by a condition, which may well still hold
    held: frozenset[int] = frozenset()
    idle: tuple[str, ...] = ()  # speakers of the run of idle messages that ends the transcript
    redirected: bool = False


class State:
    def __init__(self, events: Iterable[ev.Logged] = ()) -> None:
        self.length = 0
        self.started = ev.Started("", "", 0.0, 0)
        self.messages: list[Message] = []
        self.turns = 0  # the messages after the task that are not the user's
        self.from_user: list[int] = []  # the user's turns after the task
        # By turn, for the few that have more to them than a message. A long chat keeps nothing else of the rest.
        self.rounds: dict[int, tuple[Round, ...]] = {}
        self.abandoned: dict[int, list[Turn]] = {}
        self._shown: dict[int, str] = {}
        self.turn: Turn | None = None
        self.choosing = Choosing()
        self.spell = Spell()
        self.last_member: str | None = None
        self.latest: dict[str, ev.Said] = {}  # by speaker, in the order they last spoke
        self.variables: dict[str, Any] = {}
        self.changed = False  # whether a variable has changed since the last message
        self.answer: str | None = None
        self.stop: ev.Stopped | None = None
        self.waiting: ev.Waiting | None = None
        self.usage: dict[str | None, Usage] = {}  # None is the manager
        self.tokens = 0
        self.usd = 0.0  # of the calls whose price is known
        self.seconds = 0.0
        self.cleared: dict[str | None, int] = {}
        self.trimmed: dict[str | None, ev.Trimmed] = {}
        for event in events:
            self.apply(event)

    @property
    def last(self) -> ev.Said:
        return next(reversed(self.latest.values()))

    @property
    def open(self) -> Turn:
        assert self.turn is not None
        return self.turn

    def shown(self, message: Message) -> str:
        """What other members read of it."""
        return self._shown.get(message.turn, message.text)

    def apply(self, event: ev.Logged) -> None:
        self.length += 1
        if self.waiting and isinstance(event, _ANSWERS):
            self.waiting = None
        match event:
            case ev.ModelCalled():
                self._bill(event)
            case ev.Said():
                self._record(event)
            case ev.Chosen():
                self.spell.redirected |= event.by == "stall"
                self.choosing = Choosing()
                self.turn = None if event.speaker == END else Turn(event.turn, event.speaker, event)
            case ev.Drafted():
                self.open.rounds += (Round(event),)
            case ev.SentBack() | ev.ToolStarted() | ev.ToolWithheld() | ev.ToolFinished() | ev.Approved():
                self._advance_round(self.open.rounds[-1], event)
            case ev.Passed() | ev.Misread() | ev.Checked():
                self._advance_choice(self.choosing, event)
            case ev.Abandoned():
                self.abandoned.setdefault(self.open.number, []).append(self.open)
                self.turn = None
            case ev.VariablesSet():
                before, self.variables = self.variables, {**self.variables, **event.values}
                self.changed |= self.turn is not None and before != self.variables
            case ev.Cleared():
                self.cleared[event.member] = max(event.before, self.cleared.get(event.member, 0))
            case ev.Trimmed():
                self.trimmed[event.member] = event
            case ev.Waiting():
                self.waiting = event
            case ev.Relayed():
                self.open.relayed = event
            case ev.Elapsed():
                self.seconds = event.seconds
            case ev.Stopped():
                self.stop, self.waiting = event, None
            case ev.Resumed():
                if self.stop and self.stop.reason == "dead_end":  # the team may have been mended
                    self.choosing = Choosing()
                self.stop = None
            case ev.Started():
                self.started, self.variables = event, event.variables
            case _:
                assert_never(event)

    def _bill(self, event: ev.ModelCalled) -> None:
        usage, before = event.usage, self.usage.get(event.member)
        self.usage[event.member] = before + usage if before else usage
        self.tokens += usage.tokens
        self.usd += usage.usd or 0.0
        if event.member is None:
            self.choosing.usage += usage
            self.choosing.seconds += event.seconds
            self.choosing.retries += event.error is not None
        elif self.turn and not event.wasted:
            self.turn.usage += usage

    def _record(self, said: ev.Said) -> None:
        turn = self.turn or Turn(said.turn, said.speaker)
        if not all(one.plain for one in turn.rounds):
            self.rounds[said.turn] = turn.rounds
        if said.shown is not None:
            self._shown[said.turn] = said.shown
        chosen = None if said.speaker == USER else turn.chosen
        cut = bool(turn.rounds) and turn.rounds[-1].draft.truncated
        uses = turn.tool_uses()
        self.messages.append(
            Message(said.turn, said.speaker, said.text, chosen, uses, said.data, said.handoff, said.error, cut)
        )
        self.latest.pop(said.speaker, None)
        self.latest[said.speaker] = said
        reopened = self.stop is not None and self.stop.reason in ("when", "function")
        self.turn = self.stop = None
        self.choosing, self.changed = Choosing(), False
        if said.answer:
            self.answer = said.text if said.answer is True else said.answer
        if said.speaker != USER:
            self.last_member = said.speaker
            self.turns += bool(said.turn)
        elif said.turn:
            self.from_user.append(said.turn)
        if said.speaker == USER or said.unprompted:
            self.spell = Spell(reopened=reopened)
        else:
            self.spell.turns += 1
            self.spell.answered |= bool(said.text)
            self.spell.idle = (*self.spell.idle, said.speaker) if said.idle else ()

    def _advance_round(self, one: Round, event: _InRound) -> None:
        match event:
            case ev.SentBack():
                one.sent_back = event.why
            case ev.ToolStarted():
                one.started += (event.call.id,)
            case ev.ToolFinished():
                one.results[event.call_id] = event
            case ev.Approved() | ev.ToolWithheld():
                if isinstance(event, ev.Approved):
                    one.approved += (event.call_id,)
                one.started = tuple(started for started in one.started if started != event.call_id)

    def _advance_choice(self, choosing: Choosing, event: ev.Passed | ev.Misread | ev.Checked) -> None:
        match event:
            case ev.Passed():
                choosing.passes += (event,)
                choosing.misreads = ()
                choosing.raw += event.raw
                choosing.retries += max(0, len(event.raw) - 1)
            case ev.Misread():
                choosing.misreads += (event,)
                choosing.raw += (event.raw,)
                choosing.retries += 1
            case ev.Checked():
                choosing.checked = event
                self.spell.held |= frozenset(event.held)
