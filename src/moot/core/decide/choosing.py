"""Choosing the speaker: `first`, a handoff, the `select` entries in order, then `otherwise`."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import fields

from moot.core.decide import graph, groups, plans, roster
from moot.core.decide.floor import EXCLUDED, give_floor
from moot.core.decide.gate import Gate, gate_now, next_in_order
from moot.core.decide.steps import Consult, Record
from moot.core.errors import InputError, suggest
from moot.core.log import events as ev
from moot.core.log.state import State
from moot.core.names import END, USER
from moot.core.spec.conditions import evaluate, value_of
from moot.core.spec.selectors import (
    BY_NAME,
    Auto,
    Choice,
    Decision,
    Graph,
    Learned,
    Manual,
    Mention,
    Plan,
    Random,
    RoundRobin,
    Rule,
    kind_of,
)
from moot.core.spec.team import TeamSpec
from moot.core.spec.variables import setting
from moot.core.text import words

UNSURE = "the manager's model was unsure"


def teaches(chosen: ev.Chosen) -> bool:
    """Whether a model or a person judged this turn, if only to say that nobody fits."""
    return not chosen.group and (chosen.by in ("auto", "manual") or UNSURE in chosen.passed)


def choose(team: TeamSpec, state: State) -> Record | Consult | None:
    """None if a graph has nobody to start until more of its open turns are over."""
    gate, passes = gate_now(team, state), state.choosing.passes
    if not passes and (events := _first(team, state, gate) or handed(team, state, gate)):
        return Record(events)
    for index in range(_next_entry(team, passes), len(team.manager.selectors)):
        step = _try_entry(team, state, gate, index)
        if isinstance(step, Choice):
            return Record(conclude(team, state, index, step))
        if step or (state.branches and isinstance(team.manager.selectors[index], Graph | Plan)):
            return step
    return Record(_otherwise(team, state, gate))


def _next_entry(team: TeamSpec, passes: Sequence[ev.Passed]) -> int:
    """The entry after the last that passed; or the first, if the list has been edited since."""
    if not passes:
        return 0
    index, entries = passes[-1].entry, team.manager.selectors
    return index + 1 if index < len(entries) and kind_of(entries[index]) == passes[-1].kind else 0


def _first(team: TeamSpec, state: State, gate: Gate) -> list[ev.Logged]:
    first = team.manager.first
    if first is None or state.last_member or not gate.admits(first):
        return []
    if first == USER and len(state.messages) > 1:  # they have had that turn
        return []
    return _only(team, state, first, "first", f"{first} opens the chat")


def speak_again(team: TeamSpec, state: State, member: str) -> list[ev.Logged]:
    """A chat that was `cut_short` or had `no_answer` resumes with the member whose answer it lacks."""
    cue = "The chat has no whole answer from you yet. Please give it now, in full and briefly."
    why = f"the chat stopped for want of {member}'s answer"
    return groups.reopened(team, state, member, why, cue) or _only(team, state, member, "resumed", why, cue)


def _only(team: TeamSpec, state: State, speaker: str, by: ev.By, why: str, cue: str = "") -> list[ev.Logged]:
    others = {name: f"{by}: {why}" for name in team.names if name != speaker}
    return give_floor(team, state, Gate((speaker,), others), speaker, by, why, cue=cue)


def handed(team: TeamSpec, state: State, gate: Gate) -> list[ev.Logged]:
    """The last speaker's handoff, or a group's first; or, after the user's reply, back to the member who asked."""
    last, overtaken = state.last, (said for said in state.overtaken if said.handoff in gate.candidates)
    for giver in (*overtaken, *state.recent):
        if (to := giver.handoff) and gate.admits(to):
            why = f"{giver.speaker} ended the chat" if to == END else f"{giver.speaker} handed off to {to}"
            cue = f"{giver.speaker} has passed this to you. Please answer the request."
            return give_floor(team, state, gate, to, "handoff", why, cue=cue)
    askers = [name for name in _askers(state) if name in gate.candidates] if last.speaker == USER else []
    why = f"{' and '.join(askers)} asked, and the user replied"
    if len(askers) > 1:
        return groups.opened(team, state, gate, Choice(None, why, together=askers, by="handoff"))
    return give_floor(team, state, gate, askers[0], "handoff", why) if askers else []


