"""A person's word that someone else should have spoken: kept as a routing case, and taught to `learned`."""

from __future__ import annotations

import asyncio
import io
import json
import threading
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from moot.analysis.cases import Case, cases_of, mistakes_in, read_cases
from moot.analysis.corrections import SUFFIX, corrections_in
from moot.analysis.tables import is_json_lines, text_of
from moot.core.decide.gate import gate_now
from moot.core.errors import InputError, TeamError, suggest
from moot.core.log import events as ev
from moot.core.log.state import State
from moot.core.names import END, USER
from moot.core.spec.team import TeamSpec
from moot.core.transcripts import before_turn
from moot.service.chats.service import ChatService
from moot.teamfile import saving

_WRITING = threading.Lock()
_WHY = "corrected by the user"


class Saved(NamedTuple):
    cases: str  # the file
    taught: bool  # whether `learned` was
    problem: str | None  # why `moot eval` would refuse the file, for the sake of some other case in it


async def correct(service: ChatService, chat: str, turn: int, speaker: str) -> Saved:
    """Saves nothing unless the team, as it is now, can be tested against this very decision."""
    log = before_turn(await service.store.read(chat), turn)
    state = State(log)
    team = await service.team_of(state.started)
    if speaker not in (valid := (*team.names, USER, END)):
        raise InputError(f"'{speaker}' is no member of this team; {suggest(speaker, valid)}")
    case = {**_case(team, log, turn, speaker), "chat": chat, "turn": turn}
    # A stand-in's words say nothing of who should follow them.
    teaches = team.manager.learned is not None and not (state.started.dry_run and state.last.speaker != USER)
    if teaches:
        team._resources.learner.require()
    entry = await asyncio.to_thread(service.teams.entry_of, state.started)
    file = str(PurePosixPath(entry.file).with_suffix(SUFFIX))
    path = service.teams.folder().root / file
    await asyncio.to_thread(_add, path, file, case)
    if teaches:
        chosen = ev.Chosen(turn, speaker, "manual", _WHY, gate_now(team, state).candidates)
        await team._resources.learner.learn(state, chosen, corrects=True)
    return Saved(file, teaches, await asyncio.to_thread(_problem_in, path, file, team))


def _case(team: TeamSpec, log: list[ev.Logged], turn: int, speaker: str) -> Case:
    chosen = ev.Chosen(turn, speaker, "manual", _WHY)
    cases = [case for case in cases_of([*log, chosen]) if len(case["messages"]) == turn]
    if not cases:
        raise InputError(
            f"nothing was saved: the choice for turn {turn} rests on more than a case can hold, such as an added agent"
        )
    if mistake := next(mistakes_in(team, cases[-1]), None):
        raise InputError(
            f"nothing was saved: this chat no longer fits its team ({mistake.partition(';')[0]}); "
            "run the team as it is now, and correct that chat"
        )
    return cases[-1]


def _problem_in(path: Path, shown: str, team: TeamSpec) -> str | None:
    try:
        read_cases(path, team)
    except TeamError as error:
        return f"line {error.problems[0].where.rpartition(':')[2]}: {error.problems[0].message}"
    except InputError as error:
        return str(error).replace(str(path), shown)
    return None


def _add(path: Path, shown: str, case: dict[str, Any]) -> None:
    """A second correction of the same turn replaces the first."""
    if path.is_symlink():
        raise InputError(f"{shown} is a link, which moot does not write through; replace it with a file")
    try:
        with _WRITING:
            path.touch()
            text = text_of(path, "corrections")
            if not is_json_lines(text):
                raise InputError(f"nothing was saved: {shown} must have one case on each line, and no list around them")
            stale = {line for line, *turn in corrections_in(text) if turn == [case["chat"], case["turn"]]}
            kept = [line.rstrip("\n") for number, line in enumerate(io.StringIO(text), 1) if number not in stale]
            text = "\n".join([*kept, json.dumps(case, ensure_ascii=False), ""])
            saving.replace(path, saving.encoded_like(path.read_bytes(), text))
    except OSError as error:
        raise InputError(f"cannot write {shown}: {error.strerror}") from None
