"""What an agent is sent. A view only grows at its end, so each turn adds to it the work of one turn."""

from __future__ import annotations

import zlib
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from moot.core.attachments import Attachment, ReadFile, with_names
from moot.core.decide.long_results import READ_ON, has_any
from moot.core.log import events as ev
from moot.core.log.messages import Message
from moot.core.log.state import State
from moot.core.log.turn import Round, Turn
from moot.core.model_api import Item, Request, ToolCall, ToolSpec
from moot.core.prompt import checksums, summary_prompt
from moot.core.prompt.labels import Label
from moot.core.prompt.scope import Scope, Visible
from moot.core.prompt.system_text import system_text
from moot.core.spec.members import Agent
from moot.core.spec.team import TeamSpec
from moot.core.text import words


class _Transcript:
    """Items in which roles alternate. What others say collects in `heard` until the agent next speaks."""

    def __init__(self, items: list[Item], heard: list[str], files: tuple[Attachment, ...] = ()) -> None:
        self.items, self.heard, self.files = items, heard, files

    def prompt(self, cue: str) -> None:
        """Makes sure that the agent has something to reply to."""
        if self.heard or self.items[-1].role in ("system", "assistant"):
            self.items.append(Item("user", "\n\n".join(self.heard) or cue, files=self.files))
            self.heard, self.files = [], ()


