"""Events that take one line of a transcript, in words."""

from __future__ import annotations

from collections.abc import Iterator

from moot.cli import phrases
from moot.core.decide.accept import awaited
from moot.core.log import events as ev
from moot.core.names import USER
from moot.core.text.counting import count


def alert(event: ev.Event) -> str | None:
    match event:
        case ev.SentBack():
            return f"sent back to {event.speaker}: {event.why}"
        case ev.Misread():
            return f"the manager's answer {event.problem}; asking again"
        case ev.Abandoned():
            return f"{event.speaker}'s turn was dropped: {event.why}"
        case ev.Halted():
            return event.detail if event.reason == "error" else f"stopped ({event.reason}): {event.detail}"
        case ev.Clashed():
            return f"its value for {event.variable} is not taken, as another turn set a different one"
        case ev.Cleared():
            return f"history before turn {event.before} cleared for {event.member or 'everyone'}"
        case ev.Trimmed():
            cuts = [f"messages before turn {event.before}"] * (event.before > 1)
            cuts += [f"all but {event.clip:,} characters of each message"] if event.clip else []
            return (
                f"trimmed: {event.member or 'the manager'}'s context was full, so it goes without {' and '.join(cuts)}"
            )
    return None


def note(event: ev.Event) -> str | None:
    """Of what goes on within a turn."""
    match event:
        case ev.Waiting(remote=True):
            return event.why
        case ev.Waiting() if event.turn_id:
            return f"waits for {awaited(event)}"
        case ev.Doubted():
            unclear = [*event.stop_words, *(f"a handoff to {to}" for to in event.handoffs), *event.among]
            return f"asked privately whether {event.speaker} means {' or '.join(unclear)}"
        case ev.Clarified():
            return f"{'confirmed' if event.stop_word or event.handoff or event.vote else 'not confirmed'}: {event.text}"
    return None


def decision(event: ev.Event) -> str | None:
    """What a person decided, who they are, and when."""
    match event:
        case ev.Approved():
            changed = f", with the arguments changed to {event.arguments}" if event.arguments else ""
            return f"approved{_signed(event.by, event.role, event.at)}{changed}"
        case ev.Refused():  # the call's result gives the reason
            return f"refused{_signed(event.by, event.role, event.at)}"
        case ev.Reviewed():
            why = f": {event.why}" if event.why else ""
            return f"plan {'approved' if event.approved else 'sent back'}{_signed(event.by, None, event.at)}{why}"
    return None


def _signed(by: str | None, role: str | None, at: float | None) -> str:
    return f" by {by}" * bool(by) + f" as {role}" * bool(role) + (f" at {phrases.moment(at)}" if at else "")


def announcement(event: ev.Event) -> str | None:
    """Of what the manager does between turns."""
    match event:
        case ev.Grouped():
            terms = [f"{count(event.size, 'turn')} at once"]
            terms += [f"voting on {event.vote}"] if event.vote else []
            terms += [f"waiting for {event.wait} only"] if event.wait else []
            terms += [f"for {event.timeout:g} seconds at most"] if event.timeout else []
            return ", ".join(terms)
        case ev.Voted():
            tally = ", ".join(f"{option} {votes}" for option, votes in event.tally.items())
            outcome = "so" if event.winner else "nothing won, so"
            return f"votes: {tally}; {outcome} {event.variable} is {phrases.literal(event.winner)}"
        case ev.Ending():
            return f"the chat is to stop ({event.reason}): {event.detail}"
        case ev.Skipped():
            return f"{event.member} is skipped: {event.why}"
        case ev.Joined():
            role = "" if event.instructions is None else f", as a new agent: {event.instructions}"
            return f"{event.member} joins {_at_the_word_of(event.by)}{role}"
        case ev.Left():
            return f"{event.member} leaves {_at_the_word_of(event.by)}"
    return None


def _at_the_word_of(by: str) -> str:
    return "at the user's request" if by == USER else f"by {by}"


def details(chosen: ev.Chosen) -> Iterator[str]:
    yield f"candidates: {', '.join(chosen.candidates) or 'none'}"
    yield from (f"excluded {name}: {why}" for name, why in chosen.excluded.items())
    yield from (f"passed: {why}" for why in chosen.passed)
    yield from (f"raw answer: {phrases.literal(raw)}" for raw in chosen.raw)
    if chosen.cue:
        yield f"cue: {chosen.cue}"
    if chosen.usage.calls:
        calls = count(chosen.usage.calls, "call")
        yield f"manager: {calls}, retries {chosen.retries}, {phrases.spending(chosen.usage, chosen.seconds)}"
