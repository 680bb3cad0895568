"""`learned`: decides on this machine when it is sure, having learned from `auto` and from people."""

from __future__ import annotations

import asyncio
import os
import random
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from moot.core.decide.choosing import conclude
from moot.core.decide.steps import Consult
from moot.core.errors import InputError, ModelError
from moot.core.extras import broken_extra, missing_extra
from moot.core.log import events as ev
from moot.core.log.state import State
from moot.core.names import END, USER
from moot.core.run_context import RunContext
from moot.core.spec.selectors import Auto, Choice, Learned
from moot.core.spec.team import TeamSpec
from moot.core.text.causes import with_cause
from moot.models.local.progress import Progress
from moot.selectors.learned.lessons import NOBODY, LessonCache, Question
from moot.selectors.learned.trust import WARM_UP, Prediction
from moot.stores import Store
from moot.stores.lessons import lessons_in

if TYPE_CHECKING:
    from moot.selectors.learned.predictor import Predictor

__all__ = ["Learner"]

T = TypeVar("T")

_PACKAGES = ("huggingface_hub", "numpy", "onnx", "onnxruntime", "safetensors", "threadpoolctl", "tokenizers")


def _installed() -> bool:
    return all(find_spec(package) for package in _PACKAGES)


@cache
def _worker(process: int) -> ThreadPoolExecutor:
    """One thread does all the arithmetic, so none of it needs a lock. A forked process needs its own."""
    return ThreadPoolExecutor(1, "moot-learned")


class Learner:
    """One for each team, shared by its chats on any event loop."""

    def __init__(self, team: TeamSpec, store: Store) -> None:
        self._team, self._settings = team, team.manager.learned or Learned()
        self._lesson_cache = LessonCache(lessons_in(store), team.name)
        self._predictor: Predictor | None = None

    def require(self) -> None:
        if not _installed():
            raise InputError(missing_extra("`learned` in `select`", "learned"))

    async def consult(self, run: RunContext, step: Consult) -> list[ev.Logged]:
        team, state, shadow = self._team, run.state, self._settings.shadow
        must_decide = step.entry == len(team.manager.selectors) - 1 and not shadow
        known = tuple(name for name in step.candidates if name not in state.added)
        if known != step.candidates and not (must_decide and known):
            return [ev.Passed(step.entry, "learned knows nothing of an agent that was added to this chat")]
        step = Consult(step.entry, known)
        question = Question.of(team, state, step.candidates)
        among = step.candidates if must_decide else None
        try:
            prediction = await self._ask(lambda predictor: predictor.predict(question, among))
        except ModelError as error:
            if must_decide or error.fault != "outage":
                raise
            return [ev.Passed(step.entry, with_cause("learned has no embedding model", error))]
        reason = None if must_decide else self._reason_to_pass(prediction, state, step)
        if reason is None and not shadow:
            why = (
                prediction.evidence
                if prediction.sure and prediction.reliability.trusted
                else f"best guess, {prediction.evidence}"
            )
            return conclude(run.team, state, step.entry, Choice(prediction.choice, why, by="learned"))
        why = f"learned {reason or 'would have decided'}: {prediction.choice or 'nobody'}, {prediction.evidence}"
        return [ev.Passed(step.entry, f"in shadow, {why}" if shadow else why, guess=prediction.choice or None)]

    async def best_fit(self, state: State, candidates: tuple[str, ...]) -> Prediction | None:
        """For a team that did not ask for `learned`. None if it cannot run here, or the message suits no candidate."""
        if not _installed() or not state.added.keys().isdisjoint(candidates):
            return None
        question = Question.of(self._team, state, candidates)
        prediction = await self._ask_unless_offline(lambda predictor: predictor.predict(question, candidates))
        return prediction if prediction and prediction.related else None

    async def learn(self, state: State, chosen: ev.Chosen, *, corrects: bool = False) -> None:
        """Remembers a decision by `auto` or a person. Any other stands for `auto` having found that nobody fits."""
        if state.added:  # other chats have no such agents
            return
        choice = chosen.speaker if chosen.by in ("auto", "manual") else NOBODY
        question = Question.of(self._team, state, (*chosen.candidates, choice))
        if lesson := await self._ask_unless_offline(lambda predictor: predictor.lesson(question, choice, corrects)):
            await self._lesson_cache.add(lesson)

    def _reason_to_pass(self, prediction: Prediction, state: State, step: Consult) -> str | None:
        reliability = prediction.reliability
        if reliability.backed_off:
            return "has backed off, as its recent guesses were overruled"
        if not reliability.trusted:
            return f"is warming up ({len(reliability.fresh)} of {WARM_UP} lessons on who follows {state.last.speaker})"
        if not prediction.legible:
            return "cannot read this script, so found it unlike anything it has seen"
        if not prediction.familiar:
            return "found this unlike anything it has seen"
        if not prediction.sure:
            return "was unsure"
        if prediction.choice not in (*step.candidates, *self._other_answers(state, step)):
            return "may not give this answer"
        draw = random.Random(f"audit:{state.started.seed}:{state.last.turn}").random()
        return "asked for an audit" if draw < reliability.audit_rate and not self._settings.shadow else None

    def _other_answers(self, state: State, step: Consult) -> list[str]:
        """Those that the `auto` after it could give now."""
        manager = self._team.manager
        auto = next((entry for entry in manager.selectors[step.entry :] if isinstance(entry, Auto)), None)
        may = manager.may(auto) if auto and state.since_user.answered else ()
        return [END if answer == "done" else USER for answer in may]

    async def _ask_unless_offline(self, job: Callable[[Predictor], T]) -> T | None:
        try:
            return await self._ask(job)
        except ModelError as error:
            if error.fault != "outage":
                raise
            return None

    async def _ask(self, job: Callable[[Predictor], T]) -> T:
        """Runs a job in the worker thread, with all that the store now holds."""
        snapshot, progress = await self._lesson_cache.read(), Progress()

        def work() -> T:
            predictor = self._predictor = self._predictor or self._new_predictor(progress)
            with predictor.one_thread():
                predictor.update(snapshot)
                return job(predictor)

        try:
            return await asyncio.wrap_future(_worker(os.getpid()).submit(work))
        finally:
            progress.cancel()

    def _new_predictor(self, progress: Progress) -> Predictor:
        try:
            from moot.selectors.learned import embedding, predictor
        except ImportError as error:
            raise InputError(broken_extra("learned", error)) from error
        source = self._team.source
        base = Path(source.path).parent if source and source.path else Path()
        return predictor.Predictor(self._team, embedding.load(self._settings.model, base, progress))
