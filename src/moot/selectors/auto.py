"""`auto`: asks the manager's model."""

from __future__ import annotations

from collections import Counter

from moot.core.decide.choosing import UNSURE, conclude
from moot.core.decide.gate import next_in_order
from moot.core.decide.stall_cue import NO_PROGRESS, NO_PROGRESS_CUE, noted
from moot.core.decide.steps import Consult
from moot.core.errors import ModelError
from moot.core.log import events as ev
from moot.core.log.state import State
from moot.core.model_api import ChatModel
from moot.core.names import END
from moot.core.prompt import checksums
from moot.core.run_context import CallRecorder, RunContext
from moot.core.spec.selectors import Auto, Choice
from moot.core.spec.team import TOGETHER, TeamSpec
from moot.core.text.causes import with_cause
from moot.core.text.choices import Reading, read_choice, read_several, says_stuck
from moot.core.text.cleaning import tidy
from moot.core.text.words import clip
from moot.selectors.auto_prompt import AutoPrompt, asks_if_stuck, other_answers


async def consult(run: RunContext, step: Consult, entry: Auto, model: ChatModel, prompt: AutoPrompt) -> list[ev.Logged]:
    """One call. After an unusable answer or an overflow, the decision step asks for another."""
    team, state = run.team, run.state

    def passing(why: str, *raw: str) -> list[ev.Logged]:
        return conclude(team, state, step.entry, Choice(None, why, raw=raw), fallback=True)

    others = other_answers(team.names, tuple(team.manager.may(entry)) if state.since_user.answered else ())
    several = TOGETHER in (entry.may or ())
    try:
        if prompt.summarizer.is_due(run, prompt.scope):
            return await prompt.summarizer.step(run, prompt.scope, model)
        request = prompt.request(state, step.candidates, others, several)
        reply = await model.complete(request, CallRecorder(run, None, checksums.of_prompt(request)))
    except ModelError as error:
        if error.fault in ("key", "model", "quota"):  # no later turn would fare better
            raise
        trimmed = prompt.scope.trim(state) if error.fault == "context" else None
        return [trimmed] if trimmed else passing(with_cause("the manager's model failed", error))
    raw = clip(tidy(reply.text), 8000)

    def choosing(choice: Choice) -> list[ev.Logged]:
        events = conclude(team, state, step.entry, choice)
        if not (asks_if_stuck(team, state) and says_stuck(reply.text)):
            return events
        return [noted(team, one, NO_PROGRESS, NO_PROGRESS_CUE) if isinstance(one, ev.Chosen) else one for one in events]

    named, why, cue = read_several(reply.text, team.names) if several else ((), "", "")
    if len(named) > 1 and set(named).issubset(step.candidates):
        why = tidy(why) or f"the manager's model chose {' and '.join(named)}"
        return choosing(Choice(None, why, together=named, cue=tidy(cue), by="auto", raw=raw))
    reading = read_choice(reply.text, team.names, tuple(others))
    meaning = others.get(reading.name or "")
    if meaning == "unsure":
        return passing(UNSURE, raw)
    if meaning or reading.name in step.candidates:
        to = END if meaning == "done" else meaning or reading.name
        why = tidy(reading.why) or f"the manager's model {'judged the work done' if to == END else f'chose {to}'}"
        return choosing(Choice(to, why, cue=tidy(cue), by="auto", raw=raw))
    tries = len(state.choosing.misreads) + 1
    if tries <= team.manager.retries:
        return [ev.Misread(raw, _problem(reading))]
    return passing(f"the manager's model gave no usable answer in {tries} {'try' if tries == 1 else 'tries'}", raw)


def likeliest(team: TeamSpec, state: State, candidates: tuple[str, ...], followers: Counter[str]) -> str:
    """The guess of `learned`, else whoever most often follows this speaker, else the next in order."""
    guesses = [passed.guess for passed in state.choosing.passes if passed.guess]
    guesses += [name for name, _ in followers.most_common()]
    possible = (name for name in guesses if name in candidates or name not in team.roster)
    return next(possible, None) or next_in_order(team, state.last.speaker, candidates)


def _problem(reading: Reading) -> str:
    if reading.name:
        return f"names {reading.name}, who may not speak now"
    return (
        f"names several members ({', '.join(reading.several)})"
        if reading.several
        else "is not plainly one of the choices"
    )
