"""The `local` provider: a model served by llama.cpp inside this process."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import Any

from moot.calling import in_thread
from moot.core.errors import ModelError
from moot.core.extras import broken_extra, missing_extra
from moot.models.local.progress import Progress
from moot.models.local.settings import Settings, split_options

__all__ = ["Endpoint", "require", "serve"]

_PACKAGES = ("gguf", "huggingface_hub", "numpy", "xllamacpp")


@dataclass(frozen=True)
class Endpoint:
    """Where a running model answers the OpenAI protocol, and what to add to each request's body."""

    base_url: str
    api_key: str = field(repr=False)
    request_options: Mapping[str, Any] = field(default_factory=dict, repr=False)


_endpoints: dict[tuple[str, Settings], Endpoint] = {}
_starting = threading.Lock()  # one start at a time, so that progress bars never overlap


def require() -> None:
    """Raises `ModelError` unless the `local` extra is installed."""
    if not all(find_spec(package) for package in _PACKAGES):
        raise ModelError("model", missing_extra("a local model", "local"))


async def serve(name: str, options: Mapping[str, Any]) -> Endpoint:
    """The endpoint of a model, which is fetched and started on first use. An empty name is the default model."""
    settings, request_options = split_options(options)
    while (name, settings) not in _endpoints:
        # Polled, because those who wait may be on any thread's event loop.
        if _starting.locked():
            await asyncio.sleep(0.05)
        else:
            await _start_in_thread(name, settings)
    return replace(_endpoints[name, settings], request_options=request_options)


async def _start_in_thread(name: str, settings: Settings) -> None:
    require()
    progress = Progress()

    def work() -> None:
        try:
            _start(name, settings, progress)
        finally:
            _starting.release()

    if not _starting.acquire(blocking=False):
        return
    try:
        await asyncio.wrap_future(in_thread(work))
    finally:
        progress.cancel()


def _start(name: str, settings: Settings, progress: Progress) -> None:
    if (name, settings) in _endpoints:
        return
    try:
        from moot.models.local import server, sources
    except ImportError as error:
        raise ModelError("model", broken_extra("local", error)) from error
    try:
        path = sources.resolve(name, settings.file, progress)
        progress.check()
        _endpoints[name, settings] = Endpoint(*server.start(path, settings))
    except OSError as error:
        raise ModelError("model", f"Cannot read the local model: {error}. Check its path and permissions.") from error
