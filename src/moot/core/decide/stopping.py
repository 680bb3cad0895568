"""Stop rules: those on content, tested after each message, and budgets, tested before each call."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from moot.core.decide import votes
from moot.core.decide.steps import Check, Record
from moot.core.log import events as ev
from moot.core.log.state import State
from moot.core.model_api import Usage
from moot.core.spec import stop_rules
from moot.core.spec.conditions import evaluate, holds
from moot.core.spec.team import TeamSpec
from moot.core.text import stop_words, words


def content_stop(team: TeamSpec, state: State) -> Record | Check | None:
    rules, leaves, checked = team.manager.stop_rules, team.manager.stop_leaves, state.choosing.checked
    if not rules or (state.since_user.reopened and not state.since_user.turns):
        return None
    if checked is None:
        for rule in rules:
            if not isinstance(rule, stop_rules.Budget) and (stop := _test(team, rule, state)):
                return Record([stop])
        if any(map(callable, leaves)):
            return Check()
        worth_noting = any(isinstance(rule, stop_rules.All) for rule in rules) or _unevaluated(team, state)
        return Record(check(team, state, ())) if worth_noting else None
    positions = iter(range(len(leaves)))
    for rule in rules:
        mine = _positions(rule, positions)
        if (
            isinstance(rule, stop_rules.All)
            and state.since_user.held.issuperset(mine)
            and not set(mine).isdisjoint(checked.held)
        ):
            # The reason is that of a rule on content, so work that was done counts as complete.
            parts = [_reason(leaves[position]) for position in mine]
            reason, _ = next((part for part in reversed(parts) if part[0] != "budget"), parts[0])
            return Record([ev.Stopped(reason, f"all held: {'; '.join(detail for _, detail in parts)}")])
        if callable(rule) and mine[0] in checked.held:
            return Record([ev.Stopped(*_reason(rule))])
    return None


def check(team: TeamSpec, state: State, functions_held: Collection[int]) -> list[ev.Logged]:
    """Records which rules hold now, given the positions of the stop functions that do."""
    leaves = enumerate(team.manager.stop_leaves)
    held = tuple(at for at, rule in leaves if at in functions_held or _test(team, rule, state))
    return [ev.Checked(held, _unevaluated(team, state))]


def _unevaluated(team: TeamSpec, state: State) -> tuple[str, ...]:
    values = (
        evaluate(rule.expression, state) for rule in team.manager.stop_leaves if isinstance(rule, stop_rules.When)
    )
    return tuple(f"stop: {value}" for value in values if isinstance(value, str))


def over_budget(team: TeamSpec, state: State, least: Usage | None = None) -> ev.Stopped | None:
    """The stop for a budget that is used up, or that a call which costs at `least` this much would break."""
    for rule in team.manager.budgets:
        if stop := _spent(rule, state) or _too_dear(rule, state, least):
            return stop
    return None


def _too_dear(rule: stop_rules.Budget, state: State, least: Usage | None) -> ev.Stopped | None:
    spent = state.spent(rule.per == "message")
    if least and isinstance(rule, stop_rules.Tokens) and spent.tokens + least.tokens > rule.limit:
        left = f"{rule.limit - spent.tokens:,} of {rule.limit:,}"
        return _over(rule, f"the next call needs over {least.tokens:,} tokens, and {left} are left")
    if least and least.usd and isinstance(rule, stop_rules.Usd) and spent.usd + least.usd > rule.limit:
        left = f"${rule.limit - spent.usd:.4f} of ${rule.limit:g}"
        return _over(rule, f"the next call costs over ${least.usd:.4f}, and {left} is left")
    return None


def _over(rule: stop_rules.Budget, detail: str) -> ev.Stopped:
    return ev.Stopped("budget", f"{detail} for this message" if rule.per == "message" else detail, per=rule.per)


def _positions(rule: stop_rules.StopRule, positions: Iterator[int]) -> list[int]:
    return [next(positions) for _ in stop_rules.leaves([rule])]


def _test(team: TeamSpec, rule: stop_rules.StopRule, state: State) -> ev.Stopped | None:
    if isinstance(rule, stop_rules.Budget):
        return _spent(rule, state)
    return next(filter(None, (_met(team, rule, state, said) for said in state.recent)), None)


def _met(team: TeamSpec, rule: stop_rules.StopRule, state: State, said: ev.Said) -> ev.Stopped | None:
    match rule:
        case stop_rules.Says() if said.turn and rule.binds(said.speaker, team.roster.get(said.speaker)):
            confirmed = said.stop_word if said.stop_word in rule.words else None
            word = confirmed or stop_words.given(said.text, rule.words, team.speakers)
            if word and not votes.has_lost(state, said, word):
                return ev.Stopped("says", f"{said.speaker} said {word}")
        case stop_rules.After() if said.speaker in rule.members and said.turn:
            did = state.closed[said.turn].acted or state.messages[said.turn].tool_calls
            spoke = said.text or said.handoff or said.truncated or did
            if spoke and not any(words.exact(phrase).search(said.text) for phrase in rule.unless):
                unless = f" without {' or '.join(rule.unless)}" if rule.unless else ""
                return ev.Stopped("after", f"{said.speaker} spoke{unless}")
        case stop_rules.When() if holds(rule.expression, state, said):
            return ev.Stopped(*_reason(rule))
    return None


def _spent(rule: stop_rules.Budget, state: State) -> ev.Stopped | None:
    spent = state.spent(rule.per == "message")
    match rule:
        case stop_rules.Tokens() if spent.tokens >= rule.limit:
            return _over(rule, f"used {spent.tokens:,} tokens of {rule.limit:,}")
        case stop_rules.Usd() if spent.usd >= rule.limit:
            return _over(rule, f"spent ${spent.usd:.4f} of ${rule.limit:g}")
        case stop_rules.Usd() if unpriced := _unpriced(state):
            why = f"{unpriced} reported tokens with no `usd`"
            return ev.Stopped("budget", f"{why}, so the limit of ${rule.limit:g} cannot be kept", per="chat")
        case stop_rules.Seconds() if spent.seconds >= rule.limit:
            return _over(rule, f"ran for {spent.seconds:.1f} seconds of {rule.limit:g}")
    return None


def _unpriced(state: State) -> str | None:
    return next((name or "the manager" for name, used in state.usage.items() if used.tokens and used.usd is None), None)


def _reason(rule: stop_rules.StopRule) -> tuple[ev.Reason, str]:
    match rule:
        case stop_rules.Says():
            return "says", f"{' or '.join(rule.by) or 'a member'} said {' or '.join(rule.words)}"
        case stop_rules.After():
            return "after", f"{' or '.join(rule.members)} spoke"
        case stop_rules.When():
            return "when", f"{rule.expression} holds"
        case stop_rules.Tokens() | stop_rules.Usd() | stop_rules.Seconds():
            return "budget", f"{type(rule).__name__.lower()} reached {rule.limit:g}"
    return "function", f"{getattr(rule, '__name__', 'a stop function')} returned true"
