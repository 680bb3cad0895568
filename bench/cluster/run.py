"""Runs moot on many processes, breaks them, and checks each target. Exits with 1 unless all that it measured are met.

It starts Postgres and Temporal's development server itself, on loopback, so `initdb` and `temporal` must be installed.
It needs Linux or macOS, and moot's `dev`, `server`, `postgres` and `temporal` extras.
"""

import argparse
import asyncio
import os
import platform
import signal
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))

import history
import storm
import timing
from rig import Rig

PARTS = {
    "cost": timing.cost,
    "scaling": timing.scaling,
    "history": history.measure,
    "takeover": timing.takeover,
    "storm": storm.measure,
}
VERDICTS = {True: "met", False: "**missed**", None: ""}


def at_least(least):
    def number(text):
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return int(text)

    return number


def read_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="the parts to run")
    parser.add_argument("--chats", type=at_least(12), default=1000, help="in the storm (1000)")
    parser.add_argument("--heartbeat", type=at_least(1), metavar="SECONDS", help="in the storm (moot's default)")
    parser.add_argument("--model-seconds", type=float, default=1, help="that a call takes, in the storm (1)")
    parser.add_argument("--turns", type=at_least(1), default=5000, help="of the long chat (5000)")
    parser.add_argument("--wakes", type=at_least(1), default=1000, help="of the chat that waits (1000)")
    parser.add_argument("--lengths", type=at_least(1), nargs="+", default=[20, 200, 1000], help="turns, for the cost")
    parser.add_argument("--repeats", type=at_least(1), default=3, help="scales the timed parts (3)")
    return parser.parse_args()


def main():
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that what it started is ended too
    options, findings, began = read_options(), [], time.monotonic()
    with Rig() as rig:
        for name in dict.fromkeys(options.only):
            print(f"{name}, from {time.monotonic() - began:.0f} s, at a load of {os.getloadavg()[0]:.1f}", flush=True)
            found = asyncio.run(PARTS[name](rig, options))
            print("".join(f"  {one.what}: {one.result}\n" for one in found), end="", flush=True)
            findings += found
    print("\n| Measure | Result | |\n|---|---|---|")
    for one in findings:
        print(f"| {one.what} | {one.result} | {VERDICTS[one.met]} |")
    machine = f"{os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}"
    print(f"\n{time.monotonic() - began:.0f} s on {machine}")
    return int(any(one.met is False for one in findings))


if __name__ == "__main__":
    sys.exit(main())
