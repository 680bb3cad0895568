"""Putting a waiting chat's question to the person at the terminal."""

from __future__ import annotations

import contextlib
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from moot.cli import given
from moot.cli.plans import under_review
from moot.cli.screen import Screen
from moot.cli.summary import waiting_for
from moot.cli.terminal import is_terminal, one_line
from moot.core.decide.accept import as_seen, awaited
from moot.core.errors import InputError
from moot.core.log.events import Waiting
from moot.core.log.inputs import Approve, Input, Pick, Refuse, Say
from moot.core.names import END, USER

_END_OF_INPUT = "Ctrl-Z, then Enter," if sys.platform == "win32" else "Ctrl-D"
_YES = re.compile(r"(?:y|yes|approve)(?:[.!]?|\s*(\{.*))", re.IGNORECASE | re.DOTALL)
_NO = re.compile(r"(?:n|no|refuse)(?:[\s.,:;!]+(.*))?", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Decider:
    """Who answers for tool calls, as far as --by and --role say."""

    by: str | None = None
    role: str | None = None

    def __post_init__(self) -> None:
        if self.role and not self.by:
            raise InputError("--role needs --by, the name of whoever acts in it")

    def may_answer(self, waiting: Waiting) -> bool:
        return waiting.on in (USER, self.by, self.role)

    def sign(self, answer: Approve | Refuse) -> Approve | Refuse:
        return replace(answer, by=self.by, role=self.role)


def verdict(text: str, waiting: Waiting, wait: int) -> Approve | Refuse | None:
    """Reads a yes, with any changed arguments, or a no, with any reason. Of a plan, other words say what to change."""
    if yes := _YES.fullmatch(text.strip()):
        return Approve(wait, given.arguments(yes[1], "what follows a yes") if yes[1] else None)
    no = _NO.fullmatch(text.strip())
    if under_review(waiting):  # kept whole, as "No web search" means the opposite without its first word
        return Refuse("" if no and not no[1] else text, wait)
    return Refuse(no[1] or "", wait) if no else None


def read_line(screen: Screen) -> str:
    """A line that is not blank. Raises EOFError."""
    editing = screen.redraws and is_terminal(sys.__stdout__)  # `input` offers editing only on the process's own stream
    if editing:
        with contextlib.suppress(ImportError):
            import readline  # noqa: F401
    try:
        with contextlib.redirect_stdout(sys.__stdout__ if editing else screen.console.file):
            while not (line := input("> ").strip()):
                pass
    except (EOFError, KeyboardInterrupt):
        screen.verbatim("")
        raise
    return line


def list_waits(screen: Screen, waits: Sequence[Waiting]) -> None:
    screen.gap()
    screen.line(
        "ask", f"{len(waits):,} turns wait", "bold", f"({_END_OF_INPUT} leaves one waiting, and goes to the next)"
    )
    for waiting in waits:
        screen.line("", one_line(f"for {awaited(waiting)}"), aside=f"(wait {waiting.id})")


def ask(screen: Screen, waiting: Waiting, decider: Decider) -> Input:
    """Raises EOFError if the person leaves the chat waiting."""
    if waiting.turn_id:
        screen.gap()
    if waiting.call:
        answer = _decide(screen, waiting)
        return (decider if decider.may_answer(waiting) else _who(screen, waiting)).sign(answer)
    if waiting.need == "pick":
        return _pick(screen, waiting)
    if waiting.remote:
        screen.line("", waiting.why)
    screen.line("ask", one_line(f"Reply as {waiting.on}"), "bold", f"({_END_OF_INPUT} leaves the chat waiting)")
    if waiting.turn_id and not waiting.remote:  # its heading may be far above
        screen.line("why", waiting.why, "dim")
    return Say(read_line(screen), wait=waiting.id)


def _who(screen: Screen, waiting: Waiting) -> Decider:
    screen.line("ask", one_line(f"This is for {waiting.on} to decide. Your name?"), "bold", "(the chat records it)")
    name = read_line(screen)
    return Decider(name, None if name == waiting.on else waiting.on)


def _decide(screen: Screen, waiting: Waiting) -> Approve | Refuse:
    waiting_for(screen, waiting)
    question = "Run it?" if waiting.need == "approval" else "Run it again?"
    answers = "(yes, or no and your reason)"
    if waiting.need == "approval":
        answers = '(yes, or no and your reason; yes {"name": value} changes arguments)'
    if under_review(waiting):
        question, answers = "Run this plan?", "(yes, or say what to change)"
    while True:
        screen.line("ask", question, "bold", answers)
        try:
            if answer := verdict(read_line(screen), waiting, waiting.id):
                return answer
        except InputError as error:
            screen.line("alert", str(error), "yellow")


def _pick(screen: Screen, waiting: Waiting) -> Input:
    names = (*waiting.candidates, END)
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    screen.gap()
    screen.line("ask", "Who speaks next?", "bold", "(a number, a name, or new instructions)")
    for number, name in numbered.items():
        screen.line("", f"{number}. {one_line(name)}", aside="(ends the chat)" if name == END else "")
    while (line := read_line(screen)).isdigit() and line not in numbered:
        screen.line("alert", f"choose from 1 to {len(names)}", "yellow")
    return as_seen(Pick(numbered[line]) if line in numbered else Say(line), [waiting])
