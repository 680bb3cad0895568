"""A report as a terminal shows it."""

from __future__ import annotations

import contextlib
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from rich.console import Console

from moot.cli.phrases import day, duration, money
from moot.cli.tables import table
from moot.cli.terminal import harmless, one_line
from moot.core.log.events import COMPLETE
from moot.core.text.counting import count
from moot.judging.reporting.columns import total_of
from moot.judging.reporting.pasting import written
from moot.judging.reporting.result import Cost, Count, Figures, Paste, Row, StoreReport, Suggestion

_ROWS, _ROUTES = 40, 10
_NAME = 12  # the fewest columns that a name is cut to
_WORDS = {
    "cued": "given a cue",
    "speaker": "of who should speak",
    "refused": "by refusing a call",
    "arguments": "of a call's arguments",
    "plan": "of a plan",
    "sent_back": "by sending a reply back",
    "reply": "for a reply",
    "pick": "for a pick",
    "approval": "for approval",
    "outcome": "for a call's outcome",
}


def print_report(console: Console, found: StoreReport) -> None:
    width = min(console.width, 100) - 1
    period = "of all time" if found.since is None else f"since {day(found.since)}"
    dry = f", leaving out {count(found.dry_runs.count, 'dry run')}" * bool(found.dry_runs.count)
    sections = {
        f"{count(found.total.chats.count, 'chat')} {period}{dry}": _costs(found, width),
        "Outcomes": _outcomes(found.total),
        "Routes": _routes(found.total),
        "Along the way": _incidents(found, width),
    }
    for number, (heading, lines) in enumerate(sections.items()):
        if text := "\n".join(f"  {line}".rstrip() for line in lines):
            console.print("\n" * bool(number) + heading, style="bold")
            console.print(harmless(text))
    if found.compared.count:
        console.print(f"\n{comparisons(found)}")
    if found.suggestions:
        console.print("\nWhat to change", style="bold")
        console.print(harmless("\n".join(_changes(found, width))))


def comparisons(found: StoreReport) -> str:
    return f"Left out: {count(found.compared.count, 'chat')} of comparisons. Their cost: {_cost(found.compared_cost)}."


def _wrapped(text: str, width: int, indent: str = "", hanging: str = "") -> list[str]:
    return textwrap.TextWrapper(width, indent, indent + hanging, break_long_words=False, break_on_hyphens=False).wrap(
        text
    )


def _file(path: str) -> str:
    with contextlib.suppress(ValueError, OSError):
        return str(Path(path).relative_to(Path.cwd()))
    return path


def _named_rows(found: StoreReport) -> list[tuple[str, Figures]]:
    """The dearest, or the latest days."""
    teams = {(row.team, row.file) for row in found.rows}
    namesakes = Counter(team for team, _ in teams)

    def name(row: Row) -> str:
        team = row.team or ""
        if row.file and namesakes[team] > 1:
            team = "/".join(Path(row.file).parts[-2:])
        if found.by != "member":
            return team or row.name or "(no owner)"
        return f"{row.name or '(manager)'}{f' of {team}' * (len(teams) > 1)}"

    rows = found.rows[-_ROWS:] if found.by == "day" else found.rows[:_ROWS]
    return [(name(row), row.figures) for row in rows]


def _fitted(rows: list[list[str]], width: int) -> Iterator[str]:
    """Long names give way, and figures never do."""
    room = width - 2 - max(map(len, table([["", *row[1:]] for row in rows])))
    return table([[one_line(row[0], max(room, _NAME)), *row[1:]] for row in rows])


def _cost(cost: Cost) -> str:
    return "unknown" if cost.priced_usd is None else money(cost.priced_usd) + "+" * (cost.usd is None)


def _costs(found: StoreReport, width: int) -> Iterator[str]:
    rows = [[found.by.capitalize(), "chats", "unfinished", "turns", "calls", "tokens", "cost"]]
    for name, one in _named_rows(found) + [("All", found.total)] * (len(found.rows) != 1):
        tokens = one.cost.input_tokens + one.cost.output_tokens
        counts = one.chats.count, one.unfinished.count, one.turns.count, one.cost.calls
        rows.append([name, *(f"{number:,}" for number in (*counts, tokens)), _cost(one.cost)])
    yield from _fitted(rows, width)
    if len(found.rows) > _ROWS:
        yield f"These are {_ROWS} of {len(found.rows):,} rows. --csv and --json have them all."
    if unpriced := found.total.cost.unpriced.count:
        yield f"The cost leaves out {count(unpriced, 'call')} with no price. Give the model a `price`."


