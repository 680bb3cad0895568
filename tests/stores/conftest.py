import subprocess
import sys
from pathlib import Path

import pytest
from support.postgres import emptied, shared

from moot.stores import open_store


@pytest.fixture
def kept(store):
    """Each kind of store, opened."""
    return open_store(store)


@pytest.fixture
def url():
    with emptied() as url:
        try:
            yield url
        finally:
            shared().start()


@pytest.fixture
def program(monkeypatch):
    """Starts Python on some code, which finds `store` open and may use `await`."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    started = []

    def start(where, code):
        head = "import asyncio, sys\nfrom moot.stores import open_store\nstore = open_store(sys.argv[1])\n"
        body = "".join(f"    {line.strip()}\n" for line in code.strip().splitlines())
        script = f"{head}from support.stored import *\nasync def main():\n{body}asyncio.run(main())"
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        started.append(subprocess.Popen([sys.executable, "-uWerror", "-c", script, str(where)], text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
