"""Follows a page from top to bottom in a scratch folder, as a reader would.

| Block | Is |
|---|---|
| `python` | Saved and run. If the page names the file and has a command that uses it, running it is left to that |
| `yaml` | Saved, as `team.yaml` unless named, then loaded, checked and run dry. A fragment is given a member |
| `sh` | Run by bash. `moot serve`, `moot worker` and `uvicorn` stay in the background until the page ends |
| `json` | Parsed, and its keys compared with what moot, or a command earlier on the page, really gives |
| `text` | Output, so it must not look like a command |
"""

import asyncio
import contextlib
import json
import re
import shutil

from docs.pages import ROOT, blocks
from docs.services import Services
from docs.shell import Shell
from ruamel.yaml import YAML
from support.teams import team_of

import moot
from moot import analysis

_USERS_OWN = ("variables", "members", "arguments", "data")  # whose keys are not moot's


def follow(text, scratch, *, place="the page", start=".", given="", models=None):
    """`start` is the folder that the reader is in, and the commands `given` make files that the page assumes.

    `models` is a scripted server, in place of one that answers anything. Gives what each command printed.
    """
    folder, home = scratch / "work", scratch / "home"
    shutil.copytree(ROOT / "examples", folder / "examples")
    home.mkdir()
    commands = "".join(block.code for block in blocks(text) if block.language == "sh")
    with contextlib.ExitStack() as stack:
        services = Services(stack, models)
        shell = Shell(stack, folder / start, home, services)
        shell.run(given)
        for block in blocks(text):
            try:
                assert block.language in _WAYS, f"a block must be fenced as one of {', '.join(_WAYS)}"
                code = block.code if block.language in ("sh", "text") else services.swap(block.code)
                used = block.language == "python" and block.file and f" {block.file}" in commands
                (_save if used else _WAYS[block.language])(shell, code, block.file)
                assert not services.models.rejected
            except Exception as error:
                raise AssertionError(f"{place}:{block.line}: {error}") from error
        shell.check_services()
    return shell.printed


def _save(shell, code, file):
    path = shell.folder / file
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(code, encoding="utf-8")
    return path


def _python(shell, code, file):
    _save(shell, code, file := file or "example.py")
    shell.command(f"python {file}")


def _yaml(shell, code, file):
    whole = "members" in YAML(typ="safe").load(code)
    code, usual = (code, "team.yaml") if whole else (f"{code}members: {{a: Help.}}\n", "fragment.yaml")
    team = moot.load(_save(shell, code, file or usual))
    assert len(team.run_sync("Hello", dry_run=True).messages) > 1, "nobody speaks in a dry run"
    warnings = [str(warning) for warning in analysis.warnings(team, given=team.variables)]
    assert not warnings, warnings


def _json(shell, code, file):
    if file:
        _save(shell, code, file)
    shown = list(_values(code, strict=True))
    real = [*_samples(), *(value for printed in shell.printed for value in _values(printed, strict=False))]
    for value in shown:
        assert any(_fits(value, one) for one in real), f"nothing real has the keys of {value}"


def _values(text, strict):
    """The JSON objects in the text. If `strict`, it may hold nothing else."""
    at = 0
    while found := re.compile(r"\S" if strict else r"\{").search(text, at):
        try:
            value, at = json.JSONDecoder().raw_decode(text, found.start())
            yield value
        except ValueError:
            if strict:
                raise
            at = found.end()


def _samples():
    team = team_of("a", max_turns=1)
    chat = team.run_sync("Go.")
    return [chat.to_dict(), *analysis.cases_of(asyncio.run(team.store.read(chat.id)))]


def _fits(shown, real):
    if isinstance(shown, dict):
        return isinstance(real, dict) and all(
            key in real and (key in _USERS_OWN or _fits(value, real[key])) for key, value in shown.items()
        )
    if isinstance(shown, list):
        return isinstance(real, list) and all(any(_fits(item, one) for one in real) for item in shown)
    return True


def _output(shell, code, file):
    command = re.search(r"(?m)^(?:\$ |moot \w|python |pip |curl |import |from \S+ import ).*", code)
    assert not command, f"this is not output: {command[0]}"


_WAYS = {"python": _python, "yaml": _yaml, "sh": lambda shell, code, _: shell.run(code), "json": _json, "text": _output}
