"""Many machines: Temporal hands chats to workers. All but `Temporal` needs the `temporal` extra, and loads on use."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from moot.cluster.settings import Temporal
from moot.core.errors import InputError
from moot.core.extras import missing_extra

if TYPE_CHECKING:
    from moot.cluster.client import Cluster
    from moot.cluster.runner import TemporalRunner as TemporalRunner
    from moot.cluster.worker import Worker as Worker

__all__ = ["Cluster", "Temporal"]  # the rest are for moot's own commands

_HOMES = {"Cluster": "client", "TemporalRunner": "runner", "Worker": "worker"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    except ModuleNotFoundError as error:
        if (error.name or "").startswith("moot"):
            raise
        raise InputError(missing_extra("Temporal", "temporal", "postgres")) from None
