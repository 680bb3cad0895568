"""The fold of a chat's events while one turn is open at a time. `State` adds the turns that are open together."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from moot.core.attachments import with_names
from moot.core.log import events as ev
from moot.core.log.messages import Message
from moot.core.log.plan import Plan
from moot.core.log.progress import Choosing, Done, Question, SinceUser, Spent
from moot.core.log.turn import Closed, InRound, Round, Turn
from moot.core.model_api import Usage
from moot.core.names import END, TRANSFER, USER

ENDS_WAIT = (
    ev.Said | ev.Chosen | ev.Approved | ev.ToolFinished | ev.Relayed | ev.Abandoned | ev.Interrupted | ev.Finished
)
_BY_CONDITION = ("when", "function", "cut_short", "no_answer")  # the last two may stand in for the first two


class SerialState:
    def __init__(self) -> None:
        self.length = 0
        self.started = ev.Started("", "", 0.0, 0)
        self.messages: list[Message] = []
        self.closed: list[Closed] = []  # one for each message
        self.turns = 0  # the messages after the task that are not the user's
        self.from_user: list[int] = []  # the user's turns after the task
        self.abandoned: dict[int, tuple[Turn, ...]] = {}  # by the number of messages that there were
        self.turn: Turn | None = None  # the open turn that has no `turn_id`; in a branch, its own
        self.plan: Plan | None = None
        self.voted: ev.Voted | None = None  # the latest count
        self.done: dict[str, Done] = {}  # since a person last set the chat going
        self.sees: frozenset[str] | None = None  # in a graph's branch, whose messages it reads
        self.unfinished: dict[str, Turn] = {}  # by `job`: the latest turn, if that was dropped or cut short
        self.queue: tuple[ev.Queued, ...] = ()
        self.recent: tuple[ev.Said, ...] = ()  # what the manager decides on: the last message, or all of a group's
        self.decided = False  # whether it has
        self.overtaken: tuple[ev.Said, ...] = ()  # what queued messages followed before it could
        self.previous: ev.Said | None = None  # the message before the last
        self.asked: ev.Said | None = None  # what the user last wrote
        self.question = Question()
        self._earlier: Question | None = None  # until a member takes up a new question, which may be only a goodbye
        self.again: str | None = None  # who must speak again, as the chat was resumed for want of their answer
        self.choosing = Choosing()
        self.since_user = SinceUser()
        self.last_member: str | None = None
        self.latest: dict[str, ev.Said] = {}  # by speaker, in the order they last spoke
        self.present: Mapping[str, bool] = {}  # of those who have joined or left; replaced, never changed
        self.added: dict[str, str] = {}  # the instructions of agents that the team does not declare
        self.variables: dict[str, Any] = {}
        self.changed = False  # whether a variable has changed since the last message
        self.not_again: set[tuple[str, str]] = set()  # calls of unknown outcome that a person chose not to repeat
        self.set_by: dict[str, str] = {}
        self.set_at: dict[str, int] = {}  # the place in the log, unless a dropped turn set it
        self.ending: ev.Stopped | None = None  # the stop that waits for open turns
        self.stop: ev.Stopped | None = None
        self.waiting: ev.Waiting | None = None  # the first of `waits`, if nothing can go on meanwhile
        self.usage: dict[str | None, Usage] = {}  # None is the manager
        self.tokens = 0
        self.usd = 0.0  # of the calls whose price is known
        self.is_priced = True  # whether that is all of them
        self.seconds = 0.0
        self.unnoted = 0.0  # the seconds of the calls that have been made, one at a time, since `seconds` was noted
        self.cleared: dict[str | None, int] = {}
        self.trimmed: dict[str | None, tuple[ev.Trimmed, int]] = {}  # with the last turn that its `clip` applies to
        self.summaries: dict[tuple[str | None, frozenset[str] | None], ev.Summarized] = {}  # by reader and `sees`
        self.long_results: dict[str, ev.ToolFinished] = {}  # by handle

    @property
    def last(self) -> ev.Said:
        return next(reversed(self.latest.values()))

    @property
    def open(self) -> Turn:
        assert self.turn is not None
        return self.turn

    @property
    def ended_question(self) -> Question:
        """The question that the chat has dealt with, if it ends now."""
        return self._earlier or self.question

    @property
    def _answered(self) -> Question:
        return self.ended_question if self.stop and self.stop.complete else self.question

    @property
    def answer(self) -> str | None:
        said = self._answered.answer
        return None if said is None else said.answer if isinstance(said.answer, str) else said.text

    @property
    def data(self) -> ev.Said | None:
        """The message whose data is the team's typed result: the answer, or else the latest but for ballots."""
        answer, latest = self._answered.answer, self._answered.data
        is_tie = answer and answer.vote and self.voted and not self.voted.winner
        return answer if answer and answer.data is not None and not is_tie else latest

    def shown(self, message: Message) -> str:
        """What other members read of it."""
        return self.closed[message.turn].shown

    def is_blank(self, said: ev.Said) -> bool:
        """Whether a member said nothing and did nothing."""
        gave = said.text or said.handoff or self.closed[said.turn].acted
        return said.speaker != USER and said.turn > 0 and not gave

    def step_of(self, said: ev.Said | None) -> str | None:
        """The step of the plan in force that this message was for."""
        if not (said and self.plan) or self.plan.outdated or said.turn < self.plan.made_after:
            return None
        chosen = self.messages[said.turn].chosen
        return chosen.step if chosen else None

    def spent(self, since_user: bool) -> Spent:
        before = self.since_user.before if since_user else Spent()
        return Spent(self.tokens - before.tokens, self.usd - before.usd, self.seconds - before.seconds)

    def _apply(self, event: ev.Logged) -> None:
        if self.waiting and isinstance(event, ENDS_WAIT):
            self._note_doubtful_call(self.waiting, event)
            self.waiting = None
        match event:
            case ev.ModelCalled():
                self._bill(event)
            case ev.Said():
                self._record(event, self.turn or Turn(event.turn, event.speaker), self.changed)
            case ev.Chosen():
                self._note_decision(event)
                self.turn = None if event.speaker == END else Turn(event.turn, event.speaker, event, len(self.messages))
            case ev.Drafted():
                self.open.rounds += (Round(event),)
                self.open.relayed = None  # a model may use a call's id again, and this answered the earlier call
            case _ if isinstance(event, InRound):
                self.open.rounds[-1].apply(event)
                self._note_long_result(event)
            case ev.Passed() | ev.Misread() | ev.Checked():
                self.choosing.apply(event)
                if isinstance(event, ev.Checked):
                    self.since_user.held |= frozenset(event.held)
            case ev.Relayed() | ev.Delegated() | ev.Interrupted() | ev.Abandoned():
                self._advance_turn(event)
            case ev.Dispatched():
                self.open.dispatched, self.open.relayed = None if event.failed else event, None
            case ev.VariablesSet():
                self._set(event.values, event.by)
                self.set_at |= dict.fromkeys(event.values, self.length)
            case _:
                self._advance_chat(event)

    def _advance_chat(self, event: ev.Logged) -> None:
        match event:
            case ev.Started():
                self.started, self.variables = event, event.variables
            case ev.Queued():
                self.queue += (event,)
            case ev.Cleared():
                self.cleared[event.member] = max(event.before, self.cleared.get(event.member, 0))
                self.summaries = {key: one for key, one in self.summaries.items() if event.member not in (None, key[0])}
            case ev.Summarized():
                self.summaries[event.member, None if event.sees is None else frozenset(event.sees)] = event
            case ev.Trimmed():
                self._trim(event)
            case ev.Joined() | ev.Left():
                self._change_roster(event)
            case ev.Voted():
                self._set({event.variable: event.winner}, "vote")
                self.voted = event
            case ev.Skipped():
                self.done[event.member] = Done(self.length, self.length, event.why)
            case ev.Waiting():
                self.waiting = event
            case ev.Elapsed():
                self.seconds, self.unnoted = event.seconds, 0.0
            case ev.Planned():
                self.plan = Plan.of(event, self.plan, len(self.messages))
                self.choosing.misreads, self.choosing.raw = (), event.raw
            case ev.Reviewed():
                self.plan, self.waiting = self.plan and self.plan.reviewed(event), None
            case ev.Ending():
                self.ending = ev.Stopped(event.reason, event.detail, per=event.per)
            case ev.Halted():
                self.stop = ev.Stopped(event.reason, event.detail, per=event.per)
            case ev.Stopped():
                self._stop(event)
            case ev.Resumed():
                if self.stop and self.stop.reason == "dead_end":  # the team may have been mended
                    self.choosing = Choosing()
                self.stop, self.again = None, self.stop and self.stop.member

    def _stop(self, stop: ev.Stopped) -> None:
        self.seconds, self.unnoted = self.seconds + self.unnoted, 0.0  # after a restart, no time comes with it
        self.stop, self.waiting, self.ending = stop, None, None
        if self.turn:
            self.turn.was_cancelled |= stop.reason == "cancelled"

    def _note_decision(self, chosen: ev.Chosen) -> None:
        if chosen.by == "stall":
            self.since_user.redirected = self.since_user.turns
        self.choosing, self.again, self.decided = Choosing(), None, True

    def _change_roster(self, event: ev.Joined | ev.Left) -> None:
        self.present = {**self.present, event.member: isinstance(event, ev.Joined)}
        if isinstance(event, ev.Joined) and event.instructions is not None:
            self.added[event.member] = event.instructions
        if self.waiting and self.waiting.need == "pick" and not self.waiting.inner:  # it is put again, to suit
            self.waiting = None

    def _set(self, values: Mapping[str, Any], by: str) -> None:
        before, self.variables = self.variables, {**self.variables, **values}
        self.changed |= self.turn is not None and before != self.variables
        self.set_by |= dict.fromkeys(values, by)

    def _note_doubtful_call(self, waiting: ev.Waiting, answer: ev.Logged) -> None:
        if (call := waiting.call) and isinstance(answer, ev.Approved):
            self.not_again.discard((call.name, call.arguments))
        elif call and waiting.need == "outcome" and isinstance(answer, ev.ToolFinished):
            self.not_again.add((call.name, call.arguments))

    def _note_long_result(self, event: ev.Logged) -> None:
        if isinstance(event, ev.ToolFinished) and event.handle:
            self.long_results[event.handle] = event

    def _bill(self, event: ev.ModelCalled) -> None:
        usage, before = event.usage, self.usage.get(event.member)
        self.usage[event.member] = before + usage if before else usage
        self.tokens += usage.tokens
        self.usd += usage.usd or 0.0
        self.is_priced &= usage.usd is not None
        if event.member is None:
            self.choosing.usage += usage
            self.choosing.seconds += event.seconds
            self.choosing.retries += event.error is not None
        elif self.turn and not event.wasted:
            self.turn.usage += usage
            if event.via:
                self.turn.rounds[-1].billed += (event.via,)

    def _trim(self, event: ev.Trimmed) -> None:
        """A clip is for what has been said so far. Later messages are sent whole until a prompt overflows again."""
        earlier, now = self.trimmed.get(event.member), self.turn.number if self.turn else len(self.messages)
        self.trimmed[event.member] = event, earlier[1] if earlier and earlier[0].clip == event.clip else now

    def _record(self, said: ev.Said, turn: Turn, changed: bool) -> None:
        if turn.rounds and turn.rounds[-1].draft.truncated and not said.truncated:  # as the first release logged it
            said = replace(said, truncated=True)
        self._add_message(said, turn, changed)
        self._follow_question(said, turn)
        if said.speaker == USER or said.unprompted:
            reopened = self.stop is not None and self.stop.reason in _BY_CONDITION
            answered = self.since_user.answered and bool(turn.among)  # a ballot asks nothing
            self.since_user = SinceUser(before=self.spent(since_user=False), answered=answered, reopened=reopened)
            if turn.chosen is None or turn.chosen.by == "otherwise":
                self.done, self.plan = {}, self.plan and replace(self.plan, outdated=True)
        else:
            self.done[said.speaker] = Done(self.length, self.length)
            self.since_user.turns += 1
            self.since_user.answered |= bool(said.text or said.files)
            self.since_user.idle = (*self.since_user.idle, said.speaker) if said.idle else ()
        queued = said.unprompted and bool(self.queue)
        if not queued or self.stop or self.decided:
            self.overtaken = ()
        elif self.recent and not self.recent[-1].unprompted:
            self.overtaken = self.recent
        self.queue = self.queue[queued:]
        self.turn = self.stop = self.again = None
        self.recent = (*self.recent, said) if said.beside else (said,)
        self.choosing, self.changed, self.decided = Choosing(), False, False

    def _add_message(self, said: ev.Said, turn: Turn, changed: bool) -> None:
        uses = turn.tool_uses()
        used = any(not use.error and not use.name.startswith(TRANSFER) for use in uses)
        rounds = () if all(one.plain for one in turn.rounds) else turn.rounds
        shown = with_names(said.text if said.shown is None else said.shown, said.files)
        acted = changed or used or said.data is not None or bool(said.files)
        self.closed.append(Closed(shown, rounds, acted, changed, said.idle))
        if said.truncated or said.error:
            self.unfinished[turn.job] = turn
        else:
            self.unfinished.pop(turn.job, None)
        chosen = None if said.speaker == USER else turn.chosen
        details = said.data, said.handoff, said.error, said.truncated, said.trimmed, said.at, said.vote, said.files
        self.messages.append(Message(said.turn, said.speaker, said.text, chosen, uses, *details))
        self.previous = self.last if self.latest else None
        self.latest.pop(said.speaker, None)
        self.latest[said.speaker] = said
        if said.speaker != USER:
            self.last_member = said.speaker
            self.turns += bool(said.turn)
        elif said.turn:
            self.from_user.append(said.turn)

    def _follow_question(self, said: ev.Said, turn: Turn) -> None:
        """The user asks anew, unless the team had asked them something."""
        if said.speaker == USER:
            self.asked = said
            if turn.chosen is None or turn.chosen.by == "otherwise":
                self._earlier, self.question = None if self.stop else self.ended_question, Question()
            return
        self._earlier, acted = None, self.closed[-1].acted
        if acted or said.answer:
            actors = self.question.acted | {said.speaker} if acted else self.question.acted
            data = self.question.data if said.data is None or turn.among else said
            self.question = Question(said if said.answer else self.question.answer, actors, data)

    def _advance_turn(self, event: ev.Relayed | ev.Delegated | ev.Interrupted | ev.Abandoned) -> None:
        match event:
            case ev.Relayed():
                self.open.relayed = event
            case ev.Delegated(via=None):
                self.open.delegated = event
            case ev.Interrupted():
                self.open.interrupted = event
            case ev.Abandoned():
                self._abandon(self.open)
                self.turn = None

    def _abandon(self, turn: Turn) -> None:
        self.abandoned[len(self.messages)] = (*self.abandoned.get(len(self.messages), ()), turn)
        if turn.delegated or turn.job not in self.unfinished:
            self.unfinished[turn.job] = turn
