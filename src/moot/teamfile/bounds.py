"""What a team file may name. A served one is confined to its folder; any other may name what its user can read."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path

from moot.core.errors import InputError
from moot.teamfile.stamps import Stamps

SUFFIXES = (".yaml", ".yml", ".json")
_NOT_OURS = {"node_modules", "__pycache__", "site-packages", "venv"}


def passed_over(name: str) -> bool:
    """Whether a file or folder of this name is hidden, or belongs to some tool."""
    return name.startswith(".") or name.lower() in _NOT_OURS


@dataclass(frozen=True)
class Bounds:
    root: Path | None = None  # with its links resolved
    stamps: Stamps = field(default_factory=Stamps)  # of every file that has been let through

    def inside(self, path: Path, written: str) -> Path:
        if self.root and ("\0" in written or not Path(os.path.realpath(path)).is_relative_to(self.root)):
            raise InputError(f"'{written}' is outside the folder being served; move it into that folder")
        return path

    def file(self, path: Path, written: str) -> Path:
        self.stamps.note(path)
        return self.inside(path, written)

    def team_file(self, path: Path, written: str) -> Path:
        self.file(path, written)
        for form in (path, Path(os.path.realpath(path))) if self.root else ():
            assert self.root
            if form.suffix.lower() not in SUFFIXES:
                raise InputError(f"'{written}' is not a team file; the name of one ends in .yaml, .yml or .json")
            if not form.is_relative_to(self.root) or any(map(passed_over, form.relative_to(self.root).parts)):
                raise InputError(f"'{written}' is hidden, or in a folder that is not served; move it")
        return path
