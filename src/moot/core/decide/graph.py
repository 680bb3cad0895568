"""`select: graph`. A member is due until it has taken a turn that opened after all that it needs had closed.

So nothing marks a loop: when a rule sends the floor back, that member's new turn makes all below it due again.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from moot.core.decide import groups
from moot.core.decide.floor import decision, give_floor, out_of_turns, turns_left
from moot.core.decide.gate import Gate
from moot.core.decide.roster import absent
from moot.core.decide.steps import Record
from moot.core.log import events as ev
from moot.core.log.state import State
from moot.core.names import END, USER
from moot.core.spec.conditions import evaluate
from moot.core.spec.selectors import Rule
from moot.core.spec.team import TeamSpec

_NO_ITEM = "no `each` gave it an item"


def step(team: TeamSpec, state: State, entry: int) -> Record | None:
    """What the graph does next. None while it can only wait for its open turns."""
    if undone := state.choosing.undone:
        return Record([ev.Stopped("dead_end", undone)])
    if (events := _left_without_items(team, state) or starts(team, state)) or state.branches:
        return Record(events) if events else None
    settled, away = settled_in(team, state), absent(team, state)
    if stuck := next((name for name in nodes(team) if name not in settled and name not in away), None):
        lacking = next(name for name in team.names if name in team.ancestors[stuck] and name not in settled)
        return Record([ev.Stopped("dead_end", f"{stuck} needs {lacking}, who cannot speak ({away.get(lacking)})")])
    if gone := next((name for name in nodes(team) if name not in settled and name in state.present), None):
        return Record([ev.Stopped("dead_end", f"{gone} left the chat before its turn")])
    skipped = [f"{name} was skipped ({done.skipped})" for name, done in state.done.items() if done.skipped]
    if len(skipped) == len(state.done):
        return Record([ev.Stopped("dead_end", "; ".join(["nobody in the graph could speak", *skipped]))])
    why = "; ".join(["the graph is done", *skipped])
    if entry < len(team.manager.selectors) - 1 or team.manager.otherwise:
        return Record([ev.Passed(entry, why)])
    return Record(give_floor(team, state, Gate((), {}), END, "graph", why))


def starts(team: TeamSpec, state: State) -> list[ev.Logged]:
    """Opens a turn for each member that is ready, or skips it. The member of an `each` is left to its rule."""
    settled, away = settled_in(team, state), absent(team, state)
    ready = _ready(team, state, settled, away)
    whys = {name: _unmet(team, state, name) or _no_source(team, state, name) for name in ready}
    if skips := [ev.Skipped(name, why) for name, why in whys.items() if why]:
        return list(skips)
    ready = tuple(name for name in ready if not _fan_outs(team, name))
    room = int(min(len(ready), max(0, turns_left(team, state))))
    if not room:
        return [out_of_turns(team)] if ready and not state.branches else []
    skipped = {name: f"skipped: {done.skipped}" for name, done in state.done.items() if done.skipped}
    gate = Gate(ready, {**away, **{name: why for name, why in skipped.items() if name in settled}})
    return [
        groups.following(team, state, decision(team, state, gate, name, "graph", _why(team, state, name)), name, offset)
        for offset, name in enumerate(ready[:room])
    ]


def _ready(team: TeamSpec, state: State, settled: Mapping[str, int], away: Container[str]) -> tuple[str, ...]:
    busy = _busy(team, state)
    due = (name for name in nodes(team) if name not in settled and name not in busy and name not in away)
    return tuple(name for name in due if settled.keys() >= set(needs_of(team, name)))


def nodes(team: TeamSpec) -> list[str]:
    """A human member `user` has spoken by asking, unless it is to follow someone."""
    return [name for name, member in team.roster.items() if name != USER or member.needs]


def needs_of(team: TeamSpec, name: str) -> list[str]:
    is_node = USER in team.roster and team.roster[USER].needs
    return [str(need) for need in team.roster[name].needs if need != USER or is_node]


def _busy(team: TeamSpec, state: State) -> set[str]:
    """Those with an open turn; and those after whom the floor went aside, as what follows them must wait for that."""
    busy = set()
    for branch in state.branches.values():
        speaker, senders = branch.chosen.speaker, branch.chosen.senders
        busy |= {speaker, *(name for name in senders if name not in team.ancestors.get(speaker, ()))}
    return busy


def settled_in(team: TeamSpec, state: State) -> dict[str, int]:
    """Each member whose turn, or skip, still stands -> where in the log it closed."""
    busy, settled = _busy(team, state), dict[str, int]()
    for name in team.ancestors:
        done = None if name in busy else state.done.get(name)
        if done and all(settled.get(need, done.opened) < done.opened for need in needs_of(team, name)):
            settled[name] = done.closed
    return settled


def skipped_among(team: TeamSpec, state: State, names: Iterable[str], changes: Sequence[ev.Logged]) -> dict[str, str]:
    """Each of those whose `when` keeps it out of a group, once the rule's `changes` are made -> why."""
    then = state.copy()
    for change in changes:
        then.apply(change)
    return {name: f"skipped: {why}" for name in names if name in team.roster and (why := _unmet(team, then, name))}


