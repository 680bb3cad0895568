"""Starts the mock server, and configures chats on it."""

import json
import subprocess
import sys
import urllib.request
import uuid
from contextlib import contextmanager
from pathlib import Path


class MockRun:
    """One configured chat on the mock server."""

    def __init__(self, base, **options):
        self.key = uuid.uuid4().hex[:10]
        self.root = f"{base}/{self.key}"
        self.url = f"{self.root}/v1"
        urllib.request.urlopen(f"{self.root}/config", json.dumps(options).encode()).close()

    def stats(self):
        with urllib.request.urlopen(f"{self.root}/stats") as response:
            return json.load(response)


@contextmanager
def mock_server():
    """Starts the mock in a process of its own, so that its CPU is not counted, and yields its address."""
    command = [sys.executable, Path(__file__).with_name("mock_server.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
