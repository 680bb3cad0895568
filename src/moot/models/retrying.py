"""Attempts, pauses and fallbacks. Nothing here knows how a model is reached."""

from __future__ import annotations

import asyncio
import random
import time
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Protocol

from moot.core.errors import ModelError
from moot.core.model_api import ChatModel, Completion, Observer, Request, Usage
from moot.core.spec.model import Model
from moot.models.faults import Failure
from moot.models.files.showing import Showing
from moot.models.model_state import ModelState, state_of
from moot.models.overflows import GuessedOverflow, OverflowGuesses
from moot.models.prices import Price, price_soon
from moot.models.reply import Call, Reply

FIRST_PAUSE = 0.5
LONGEST_PAUSE = 8.0
LONGEST_WAIT = 120.0  # a server that asks for more is given up on
LONGEST_WAIT_WITH_FALLBACK = 5.0
MOST_SILENCE = 180.0  # seconds of silence, over all attempts, after which no other is made
DEMOTION = 30.0
LONGEST_DEMOTION = 600.0


class Backend(Protocol):
    @property
    def address(self) -> str: ...

    @property
    def reads(self) -> Sequence[str]: ...

    async def attempt(self, call: Call, reply: Reply) -> None:
        """Fills in `reply`, or raises `ModelError`."""


class RetryingModel:
    """One model, tried as often as its settings allow."""

    def __init__(self, model: Model, backend: Backend) -> None:
        self.label = model.label
        self.state = state_of(backend.address, model.name)
        if model.concurrency:
            self.state.concurrency.limit = min(self.state.concurrency.limit, model.concurrency)
        self._model = model
        self._backend = backend
        self._reads = backend.reads if model.reads is None else model.reads
        self._guesses = OverflowGuesses()
        self._pricing: Future[Price | None] | None = None

    def __repr__(self) -> str:
        return f"<model {self.label}>"

    async def complete(self, request: Request, observer: Observer, has_fallback: bool = False) -> Completion:
        # With a fallback at hand, a stream shows whether a slow model is alive and so worth waiting for.
        show, stream = observer.token if observer.live else None, observer.live or has_fallback
        call = Call(request, show, stream, self.state.left_out(request), has_fallback)
        has_files = request.read_file and any(item.files for item in request.items)
        files = Showing(request, self.label, self._reads) if has_files else None
        retries, silence = 0, 0.0
        while True:
            if files:
                await files.prepare(call)
            call.stream &= "stream" not in call.without
            outcome, seconds = await self._attempt(call, observer, files)
            if isinstance(outcome, Completion):
                self.state.learn(call)
                self._guesses.answered(request)
                if files:
                    files.answered()
                return outcome
            if outcome.mended:
                continue
            if outcome.silent:
                silence += seconds
                call.stream = True  # a long reply then shows that it is alive
            if retries >= self._model.retries or silence >= MOST_SILENCE or not _worth_retrying(outcome, has_fallback):
                raise self._guesses.reread(outcome, request)
            await asyncio.sleep(_pause(retries, outcome.wait))
            retries += 1

    async def _attempt(
        self, call: Call, observer: Observer, files: Showing | None
    ) -> tuple[Completion | Failure, float]:
        reply, failure = Reply(call.show), None
        demoted_before = self.state.demoted_until
        if self._pricing is None or not self._pricing.done():
            self._pricing = price_soon(self._model)  # looked up while the first call is out
        async with self.state.concurrency:
            if call.has_fallback and self.state.demoted_until > demoted_before:
                raise _FailedWhileQueued("outage", f"{self.label} has just failed another call")
            started = time.monotonic()
            try:
                try:
                    await self._backend.attempt(call, reply)
                except ModelError as error:
                    failure = error if isinstance(error, Failure) else Failure(error.fault, str(error))
                    failure.retry = reply.should_retry
                    failure.__traceback__ = None  # which holds this frame, and so would keep the chat in memory
                    failure.mended = failure.mended or bool(files and files.mend(failure, call))
                seconds = time.monotonic() - started
                price = await _result(self._pricing)
            except asyncio.CancelledError:
                reply.accepted, seconds = True, time.monotonic() - started
                await self._report(observer, call, reply, await _result(self._pricing), seconds, None)
                raise
            if call.has_fallback and failure and failure.silent:
                demote(self.state, seconds, None)  # before those in the queue are let in
        if failure is None and reply.refusal is not None:
            failure = Failure("filter", f"{self.label} declined to answer ({reply.refusal}). Reword the request.")
        await self._report(observer, call, reply, price, seconds, failure)
        return failure or reply.completion(self.label), seconds

    async def _report(
        self, observer: Observer, call: Call, reply: Reply, price: Price | None, seconds: float, failure: Failure | None
    ) -> None:
        tokens = reply.spent(call.request)
        usage = Usage(1, tokens.input, tokens.output, tokens.cached, price(tokens) if price else None)
        await observer.attempt(self.label, usage, seconds, failure and failure.as_attempt(), reply.details(tokens))


