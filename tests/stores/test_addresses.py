"""However a URL is spelt, its password is never shown."""

import sys
import traceback

import pytest
from support.command import run_moot
from support.postgres import PASSWORD, shared

from moot import InputError, StoreError
from moot.stores import open_store

# Any part of the password that strays has "ssh" in it. HOST is the test's own server.
MISSPELT = [
    "postgresql://moot:ssh@ssh@HOST/postgres",
    "postgresql://moot:ssh/ssh@HOST/postgres",
    "postgresql://moot:12/ssh@HOST/postgres",
    "postgresql://moot:ssh?ssh@HOST/postgres",
    "postgresql://moot:ssh%zzssh@HOST/postgres",
    "postgresql://moot:ssh%ffssh@HOST/postgres",
    "postgresql://moot:ssh\nssh@HOST/postgres",
    "postgresql://moot:ssh\udcff@HOST/postgres",
    "postgresql://moot:ssh@[HOST/postgres",
    "postgresql://moot:ssh/postgres",
    "postgresql://HOST/postgres?password=ssh&ssh",
    "postgresql://HOST?password=ssh@ssh",
    "postgresql://HOST/postgres?pass%77ord=ssh",
    "postgresql://HOST/postgres?PASSWORD=ssh",
    "postgresql://HOST/postgres?sslpassword=ssh",
    "postgresql://HOST/postgres;password=ssh",
    "postgresql:/moot:ssh@HOST/postgres",
    "postgresql//moot:ssh@HOST/postgres",
    "jdbc:postgresql://HOST/postgres?password=ssh",
    "'postgresql://moot:ssh@HOST/postgres'",
    "mysql://moot:ssh@HOST/postgres",
    "moot:ssh@HOST/postgres",
    "host=127.0.0.1 password = 'ssh ssh'",
]


@pytest.mark.parametrize("spelling", MISSPELT, ids=ascii)
def test_a_misspelt_url_is_refused_unquoted(spelling):
    url = spelling.replace("HOST", f"127.0.0.1:{shared().port}")
    with pytest.raises(InputError) as refusal:
        open_store(url)
    assert "ssh" not in "".join(traceback.format_exception(refusal.value))


@pytest.mark.parametrize("spelling", ["moot:ssh%40ssh@HOST/postgres", "HOST/postgres?user=moot&password=ssh"])
async def test_a_wrong_password_is_reported_but_not_shown(spelling, caplog):
    caplog.set_level("DEBUG")
    store = open_store("postgresql://" + spelling.replace("HOST", f"127.0.0.1:{shared().port}"))
    with pytest.raises(StoreError, match="password authentication failed") as refusal:
        await store.claim("x", lambda: None)
    assert "ssh" not in "".join([*traceback.format_exception(refusal.value), repr(store), caplog.text])


@pytest.mark.parametrize(
    "spelling",
    [
        "postgres://moot:SECRET@PLACE",
        " PostgreSQL+psycopg://moot:SECRET@PLACE",
        "postgresql://moot@PLACE?password=SECRET",
    ],
)
def test_a_hint_leaves_the_password_out(spelling, url, tmp_path):
    (tmp_path / "team.yaml").write_text("members: {ann: {kind: human}}\nmanager: {select: round_robin}")
    store = spelling.replace("SECRET", PASSWORD).replace("PLACE", url.partition("@")[2])
    result = run_moot("run", tmp_path / "team.yaml", "Go.", "--store", store)
    open_store(store).close()
    assert ("--store" in result.output, PASSWORD in result.output) == (True, False)


def test_paths_that_look_a_little_like_urls_are_paths(tmp_path):
    for name in ("postgres.db", "me@work.db", "2026-01-01T10:00/me@work.db", "C:/me@work/chats.db"):
        assert "SqliteStore" in repr(open_store(tmp_path / name))
    assert "SqliteStore" in repr(open_store("C:\\me@work\\chats.db"))


def test_a_missing_extra_is_named(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("moot.stores.postgres")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(InputError, match=r'pip install "\.\[postgres\]"'):
        open_store("postgresql://127.0.0.1/chats")
