"""One measure of one side, run with that side's Python. Prints a JSON object."""

from common import NAMES, Config  # isort: skip

import argparse
import asyncio
import importlib
import json
import os
import resource
import signal
import statistics
import sys
import tempfile
from time import perf_counter, process_time

from mocking import MockRun, mock_server


def emit(row):
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(json.dumps({**row, "peak_mb": peak}), flush=True)


def check(replies, turns):
    assert [(who, len(text)) for who, text in replies] == [(NAMES[i % len(NAMES)], 400) for i in range(turns)]


class Measures:
    """Each public method is a measure, and takes its size."""

    def __init__(self, side, base, folder, cpu_cap):
        self._build, self._handoff = importlib.import_module(f"peer_{side}").build, side == "oai"
        self._base, self._folder, self._cpu_cap = base, folder, cpu_cap

    async def turn(self, turns, **how):
        await self._chat(8, **how)  # warm-up
        costs, began = [], perf_counter()
        while not costs or (len(costs) < 9 and perf_counter() - began < 1):
            costs.append((await self._chat(turns, **how))[0])
        return {"cpu_ms": statistics.median(costs)}

    async def stream(self, turns):
        return await self.turn(turns, stream=True)

    async def sqlite(self, turns):
        return await self.turn(turns, stored=True)

    async def bytes(self, turns):
        sent = (await self._chat(turns, record=True))[1].stats()["roles"]["selector"]
        return {"selector_kb": sent["bytes"] / 1e3, "repeated": sent["prefix"] / sent["prompt"]}

    async def concurrent(self, chats):
        """Ten turns each. They share their model clients wherever the side allows it, and a call takes 50 ms."""
        mock = MockRun(self._base, turns=10, latency=0.05, handoff=self._handoff, shared=True)
        config = Config(10, mock.url, concurrent=True)
        await self._build(config)()  # warm-up
        runs = [self._build(config) for _ in range(chats)]
        began = perf_counter()
        results, spent = await self._timed(asyncio.gather(*(run() for run in runs)), {"cpu_s": self._cpu_cap})
        for replies in results:
            check(replies, 10)
        return {"cpu_s": spent, "wall_s": perf_counter() - began}

    async def _chat(self, turns, stream=False, stored=False, record=False):
        """CPU milliseconds a turn, construction aside, and the chat's mock."""
        mock = MockRun(self._base, turns=turns, handoff=self._handoff, record=record)
        run = self._build(Config(turns, mock.url, stream, store=f"{self._folder}/{mock.key}.db" if stored else None))
        replies, spent = await self._timed(run(), {"cpu_ms": self._cpu_cap / turns * 1e3})
        check(replies, turns)
        return spent / turns * 1e3, mock

    async def _timed(self, work, lower_bound):
        def give_up(*_):
            emit({**lower_bound, "capped": True})
            os._exit(0)

        signal.signal(signal.SIGPROF, give_up)
        signal.setitimer(signal.ITIMER_PROF, self._cpu_cap)
        start = process_time()
        result = await work
        signal.setitimer(signal.ITIMER_PROF, 0)
        return result, process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", help="loads peer_<side>.py")
    parser.add_argument("measure", choices=[name for name in vars(Measures) if not name.startswith("_")])
    parser.add_argument("size", type=int, help="turns in a chat; for `concurrent`, chats")
    parser.add_argument("--cpu-cap", type=float, default=60, help="give up on a run after this many CPU seconds")
    options = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(8192, most_files) if most_files > 0 else 8192, most_files))
    with mock_server() as base, tempfile.TemporaryDirectory() as folder:
        measures = Measures(options.side, base, folder, options.cpu_cap)
        emit(asyncio.run(getattr(measures, options.measure)(options.size)))


if __name__ == "__main__":
    main()