def _askers(state: State) -> list[str]:
    """The last member to speak, if it handed off to the user; and any who did so beside others since the user wrote."""
    since = state.from_user[-2] if len(state.from_user) > 1 else 0

    def is_open(said: ev.Said) -> bool:
        return said.speaker == state.last_member or (bool(said.turn_id) and said.turn > since)

    return [said.speaker for said in state.latest.values() if said.handoff == USER and is_open(said)]


def _try_entry(team: TeamSpec, state: State, gate: Gate, index: int) -> Choice | Record | Consult | None:
    entry, candidates, last = team.manager.selectors[index], gate.candidates, state.last
    if isinstance(entry, Rule):
        # A queued message must not make the chat skip a step, though it does call for more than an end or a wait.
        overtaken = state.overtaken if entry.after and entry.to not in (USER, END) else ()
        # The user's ballot is no new request, so it sets off no rule that follows one.
        recent = [said for said in state.recent if not (said.speaker == USER and said.vote)] or state.recent
        tried = [choice for said in (*recent, *overtaken) if (choice := _try_rule(entry, index, state, said))]
        return next((choice for choice in tried if choice.by == "rule"), tried[0] if tried else None)
    if isinstance(entry, Graph):
        for place, rule, said in graph.awaited(team, state):
            if choice := _try_rule(rule, place, state, said):
                return Record(conclude(team, state, place, choice))
        return graph.step(team, state, index)
    if isinstance(entry, Plan):
        return plans.step(team, state, index)
    if callable(entry):
        return Consult(index, candidates)
    if not candidates:
        return None
    match entry:
        case Auto() | Learned(shadow=False) if len(candidates) == 1:
            return Choice(candidates[0], "the only candidate", by="only")
        case RoundRobin():
            return Choice(next_in_order(team, last.speaker, candidates), "next in order", by="round_robin")
        case Random():
            seed = state.started.seed if entry.seed is None else entry.seed
            drawn = random.Random(f"{seed}:{last.turn}").choice(candidates)
            return Choice(drawn, f"drawn from {len(candidates)} with seed {seed}", by="random")
        case Mention():
            for said in state.recent:
                if len(named := [name for name in words.mentioned(said.text, team.names) if name in candidates]) == 1:
                    return Choice(named[0], f"{said.speaker} wrote @{named[0]}", by="mention")
            return None
        case Manual():
            return Record([ev.Waiting(USER, "pick", "pick the next speaker, or write new instructions", candidates)])
    return Consult(index, candidates)


def _try_rule(rule: Rule, index: int, state: State, last: ev.Said) -> Choice | None:
    reasons = []
    if rule.after:
        if last.speaker not in rule.after:
            return None
        reasons.append(f"after {last.speaker}")
    said = state.latest.get(rule.said_by) if rule.said_by else last
    if said is None:
        return None
    if rule.contains:
        if not (phrase := words.contained(said.text, rule.contains)):
            return None
        reasons.append(f"{said.speaker} said '{phrase}'")
    if rule.when:
        if (value := evaluate(rule.when, state, last)) is not True:
            return Choice(None, f"rule {index + 1}: {value}") if value else None
        reasons.append(rule.when)
    why = f"rule {index + 1}: {', '.join(reasons) or 'always'}"
    terms = {field.name: getattr(rule, field.name) for field in fields(Decision)}
    if rule.each is None:
        return Choice(rule.to, why, by="rule", **terms)
    items = value_of(rule.each, state, last)
    if state.started.dry_run and not (isinstance(items, list) and items):
        items = ["(dry run: first item)", "(dry run: second item)"]
    if problem := groups.items_problem(items):
        return Choice(END, f"{why}, but `{rule.each}` {problem}", by="rule", reason="dead_end")
    return Choice(rule.to, f"{why}, for each of {rule.each}", by="rule", each=items, **terms)


