"""Groups: opening several turns at once, dropping the late ones, and joining their messages to the transcript."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from moot.core import limits
from moot.core.decide import votes
from moot.core.decide.floor import decision, in_a_graph, out_of_turns, turns_left
from moot.core.decide.gate import Gate
from moot.core.decide.roster import absent
from moot.core.decide.steps import Fail, Record
from moot.core.errors import InputError
from moot.core.log import events as ev
from moot.core.log.state import Branch, Group, State
from moot.core.model_api import Usage
from moot.core.spec.selectors import Choice, Vote
from moot.core.spec.team import TeamSpec
from moot.core.spec.validate_groups import decision_problems
from moot.core.spec.variables import as_json
from moot.core.text.causes import with_cause
from moot.core.text.words import clip


def items_problem(items: object) -> str | None:
    if not isinstance(items, list | tuple):
        return "is null or missing" if items is None else f"is not a list: {clip(repr(items), 80)}"
    if len(items) > limits.ITEMS:
        return f"has {len(items):,} items, and the limit is {limits.ITEMS:,}"
    return None if items else "is an empty list, so nobody has anything to do"


def opened(team: TeamSpec, state: State, gate: Gate, choice: Choice) -> list[ev.Logged]:
    """The events that open a group. Members whom the gate excludes are left out of it."""
    if problem := next(decision_problems(team, choice, choice.to, each=choice.each is not None), None):
        raise InputError(problem.message)
    if choice.each is None:
        parts = [(name, None) for name in choice.together if name in gate.candidates]
    elif wrong := items_problem(choice.each):
        raise InputError(f"`each` {wrong}")
    else:
        parts = [(str(choice.to), item) for item in as_json(choice.each, "`each`")]
    if len(parts) > turns_left(team, state):
        return [out_of_turns(team, len(parts))]
    vote, group = choice.vote if isinstance(choice.vote, Vote) else None, state.last_turn_id + 1
    wait = None if choice.wait == "all" else choice.wait
    events: list[ev.Logged] = [
        ev.Grouped(group, len(parts), wait, choice.timeout, vote.set if vote else None, bool(vote and vote.early))
    ]
    first = decision(team, state, gate, parts[0][0], choice.by, choice.why, choice.raw)
    among = tuple(vote.among) if vote else ()
    for offset, (speaker, item) in enumerate(parts):
        cues = choice.cue, "" if choice.each is None else _item_cue(item), votes.cue(among) if among else ""
        cue = "\n\n".join(filter(None, (first.cue, *cues)))
        events.append(
            replace(following(team, state, first, speaker, offset), cue=cue, group=group, item=item, among=among)
        )
    return events


def reopened(team: TeamSpec, state: State, member: str, why: str, cue: str) -> list[ev.Logged]:
    """Takes again the turns of the member's group that gave no whole answer, each with its item; or its whole vote."""
    if not (old := state.group_of(member)):
        return []
    lacking = {said.turn_id for said in old.messages if said.truncated or state.is_blank(said)}
    if not any(one.speaker == member and one.turn_id in lacking for one in old.turns):
        return []
    if old.terms.vote:
        terms, turns = old.terms, list(old.turns)
    else:
        terms = replace(old.terms, wait=None)
        turns = [_cued(one, cue) for one in old.turns if one.turn_id in lacking]
    present = {member, *team.roster.keys() - absent(team, state)}
    turns, group = [one for one in turns if one.speaker in present], state.last_turn_id + 1
    gate = Gate(tuple(dict.fromkeys(one.speaker for one in turns)), {})
    first = decision(team, state, gate, turns[0].speaker, "resumed", why)
    events: list[ev.Logged] = [replace(terms, group=group, size=len(turns))]
    for offset, one in enumerate(turns):
        again = following(team, state, first, one.speaker, offset)
        events.append(
            replace(again, cue=one.cue, group=group, item=one.item, among=one.among, sees=one.sees, senders=())
        )
    return events


def _cued(chosen: ev.Chosen, cue: str) -> ev.Chosen:
    return chosen if cue in chosen.cue else replace(chosen, cue=f"{chosen.cue}\n\n{cue}".lstrip())


def following(team: TeamSpec, state: State, first: ev.Chosen, speaker: str, offset: int) -> ev.Chosen:
    """One of the turns that a decision opens. What the decision cost is counted once, with the first."""
    chosen = replace(first, raw=(), retries=0, seconds=0.0, usage=Usage()) if offset else first
    chosen = in_a_graph(team, state, replace(chosen, speaker=speaker)) if team.manager.overlaps else chosen
    return replace(chosen, turn=first.turn + offset, speaker=speaker, turn_id=state.last_turn_id + 1 + offset)


def _item_cue(item: Any) -> str:
    text = item if isinstance(item, str) else msgspec.json.encode(item).decode()
    return f"Your part is this, and only this:\n{text}"


def addressed(event: ev.Logged, turn_id: int) -> ev.Logged:
    """An event of a branch as the chat logs it. What would end a chat's only turn, or the chat, ends only that turn."""
    match event:
        case ev.Said():
            return ev.Finished(event, turn_id=turn_id)
        case ev.Abandoned():
            return ev.Finished(why=event.why, turn_id=turn_id)
        case ev.Stopped():
            return ev.Halted(event.reason, event.detail, event.per, turn_id=turn_id)
    return replace(event, turn_id=turn_id) if isinstance(event, ev.InTurn) else event


