"""What closes a transcript: how the chat stands, its answer, and what it used."""

from __future__ import annotations

from collections.abc import Sequence

from moot.cli import hints, phrases, plans
from moot.cli.screen import Screen
from moot.cli.terminal import one_line
from moot.core.decide.accept import awaited
from moot.core.decide.turns import RUN_CODE
from moot.core.log import events as ev
from moot.core.log.chat import Chat
from moot.core.log.state import State
from moot.core.model_api import ToolCall
from moot.core.names import END, USER
from moot.core.text.counting import count


def summarise(screen: Screen, chat: Chat, log: Sequence[ev.Logged], *, held: bool = False) -> None:
    """`held` says that something else is running the chat."""
    for say in chat.queued:
        screen.gap()
        screen.line("speaker", str(say.speaker), "bold", "(queued until the turn ends)")
        screen.line("", say.text)
        for file in say.files:
            screen.line("file", one_line(str(file)), "blue")
    screen.gap()
    screen.verbatim(screen.mark("rule") * min(screen.width() + 2, 60), "dim")
    standing(screen, chat, held=held)
    for branch in State(log).branches.values() if chat.waits else ():
        if halted := branch.state.stop:
            screen.line("bad", f"Once these are answered, the chat will stop: {halted.detail}", "bold red")
    if chat.stop and chat.answer and not _ends_with_answer(chat):
        screen.gap()
        screen.line("speaker", "Answer" if chat.complete else "Answer so far", "bold")
        screen.line("", chat.answer)
        screen.gap()
    turns = sum(message.speaker != USER for message in chat.messages[1:])
    seconds = None if chat.status == "running" else chat.seconds  # which is logged when a chat comes to rest
    if chat.plan and chat.plan.approved:
        screen.line("note", plans.progress(chat.plan), "dim")
    screen.line("note", f"{count(turns, 'turn')}, {phrases.spending(chat.usage, seconds)}", "dim")
    screen.line("note", _managers_share(chat, log), "dim")
    screen.verbatim(f"{screen.mark('note')} chat {chat.id}", "dim")
    if isinstance(log[0], ev.Started) and log[0].path and not held:  # with no file, only its own program can go on
        next_steps(screen, chat)


def standing(screen: Screen, chat: Chat, *, held: bool = False) -> None:
    if chat.stop is None:
        if chat.status == "running":
            text = "Running now" if held else "Unattended: it is not finished, and nothing is running it"
            screen.line("alert", text, "bold yellow")
        for waiting in chat.waits:
            waiting_for(screen, waiting)
    elif chat.status == "failed":
        screen.line("bad", f"Failed: {chat.stop.detail}", "bold red")
    elif chat.complete:
        screen.line("good", one_line(f"Complete: {chat.stop.detail}"), "bold green", f"({chat.stop.reason})")
    else:
        screen.line("alert", one_line(f"Incomplete: {chat.stop.detail}"), "bold yellow", f"({chat.stop.reason})")


def next_steps(screen: Screen, chat: Chat) -> None:
    for purpose, command in hints.ways_on(chat):
        screen.gap()
        screen.verbatim(purpose)
        screen.verbatim(f"  {command}", "bold")


def waiting_for(screen: Screen, waiting: ev.Waiting) -> None:
    screen.line(
        "ask", one_line(f"Waiting for {awaited(waiting)}"), "bold", f"(wait {waiting.id})" * bool(waiting.turn_id)
    )
    if steps := plans.under_review(waiting):
        plans.draw_steps(screen, steps)
    elif waiting.call:
        _whole_call(screen, waiting.call)
    elif waiting.remote:
        screen.line("", waiting.why)


def _whole_call(screen: Screen, call: ToolCall) -> None:
    """Nothing is left out, since this is what a person agrees to."""
    given = phrases.arguments(call)
    if given is None:
        screen.line("", call.arguments)
        return
    parts = list(given.items())
    match given:
        case {"blocks": list(blocks)} if call.name == RUN_CODE and len(given) == 1 and all(map(_is_code, blocks)):
            parts = [(block["language"], block["code"].rstrip("\n") + "\n") for block in blocks]
    for name, value in parts:
        if isinstance(value, str) and "\n" in value:
            screen.line("call", f"{one_line(name)}:")
            screen.line("", value.removesuffix("\n"), "cyan")
        else:
            screen.line("call", f"{one_line(name)}: {phrases.literal(value)}")


def _is_code(block: object) -> bool:
    match block:
        case {"language": str(), "code": str(), **rest}:
            return not rest
    return False


def _ends_with_answer(chat: Chat) -> bool:
    """Whether the answer is the last message, give or take a stop word."""
    return chat.last.speaker != USER and str(chat.answer) in chat.last.text


def _managers_share(chat: Chat, log: Sequence[ev.Logged]) -> str:
    total, own = chat.usage, chat.usage.manager
    decisions = [event for event in log if isinstance(event, ev.Chosen) and event.group in (0, event.turn_id)]
    # An ending that no model chose is a stop rule or a limit, for which no manager would have made a call.
    decisions = [decision for decision in decisions if decision.speaker != END or decision.usage.calls]
    decisions = [decision for decision in decisions if decision.by != "only" or decision.excluded]  # a team of one
    if not (decisions or own.calls):
        return "the manager made no model calls"
    free = sum(not decision.usage.calls for decision in decisions)
    avoided = f"{count(free, 'call')} avoided in {count(len(decisions), 'decision')}"
    wasted = sum(isinstance(event, ev.ModelCalled) and event.wasted for event in log)
    avoided += f"; {count(wasted, 'call')} made ahead in vain" if wasted else ""
    if not own.calls:
        return f"the manager made no model calls; {avoided}"
    seconds = sum(event.seconds for event in log if isinstance(event, ev.ModelCalled) and event.member is None)
    time = phrases.duration(seconds) + _percent(seconds, chat.seconds, "time")
    cost = phrases.money(own.usd) + _percent(own.usd, total.usd, "cost")
    return f"manager: {own.calls:,} of {count(total.calls, 'call')}, {time}, {cost}; {avoided}"


def _percent(part: float | None, whole: float | None, of: str) -> str:
    return f" ({part / whole:.0%} of the {of})" if part is not None and whole and part <= whole else ""