def conclude(team: TeamSpec, state: State, index: int, choice: Choice, *, fallback: bool = False) -> list[ev.Logged]:
    """Puts an entry's choice through the gate. One that names only excluded members does nothing, `set` included."""
    to, why, raw = choice.to, choice.why, tuple(choice.raw)
    named = tuple(choice.together) or ((to,) if isinstance(to, str) else tuple(to or ()))
    for name in named:
        if name not in team.roster and name not in (USER, END):
            fix = f"to leave it to `{name}`, return None and put that next in `select`" if name in BY_NAME else None
            raise InputError(f"'{name}' is no member; {fix or suggest(name, (*team.names, USER, END))}")
    changes = roster.changes(team, state, choice.join, choice.leave, choice.by)
    gate, is_group = gate_now(team, state, changes), bool(choice.together) or choice.each is not None
    changes += setting(choice.set, choice.by)
    skipped = graph.skipped_among(team, state, named, changes) if is_group and team.manager.has_graph else {}
    gate = gate.without(skipped)
    if named and not any(gate.admits(name) if isinstance(to, str) else name in gate.candidates for name in named):
        barred = "; ".join(f"{name} {EXCLUDED} ({gate.excluded.get(name, 'no member')})" for name in named)
        needed = not skipped and _is_needed(team, state, choice, named)
        return [ev.Passed(index, f"{why}, but {barred}", raw=raw, needed=needed)]
    if is_group:
        opened = groups.opened(team, state, gate, choice)
        return opened if isinstance(opened[0], ev.Stopped) else changes + opened
    if isinstance(to, str):
        given = give_floor(team, state, gate, to, choice.by, why, raw=raw, cue=choice.cue, reason=choice.reason)
        return changes + given
    if to is None:
        return [*changes, ev.Passed(index, why, raw=raw, fallback=fallback)]
    kept = tuple(name for name in gate.candidates if name in named)
    return [*changes, ev.Passed(index, f"{why}, narrowed to {', '.join(kept) or 'nobody'}", kept)]


def _is_needed(team: TeamSpec, state: State, choice: Choice, named: Sequence[str]) -> bool:
    """A vote or a list is work that must be done. So is what a graph sends to a member who has left."""
    has_left = team.manager.has_graph and any(state.present.get(name) is False for name in named)
    return has_left or choice.vote is not None or choice.each is not None


def _otherwise(team: TeamSpec, state: State, gate: Gate) -> list[ev.Logged]:
    manager, last = team.manager, state.last.speaker
    method = manager.otherwise_after(last)
    why = next((passed.why for passed in state.choosing.passes if passed.fallback), "nothing else decided")
    if method == "user":
        if last == USER and state.last_member in gate.candidates:
            return give_floor(team, state, gate, str(state.last_member), "otherwise", f"{why}; the last member goes on")
        return give_floor(team, state, gate, USER, "otherwise", f"{why}; back to the user")
    if method != "end" and not gate.candidates:
        return [ev.Stopped("dead_end", f"no member may speak after {last}")]
    if method == "round_robin":
        speaker = next_in_order(team, last, gate.candidates)
        return give_floor(team, state, gate, speaker, "otherwise", f"{why}; fell back to round robin")
    if method is None and (gate.narrowed or not state.since_user.answered):
        detail = f"nothing in `select` chose among {', '.join(gate.candidates)} after {last}"
        return [ev.Stopped("dead_end", f"{detail}; add a rule, `auto` or `otherwise`")]
    if method is None and (undone := state.choosing.undone or _rule_after_dropped(team, state)):
        return [ev.Stopped("dead_end", undone)]
    return give_floor(team, state, gate, END, "otherwise", f"nobody was chosen to follow {last}")


def _rule_after_dropped(team: TeamSpec, state: State) -> str | None:
    """How the rules would have gone on, had the group that has just closed not dropped a member."""
    chosen, spoke = state.messages[state.last.turn].chosen, {said.speaker for said in state.recent}
    if not (chosen and chosen.group):
        return None
    places = range(state.recent[0].turn, len(state.messages) + 1)
    turns = (turn for place in places for turn in state.abandoned.get(place, ()))
    dropped = {turn.speaker for turn in turns if turn.chosen and turn.chosen.group == chosen.group}
    for number, rule in enumerate(team.manager.selectors, 1):
        if not isinstance(rule, Rule) or rule.to == END or rule.contains or not spoke.isdisjoint(rule.after):
            continue
        name = next(filter(dropped.__contains__, rule.after), None)
        if name and (not rule.when or evaluate(rule.when, state) is True):
            return f"rule {number} follows {name}, whose turn was dropped; list all of the group in its `after`"
    return None
