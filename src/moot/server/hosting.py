"""Running the app under uvicorn until a signal stops it."""

from __future__ import annotations

import gc
import signal
import socket
from collections.abc import Callable

import uvicorn
from fastapi import FastAPI

from moot.service.sockets import allow_many_sockets

_SHUTDOWN_SECONDS = 5
# A full collection walks through every open chat, and holds up all streams. Few chats leave it anything to free.
_COLLECT_AFTER = 2_000, 5, 100
_IDLE_SECONDS = 75  # longer than clients and proxies keep a connection, so that theirs is never found closed


def run(app: FastAPI, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            gc.freeze()  # what is loaded by now stays, and each walk through it would hold up every stream
            gc.set_threshold(*_COLLECT_AFTER)
            on_ready()

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            app.state.streams.close()
            await super().shutdown(sockets)

    allow_many_sockets()
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # asyncio does this only for sockets that it makes
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        lifespan="on",
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    signal.signal(signal.SIGTERM, lambda *_: None)  # uvicorn raises it again when it is done, and that end is orderly
    Server(config).run([listener])