def _outcomes(total: Figures) -> Iterator[str]:
    outcomes = sorted(total.outcomes.items(), key=lambda item: item[0] not in COMPLETE)
    rows = [[f"{'complete' if name in COMPLETE else 'unfinished'}: {name}", f"{one.count:,}"] for name, one in outcomes]
    for line, (name, one) in zip(table(rows), outcomes, strict=True):
        yield line if name in COMPLETE else f"{line}  latest: {one.chat_ids[0]}"


def _routes(total: Figures) -> Iterator[str]:
    if not (routes := total.routes[:_ROUTES]):
        return
    several = len({route.team for route in total.routes}) > 1
    rows = [[one_line(f"{f'{r.team}: ' * several}{r.after} -> {r.to}", 52), f"{r.count:,}"] for r in routes]
    yield from (f"{line}  by {route.by}" for line, route in zip(table(rows), routes, strict=True))
    if more := len(total.routes) - len(routes):
        yield f"and {more:,} more, which --json has"


def _listed(counts: Mapping[str, Count]) -> str:
    return ", ".join(f"{one.count:,} {_WORDS.get(name, name)}" for name, one in counts.items())


def _incidents(found: StoreReport, width: int) -> Iterator[str]:
    total = found.total
    waited = "" if total.mean_wait_seconds is None else f"; {_span(total.mean_wait_seconds)} on average"
    saved = (
        f"{one.calls:,} by {'rules' if way == 'rule' else way}" + (f" (about {money(one.usd)})" if one.usd else "")
        for way, one in total.saved.items()
    )
    undecided = total.manager_fallbacks.count
    lines = {
        "Failed calls": f"{total.failed_calls.count:,}" * bool(total.failed_calls.count),
        "Model fallbacks": ", ".join(f"{one.count:,} from {name}" for name, one in total.model_fallbacks.items()),
        "Manager fallbacks": f"{undecided:,}, where its model did not decide" * bool(undecided),
        "Stalls": _listed(total.stalls),
        "Corrections": _listed(total.corrections),
        "Waits": _listed(total.waits) + waited,
        "Calls saved": ", ".join(saved),
    }
    for label, text in lines.items():
        yield from _wrapped(f"{label:<19}{text or 'none'}", width - 2, hanging=" " * 19)
    rows = [[name, *(f"{n:,}" for n in ns)] for name, one in _named_rows(found) if any(ns := _incident_counts(one))]
    if len(found.rows) > 1 and rows:
        yield ""
        yield from _fitted(
            [[found.by.capitalize(), "fallbacks", "stalls", "corrections", "waits", "saved"], *rows], width
        )


def _incident_counts(one: Figures) -> list[int]:
    fallbacks = total_of(one.model_fallbacks) + one.manager_fallbacks.count
    saved = sum(saving.calls for saving in one.saved.values())
    return [fallbacks, total_of(one.stalls), total_of(one.corrections), total_of(one.waits), saved]


def _span(seconds: float) -> str:
    return duration(seconds) if seconds < 3600 else f"{seconds / 3600:,.1f} hours"


def _changes(found: StoreReport, width: int) -> Iterator[str]:
    """What is to be pasted has the file's own indentation, and is never wrapped."""
    pastes = {paste.file: paste for paste in found.pastes}
    for number, file in enumerate(dict.fromkeys(one.file for one in found.suggestions)):
        own = [one for one in found.suggestions if one.file == file]
        yield from [""] * bool(number)
        for one in own:
            yield from _wrapped(_evidence(one), width, "  ")
        paste = pastes.get(file)
        yield from _wrapped(f"In {_file(file)}, {_where(paste)}:", width, "  ")
        yield ""
        yield paste.text if paste else "\n".join(written(one.rule) for one in own)


def _where(paste: Paste | None) -> str:
    if paste is None:
        return "put this in the manager's `select`, just before `auto`"
    if paste.replaces > 1:
        return f"replace lines {paste.line} to {paste.line + paste.replaces - 1} with"
    return f"replace line {paste.line} with" if paste.replaces else f"paste this above line {paste.line}"


def _evidence(one: Suggestion) -> str:
    after = "the opening message" if "when" in one.rule else one.rule["after"]
    chose = f"After {after}, `auto` chose {one.rule['to']} {one.decisions:,} of {one.decisions:,} times"
    if one.usd_per_week:
        return f"{chose}; a rule would save {money(one.usd_per_week)} a week."
    price = " of unknown price" if one.usd is None else f" and {money(one.usd)}" * bool(one.usd)
    return f"{chose}; a rule would have saved {count(one.calls, 'call')}{price}."
