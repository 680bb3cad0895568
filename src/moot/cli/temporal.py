"""The options that say where Temporal is, which `serve` and `worker` share."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import click

from moot.cluster.settings import API_KEY_VARIABLE, Temporal
from moot.core.errors import InputError

# By the field of `Temporal` that each one sets: its placeholder, or None for a flag, and its help.
_SETTINGS = {
    "namespace": ("NAME", "Temporal's namespace. Default: default."),
    "task_queue": ("NAME", "The queue that this store's workers share. Default: moot."),
    "tls": (None, f"Reach Temporal over TLS. The next four imply it, as does a key in ${API_KEY_VARIABLE}."),
    "ca": ("FILE", "Trust this CA's certificate instead of the system's."),
    "cert": ("FILE", "A client certificate, for mutual TLS."),
    "key": ("FILE", "That certificate's private key."),
    "server_name": ("NAME", "The name on Temporal's certificate, if it is not HOST."),
    "heartbeat": ("SECONDS", "How long a worker may be silent before its chats go to others. Default: 5."),
}
_TYPES = {None: bool, "SECONDS": float}


def _flag(setting: str) -> str:
    return f"--temporal-{setting.replace('_', '-')}"


def temporal_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command one argument, `temporal`: a `Temporal`, or None without `--temporal`."""

    @functools.wraps(command)
    def with_temporal(*args: Any, temporal: str | None, **options: Any) -> None:
        values = {name: options.pop(f"temporal_{name}") for name in _SETTINGS}
        given = {name: value for name, value in values.items() if value is not None and value is not False}
        if given and temporal is None:
            raise InputError(f"{_flag(next(iter(given)))} needs --temporal HOST:PORT")
        command(*args, temporal=None if temporal is None else Temporal(temporal, **given), **options)

    for name, (metavar, text) in reversed(_SETTINGS.items()):
        variable = f"MOOT_TEMPORAL_{name.upper()}"
        kind = _TYPES.get(metavar, str)
        option = click.option(_flag(name), metavar=metavar, type=kind, is_flag=kind is bool, envvar=variable, help=text)
        option(with_temporal)
    text = "Temporal, which hands chats to workers. Default: $MOOT_TEMPORAL."
    return click.option("--temporal", metavar="HOST:PORT", envvar="MOOT_TEMPORAL", help=text)(with_temporal)
