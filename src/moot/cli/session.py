"""Running a chat from the command line: drawing it, asking when it waits, and telling how it ended."""

from __future__ import annotations

import asyncio
import contextlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import click

from moot.cli import exits, plans, storage, summary
from moot.cli.asking import Decider, ask, list_waits
from moot.cli.screen import Screen
from moot.cli.terminal import complain, err, is_terminal, out, print_json
from moot.cli.view import View
from moot.core.errors import InputError
from moot.core.log import events as ev
from moot.core.log.chat import Chat, ChatError, Result
from moot.core.log.inputs import Input, Say
from moot.core.log.state import State
from moot.core.text.counting import count
from moot.models import SUGGESTED_MODEL
from moot.runtime.blocking import Background
from moot.runtime.team import RunOptions, Team
from moot.stores import Store
from moot.stores.base import UnknownChatError
from moot.stores.states import current

F = TypeVar("F", bound=Callable[..., Any])


def session_options(command: F) -> F:
    """The options of every command that runs a chat."""
    for option in (
        storage.store_option,
        click.option("--role", metavar="ROLE", help="The role in which --by decides, if a tool asks for one."),
        click.option("--by", metavar="NAME", help="Who approves or refuses calls. The chat records it."),
        click.option("--strict", is_flag=True, help="Exit with status 3 unless the chat is complete."),
        click.option("--json", "as_json", is_flag=True, help="Print only the result, as JSON."),
        click.option("--model", metavar="MODEL", help=f"Use this model instead, such as {SUGGESTED_MODEL} or local."),
    ):
        command = option(command)
    return command


def _is_under_way(event: ev.Logged, state: State, since_last_message: bool) -> bool:
    if isinstance(event, ev.ModelCalled | ev.Stopped | ev.Planned | ev.Reviewed | ev.Misread):
        return False
    if isinstance(event, ev.Grouped):
        return event.group in state.groups
    return event.turn_id in state.branches if isinstance(event, ev.InTurn) and event.turn_id else since_last_message


@dataclass
class Session:
    team: Team
    store: Store
    id: str
    as_json: bool
    strict: bool
    decider: Decider

    @cached_property
    def _view(self) -> View:
        return View(Screen(out()))

    def start(self, sent: Say | None, options: RunOptions) -> None:
        self._run_to_end(sent, {**options, "id": self.id})

    def resume(self, sent: Input | None) -> None:
        if not self.as_json and not asyncio.run(self.store.held(self.id)):
            self._catch_up()
        self._run_to_end(sent, {"chat": self.id})

    def _catch_up(self) -> None:
        """Shows the turns that are under way, and says how much came before them."""
        log = storage.read(self.store, self.id)
        said = [index for index, event in enumerate(log) if isinstance(event, ev.Said)]
        self._view.see(log[0])
        state = State(log)
        under_way = [event for index, event in enumerate(log) if _is_under_way(event, state, index > said[-1])]
        recap = any(isinstance(event, ev.Drafted) for event in under_way)
        turns = "these turns" if len(state.branches) > 1 else "this turn"
        note = f"going on after {count(len(said), 'message')}" + f"; first, what {turns} had already done" * recap
        self._view.screen.line("note", note, "dim")
        self._view.has_planned = state.plan is not None
        if (plan := state.plan) and plan.approved and not (plan.outdated or (state.stop and state.stop.complete)):
            self._view.screen.line("plan", "The plan so far", "bold")
            plans.draw_steps(self._view.screen, plan.steps)
        for event in storage.as_heard(self.store, self.id, under_way):
            self._view.see(event)
        self._view.rest()
        if recap:
            self._view.screen.line("note", "resuming here", "dim")

    def _run_to_end(self, sent: Input | None, options: RunOptions) -> None:
        with contextlib.closing(Background()) as background:
            try:
                chat = self._advance(background, sent, options)
                if self._can_ask():
                    chat = self._ask_about_waits(background, chat)
            except ChatError as error:
                chat = error.chat
            except KeyboardInterrupt:
                with contextlib.suppress(UnknownChatError):  # it had not begun
                    self._report(self._stored())
                raise
            self._report(chat)
        if chat.status == "failed":
            raise click.exceptions.Exit(exits.FAILED)
        if self.strict and not chat.complete:
            raise click.exceptions.Exit(exits.INCOMPLETE)

    def _advance(self, background: Background, sent: Input | None, options: RunOptions) -> Chat:
        if self.as_json:
            return background.run(self.team.run(sent, **options))
        try:
            with self._view.screen.shared():
                return background.run(self._watch(sent, options), self._view.pulse)
        finally:
            self._view.rest()

    async def _watch(self, sent: Input | None, options: RunOptions) -> Chat:
        async with contextlib.aclosing(self.team.stream(sent, **options)) as events:
            async for event in events:
                self._view.see(event)
        assert isinstance(event, Result)
        return event.chat

    def _can_ask(self) -> bool:
        return not self.as_json and is_terminal(sys.stdin) and self._view.screen.live

    def _ask_about_waits(self, background: Background, chat: Chat) -> Chat:
        """One that the person leaves unanswered does not keep them from the others."""
        left: set[int] = set()
        while waits := [wait for wait in chat.waits if left.isdisjoint(wait.ids)]:
            if len(waits) > 1 and not left:
                list_waits(self._view.screen, waits)
            try:
                chat = self._answer(background, waits[0])
            except EOFError:
                left.add(waits[0].id)
        return chat

    def _answer(self, background: Background, waiting: ev.Waiting) -> Chat:
        sent = ask(self._view.screen, waiting, self.decider)
        if isinstance(sent, Say) and waiting.need == "reply" and not (waiting.turn_id or waiting.remote):
            self._view.typed(sent.text)
        try:
            return self._advance(background, sent, {"chat": self.id})
        except InputError as error:  # a name that is no candidate, or someone else has answered meanwhile
            complain(str(error))
            return self._stored()

    def _stored(self) -> Chat:
        return asyncio.run(current(self.store, self.id))

    def _report(self, chat: Chat) -> None:
        aside = Screen(err())
        if self.as_json:
            print_json(chat.to_dict())
        else:
            summary.summarise(self._view.screen, chat, storage.read(self.store, self.id))
        # Whoever watches standard error is told what they have not seen on standard output.
        unseen = chat.status == "failed" and not (aside.live and self._view.screen.live)
        if unseen or (self.as_json and not chat.complete):
            summary.standing(aside, chat)
            summary.next_steps(aside, chat)