def dropping(branches: Sequence[Branch], why: str) -> list[ev.Logged]:
    def reason(branch: Branch) -> str:
        return with_cause(f"{why}, and it could not go on", branch.state.stop.detail) if branch.state.stop else why

    fresh = (branch for branch in branches if branch.said or not (branch.finished or branch.state.open.interrupted))
    return [ev.Interrupted(reason(branch), turn_id=branch.chosen.turn_id) for branch in fresh]


def late(state: State, group: Group) -> list[ev.Logged]:
    """Drops the turns that the group no longer waits for."""
    terms = group.terms
    if terms.wait is None and group.until is None and not terms.early:
        return []
    unfinished = [branch for branch in group.branches if not branch.finished]
    answered = sorted(filter(_has_answered, group.branches), key=lambda one: one.finished_at)
    if terms.wait is not None and len(answered) >= terms.wait:
        cut_off = (branch for branch in group.branches if branch.said and branch.said.truncated)
        return dropping([*unfinished, *cut_off, *answered[terms.wait :]], f"the group waited for {terms.wait} only")
    if group.is_overdue(state.seconds):  # one that failed was not late, and fails the chat
        return dropping(
            [branch for branch in unfinished if not branch.state.stop], f"the group took over {terms.timeout:g} seconds"
        )
    return dropping(unfinished, "the vote was already decided") if terms.early and votes.is_certain(group) else []


def _has_answered(branch: Branch) -> bool:
    if not (said := branch.said) or said.error or said.truncated:
        return False
    gave = said.text or said.handoff or said.files or said.data is not None
    return bool(gave or branch.writes or branch.state.open.tool_uses())


def closing(team: TeamSpec, state: State, group: Group) -> Record | Fail:
    """Closes a group whose turns have all finished. Their messages join in the order in which they were named."""
    events, clashes = _clashes(state, group)
    if clashes:
        fix = "give each its own variable, or resume to go on with the first value"
        return Fail(f"{'; '.join(clashes[:5])}; {fix}", events)
    terms, place = group.terms, len(state.messages)
    voted = votes.count(group, terms.vote) if terms.vote else None
    events += [voted] if voted else []
    for branch in group.branches:
        assert branch.finished
        if said := branch.said:
            answer = votes.answer_of(team, state, said, voted) if voted else said.answer
            events.append(
                replace(
                    said, turn=place, answer=not _is_outrun(state, branch) and answer, turn_id=branch.chosen.turn_id
                )
            )
            place += 1
        else:
            events.append(ev.Abandoned(branch.chosen.speaker, branch.finished.why, turn_id=branch.chosen.turn_id))
    if team.manager.has_graph and not group.interrupted:
        events += _left_behind(group)
    if group.came_to_nothing(state.seconds):
        if voted and place > len(state.messages):
            events.append(ev.Stopped("no_answer", f"nobody cast a vote for any of {', '.join(voted.tally)}"))
        else:
            events.append(ev.Stopped("no_answer", f"nobody in the group answered within {terms.timeout:g} seconds"))
    return Record(events)


def _left_behind(group: Group) -> list[ev.Skipped]:
    """The members that a group went on without. A graph does not wait for them either, or start them again."""
    spoke = {branch.chosen.speaker for branch in group.branches if branch.said}
    whys = {branch.chosen.speaker: branch.finished.why for branch in group.branches if branch.finished}
    return [ev.Skipped(name, why) for name, why in whys.items() if spoke and name not in spoke]


def _is_outrun(state: State, branch: Branch) -> bool:
    """Whether a later step of the plan has given the answer already. A slow step does not take its place."""
    ids = [step.id for step in state.plan.steps] if state.plan else []
    answered, own = state.step_of(state.question.answer), branch.chosen.step
    return answered in ids and own in ids and ids.index(answered) > ids.index(own)


def _clashes(state: State, group: Group) -> tuple[list[ev.Logged], list[str]]:
    """Of the turns that set one variable, the one that is named first, or that closed first, has its way.

    A dropped turn simply gives way, and so does a voter to the count. For any other, this gives words for the failure.
    """
    standing: dict[str, tuple[str, Any]] = {}
    events: list[ev.Logged] = []
    whys = []
    for branch in sorted(group.branches, key=lambda branch: not branch.said):
        for name, value in branch.writes.items():
            if state.set_at.get(name, 0) > branch.opened:
                standing.setdefault(name, (state.set_by[name], state.variables[name]))
            if name == group.terms.vote:
                events.append(ev.Clashed(name, turn_id=branch.chosen.turn_id))
            elif name not in standing:
                standing[name] = _title(group, branch), value
            elif standing[name][1] != value or name in branch.updated:
                events.append(ev.Clashed(name, turn_id=branch.chosen.turn_id))
                who, other = standing[name]
                values = " and ".join(clip(msgspec.json.encode(one).decode(), 100) for one in (other, value))
                did = "set" if other != value else "each updated the old value of"
                whys += [f"{who} and {_title(group, branch)} {did} '{name}' at once, to {values}"] * bool(branch.said)
    return events, whys


def _title(group: Group, branch: Branch) -> str:
    chosen = branch.chosen
    return (
        chosen.speaker if chosen.item is None else f"{chosen.speaker} (item {chosen.turn_id - group.terms.group + 1})"
    )
