"""The one loop: decide, do, record. Everything that runs a chat comes through `advance`."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import time

from moot.calling import describe
from moot.core.decide.graph import making_way
from moot.core.decide.next_step import decide
from moot.core.decide.steps import Check, Effect, Fail, Record, Rest, RunTools, RunTurns, Step
from moot.core.errors import BusyError, InputError, MootError, StoreError
from moot.core.log import events as ev
from moot.core.log.chat import Chat, ChatError
from moot.core.run_context import OverBudget
from moot.core.spec.team import LiveObjects
from moot.runtime.dry_run import DryEffects
from moot.runtime.effects import Effects
from moot.runtime.inbox import Inbox
from moot.runtime.journal import Journal, RunSettings, TurnContext
from moot.runtime.live_objects import opened
from moot.runtime.nested import Nesting
from moot.runtime.notifying import notify
from moot.runtime.operations import IfHeld, Operation
from moot.runtime.remote_tasks import cancel_remote_tasks
from moot.runtime.resources import Resources
from moot.runtime.turn_tasks import TurnTasks
from moot.stores import Claim, Store
from moot.stores.states import state_of
from moot.timers import Deadline
from moot.tools.chat_sessions import session_for

_PATIENCE = 1.0  # seconds to wait for another claim to end


async def advance(
    resources: Resources, store: Store, chat: str, operation: Operation, settings: RunSettings | None = None
) -> Chat:
    """Runs a stored chat until it stops or waits, or the operation is done."""
    inbox, settings = Inbox(), settings or RunSettings()
    claim = await _claim(store, chat, inbox, operation.if_held)
    run = None
    try:
        journal = Journal(resources.team, await state_of(store, chat), claim, settings, store)
        run = _Run(resources, store, journal, inbox, operation, settings.resources)
        with contextlib.nullcontext() if journal.outer else session_for(journal.state):
            return await run.to_the_end()
    finally:
        inbox.close()
        if run and run.journal.trace:
            run.journal.trace.end()
        if not (run and run.released):
            with contextlib.suppress(StoreError):
                await claim.release()


async def _claim(store: Store, chat: str, inbox: Inbox, if_held: IfHeld) -> Claim:
    deadline = time.monotonic() + (_PATIENCE if if_held == "wait" else 0)
    while True:
        try:
            return await store.claim(chat, inbox.note_mail, if_held == "take over")
        except BusyError:
            if time.monotonic() >= deadline:
                raise
        await asyncio.sleep(0.01)


def _cancelling() -> bool:
    task = asyncio.current_task()
    return bool(task and task.cancelling())


class _Run:
    def __init__(
        self,
        resources: Resources,
        store: Store,
        journal: Journal,
        inbox: Inbox,
        operation: Operation,
        given: LiveObjects | None,
    ) -> None:
        self.journal, self.released = journal, False
        self._resources, self._inbox, self._operation = resources, inbox, operation
        self._performed, self._given = itertools.count(), given
        self._context, self._turns = TurnContext(journal), TurnTasks(journal, inbox)
        self._failure: BaseException | None = None  # the first of a turn that ran beside others
        self._store, self._known_stop = store, journal.state.stop
        dry = journal.state.started.dry_run
        self._effects = DryEffects() if dry else Effects(self._context, resources, Nesting(store, advance))

    async def to_the_end(self) -> Chat:
        journal, inbox = self.journal, self._inbox
        await inbox.open(journal)
        try:
            cancelled = not self._operation.begin(journal, inbox, self._resources)
        except InputError:
            await journal.commit(wait=False)  # earlier mail may be the cause, and would be again if it stayed unread
            raise
        try:
            while not self.released:
                cancelled = cancelled or await self._steps_and_turns()
                read_up_to = inbox.seen  # more may be fetched while the commit waits
                await self._effects.drop_ahead()
                await journal.commit()
                await self._pass_on_cancel()
                if not self._operation.is_done(journal.state):
                    await notify(journal, journal.state.waits)
                self.released = await journal.claim.release(None if cancelled else read_up_to)
                if not self.released:
                    await inbox.fetch()
        except asyncio.CancelledError:
            if journal.leaving and not _cancelling():  # a supervisor would only run into it again, for ever
                await self._halt(stop := ev.Stopped("error", "the team's code raised CancelledError"))
                raise ChatError(stop.detail, self._chat()) from None
            await self._halt(None if journal.leaving else ev.Stopped("cancelled", "cancelled while it ran"))
            raise
        except BusyError:
            await self._effects.drop_ahead()
            raise
        except Exception as error:
            if isinstance(error, StoreError) and journal.leaving:
                await self._halt(None)
                raise
            detail = describe(error)
            await self._halt(ev.Stopped("error", detail))
            raise ChatError(journal.redaction.error(detail), self._chat()) from error.__cause__ or error
        return self._chat()

    def _chat(self) -> Chat:
        return Chat(self.journal.state, self._inbox.mail.values()).of_team(self._resources.typed, self.journal.files)

    async def _steps_and_turns(self) -> bool:
        """However it ends, no turn's task is left running."""
        async with contextlib.AsyncExitStack() as stack:
            try:
                cancelled = await self._steps(stack)
                await self._turns.finish()
                return cancelled
            except Exception as error:
                if not isinstance(error, StoreError | BusyError):  # the manager's failure must not cut off a tool
                    await self._turns.finish()
                raise
            finally:
                await self._turns.cancel()

    async def _open_objects(self, stack: contextlib.AsyncExitStack) -> None:
        """A nested team has those of the teams around it too. What came with the run stands above them all."""
        journal, outer = self.journal, self.journal.outer and self.journal.outer.journal
        own = await opened(stack, journal.team.resources, self._chat)
        journal.given = outer.given if outer else await opened(stack, self._given or {}, self._chat)
        journal.objects = {**(outer.objects if outer else {}), **own, **journal.given}

    async def _steps(self, stack: contextlib.AsyncExitStack) -> bool:
        """Goes on until the chat rests. True if it was cancelled."""
        journal, inbox, state = self.journal, self._inbox, self.journal.state
        is_open = state.started.dry_run
        while True:
            if lesson := journal.lesson:
                journal.lesson = None
                await journal.commit()
                await self._resources.learner.learn(state, lesson)
            inbox.news.clear()
            if inbox.cancels:
                await self._turns.cancel()
            if inbox.mail and inbox.deliver():
                return True
            self._turns.recall_interrupted()  # before any wait, in which a dropped turn could take another step
            if self._operation.is_done(state) or self._context.must_leave:
                return False
            step = decide(journal.team, state)
            if await self._effects.drop_ahead(unless_for=step):
                continue  # its cost may have used up a budget
            if isinstance(step, Rest):
                return False
            if not (is_open or isinstance(step, Record)):
                await self._open_objects(stack)
                is_open = True
            await self._take(self._context, step)

    async def _take_turn(self, context: TurnContext) -> None:
        """The same steps, for one of several open turns. If it fails, the others go on."""
        branch = self.journal.state.branches[context.turn_id]
        try:
            while branch.can_move and not (context.must_leave or self._inbox.urgent):
                await self._take(context, decide(self.journal.team, branch.state))
            await notify(self.journal, branch.state.waits)
        except (StoreError, BusyError):
            raise
        except (Exception, asyncio.CancelledError) as error:
            if _cancelling():
                raise
            self._failure = self._failure or error.__cause__ or error
            context.record(ev.Stopped("error", describe(error)))

    async def _take(self, context: TurnContext, step: Step) -> None:
        assert not isinstance(step, Rest)
        if isinstance(step, Record | Fail):
            context.record(*step.events)
            if isinstance(step, Fail):
                raise MootError(step.why) from self._failure
            return
        await self.journal.commit()
        if isinstance(step, RunTurns):
            await self._turns.run(step, self._take_turn)
            return
        state = context.state
        free = isinstance(step, Check) or (state.turn and state.turn.interrupted) or state.branches
        if (context.turn_id or self.journal.outer) and not free and (stop := context.budget_stop()):
            context.record(stop)
            return
        if next(self._performed) % 32 == 31:  # members that never suspend must not starve the event loop
            await asyncio.sleep(0)
        if not (self._inbox.urgent or context.must_leave):  # either may have come about during the commit
            await (self._perform(context, step) if context.turn_id else self._perform_unless_urgent(step))

    async def _perform_unless_urgent(self, step: Effect) -> None:
        scope = self._inbox.step = Deadline()
        try:
            with scope:
                await self._perform(self._context, step)
        except TimeoutError:
            if not scope.expired:
                raise
        finally:
            self._inbox.step = None

    async def _perform(self, context: TurnContext, step: Effect) -> None:
        journal, around = self.journal, list(context.outward()) if isinstance(step, RunTools) else []
        for one in around:
            one.tools_running += 1
        try:
            events = await self._effects.perform(context, step)
            context.record(*making_way(journal.team, context.state, events))
        except OverBudget as over:
            context.record(over.stop)
        finally:
            for one in around:
                one.tools_running -= 1
        if journal.team.manager.timed and not journal.state.stop:
            journal.tick()

    async def _halt(self, stop: ev.Stopped | None) -> None:
        journal = self.journal
        await self._effects.drop_ahead()
        resting = journal.state.stop or journal.state.waiting
        if stop and (stop.reason == "error" or not resting):
            journal.record(stop)
        # If this cannot be stored, the log ends a step earlier, which resumes just as well.
        with contextlib.suppress(StoreError):
            await journal.commit(wait=False)
            await self._pass_on_cancel()

    async def _pass_on_cancel(self) -> None:
        state = self.journal.state
        if state.stop and state.stop is not self._known_stop and state.stop.reason == "cancelled":
            self._known_stop = state.stop
            if not self.journal.outer:  # a nested chat is also cut off when its turn is only put aside
                await cancel_remote_tasks(self.journal.team, self._store, state)
