"""Metrics and logs."""

import asyncio
import json
import logging
from collections import Counter

import pytest
from prometheus_client.parser import text_string_to_metric_families
from support.server import Slow, Status

from moot import Agent, Manager, Team, select, stop
from moot.service import logs, metrics
from moot.stores import open_store


async def scrape(store):
    families = text_string_to_metric_families((await metrics.exposition(store)).decode())
    return Counter({(one.name, *one.labels.values()): one.value for family in families for one in family.samples})


async def growth(team, store):
    before, hear = await scrape(store), metrics.observer()
    async for event in team.stream("Go."):
        hear(event)
    return await scrape(store) - before


async def test_latency_tokens_and_retries(server, quick_retries):
    async def choose(_):
        await asyncio.sleep(0.1)
        return "b"

    server.script("m", Status(500), Slow("Two words", 0.1))
    server.script("chair", "nonsense", choose)
    store, manager = open_store(None), Manager(model=server.model("chair"), stop=stop.after("b"))
    grown = await growth(
        Team([Agent("a", "A."), Agent("b", "B.")], manager, model=server.model("m"), store=store), store
    )
    assert grown["moot_chats", "finished"] == grown["moot_stops_total", "after"] == 1
    assert grown[("moot_turn_seconds_count",)] == grown["moot_decision_seconds_count", "auto"] == 1
    assert grown[("moot_turn_seconds_sum",)] >= 0.2
    assert grown["moot_decision_seconds_sum", "auto"] >= 0.1
    assert grown["moot_retries_total", "model_error"] == grown["moot_retries_total", "misread"] == 1
    assert (grown["moot_tokens_total", "manager", "input"], grown["moot_tokens_total", "member", "output"]) == (20, 5)


async def test_stalls(server):
    server.script("m", "The same again.")
    store, members = open_store(None), [Agent("a", "A."), Agent("b", "B.")]
    grown = await growth(
        Team(members, Manager(select=select.round_robin()), model=server.model("m"), store=store), store
    )
    assert grown["moot_stalls_total", "redirected"] == grown["moot_stalls_total", "stopped"] == 1


@pytest.fixture
def log(monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "key-from-the-environment")
    monkeypatch.setattr(logging.getLogger(), "handlers", [])
    level = logs.log.level
    yield logs.log
    logs.log.setLevel(level)
    logging.captureWarnings(False)


def test_hiding_a_secret_leaves_the_rest_of_a_record(log, capsys):
    logs.configure(False)
    log.error("cannot reach http://127.0.0.1:8080/v1 for bob@example.com with password=hunter2 and gave up")
    assert "127.0.0.1:8080/v1 for bob@example.com with password=*** and gave up" in capsys.readouterr().err


@pytest.mark.parametrize("as_json", [True, False])
def test_a_record_is_one_line_with_no_secret(log, capsys, as_json):
    logs.configure(not as_json)
    logs.configure(as_json)
    try:
        raise ValueError("what the user said")
    except ValueError:
        fields = {"chat": "c\n\x1b[2J", "why": "Bearer abc123 key-from-the-environment password=hunter2"}
        log.exception("no postgresql://moot:p@ss/word@db/moot\nforged", extra=fields)
    (line,) = capsys.readouterr().err.splitlines()
    assert not [text for text in ("user said", "abc123", "environment", "hunter2", "ss/word", "\x1b") if text in line]
    assert "postgresql://***@db/moot" in line and "ValueError" in line and "test_telling.py:" in line
    if as_json:
        assert json.loads(line).items() >= {"level": "error", "logger": "moot", "chat": "c\n\x1b[2J"}.items()
