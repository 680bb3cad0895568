import gc
import os
import re

import pytest
from hypothesis import HealthCheck, settings
from support.server import Server

from moot.models.providers import PROVIDERS

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_configure():
    """No test, nor any process that one starts, gets a developer's own key or endpoint. Models may still download."""
    known = {name for provider in PROVIDERS.values() for name in (provider.key_env, provider.url_env)}
    of_others = re.compile(r"(?!HF_).*_(API_KEY|BASE_URL)").fullmatch  # which pydantic-ai reads
    for name in list(os.environ):
        if name in known or of_others(name):
            del os.environ[name]


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("moot.models.retrying.FIRST_PAUSE", 0.001)


@pytest.fixture(params=["memory", "sqlite", "postgres"])
def store(request, tmp_path):
    if request.param == "postgres":
        from support.postgres import emptied

        with emptied() as url:
            yield url
    else:
        yield None if request.param == "memory" else tmp_path / "chats.db"


def pytest_collection_modifyitems(items):
    """Slow folders first, so that the processes which share the tests end together."""
    slow = ("cluster", "studio", "server", "docs", "chat", "tools", "models", "learned")
    items.sort(key=lambda item: slow.index(name) if (name := item.path.parent.name) in slow else len(slow))


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Otherwise each full garbage collection walks through every test and all that it imports."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def _fail_if_skipped(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI allows no skipped test: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))
