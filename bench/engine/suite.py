"""The measures, in groups. Within a group the sides take turns, so that a change in load reaches them all."""

import math
import sys
from statistics import median
from time import monotonic

from sides import MANAGED, call

LENGTHS = (20, 200, 1000)
SERVERS = ("moot", "released")
ROUNDS = 7
ENOUGH_SECONDS = 20  # an entry that has had this long sits out the later rounds


class Suite:
    """`results[measure][side]` holds the median of each figure, and the `samples`."""

    def __init__(self, sides, cpu_cap):
        self.sides, self.cpu_cap, self.results = sides, cpu_cap, {}

    def turns(self):
        sides = self.sides
        for size, longer in zip(LENGTHS, [*LENGTHS[1:], 0], strict=True):
            self._rounds([self._entry("moot", "sqlite", size), *(self._entry(side, "turn", size) for side in sides)])
            # No peer's turns get cheaper as a chat grows, so one that is bound to reach the cap is not run.
            costs = self.results[f"turn {size}"]
            sides = [s for s in sides if s == "moot" or costs[s].get("cpu_ms", 0) * longer / 1e3 < self.cpu_cap]

    def stream(self):
        self._rounds([self._entry(side, "stream", 20) for side in self.sides if side != "floor"])

    def concurrent(self):
        entries = [self._entry(side, "concurrent", 200) for side in self.sides]
        self._rounds([*entries, self._entry("moot", "concurrent", 2000)])

    def startup(self):
        self._rounds([("import", side, ("startup.py", side)) for side in self.sides])

    def long(self):
        self._rounds([("long", "moot", ("long_chat.py",))], 3, math.inf)

    def messages(self):
        self._rounds([("messages", side, ("served_messages.py", side)) for side in SERVERS], 1)

    def tokens(self):
        loads = {"tokens": (), "fast tokens": ("--chats", 50, "--rate", 200)}  # both offer 10,000 a second
        entries = [(name, side, ("served_tokens.py", side, *how)) for name, how in loads.items() for side in SERVERS]
        self._rounds(entries, 3, math.inf)

    def prompt(self):
        self._rounds([self._entry(side, "bytes", 100) for side in self.sides if side in ("moot", *MANAGED)], 1)

    def ahead(self):
        self._rounds([("ahead", "moot", ("ahead.py",))], 1)

    def cache(self):
        self._rounds([("cache", "moot", ("cache_hits.py",))], 1)

    def _entry(self, side, measure, size):
        return f"{measure} {size}", side, ("measure.py", side, measure, size, "--cpu-cap", self.cpu_cap)

    def _rounds(self, entries, rounds=ROUNDS, enough=ENOUGH_SECONDS):
        samples, spent = {entry: [] for entry in entries}, dict.fromkeys(entries, 0)
        for entry in entries * rounds:
            if spent[entry] < enough:
                measure, side, command = entry
                began = monotonic()
                samples[entry].append(sample := call(side, *command))
                spent[entry] += monotonic() - began
                print(f"  {measure}, {side}: {_rounded(sample)}", file=sys.stderr, flush=True)
        for (measure, side, _), taken in samples.items():
            self.results.setdefault(measure, {})[side] = _summary(taken)


GROUPS = ("turns", "stream", "concurrent", "startup", "long", "messages", "tokens", "prompt", "ahead", "cache")


def _summary(samples):
    if spoilt := next((sample for sample in samples if "error" in sample or "capped" in sample), None):
        return _rounded(spoilt)
    middle = {key: median(sample[key] for sample in samples) for key in samples[0]}
    return _rounded(middle) | {"samples": [_rounded(sample) for sample in samples]}


def _rounded(sample):
    return {key: round(value, 4) if isinstance(value, float) else value for key, value in sample.items()}
