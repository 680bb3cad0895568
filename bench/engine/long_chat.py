"""One chat of 10,000 turns against a hundred chats of 100, with SQLite and windows of 20, and then reopening it.

A shared machine's speed drifts by far more than the two could differ. So each runs in a process of its own, and the
processes take turns of 20 ms: both meet the same drift, and neither meets the other's heap.
"""

from common import TASK, Config  # isort: skip

import asyncio
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter, process_time, sleep

from measure import check
from mocking import MockRun, mock_server

LONG, SHORT, WINDOW = 10_000, 100, 20
SLICE = 0.02


async def run_chats(base, store, turns):
    """Prints CPU milliseconds a turn. The store, the team and its connections are made before the clock starts."""
    from peer_moot import build

    await build(Config(8, MockRun(base, turns=8).url, store=store, window=WINDOW))()
    run = build(Config(int(turns), MockRun(base, turns=LONG).url, store=store, window=WINDOW))
    signal.raise_signal(signal.SIGSTOP)
    began = process_time()
    replies = [reply for _ in range(LONG // int(turns)) for reply in await run()]
    spent = process_time() - began
    check(replies, LONG)
    print(spent / LONG * 1e3)


async def reopen(base, store):
    """Prints the seconds from a new process, its imports done, to the end of one more turn of the long chat."""
    from peer_moot import team

    url = MockRun(base, turns=1).url
    began = perf_counter()
    same = team(url, 1, store, WINDOW)
    (latest,) = await same.chats(1)
    assert len((await same.run(TASK, chat=latest.id)).messages) == LONG + 3
    print(perf_counter() - began)


def start(job, *arguments):
    return subprocess.Popen([sys.executable, __file__, job.__name__, *map(str, arguments)], stdout=subprocess.PIPE)


def take_turns(processes):
    for process in processes:
        os.waitpid(process.pid, os.WUNTRACED)  # until it has stopped itself
    while running := [process for process in processes if process.poll() is None]:
        for process in running:
            process.send_signal(signal.SIGCONT)
            sleep(SLICE)
            process.send_signal(signal.SIGSTOP)


def main():
    with mock_server() as base, tempfile.TemporaryDirectory() as folder:
        both = [start(run_chats, base, Path(folder, f"{turns}.db"), turns) for turns in (LONG, SHORT)]
        try:
            take_turns(both)
        finally:
            for process in both:
                process.kill()
        long, short = (float(process.communicate()[0]) for process in both)
        seconds = float(start(reopen, base, Path(folder, f"{LONG}.db")).communicate()[0])
    print(json.dumps({"long_ms": long, "short_ms": short, "ratio": long / short, "reopen_s": seconds}))


if __name__ == "__main__":
    if sys.argv[1:]:
        asyncio.run({"run_chats": run_chats, "reopen": reopen}[sys.argv[1]](*sys.argv[2:]))
    else:
        main()
