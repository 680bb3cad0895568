"""Rules that hold whenever another does."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from moot.core import words
from moot.core.selectors import Rule
from moot.core.team import TeamSpec

_INDEXED = 6  # letters


def wider_rules(team: TeamSpec) -> dict[int, list[int]]:
    """For each rule, the earlier ones whose `when` and `contains` follow from its own."""
    rules = {index: entry for index, entry in enumerate(team.manager.selectors) if isinstance(entry, Rule)}
    earlier: dict[str, set[int]] = defaultdict(set)  # by the leads of their phrases
    wider = {}
    for index, rule in rules.items():
        phrase = rule.contains[0].casefold() if rule.contains else ""
        parts = {phrase[at : at + size] for at in range(len(phrase) + 1) for size in range(_INDEXED + 1)}
        likely = {at for part in parts for at in earlier.get(part, ())}
        wider[index] = [at for at in sorted(likely) if _implies(rule, rules[at])]
        for own in rule.contains or [""]:
            earlier[words.lead(own.casefold())[:_INDEXED]].add(index)
    return wider


def _implies(rule: Rule, other: Rule) -> bool:
    if other.when not in (None, rule.when):
        return False
    return not other.contains or (bool(rule.contains) and all(_within(p, other.contains) for p in rule.contains))


def _within(phrase: str, others: Sequence[str]) -> bool:
    """Whether a text that contains the phrase must contain one of the others."""
    if phrase.rstrip().endswith("*"):
        others = [other for other in others if other.rstrip().endswith("*")]
    return bool(words.contained(phrase, others))
