"""Votes: what a member is asked, which option its reply picks, and the count."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgspec

from moot.core.log import events as ev
from moot.core.log.state import Group, State
from moot.core.spec.stop_rules import When
from moot.core.spec.team import TeamSpec
from moot.core.text.choices import exactly, read_choice


def cue(among: Sequence[str]) -> str:
    return f"Please vote. Give your reason briefly, then end with a line that holds only one of: {', '.join(among)}"


def question(speaker: str, among: tuple[str, ...]) -> ev.Doubted:
    ask = "Nobody else sees this. Which is your vote? Reply with exactly one of these, and nothing more"
    return ev.Doubted(speaker, f"{ask}: {', '.join(among)}", among=among)


def pick_in(among: tuple[str, ...], text: str, data: Any = None) -> str | None:
    """An option that is merely named is no pick, since `I would not ship this` names one too."""
    if not among:
        return None
    in_data = None if data is None else read_choice(msgspec.json.encode(data).decode(), among, ()).name
    return in_data or read_choice(text, among, ()).name


def has_lost(state: State, said: ev.Said, word: str) -> bool:
    """Whether the word is an option of the vote that has just been counted, and did not win it."""
    chosen = state.messages[said.turn].chosen
    return bool(chosen and state.voted and exactly(word, chosen.among) not in (None, state.voted.winner))


def answer_of(team: TeamSpec, state: State, ballot: ev.Said, voted: ev.Voted) -> bool | str:
    """A vote is about the answer so far, and does not replace it. If there is none, the result gives one."""
    if not ballot.answer or ((so_far := state.question.answer) and not so_far.vote):
        return False
    if team.manager.answer == ballot.speaker or (voted.winner and ballot.vote == voted.winner):
        return ballot.answer
    tally = ", ".join(f"{option} {votes}" for option, votes in voted.tally.items())
    return f"The vote had no winner: {tally}." if ballot.vote and not voted.winner else False


def lapsed(team: TeamSpec, state: State) -> list[ev.Logged]:
    """A chat that a condition stopped is asked anew. The verdict on its last answer must not pass the next one too."""
    if not state.since_user.reopened or state.since_user.turns:
        return []
    if not any(isinstance(rule, When) or callable(rule) for rule in team.manager.stop_leaves):
        return []
    names = [name for name, by in state.set_by.items() if by == "vote" and state.variables.get(name) is not None]
    return [ev.VariablesSet(dict.fromkeys(names), "vote")] if names else []


def _tally(group: Group) -> Counter[str]:
    tally = Counter(dict.fromkeys(group.branches[0].chosen.among, 0))
    tally.update(branch.said.vote for branch in group.branches if branch.said and branch.said.vote)
    return tally


def _lead(tally: Counter[str]) -> tuple[str, int]:
    (leader, most), (_, next_most) = tally.most_common(2)
    return leader, most - next_most


def is_certain(group: Group) -> bool:
    return _lead(_tally(group))[1] > sum(not branch.finished for branch in group.branches)


def count(group: Group, variable: str) -> ev.Voted:
    """A vote that a person broke off has no winner."""
    tally = _tally(group)
    leader, lead = _lead(tally)
    whole = not group.interrupted or all(branch.said for branch in group.branches)
    return ev.Voted(group.terms.group, variable, dict(tally), leader if lead and whole else None)
