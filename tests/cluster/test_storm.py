"""A small run of bench/cluster's storm, and a check on the checks."""

import importlib
import subprocess
import sys
from collections import Counter
from pathlib import Path

from moot import events as ev

BENCH = Path(__file__).parents[2] / "bench/cluster"


def test_the_storm():
    options = "--only storm --chats 24 --heartbeat 3 --model-seconds 0.1".split()
    ran = subprocess.run([sys.executable, BENCH / "run.py", *options], capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "| Chats that ended with each turn exactly once | 24 of 24 | met |" in ran.stdout


def test_the_audit_notices_harm(monkeypatch):
    monkeypatch.syspath_prepend(BENCH)
    audit = importlib.import_module("audit")
    log = [ev.Said(turn, who, f"chat c turn {turn} by w1") for turn, who in enumerate(audit.SPEAKERS)]
    log.append(ev.Stopped("end", ""))
    assert audit.whole("c", log)
    assert not any(audit.whole("c", harmed) for harmed in (log[:3] + log[2:], log[:3] + log[4:], log[:-1]))
    twice, once, never = "c 2 w1\nc 2 w2\n", Counter({("c", 2): 1}), Counter()
    assert audit.tally(twice, ["c"], never, never) == (1, 1)
    assert audit.tally(f"{twice}c 6 w2\n", ["c"], once, never) == (0, 0)
