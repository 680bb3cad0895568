"""A comparison in words, for the terminal and the page alike."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from moot.core.text.counting import count
from moot.judging.comparing.result import COSTS, QUALITIES, Comparison, Difference, Estimate, Measure, Run, TeamResult
from moot.judging.comparing.texts import GONE, NOT_RUN

HEADINGS: dict[Measure, str] = {
    "complete": "Complete",
    "score": "Score",
    "judged": "Model-judged",
    "usd": "Cost a run",
    "seconds": "Time a run",
    "turns": "Turns a run",
}
_FEWEST_TO_TELL = 6  # with fewer tasks, not even a clean sweep has p under 0.05


def measures(comparison: Comparison) -> list[Measure]:
    """Those that some team has. Cost is shown even if it is unknown."""
    known = {measure for team in comparison.teams for measure in team.estimates}
    return [measure for measure in (*QUALITIES, *COSTS) if measure in known or (known and measure == "usd")]


def measured(comparison: Comparison, measure: Measure) -> list[tuple[int, TeamResult]]:
    """The teams, with their places. The first is what the judge holds the others against, and has no such figure."""
    return list(enumerate(comparison.teams))[measure == "judged" and len(comparison.teams) > 1 :]


def figure(measure: Measure, value: float) -> str:
    if measure == "usd":
        return f"${value:,.2f}" if value >= 1 or not value else f"${value:.{4 if value >= 0.001 else 6}f}"
    if measure in QUALITIES:
        return f"{value:.0%}" if value in (0, 1) or 0.01 <= value <= 0.99 else f"{value:.1%}"
    return f"{value:,.{2 if value < 10 else 1}f}s" if measure == "seconds" else f"{value:,.1f}"


def mean(team: TeamResult, measure: Measure) -> str:
    if estimate := team.estimates.get(measure):
        return figure(measure, estimate.mean)
    return "unknown" if measure == "usd" and team.runs else "-"


def interval(measure: Measure, estimate: Estimate | None) -> str:
    if estimate is None or estimate.low is None or estimate.high is None:
        return ""
    low, high = figure(measure, estimate.low), figure(measure, estimate.high)
    return "" if low == high else f"{low} to {high}"


def change(team: TeamResult, measure: Measure) -> str:
    """Against the first team."""
    if (found := team.changes.get(measure)) is None:
        return ""
    if abs(found.by) < 1e-12:
        return "no change"
    sign, size = "+" if found.by > 0 else "-", abs(found.by)
    amount = (
        f"{sign}{size * 100:.{0 if size >= 0.01 else 1}f} pts" if measure in QUALITIES else sign + figure(measure, size)
    )
    if not re.search("[1-9]", amount):
        return "about the same"
    better = (found.by > 0) == (measure in QUALITIES)
    words = {"usd": ("dearer", "cheaper"), "seconds": ("slower", "faster"), "turns": ("more", "fewer")}
    return f"{amount}, {'may be noise' if found.noise else words.get(measure, ('worse', 'better'))[better]}"


def counts(team: TeamResult) -> str:
    correct = "" if team.correct is None else f", {team.correct:,} of {team.scored:,} correct"
    return f"{team.complete:,} of {team.runs:,} complete{correct}"


def outcome(run: Run) -> str:
    if not run.answered:
        return "failed" if run.ending == "error" else f"incomplete: {run.ending}"
    parts = []
    if run.score is not None:
        parts.append({1: "correct", 0: "wrong"}.get(run.score, f"scored {run.score:.2g}"))  # type: ignore[call-overload]
    if run.judged is not None:
        words = (
            ("judged worse", "judged equal", "judged better") if run.team else ("judged to fail", "", "judged to pass")
        )
        parts.append("the judge was split" if run.split else f"model-{words[round(run.judged * 2)]}")
    return ", ".join(parts) or "answered"


def parting(difference: Difference) -> str:
    if difference.turn is None:
        return "Both took the same route."
    first, other = (speaker or "(ended)" for speaker in difference.speakers)
    return f"Routes part at turn {difference.turn}: {first} or {other}."


def notes(comparison: Comparison, *, in_studio: bool = False) -> Iterator[str]:
    """What a reader must know in order to trust the figures, and what they can do about it where they are."""
    yield from _endings(comparison)
    if comparison.capped:
        cause = "was reached" if comparison.usd is not None else "could not be kept, as a call had no price"
        yield f"The cap on spending {cause}. Raise it or leave it out, and the comparison goes on from here."
    if comparison.left:
        yield f"Runs that have not ended, and are in no figure: {comparison.left:,}."
    if comparison.undecided:
        how = "in their chats" if in_studio else f"with `moot resume {comparison.undecided[0]}`"
        yield (
            f"Runs with a tool call that may or may not have taken effect: {len(comparison.undecided):,}. "
            f"Decide {how}, and compare again."
        )
    if not (comparison.scored_by or comparison.judge):
        yield f"Nothing was scored. Add an `expected` column{'' if in_studio else ', a function or a judge'}."
    yield from _of_judge(comparison)
    distinct = {task.line if task.text in (GONE, NOT_RUN) else task.text for task in comparison.tasks}
    if len(comparison.teams) > 1 and len(distinct) < _FEWEST_TO_TELL:
        yield f"With fewer than {_FEWEST_TO_TELL} tasks, no difference can be told from noise."


def _endings(comparison: Comparison) -> Iterator[str]:
    for place, team in enumerate(comparison.teams):
        unanswered = [run for run in comparison.runs if run.team == place and not run.answered]
        if unanswered:
            endings = ", ".join(
                f"{n:,} {ending}" for ending, n in Counter(run.ending for run in unanswered).most_common()
            )
            example = next((run for run in unanswered if run.ending == "error"), unanswered[0])
            again = " Failed runs go on when you compare again." * bool(team.failed)
            detail = " ".join(example.detail.split())[:300].rstrip(".")
            yield f"Runs of {team.label} with no whole answer, which score 0: {endings}. One says: {detail}.{again}"


def _of_judge(comparison: Comparison) -> Iterator[str]:
    if (judge := comparison.judge) is None:
        return
    what = "answers that passed"
    if len(comparison.teams) > 1:
        what = f"pairs won against {comparison.teams[0].label}, a tie as half"
    yield f"Model-judged is the opinion of {judge.model}: the share of {what}."
    if judge.split:
        yield f"Pairs whose verdict changed with their order, and which count as ties: {judge.split:,}."
    if unread := [one for run in comparison.runs for one in run.verdicts if one.pick is None]:
        said = " ".join(unread[0].text.split())[:200]
        yield f"Runs that the judge left without a verdict, and out of its figure: {judge.unread:,}. One has: {said}"


def extent(comparison: Comparison) -> str:
    tasks, runs = len(comparison.tasks), len(comparison.runs)
    repeats = f", {comparison.repeats:,} times each" if comparison.repeats > 1 else ""
    cost = "cost unknown" if comparison.usd is None else f"{figure('usd', comparison.usd)} in all"
    return f"{count(tasks, 'task')}{repeats}: {count(runs, 'run')}, {cost}"