class View:
    def __init__(
        self,
        team: TeamSpec,
        agent: Agent,
        tools: Sequence[ToolSpec],
        schema: dict[str, Any] | None,
        label: Label,
        notes: Sequence[str],
        tools_checksum: int,
    ) -> None:
        self._team, self._agent, self.tools, self._schema, self._label = team, agent, tools, schema, label
        self._notes, self._tools_checksum = notes, tools_checksum
        self._own_text: str | None = None  # the system text without the notes, if there are any
        self.scope = Scope(agent.name, agent.window, agent.sees)
        self._your_turn = label(team.manager.name, f"It is your turn, {agent.name}.")
        self._variables: Mapping[str, Any] | None = None
        self._present: Mapping[str, bool] | None = None
        self._sees: frozenset[str] | None = None
        self._system = Item("system", "")
        self._fingerprint: int | None = None
        self._visible = Visible(-1)
        self._closed = _Transcript([], [])
        self._read = 0
        self._has_files = False  # which spares a model's client a look at every item

    @property
    def fingerprint(self) -> int:
        """Of everything that a reasoning block is bound to, besides the items before it."""
        if self._fingerprint is None:
            self._fingerprint = zlib.crc32(repr((self._visible, self._system.text, self.tools)).encode())
        return self._fingerprint

    def prompt(self, state: State, turn: Turn, read_file: ReadFile | None) -> tuple[Request, ev.Checksums]:
        self._catch_up(state)
        now = _Transcript(self._closed.items.copy(), self._closed.heard.copy(), self._closed.files)
        self._add_abandoned(now, state, len(state.messages))
        self._add_own(now, turn.number, turn.chosen, turn.rounds)
        doubted = turn.rounds[-1].doubted if turn.rounds and not turn.rounds[-1].clarified else None
        if doubted:  # only this one prompt holds the question
            self._say(now, turn.number, turn.rounds[-1].draft.text, turn.rounds[-1].draft)
            now.heard.append(self._label(self._team.manager.name, doubted.question))
        now.prompt(self._your_turn)
        schema, shortest = None if doubted else self._schema, partial(self.scope.is_mostly_the_request, state)
        request = Request(
            now.items, self.tools, schema, is_shortest=shortest, read_file=read_file if self._has_files else None
        )
        return request, checksums.of_prompt(request, self._own_text, self._tools_checksum)

    def leaves_out(self, state: State) -> bool:
        return self.scope.leaves_out(state, self._visible)

    def scope_in(self, state: State) -> Scope:
        """In a graph, each turn may see other members."""
        if state.sees != self._sees:
            self._sees, self._visible = state.sees, Visible(-1)
            own = self._agent.sees
            sees = own if state.sees is None else state.sees if own is None else state.sees.intersection(own)
            self.scope = Scope(self._agent.name, self._agent.window, sees)
        return self.scope

    def _catch_up(self, state: State) -> None:
        self.scope_in(state)
        if state.long_results and READ_ON not in self.tools and has_any(state, self._agent):
            self.tools, self._visible = [*self.tools, READ_ON], Visible(-1)
        visible, system = self.scope.visible(state), self._system
        if state.variables is not self._variables or state.present is not self._present:
            self._variables, self._present = state.variables, state.present
            if (text := system_text(self._team, self._agent, state, self._schema, self._notes)) != system.text:
                system = Item("system", text)
                self._own_text = system_text(self._team, self._agent, state, self._schema, ()) if self._notes else None
        # Another turn of this agent may have opened later, and read further.
        if visible != self._visible or len(state.messages) < self._read or system is not self._system:
            self._start_again(state, visible, system)
        for message in state.messages[self._read :]:
            if message.turn in state.abandoned:
                self._add_abandoned(self._closed, state, message.turn)
            self._add(state, message)
        self._read = len(state.messages)

    def _start_again(self, state: State, visible: Visible, system: Item) -> None:
        self._visible, self._system, self._fingerprint = visible, system, None
        self._closed, self._read = _Transcript([system], []), visible.start
        for number in visible.pinned:
            self._add(state, state.messages[number])
        if visible.summary:
            self._closed.heard.append(self._label(self._team.manager.name, summary_prompt.shown(visible.summary)))

    def _add(self, state: State, message: Message) -> None:
        to = self._closed
        if message.speaker == self._agent.name:
            rounds = state.closed[message.turn].rounds
            self._add_own(to, message.turn, message.chosen, rounds, said=True)
            draft = rounds[-1].draft if rounds else None
            if message.text and not (draft and draft.tool_calls):
                self._say(to, message.turn, message.text, draft)
            self._end_own(to)
        elif self.scope.shows(message) and (text := self.scope.text(state, self._visible, message)):
            if message.files:
                files = self._visible.files(message.turn, message.files)
                text += _unshown(message.files, files)
                to.files += files
                self._has_files |= bool(files)
            to.heard.append(self._label(message.speaker, text))

    def _add_abandoned(self, to: _Transcript, state: State, number: int) -> None:
        for turn in state.abandoned.get(number, ()):
            if turn.speaker == self._agent.name:
                self._add_own(to, number, turn.chosen, turn.rounds)
                self._end_own(to)

    def _add_own(
        self, to: _Transcript, turn: int, chosen: ev.Chosen | None, rounds: Sequence[Round], said: bool = False
    ) -> None:
        """The manager's cue, and each reply of the turn that led to another."""
        if chosen and chosen.cue:
            to.heard.append(self._label(self._team.manager.name, chosen.cue))
        for one in rounds:
            if one.draft.tool_calls:
                self._say(to, turn, one.draft.text, one.draft)
                to.items += [self._result(turn, one, call) for call in one.draft.tool_calls]
            elif one.sent_back is not None and not (said and one is rounds[-1]):
                if one.draft.text:  # a small model would repeat any words that stood in for none
                    self._say(to, turn, one.draft.text, one.draft)
                to.heard.append(self._label(self._team.manager.name, one.sent_back))

    def _end_own(self, to: _Transcript) -> None:
        if to.items[-1].role == "tool":  # some servers refuse a user message straight after a tool's
            to.items.append(Item("assistant", "(end of turn)"))

    def _say(self, to: _Transcript, turn: int, text: str, draft: ev.Drafted | None) -> None:
        to.prompt(self._your_turn)
        item = Item("assistant", self._clip(turn, text))
        if draft:
            item.tool_calls, item.private = draft.tool_calls, draft.private
            item.stale = draft.private is not None and draft.context != self.fingerprint
        to.items.append(item)

    def _result(self, turn: int, one: Round, call: ToolCall) -> Item:
        result = one.results.get(call.id)
        if result is None:
            text = "Interrupted: it may or may not have taken effect." if call.id in one.started else "Not run."
        else:
            text = with_names(self._clip(turn, result.shown or result.result), result.files) or "(no output)"
        if call.id in one.edits:
            text = f"(A person changed the arguments before approving. It was called with {one.edits[call.id]})\n{text}"
        if one.sent_back and call is one.draft.tool_calls[-1]:
            text += f"\n\n{one.sent_back}"
        files = self._visible.files(turn, result.files) if result else ()
        text += _unshown(result.files, files) if result else ""
        self._has_files |= bool(files)
        return Item("tool", text, call=call, error=result is None or result.error, files=files)

    def _clip(self, turn: int, text: str) -> str:
        limit = self._visible.limit(turn)
        return words.clip(text, limit) if limit else text


def _unshown(files: Sequence[Attachment], shown: Sequence[Attachment]) -> str:
    left = [file.name for file in files if file not in shown]
    return f"\n(There is no room to show you {', '.join(left)}.)" if left else ""
