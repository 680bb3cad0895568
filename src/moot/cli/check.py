"""`moot check`: a team file's mistakes, warnings and routing, and on request a try of what it connects to."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click
import msgspec

from moot import analysis, teamfile
from moot.cli.exits import BAD_INPUT, FAILED, INCOMPLETE
from moot.cli.terminal import complain, err, harmless, is_terminal, out, print_json
from moot.core.errors import InputError, Problem, TeamError
from moot.core.spec.team import TeamSpec
from moot.core.text.counting import count

if TYPE_CHECKING:
    from moot.analysis.live.report import Report

LIVE_SECONDS = 10


@click.command()
@click.argument("path", metavar="TEAM")
@click.option("--live", is_flag=True, help="Also try each model and MCP server. This spends a few tiny calls.")
@click.option(
    "--timeout", type=click.IntRange(1, 86_400), metavar="SECONDS",
    help=f"How long --live waits for each answer. Default: {LIVE_SECONDS}.",
)  # fmt: skip
@click.option("--strict", is_flag=True, help="Exit with status 3 if there are warnings.")
@click.option("--mermaid", is_flag=True, help="Print only the routing, as a Mermaid flowchart.")
@click.option("--json", "as_json", is_flag=True, help="Print everything as JSON.")
def check(path: str, live: bool, timeout: int | None, strict: bool, mermaid: bool, as_json: bool) -> None:
    """Find mistakes in a team and show its routing.

    This needs no key, calls no model and runs none of a team file's code. A team such as app.py:team is imported.

    With --live, it also asks each model for a reply, a stream, a tool call and a schema, using your keys. It starts or
    reaches each MCP server and lists its tools, but calls none. It exits with status 1 if something that the team needs
    fails.
    """
    if mermaid and (as_json or live):
        raise click.UsageError(f"give --mermaid or {'--json' if as_json else '--live'}, not both")
    if timeout and not live:
        raise click.UsageError("--timeout is only for --live")
    try:
        with contextlib.redirect_stdout(sys.stderr):  # a program may print as it is imported
            file = teamfile.named(path, run_code=False)
        team = file.team()
        report = _probe(team, timeout or LIVE_SECONDS) if live else None
    except InputError as error:
        if not as_json:
            raise
        errors = error.problems if isinstance(error, TeamError) else [Problem((), str(error), path)]
        print_json({"errors": _plain(errors), "warnings": [], "routing": None} | ({"live": None} if live else {}))
        raise click.exceptions.Exit(BAD_INPUT) from None
    graph = analysis.routing(team)
    warnings = [file.locate(problem) for problem in analysis.warnings(team, graph=graph)]
    if as_json:
        found = {"errors": [], "warnings": _plain(warnings), "routing": msgspec.to_builtins(graph)}
        print_json(found | ({"live": report.to_dict()} if report else {}))
    else:
        if report:
            from moot.cli.check_live import show

            show(report)
        else:
            out().print(harmless(analysis.as_mermaid(graph) if mermaid else analysis.as_text(graph) + "\n"))
        for warning in warnings:
            complain(str(warning), label="warning")
        if not mermaid:
            out().print(harmless(f"{path}: {count(len(team.names), 'member')}, {_verdict(warnings, report)}"))
    if report and report.failures:
        raise click.exceptions.Exit(FAILED)
    if strict and warnings:
        raise click.exceptions.Exit(INCOMPLETE)


def _probe(team: TeamSpec, seconds: float) -> Report:
    from moot.analysis.live import probe
    from moot.runtime.blocking import block_on

    if is_terminal(sys.stderr):
        err().print("Trying each model and MCP server...", style="dim")
    return block_on(probe(team, seconds))


def _verdict(warnings: Sequence[Problem], report: Report | None) -> str:
    found = {"failure": report.failures if report else 0, "warning": len(warnings)}
    return ", ".join(count(number, noun) for noun, number in found.items() if number) or "nothing to fix"


def _plain(problems: Sequence[Problem]) -> list[dict[str, Any]]:
    return [{"where": problem.where, "path": problem.path, "message": problem.message} for problem in problems]
