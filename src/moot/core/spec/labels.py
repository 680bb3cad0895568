"""A team's entries, rules, models and tools in a few plain words."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from moot.core.spec import stop_rules
from moot.core.spec.members import Member, Tool
from moot.core.spec.model import Model
from moot.core.spec.selectors import Plan, Rule, Vote
from moot.core.spec.team import Manager
from moot.core.text.counting import count


def listed(names: Iterable[str], joint: str = "or", most: int = 8) -> str:
    every = list(names)
    *rest, last = every if len(every) <= most else [*every[: most - 1], f"{len(every) - most + 1} more"]
    return f"{', '.join(rest)} {joint} {last}" if rest else last


def keyword_of(entry: Any) -> str:
    """A team file's word for this kind of entry, member or budget. An entry's is also the `by` of its decisions."""
    return "function" if callable(entry) else re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type(entry).__name__).lower()


def entry_name(index: int, entry: Any) -> str:
    if isinstance(entry, Rule):
        return f"rule {index + 1}"
    return f"function {function_name(entry)}" if callable(entry) else keyword_of(entry)


def entry_label(index: int, entry: Any) -> str:
    """Leaves out a rule's `after` and its targets, which are the two ends of an edge."""
    if isinstance(entry, Plan) and entry.review:
        return "plan, once a person approves it"
    if not isinstance(entry, Rule):
        return entry_name(index, entry)
    tests = [entry.when] if entry.when else []
    if entry.contains:
        phrases = listed(f"'{phrase}'" for phrase in entry.contains)
        tests.insert(0, f"{f'{entry.said_by} said' if entry.said_by else 'it contains'} {phrases}")
    elif entry.said_by:
        tests.insert(0, f"{entry.said_by} has spoken")
    parts = [f"if {' and '.join(tests)}"] if tests else []
    parts += [f"set {name} = {json.dumps(value, ensure_ascii=False, default=str)}" for name, value in entry.set.items()]
    parts += [f"{listed(entry.join, 'and')} join{'s' * (len(entry.join) == 1)}"] if entry.join else []
    parts += [f"{listed(entry.leave, 'and')} leave{'s' * (len(entry.leave) == 1)}"] if entry.leave else []
    parts += _group_terms(entry)
    if entry.to is not None and not isinstance(entry.to, str):
        parts.append(f"narrow to {listed(entry.to or ['nobody'], 'and')}")
    return entry_name(index, entry) + (f": {', '.join(parts)}" if parts else "")


def _group_terms(rule: Rule) -> Iterator[str]:
    if rule.together or rule.each:
        yield f"for each of {rule.each}" if rule.each else "together"
    if isinstance(rule.vote, Vote):
        yield f"vote {listed(rule.vote.among)} into {rule.vote.set}"
    if rule.wait != "all":
        yield f"wait for {rule.wait}"
    if rule.timeout is not None:
        yield f"within {rule.timeout:g} s"


def stop_edge(rule: stop_rules.StopRule) -> str:
    """Leaves out the speaker, who is the edge's source."""
    if isinstance(rule, stop_rules.Says):
        return f"stop on {listed(rule.words)}"
    if isinstance(rule, stop_rules.After):
        return f"stop unless {listed(rule.unless)}" if rule.unless else "stop"
    return f"stop if {stop_test(rule)}"


def stop_test(rule: stop_rules.StopRule) -> str:
    match rule:
        case stop_rules.Says():
            return f"{listed(rule.by or ['a member'])} says {listed(rule.words)}"
        case stop_rules.After():
            unless = f" without {listed(rule.unless)}" if rule.unless else ""
            return f"{listed(rule.members)} has spoken{unless}"
        case stop_rules.When():
            return rule.expression
        case stop_rules.Tokens() | stop_rules.Seconds():
            return f"{rule.limit:,} {keyword_of(rule)}"
        case stop_rules.Usd():
            return f"${rule.limit:g}"
        case stop_rules.All():
            return f"all of ({'; '.join(stop_test(inner) for inner in rule.rules)})"
    return f"function {function_name(rule)}"


def limit_labels(manager: Manager) -> tuple[str, ...]:
    turns = [] if manager.max_turns is None else [count(manager.max_turns, "turn")]
    budgets = [stop_test(rule) for rule in manager.stop_rules if isinstance(rule, stop_rules.Budget)]
    if plan := manager.plan:  # whose model answers a stall with a revision
        return (*turns, *budgets, f"{count(plan.max_revisions, 'revision')} of the plan")
    return (*turns, *budgets, *["a stall that goes on"] * manager.stall)


def function_name(function: Any) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def model_name(model: object) -> str:
    """Nothing of where it is reached, or with what key."""
    return model if isinstance(model, str) else model.label if isinstance(model, Model) else type(model).__name__


def tool_name(tool: object) -> str:
    if not isinstance(tool, Tool):
        return "an MCP server"
    return tool.name or (tool.function.name if isinstance(tool.function, Member) else function_name(tool.function))