def _fan_outs(team: TeamSpec, name: str) -> dict[int, Rule]:
    """The `each` rules whose member this is, by their place in `select`."""
    entries = enumerate(team.manager.selectors)
    return {index: one for index, one in entries if isinstance(one, Rule) and one.each and one.to == name}


def _due_fan_outs(team: TeamSpec, state: State) -> dict[str, dict[int, Rule]]:
    """Each member of an `each` that is ready -> its rules."""
    if not any(isinstance(one, Rule) and one.each for one in team.manager.selectors):
        return {}
    ready = _ready(team, state, settled_in(team, state), absent(team, state))
    return {name: rules for name in ready if (rules := _fan_outs(team, name))}


def _sources(state: State, rule: Rule) -> list[ev.Said]:
    spoke = (name for name in rule.after if name == USER or (name in state.done and not state.done[name].skipped))
    return [state.latest[name] for name in spoke if name in state.latest]


def awaited(team: TeamSpec, state: State) -> Iterator[tuple[int, Rule, ev.Said]]:
    """The `each` rules whose members are due, each with a message that it follows. Others may have come in between."""
    tried = {passed.entry for passed in state.choosing.passes}
    for rules in _due_fan_outs(team, state).values():
        for index, rule in rules.items():
            yield from ((index, rule, said) for said in _sources(state, rule) if index not in tried)


def _no_source(team: TeamSpec, state: State, name: str) -> str | None:
    rules = _fan_outs(team, name).values()
    return _NO_ITEM if rules and not any(_sources(state, rule) for rule in rules) else None


def _left_without_items(team: TeamSpec, state: State) -> list[ev.Logged]:
    """Once the `awaited` rules have been tried, the members that are still due have nothing to do."""
    skips: list[ev.Logged] = []
    for name, rules in _due_fan_outs(team, state).items():
        notes = (passed.why for passed in state.choosing.passes if passed.entry in rules)
        skips.append(ev.Skipped(name, _unmet(team, state, name) or "; ".join([_NO_ITEM, *notes])))
    return skips


def _unmet(team: TeamSpec, state: State, name: str) -> str | None:
    """Why a member's `when` does not hold. In it, `last` is the latest message among those that it would read."""
    if not (when := team.roster[name].when):
        return None
    read = (said for said in reversed(state.latest.values()) if said.speaker in (*team.ancestors[name], USER))
    value = evaluate(when, state, next(read, state.last))
    return None if value is True else value or f"`{when}` does not hold"


def _why(team: TeamSpec, state: State, name: str) -> str:
    needs = [f"{need} (skipped)" if state.done[need].skipped else need for need in needs_of(team, name)]
    return f"after {', '.join(needs)}" if needs else "it needs nobody"


def making_way(team: TeamSpec, state: State, events: list[ev.Logged]) -> list[ev.Logged]:
    """The manager's decision, as it can be logged while turns are open.

    A stop is put off until they are over. If the floor goes back, the groups that work on the old version are dropped
    first, and the decision is then taken again.
    """
    if not state.branches or not events:
        return events
    if isinstance(stop := events[-1], ev.Stopped):
        dropped = groups.dropping(list(state.branches.values()), f"the chat is ending: {stop.detail}")
        return [*events[:-1], ev.Ending(stop.reason, stop.detail, stop.per), *(dropped if stop.complete else [])]
    chosen = {event.speaker for event in events if isinstance(event, ev.Chosen) and event.by not in ("graph", "plan")}
    stale = [
        branch
        for group in state.groups.values()
        if any(chosen & {one.chosen.speaker, *team.ancestors.get(one.chosen.speaker, ())} for one in group.branches)
        for branch in group.branches
    ]
    return groups.dropping(stale, f"the floor went back to {', '.join(sorted(chosen))}") if stale else events


def endings(team: TeamSpec, state: State) -> list[ev.Said]:
    """The messages on which a graph ends: those of the members that nobody who spoke needs."""
    spoke = [name for name, done in state.done.items() if not done.skipped and name in team.roster]
    needed = set[str]().union(*(team.ancestors[name] for name in spoke))
    return [said for name in spoke if name not in needed for said in state.latest_of(name)]
