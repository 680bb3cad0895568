"""A folder of team files: which there are, and each one's `Team`, kept for as long as its files stay the same."""

from __future__ import annotations

import os
import threading
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath

from moot import teamfile
from moot.core import events as ev
from moot.core.errors import InputError, NotFoundError, Problem, TeamError, suggest
from moot.runtime.team import Team
from moot.service.placeholders import Placeholders
from moot.stores import StoreLike
from moot.teamfile.bounds import SUFFIXES, Bounds, passed_over
from moot.teamfile.document import decoded, read_start
from moot.teamfile.masking import scrubbed
from moot.teamfile.outline import Outline, meant_as_team
from moot.teamfile.stamps import Stamps

WALK_DEPTH = 8
WALK_NAMES = 20_000
_TEAMS_KEPT = 512


class UnknownTeamError(NotFoundError):
    """The folder has no such team."""


@dataclass(frozen=True)
class Entry:
    name: str
    file: str  # relative to the folder, with forward slashes
    description: str
    members: tuple[str, ...]
    errors: tuple[Problem, ...]


@dataclass(frozen=True)
class _Seen:
    entry: Entry | None  # None for a file that is no team
    stamps: Stamps


class Folder:
    """Every method may block, and may be called from any thread. Only `team` runs a team's code."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = Path(os.path.realpath(root))
        if not self.root.is_dir():
            raise InputError(f"{os.fspath(root)} is not a folder; give the folder that holds your team files")
        self.placeholders = Placeholders()
        self.saving = threading.Lock()
        self._seen: dict[str, _Seen] = {}
        self._named: dict[str, str] = {}
        self._teams: dict[tuple[str, object, str | None, bool], tuple[Team, Stamps, StoreLike]] = {}
        self._loading = threading.RLock()

    def listing(self) -> list[Entry]:
        files = sorted(_walk(self.root))
        self._seen = {file: seen for file in files if (seen := self._seen.get(file))}
        entries = [entry for file in files if (entry := self.entry(file))]
        counts = Counter(entry.name for entry in entries)
        self._named = {entry.name: entry.file for entry in entries if counts[entry.name] == 1}
        return entries

    def find(self, team: str) -> Entry:
        """By its file, else by its name."""
        if team.lower().endswith(SUFFIXES) and (entry := self.entry(team)):
            return entry
        entries = self.listing()
        named = [entry for entry in entries if entry.name == team]
        if len(named) > 1:
            files = ", ".join(entry.file for entry in named[:10])
            raise InputError(f"{len(named)} teams are named '{team}'; give the file of one: {files}")
        if not named:
            known = [entry.file if team.lower().endswith(SUFFIXES) else entry.name for entry in entries]
            raise UnknownTeamError(f"there is no team '{team[:200]}'; {suggest(team, known)}")
        return named[0]

    def entry_of(self, started: ev.Started) -> Entry:
        """A chat's team. On another machine, or in a folder that has moved, it is found by its name."""
        if started.path and (file := self._relative(started.path)) and (entry := self.entry(file)):
            return entry
        tail = (started.path or "").replace("\\", "/")
        alike = [one for one in self.listing() if one.name == started.team and tail.endswith(f"/{one.file}")]
        return max(alike, key=lambda one: len(one.file)) if alike else self.find(started.team)

    def holds(self, path: str) -> bool:
        return self._relative(path) is not None

    def team(self, team: Entry | str, store: StoreLike, *, model: str | None = None, run_code: bool = True) -> Team:
        file = team.file if isinstance(team, Entry) else self._file_of(team)
        key = file, store if isinstance(store, str | os.PathLike) else id(store), model, run_code
        if (kept := self._teams.get(key)) and not kept[1].changed():
            return kept[0]
        with self._loading:
            if not (kept := self._teams.get(key)) or kept[1].changed():
                read = teamfile.read(file, run_code=run_code, within=self.root)
                kept = self._teams[key] = read.team(store, model), read.stamps, store  # a kept store keeps its id
                if len(self._teams) > _TEAMS_KEPT:
                    del self._teams[next(iter(self._teams))]
            return kept[0]

    def path(self, file: str) -> Path:
        """Where a team file of this name is, or would be. Raises InputError if none may be there."""
        parts = file.split("/")
        if not file.isprintable() or "\\" in file or {"", ".", ".."} & set(parts) or PurePath(file).drive:
            raise InputError(f"{file[:200]!r} is not a path inside the folder; write one such as support/team.yaml")
        return Bounds(self.root).team_file(self.root.joinpath(*parts), file)

    def _relative(self, path: str) -> str | None:
        given = Path(path)
        if "\0" in path or not given.is_absolute():
            return None
        if not given.is_relative_to(self.root) or ".." in given.parts:
            given = Path(os.path.realpath(given))
        return given.relative_to(self.root).as_posix() if given.is_relative_to(self.root) else None

    def _file_of(self, team: str) -> str:
        """Spares the walk while the name still belongs to the file that had it."""
        if (file := self._named.get(team)) and (entry := self.entry(file)) and entry.name == team:
            return file
        return self.find(team).file

    def entry(self, file: str) -> Entry | None:
        """None unless this is a team file in the folder."""
        if not (seen := self._seen.get(file)) or seen.stamps.changed():
            stamps = Stamps()
            stamps.note(self.root / file)
            seen = self._seen[file] = _Seen(self._described(file, stamps) if self._is_team(file) else None, stamps)
        return seen.entry

    def _is_team(self, file: str) -> bool:
        try:
            path = self.path(file)
            return path.is_file() and meant_as_team(path, decoded(read_start(path), "replace"))
        except (InputError, OSError):
            return False

    def _described(self, file: str, stamps: Stamps) -> Entry:
        outline = Outline(PurePath(file).stem)
        errors: tuple[Problem, ...] = ()
        try:
            read = teamfile.read(file, run_code=False, within=self.root)
            stamps.include(read.stamps)
            outline = read.outline
            read.team()
        except InputError as error:
            errors = error.problems if isinstance(error, TeamError) else (Problem((), str(error), file),)
        return Entry(outline.name, file, scrubbed(outline.description), outline.members, errors)


def _walk(root: Path) -> Iterator[str]:
    """The YAML and JSON files, the nearest first, so that a huge folder somewhere below hides only what is deeper."""
    waiting, left = deque([""]), WALK_NAMES
    while waiting and left > 0:
        prefix = waiting.popleft()
        try:
            with os.scandir(root / prefix) as found:
                names = [one for _, one in zip(range(min(left, WALK_NAMES // 4)), found, strict=False)]
            left -= len(names)
            if prefix and any(one.name in ("pyvenv.cfg", "conda-meta") for one in names):
                continue
            for one in (one for one in names if not passed_over(one.name)):
                if one.is_dir(follow_symlinks=False):
                    waiting += [f"{prefix}{one.name}/"] * (prefix.count("/") < WALK_DEPTH)
                elif one.name.lower().endswith(SUFFIXES):
                    yield prefix + one.name
        except OSError:
            continue
