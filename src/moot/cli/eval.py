"""`moot eval`: how often a team's manager makes the expected decision."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import click
from rich.cells import cell_len
from rich.progress import Progress

from moot import analysis, teamfile
from moot.analysis import Outcome, Score
from moot.analysis.scoring import Speakers
from moot.cli.exits import INCOMPLETE
from moot.cli.phrases import spending
from moot.cli.tables import table
from moot.cli.terminal import err, harmless, is_terminal, one_line, out, print_json, reserved_stdout
from moot.core.names import END, USER
from moot.core.text.counting import count
from moot.runtime.blocking import block_on

_MOST_MISSES = 20
_MOST_COLUMNS = 16


@click.command("eval")
@click.argument("path", metavar="TEAM")
@click.argument("cases_path", metavar="CASES")
@click.option("--model", metavar="MODEL", help="Use this model instead of the file's.")
@click.option("--strict", is_flag=True, help="Exit with status 3 if any case is missed.")
@click.option("--json", "as_json", is_flag=True, help="Print the totals and every case as JSON.")
def evaluate(path: str, cases_path: str, model: str | None, strict: bool, as_json: bool) -> None:
    """Test a team's routing against cases.

    Each line of CASES is {"messages": [{"speaker": "user", "text": "..."}], "expected": "NAME"}. Only the manager
    works: no member speaks, and no chat is kept.
    """
    with reserved_stdout():
        team = teamfile.named(path).team(":memory:", model)
        cases = analysis.read_cases(cases_path, team)
        with Progress(console=err(), transient=True, disable=not is_terminal(sys.stderr)) as progress:
            task = progress.add_task("Deciding", total=len(cases))
            score = block_on(analysis.evaluate(team, cases, lambda _: progress.advance(task)))
        if as_json:
            print_json(score.to_dict())
        else:
            out().print(harmless("\n".join(_report(score, team.names, cases, cases_path))))
    if strict and (score.misses or any(case.fallback for case in score.cases)):
        raise click.exceptions.Exit(INCOMPLETE)


def _report(score: Score, members: Sequence[str], cases: Sequence[dict[str, Any]], path: str) -> Iterator[str]:
    yield from _confusion(score, members)
    misses = [(outcome, case) for outcome, case in zip(score.cases, cases, strict=True) if not outcome.correct]
    if misses:
        yield "\nMisses"
    for outcome, case in misses[:_MOST_MISSES]:
        yield from _miss(outcome, case["messages"][-1], path)
    if len(misses) > _MOST_MISSES:
        yield f"  and {len(misses) - _MOST_MISSES:,} more, which --json lists"
    yield ""
    rows = [[by, f"{tally['total']:,}", f"{tally['correct']:,}"] for by, tally in score.by.items()]
    yield from table([["Decided by", "cases", "right"], *rows])
    total = len(score.cases)
    yield f"\nAccuracy: {score.accuracy:.1%} ({total - len(misses):,} of {total:,})"
    yield f"Manager: {count(score.usage.calls, 'model call')}, {spending(score.usage, score.seconds)}"
    if undecided := [outcome for outcome in score.cases if outcome.fallback]:
        yield f"Its model left {count(len(undecided), 'case')} undecided. The first: {one_line(undecided[0].why, 300)}"


def _name(speaker: Speakers) -> str:
    if isinstance(speaker, tuple):
        return one_line(" + ".join(name if n == 1 else f"{name} x{n}" for name, n in Counter(speaker).items()))
    return "(nobody)" if speaker is None else one_line(speaker)


def _miss(outcome: Outcome, last: dict[str, Any], path: str) -> Iterator[str]:
    yield f"  {path}:{outcome.line}: expected {_name(outcome.expected)}, got {_name(outcome.speaker)}"
    yield f"    {last['speaker']}: {one_line(last['text'], 100)}"
    yield f"    {outcome.by}: {one_line(outcome.why, 300)}"


def _confusion(score: Score, members: Sequence[str]) -> Iterator[str]:
    """A grid while it fits the terminal, with numbered columns if need be; after that, a list."""
    pairs = score.confusion
    seen = {name for pair in pairs for name in pair}
    groups = sorted(name for name in seen if isinstance(name, tuple))
    every: list[Speakers] = [*members, *groups, USER, END, None]
    names = [name for name in dict.fromkeys(every) if name in seen]
    totals = Counter(case.expected for case in score.cases)
    right = Counter(case.expected for case in score.cases if case.correct)
    shares = {name: f"{right[name]:,}/{totals[name]:,}" for name in names if totals[name]}
    if len(names) > _MOST_COLUMNS:
        for name, share in shares.items():
            got = ", ".join(f"{_name(chosen)} {n:,}" for (expected, chosen), n in pairs.items() if expected == name)
            yield f"{_name(name)}: {share} right; got {got}"
        return

    def grid(rows: Sequence[str], columns: Sequence[str]) -> list[str]:
        body = [
            [row, *(f"{pairs[name, chosen]:,}" if pairs[name, chosen] else "." for chosen in names), shares[name]]
            if name in shares
            else [row]
            for row, name in zip(rows, names, strict=True)
            if name in shares or rows != columns
        ]
        return list(table([["Expected \\ got", *columns, "right"], *body]))

    labels = [_name(name) for name in names]
    lines = grid(labels, labels)
    if max(map(cell_len, lines)) > out().width:
        numbers = [str(number) for number in range(1, len(names) + 1)]
        lines = grid([f"{number:>2} {label}" for number, label in zip(numbers, labels, strict=True)], numbers)
    yield from lines
