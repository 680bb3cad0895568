"""A worker's /health, /ready and /metrics. Threads serve them, so they answer even when the chats are stuck."""

from __future__ import annotations

import asyncio
import contextlib
import socket
import socketserver
import threading
from collections.abc import Coroutine, Iterator
from http.server import BaseHTTPRequestHandler
from typing import Any, TypeVar

from moot.cluster.worker import Worker
from moot.core.errors import InputError, MootError
from moot.service import metrics
from moot.service.logs import log

T = TypeVar("T")

_SECONDS = 6
_TEXT = "text/plain; charset=utf-8"


@contextlib.contextmanager
def probes(worker: Worker, host: str, port: int) -> Iterator[None]:
    """Entered on the worker's event loop."""
    try:
        server = _Server(worker, host, port)
    except (OSError, UnicodeError, TypeError) as error:
        why = getattr(error, "strerror", None) or "that is no address"
        raise InputError(f"cannot listen on {host}:{port}: {why}; choose another --host or --port") from None
    with server:
        threading.Thread(target=server.serve_forever, args=[0.1], name="moot-probes", daemon=True).start()
        log.info("serving /health, /ready and /metrics", extra={"host": host, "port": server.server_address[1]})
        try:
            yield
        finally:
            server.shutdown()


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = allow_reuse_address = True

    def __init__(self, worker: Worker, host: str, port: int) -> None:
        self._worker, self._loop = worker, asyncio.get_running_loop()
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), _Handler)

    def answer(self, path: str) -> tuple[int, str, bytes]:
        try:
            if path == "/metrics":
                return 200, metrics.CONTENT_TYPE, self._on_loop(metrics.exposition(self._worker.store))
            if path == "/ready":
                self._on_loop(self._worker.check())
            elif path != "/health":
                return 404, _TEXT, b"a worker serves /health, /ready and /metrics\n"
            elif self._worker.stuck:
                raise TimeoutError
        except MootError as error:
            return 503, _TEXT, f"{error}\n".encode()
        except TimeoutError:
            return 503, _TEXT, b"some code is blocking this worker's event loop\n"
        return 200, _TEXT, b"ok\n"

    def _on_loop(self, coroutine: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(_SECONDS)

    def handle_error(self, request: Any, client_address: Any) -> None:
        log.debug("a probe was cut off", exc_info=True)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = _SECONDS

    def do_GET(self) -> None:
        status, kind, body = self.server.answer(self.path.partition("?")[0])
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
