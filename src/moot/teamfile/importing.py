"""Imports a team's code, each folder as a private package.

Putting folders on `sys.path` would make two teams share one `helpers.py`, and let a team's `email.py` hide Python's.
"""

from __future__ import annotations

import builtins
import hashlib
import importlib
import importlib.util
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from moot.teamfile.stamps import Stamps

_PREFIX = "_moot_code_"


@dataclass
class Package:
    """A folder's code as it was when first imported."""

    folder: Path
    name: str
    served: bool
    stamps: Stamps = field(default_factory=Stamps)

    def module(self, module: str) -> ModuleType:
        importlib.invalidate_caches()
        return importlib.import_module(self.full_name(module))

    def full_name(self, module: str) -> str:
        """If the program can import that very file by its name, they share it.

        A shared module cannot be imported afresh, so a server shares only what its program has already imported.
        """
        top = module.partition(".")[0]
        if f"{self.name}.{top}" not in sys.modules and (top in sys.modules or not self.served):
            ours, theirs = PathFinder.find_spec(top, [str(self.folder)]), installed(top)
            if ours and ours.origin and theirs and theirs.origin and Path(ours.origin) == Path(theirs.origin).resolve():
                return module
        if self.name not in sys.modules:
            if _FINDER not in sys.meta_path:
                sys.meta_path.insert(0, _FINDER)
            spec = ModuleSpec(self.name, None, is_package=True)
            spec.submodule_search_locations = [str(self.folder)]
            sys.modules.setdefault(self.name, importlib.util.module_from_spec(spec))
        return f"{self.name}.{module}"


_PACKAGES: dict[str, Package] = {}


def package_for(folder: Path, *, served: bool) -> Package:
    """Once any of a folder's imported code has changed on disk, all of it is imported afresh."""
    name = _PREFIX + hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]
    if name in _PACKAGES and _PACKAGES[name].stamps.changed():
        for module in [module for module in sys.modules.copy() if module.partition(".")[0] == name]:
            sys.modules.pop(module, None)
        _PACKAGES[name] = Package(folder, name, served)
    return _PACKAGES.setdefault(name, Package(folder, name, served))


def lies_in(folder: Path, module: str) -> bool:
    """Whether `import module` in this folder's code means a neighbour."""
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names or not (spec := PathFinder.find_spec(top, [str(folder)])):
        return False
    return spec.has_location or installed(top) is None  # a mere folder does not hide a package


def installed(top: str) -> ModuleSpec | None:
    """Finds a top-level module without importing it."""
    try:
        return importlib.util.find_spec(top)
    except (ImportError, ValueError):
        return ModuleSpec(top, None) if top in sys.modules else None


def without_private_names(message: str) -> str:
    return re.sub(rf"{_PREFIX}[0-9a-f]+\.?", "", message)


class _Loader(SourceFileLoader):
    """Gives a module an `import` statement that looks among its neighbours first, also inside its functions."""

    def get_code(self, fullname: str) -> CodeType:
        """Python's cached bytecode would miss an edit of the same length within the same second."""
        return self.source_to_code(self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        package = _PACKAGES[self.name.partition(".")[0]]
        package.stamps.note(self.path)

        def import_(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
            if level or not lies_in(package.folder, name):
                return builtins.__import__(name, globals, locals, fromlist, level)
            found = builtins.__import__(package.full_name(name), globals, locals, fromlist)
            return found if fromlist else sys.modules[package.full_name(name.partition(".")[0])]

        vars(module)["__builtins__"] = {**vars(builtins), "__import__": import_}
        super().exec_module(module)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith(_PREFIX) else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


_FINDER = _Finder()
