"""`select: plan`. Steps start as soon as those that they need are done, and the model is asked only when none can."""

from __future__ import annotations

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

import msgspec
from msgspec.structs import replace

from moot.core.decide.floor import decision, give_floor, out_of_turns, turns_left
from moot.core.decide.gate import Gate
from moot.core.decide.groups import following
from moot.core.decide.roster import absent
from moot.core.decide.stall import stall_seen
from moot.core.decide.steps import Consult, Record
from moot.core.errors import InputError, suggest
from moot.core.log import events as ev
from moot.core.log.inputs import Approve, Refuse
from moot.core.log.plan import Plan, PlanStep
from moot.core.log.state import State
from moot.core.model_api import ToolCall
from moot.core.names import END, USER
from moot.core.spec.team import TeamSpec
from moot.core.text.causes import with_cause
from moot.core.text.counting import count


def candidates(team: TeamSpec, state: State) -> tuple[str, ...]:
    away = absent(team, state)
    return tuple(name for name in team.names if name not in away)


def step(team: TeamSpec, state: State, entry: int) -> Record | Consult | None:
    """What the plan does next. None while it can only wait for its open turns."""
    plan = state.plan
    if plan and not (plan.approved or plan.outdated or plan.refused):
        return None if state.branches else Record([_review(plan)])
    if events := starts(team, state):
        return Record(events)
    return None if state.branches else Consult(entry, candidates(team, state))


def _review(plan: Plan) -> ev.Waiting:
    """It is put as a call is, so whatever can approve a call can approve a plan."""
    steps = [ev.Step(one.id, one.member, one.cue, one.needs) for one in plan.steps]
    call = ToolCall("plan", "plan", msgspec.json.encode({"steps": steps}).decode())
    return ev.Waiting(USER, "approval", f"the manager has a plan of {count(len(steps), 'step')}", call=call)


def reviewed(team: TeamSpec, state: State, sent: Approve | Refuse) -> list[ev.Logged]:
    """An approval's `arguments` may hold other `steps`, which then make the plan."""
    by = sent.by or USER
    if isinstance(sent, Refuse):
        return [ev.Reviewed(False, sent.why, by)]
    if not sent.arguments:
        return [ev.Reviewed(True, by=by)]
    try:
        steps = msgspec.convert(sent.arguments, _Edited).steps
    except msgspec.ValidationError as error:
        raise InputError(
            f"a changed plan is a list of `steps`, each with an id, member, cue and needs ({error})"
        ) from None
    if mistake := problem(team, state, steps) if steps else "has no steps":
        raise InputError(f"that plan {mistake}")
    known = state.plan.known if state.plan else ""
    return [ev.Planned(steps, f"changed by {by}", known, review=True), ev.Reviewed(True, by=by)]


class _Edited(msgspec.Struct, forbid_unknown_fields=True):
    steps: tuple[ev.Step, ...]


def spin(team: TeamSpec, state: State) -> str:
    """How the plan's steps are going in circles, if they are."""
    has_run = state.plan is not None and not state.plan.reaffirmed and len(state.messages) > state.plan.made_after
    return stall_seen(team, state) if has_run and team.manager.stall else ""


def starts(team: TeamSpec, state: State) -> list[ev.Logged]:
    plan = state.plan
    if not plan or not plan.approved or plan.outdated or spin(team, state):
        return []
    done, present = {one.id for one in plan.steps if one.state == "done"}, (*candidates(team, state), USER)
    ready = [
        one for one in plan.steps if one.state == "pending" and done.issuperset(one.needs) and one.member in present
    ]
    room = int(min(len(ready), max(0, turns_left(team, state))))
    if not room:
        return [out_of_turns(team)] if ready and not state.branches else []
    gate = Gate(tuple(dict.fromkeys(one.member for one in ready)), absent(team, state))
    events: list[ev.Logged] = []
    for offset, one in enumerate(ready[:room]):
        why = f"step {one.id} of the plan" + f", after {', '.join(one.needs)}" * bool(one.needs)
        chosen = following(team, state, decision(team, state, gate, one.member, "plan", why), one.member, offset)
        events.append(
            replace(chosen, cue=f"{one.cue}\n\n{chosen.cue}".rstrip(), step=one.id, sees=_reads(team, state, plan, one))
        )
    return events


def _reads(team: TeamSpec, state: State, plan: Plan, one: PlanStep) -> tuple[str, ...]:
    """The members of the steps that it needs, directly or not, and all who spoke outside this plan."""
    steps, above, waiting = plan.by_id, set[str](), list(one.needs)
    while waiting:
        if (id := waiting.pop()) not in above:
            above.add(id)
            waiting += steps[id].needs
    others = {step.turn for step in plan.steps if step.id not in above}
    return tuple(dict.fromkeys(message.speaker for message in state.messages if message.turn not in others))


def problem(team: TeamSpec, state: State, steps: Sequence[ev.Step]) -> str | None:
    """Why these steps cannot be a plan, in words for the model that wrote them."""
    ids, present = [one.id for one in steps], (*candidates(team, state), USER)
    if len(steps) > (left := turns_left(team, state)):
        return f"has {len(steps)} steps, and only {left} more may be taken"
    for index, one in enumerate(steps):
        if one.member not in present:
            return f"gives step {one.id} to '{one.member}', who is not a member; {suggest(one.member, present)}"
        if one.id in ids[:index]:
            return f"has two steps with the id {one.id}"
        if not one.cue:
            return f"does not say what {one.member} is to do in step {one.id}"
        if unknown := next((need for need in one.needs if need not in ids), None):
            return (
                f"has step {one.id} need '{unknown}', which is not the id of a step; `needs` lists only ids, or is []"
            )
    try:
        TopologicalSorter({one.id: one.needs for one in steps}).prepare()
    except CycleError as error:
        return f"has a cycle: step {' needs '.join(error.args[1][::-1])}"
    return None


def adopted(team: TeamSpec, state: State, planned: ev.Planned) -> list[ev.Logged]:
    settings = team.manager.plan
    assert settings
    if Plan.of(planned, state.plan, 0).revision > settings.max_revisions:
        times = count(settings.max_revisions, "time")
        why = with_cause(f"the plan has been revised {times}, and the work is not done", planned.why)
        return [ev.Stopped("stalled", why)]
    return [replace(planned, review=settings.review, stall=spin(team, state))]


def ended(team: TeamSpec, state: State, why: str, raw: Sequence[str] = ()) -> list[ev.Logged]:
    return give_floor(team, state, Gate((), {}), END, "plan", why, raw=raw, reason="done")