async def _result(pricing: Future[Price | None]) -> Price | None:
    return pricing.result() if pricing.done() else await asyncio.wrap_future(pricing)


def _worth_retrying(failure: Failure, has_fallback: bool) -> bool:
    longest = LONGEST_WAIT_WITH_FALLBACK if has_fallback else LONGEST_WAIT
    if (failure.silent and has_fallback) or (failure.wait or 0) > longest:
        return False
    return failure.fault == "outage" if failure.retry is None else failure.retry


class _FailedWhileQueued(Failure):
    """The model went down while this call stood in its queue."""


class FallbackChain:
    """Models in order of preference. One that has failed goes to the back for a while."""

    def __init__(self, models: Sequence[ChatModel], unusable: Sequence[ModelError]) -> None:
        self._models = [(model, model.state if isinstance(model, RetryingModel) else ModelState()) for model in models]
        self._unusable = unusable

    async def complete(self, request: Request, observer: Observer) -> Completion:
        errors: list[ModelError] = []
        waiting = list(self._models)
        while waiting:
            model, state = entry = next((entry for entry in waiting if not entry[1].demoted()), waiting[0])
            waiting.remove(entry)
            started = time.monotonic()
            if state.demoted_until:
                demote(state, 0, None)  # one call finds out whether it is back; the others need not wait with it
            try:
                if isinstance(model, RetryingModel):
                    completion = await model.complete(request, observer, has_fallback=bool(waiting))
                else:
                    completion = await model.complete(request, observer)
            except ModelError as error:
                if error.fault == "context" and not (request.is_shortest() or isinstance(error, GuessedOverflow)):
                    raise  # the caller shortens the prompt
                if error.fault not in ("context", "filter", "request") and not isinstance(error, _FailedWhileQueued):
                    demote(state, time.monotonic() - started, getattr(error, "wait", None))
                errors.append(error)
            else:
                state.demoted_until = 0.0
                return completion
        raise all_failed([*errors, *self._unusable])


def all_failed(errors: Sequence[ModelError]) -> ModelError:
    if len(errors) == 1:
        return errors[0]
    if guessed := [error for error in errors if isinstance(error, GuessedOverflow)]:
        return guessed[0]  # nobody could answer the whole prompt, so a shorter one gets its try
    fault = "outage" if any(error.fault == "outage" for error in errors) else errors[0].fault
    return ModelError(fault, "no model in the fallback chain can answer:" + "".join(f"\n- {error}" for error in errors))


def demote(state: ModelState, lost: float, wait: float | None) -> None:
    """The more time a failure cost, the longer until it is risked again."""
    state.demoted_until = time.monotonic() + min(max(DEMOTION, 5 * lost, wait or 0), LONGEST_DEMOTION)


def _pause(retries: int, wait: float | None) -> float:
    if wait is not None:
        return wait * random.uniform(1, 1.2)
    return min(FIRST_PAUSE * 2.0**retries, LONGEST_PAUSE) * random.uniform(0.5, 1)
