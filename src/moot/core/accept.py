"""Turning what people send into events."""

from __future__ import annotations

import re

from msgspec.structs import replace

from moot.core import events as ev
from moot.core import limits, words
from moot.core.choosing import give_floor
from moot.core.errors import ConflictError, InputError, suggest
from moot.core.gate import gate_now
from moot.core.inputs import Answer, Approve, Cancel, Input, Pick, Refuse, Say
from moot.core.labels import tidy
from moot.core.members import END, USER, Human
from moot.core.state import State
from moot.core.team import TeamSpec
from moot.core.turns import answer_in

_CLEAR = re.compile(r"\bclear history\b[ \t]*", re.IGNORECASE)
_COUNT = re.compile(r"(?:[ \t]*(\d{1,9})\b)?[ \t]*[.!,:;]?")
_NO_WAIT = -1  # the `wait` of an answer whose sender saw none
_KINDS = {Say: "message", Pick: "pick", Approve: "approval", Refuse: "refusal"}


def accept(team: TeamSpec, state: State, sent: Input) -> list[ev.Logged] | None:
    """The events for an input, or None while it must wait for the turn's end. Raises InputError if it cannot apply."""
    waiting = state.waiting
    if isinstance(sent, Cancel):
        too_late = state.stop or sent.wait not in (None, waiting and waiting.id)
        return [] if too_late else [ev.Stopped("cancelled", tidy(sent.why) or "cancelled by the user")]
    if isinstance(sent, Say):
        _check_text(sent.text)
    if waiting and waiting.inner and _answers(waiting, sent):
        return [ev.Relayed(replace(sent, wait=None), waiting.inner)]
    if isinstance(sent, Say) and (sent.wait is None or (waiting and _answers(waiting, sent))):
        return _say(team, state, sent)
    if isinstance(sent, Say) or not waiting or not _answers(waiting, sent):
        raise _misfit(state, sent)
    if isinstance(sent, Pick):
        return pick(team, state, sent.speaker, "picked by the user")
    assert waiting.call
    if isinstance(sent, Approve):
        return [ev.Approved(waiting.call.id)]
    note = "The call was cut off and was not run again." if waiting.need == "outcome" else "The user refused this call."
    result = f"{note} {tidy(sent.why)}".strip()
    return [ev.ToolFinished(state.open.speaker, waiting.call.id, waiting.call.name, result, error=True)]


def _misfit(state: State, sent: Say | Answer) -> ConflictError:
    waiting, kind = state.waiting, _KINDS[type(sent)]
    idle = f"has stopped ({state.stop.detail})" if state.stop else "is not waiting for anything"
    now = f"chat {state.started.id} {f'waits for {awaited(waiting)}' if waiting else idle}"
    if sent.wait not in (None, _NO_WAIT, waiting and waiting.id):
        return ConflictError(f"that {kind} does not apply, as wait {sent.wait} is over or never was; now {now}")
    if isinstance(sent, Say) and waiting and not waiting.call:
        fix = "cannot also interrupt" if sent.interrupt else f"cannot come from '{sent.speaker}'"
        return ConflictError(f"{now}, so an answer to that {fix}")
    return ConflictError(f"{now}, so that {kind} does not apply")


def awaited(waiting: ev.Waiting) -> str:
    return {
        "reply": f"a reply from {waiting.on}",
        "pick": f"a pick of the next speaker: {', '.join(waiting.candidates)}",
        "approval": f"approval: {waiting.why}",
        "outcome": f"a decision on an unknown outcome: {waiting.why}",
    }[waiting.need]


def as_seen(sent: Input, waiting: ev.Waiting | None) -> Input:
    """The input as its sender meant it, who saw this wait. Read later, it answers no other, and is nobody else's."""
    if isinstance(sent, Say):
        _check_text(sent.text)
        sent = replace(sent, text=tidy(sent.text))
        if not (waiting and waiting.inner and _answers(waiting, sent)):  # else its speaker is not of this team
            return replace(sent, speaker=sent.speaker or (waiting.on if waiting and not waiting.inner else USER))
    elif isinstance(sent, Refuse | Cancel):
        sent = replace(sent, why=tidy(sent.why))
    if sent.wait is None and not isinstance(sent, Cancel):
        return replace(sent, wait=waiting.id if waiting else _NO_WAIT)
    return sent


def _answers(waiting: ev.Waiting, sent: Input) -> bool:
    match sent:
        case _ if sent.wait not in (None, waiting.id):
            return False
        case Say():
            return waiting.call is None and not sent.interrupt and sent.speaker in (None, waiting.on)
        case Pick():
            return waiting.need == "pick" and (not waiting.inner or sent.speaker in (*waiting.candidates, END))
        case Approve() | Refuse():
            return waiting.call is not None
    return False


def pick(team: TeamSpec, state: State, name: str, why: str) -> list[ev.Logged]:
    gate = gate_now(team, state)
    speaker = _named(name, (*team.names, END)) or name
    if not gate.admits(speaker):
        reason = gate.excluded.get(speaker, "there is no such member")
        raise InputError(f"'{name}' cannot speak next ({reason}); {suggest(name, gate.candidates)}")
    return give_floor(state, gate, speaker, "manual", why)


def _named(text: str, names: tuple[str, ...]) -> str | None:
    found = words.finder(names).at(text.strip(), 0)
    return found[0] if found and found[1] == len(text.strip()) else None


def _check_text(text: object) -> None:
    if not isinstance(text, str) or not text.strip():
        raise InputError("the message is empty; give the team some text")
    if problem := limits.too_long(text, "the message"):
        raise InputError(problem)


def _say(team: TeamSpec, state: State, sent: Say) -> list[ev.Logged] | None:
    people = [USER, *(name for name, member in team.roster.items() if isinstance(member, Human))]
    if sent.speaker is not None and sent.speaker not in people:
        raise InputError(f"'{sent.speaker}' is not a person in this team; {suggest(sent.speaker, people)}")
    turn, waiting, text = state.turn, state.waiting, tidy(sent.text)
    if waiting and waiting.need == "pick" and not waiting.inner and _named(text, (*team.names, END)):
        return pick(team, state, text, "picked by the user")
    asked = waiting.on if waiting and waiting.need == "reply" and not waiting.inner else None
    speaker = sent.speaker or asked or USER
    prompted = turn is not None and turn.speaker == speaker
    events: list[ev.Logged] = []
    if turn and not prompted:
        if not (sent.interrupt or state.stop):
            return None
        events.append(ev.Abandoned(turn.speaker, f"{speaker} {'wrote again' if state.stop else 'interrupted'}"))
    cleared, shown = _clear_history(team, text, len(state.messages))
    answer = prompted and answer_in(team, speaker, text, text if shown is None else shown)
    said = ev.Said(len(state.messages), speaker, text, shown, answer=answer, unprompted=not prompted)
    return [*events, *cleared, said]


def _clear_history(team: TeamSpec, text: str, turn: int) -> tuple[list[ev.Logged], str | None]:
    """Reads `clear history [member] [n]`. Others are shown the message without those words."""
    command = _CLEAR.search(words.prose(text)) if team.manager.clear_history else None
    if not command or words.negated(text, command.start()):
        return [], None
    member, end = words.finder(team.names).at(text, command.end()) or (None, command.end())
    count = _COUNT.match(text, end)
    assert count
    rest = f"{text[: command.start()].rstrip()} {text[count.end() :].lstrip()}".strip()
    return [ev.Cleared(member, max(0, turn - int(count[1] or 0)))], rest
