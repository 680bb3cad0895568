"""The report of `moot check --live`, for a terminal."""

from __future__ import annotations

from collections.abc import Sequence

from moot.analysis.live.report import ModelReport, Report, ServerReport
from moot.cli.phrases import spending
from moot.cli.screen import Screen
from moot.cli.terminal import one_line, out
from moot.core.text.counting import count

_MOST_NAMES = 12


def show(report: Report) -> None:
    screen = Screen(out())
    for model in report.models:
        _model(screen, model)
    for server in report.servers:
        _server(screen, server)
    if report.models:
        screen.verbatim(f"\nSpent: {count(report.usage.calls, 'model call')}, {spending(report.usage, report.seconds)}")
    if not (report.models or report.servers):
        screen.verbatim("\nThis team has no model and no MCP server to try.")


def _model(screen: Screen, model: ModelReport) -> None:
    """Probes that went the same way share a line."""
    screen.verbatim(f"\n{one_line(model.name)}, for {_listed(model.used_by)}", "bold")
    for ok, message in dict.fromkeys((probe.ok, probe.message) for probe in model.probes):
        alike = [probe for probe in model.probes if (probe.ok, probe.message) == (ok, message)]
        names = ", ".join(probe.name for probe in alike)
        if ok:
            screen.line("good", f"{names}: ok. {message}" if message else f"{names}: ok", "green")
        elif any(probe.needed for probe in alike):
            screen.line("bad", f"{names}: failed. {message}", "red")
        else:
            screen.line("note", f"{names}: failed, but this team can do without. {message}", "dim")
    if model.usage.tokens:
        screen.line("", spending(model.usage, None), "dim")


def _server(screen: Screen, server: ServerReport) -> None:
    screen.verbatim(f"\n{one_line(server.name)}, for {_listed(server.used_by)}", "bold")
    for problem in server.problems:
        screen.line("bad", f"failed: {problem}", "red")
    if server.ok:
        names = f" ({_listed(server.tools)})" if server.tools else ""
        screen.line("good", f"ok: {count(len(server.tools), 'tool')}{names}", "green")


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMES
    return one_line(", ".join(names[:_MOST_NAMES]) + (f" and {more:,} more" if more > 0 else ""))
