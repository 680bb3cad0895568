"""`moot check`: a team file's mistakes, warnings and routing, with no key and none of its code."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import click
import msgspec

from moot import analysis, teamfile
from moot.cli.exits import BAD_INPUT, INCOMPLETE
from moot.cli.phrases import count
from moot.cli.terminal import complain, harmless, out, print_json
from moot.core.errors import InputError, Problem, TeamError


@click.command()
@click.argument("path", metavar="TEAM")
@click.option("--strict", is_flag=True, help="Exit with status 3 if there are warnings.")
@click.option("--mermaid", is_flag=True, help="Print only the routing, as a Mermaid flowchart.")
@click.option("--json", "as_json", is_flag=True, help="Print the errors, warnings and routing as JSON.")
def check(path: str, strict: bool, mermaid: bool, as_json: bool) -> None:
    """Find mistakes in a team file and show its routing.

    This needs no key, calls no model and runs none of the team's code.
    """
    if mermaid and as_json:
        raise click.UsageError("give --mermaid or --json, not both")
    try:
        file = teamfile.read(path, run_code=False)
        team = file.team()
    except InputError as error:
        if not as_json:
            raise
        errors = error.problems if isinstance(error, TeamError) else [Problem((), str(error), path)]
        print_json({"errors": _plain(errors), "warnings": [], "routing": None})
        raise click.exceptions.Exit(BAD_INPUT) from None
    graph = analysis.routing(team)
    warnings = [file.locate(problem) for problem in analysis.warnings(team, graph=graph)]
    if as_json:
        print_json({"errors": [], "warnings": _plain(warnings), "routing": msgspec.to_builtins(graph)})
    else:
        out().print(harmless(analysis.as_mermaid(graph) if mermaid else analysis.as_text(graph) + "\n"))
        for warning in warnings:
            complain(str(warning), label="warning")
        if not mermaid:
            verdict = count(len(warnings), "warning") if warnings else "nothing to fix"
            out().print(harmless(f"{path}: {count(len(team.names), 'member')}, {verdict}"))
    if strict and warnings:
        raise click.exceptions.Exit(INCOMPLETE)


def _plain(problems: Sequence[Problem]) -> list[dict[str, Any]]:
    return [{"where": problem.where, "path": problem.path, "message": problem.message} for problem in problems]
