"""Temporal's development server on a free loopback port, and real workers.

address = shared().address          # the one server that this process keeps; give each test its own task queue
with TemporalServer() as temporal:  # a server of one's own, which keeps its workflows across a restart
    temporal.stop()
    temporal.start()
with Working(folder, "--store", url, "--temporal", address).ready() as worker:
    worker.signal(signal.SIGSTOP)
"""

import atexit
import functools
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from pathlib import Path

from support.ports import free_port


def _program():
    if not (found := shutil.which("temporal")):
        raise RuntimeError("these tests need Temporal's command line: install it, and put `temporal` on PATH")
    return found


class TemporalServer:
    def __init__(self, *options):
        self.port, self.process = free_port(), None
        self.address = f"127.0.0.1:{self.port}"
        self._folder = Path(tempfile.mkdtemp(prefix="moot-temporal-"))
        self._options = [
            *("--headless", "--ip", "127.0.0.1", "--port", str(self.port), "--log-level", "error"),
            *("--db-filename", str(self._folder / "temporal.db")),
            # With these its file survives a kill, without a sync at every step.
            *("--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=NORMAL"),
            *options,
        ]

    def start(self):
        """Returns once it answers. A server that is running is left so."""
        if self.process:
            return
        with (self._folder / "log").open("a") as log:
            command = [_program(), "server", "start-dev", *self._options]
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        deadline = time.monotonic() + 90
        while self.process.poll() is None and time.monotonic() < deadline:
            if self._answers():
                return
            time.sleep(0.1)
        raise RuntimeError(f"Temporal did not start:\n{self.log()}")

    def _answers(self):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", self.port)):
                return False
        ask = [_program(), "operator", "namespace", "describe", "-n", "default", "--address", self.address]
        return subprocess.run(ask, capture_output=True).returncode == 0

    def stop(self):
        """Ends it with no warning, as a crash would."""
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def log(self):
        return (self._folder / "log").read_text()

    def remove(self):
        self.stop()
        shutil.rmtree(self._folder, ignore_errors=True)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.remove()
            raise
        return self

    def __exit__(self, *_):
        self.remove()


@functools.cache
def shared():
    """This process's server. A test that stops it must start it again."""
    partitions = (f"--dynamic-config-value=matching.numTaskqueue{way}Partitions=1" for way in ("Read", "Write"))
    temporal = TemporalServer(*partitions)  # which halves the time that a task takes to reach a worker
    atexit.register(temporal.remove)
    temporal.start()
    return temporal


class Working:
    """A `moot worker` in a process of its own."""

    def __init__(self, folder, *options, env=None):
        self._scratch = tempfile.TemporaryDirectory(prefix="moot-worker-")
        self._log = Path(self._scratch.name, "log")
        command = [sys.executable, "-m", "moot", "worker", folder, "--json", "--port", 0, *options]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                list(map(str, command)), stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=os.environ | (env or {})
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._scratch.cleanup()

    def signal(self, number):
        self.process.send_signal(number)

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return self._log.read_text()

    def records(self, start=""):
        """The records whose message starts so. Every finished line of the log must be JSON."""
        found = [json.loads(line) for line in self.log.split("\n")[:-1]]
        return [record for record in found if record["message"].startswith(start)]

    def logged(self, start, seconds=60):
        deadline = time.monotonic() + seconds
        while not (found := self.records(start)):
            assert self.process.poll() is None and time.monotonic() < deadline, f"no '{start}' in:\n{self.log}"
            time.sleep(0.05)
        return found[0]

    def ready(self):
        self.logged("taking chats")
        return self

    def get(self, path):
        """A probe's status and text."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            response = direct.open(f"http://127.0.0.1:{self.logged('serving')['port']}{path}", timeout=30)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.read().decode()
