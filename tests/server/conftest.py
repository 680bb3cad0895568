"""One server for most of these tests, with teams that need no model and one that calls the scripted server."""

import shutil

import pytest
from support.server import Server
from support.serving import Serving

CODE = '''
import asyncio
from pathlib import Path

HERE = Path(__file__).parent


def echo(chat):
    return f"{len(chat.messages)}: {chat.last.text}"


async def gate(chat):
    """Speaks once the test has made a file named after the chat."""
    (HERE / f"{chat.id}.reached").touch()
    while not (HERE / f"{chat.id}.open").exists():
        await asyncio.sleep(0.01)
    return "through"


def refund(amount: int) -> str:
    """Pays back."""
    with (HERE / "ledger.txt").open("a") as ledger:
        ledger.write(f"{amount}\\n")
    return "paid"
'''

TEAMS = {
    "echo": """
members:
  a: {kind: function, function: "parts.py:echo"}
  b: {kind: function, function: "parts.py:echo"}
manager: {select: round_robin, stop: {after: b}, stall: false}
""",
    "gated": """
members:
  a: {kind: function, function: "parts.py:echo"}
  b: {kind: function, function: "parts.py:gate"}
manager: {select: round_robin, stop: {after: b}, stall: false}
""",
    "asking": """
members:
  a: {kind: function, function: "parts.py:echo"}
  nurse: {kind: human}
  b: {kind: function, function: "parts.py:echo"}
manager: {select: round_robin, stop: {after: b}, stall: false}
""",
    "manual": """
members:
  a: {kind: function, function: "parts.py:echo"}
  b: {kind: function, function: "parts.py:echo"}
manager: {select: manual, stop: {after: b}}
""",
    "endless": """
members:
  a: {kind: function, function: "parts.py:echo"}
manager: {select: round_robin, max_turns: 2, stall: false}
""",
    "outer": """
members:
  inner: {team: echo.yaml}
manager: {select: round_robin, stop: {after: inner}}
""",
    "talk": """
models:
  m: {provider: openai, name: writer, base_url: "URL", retries: 0, headers: {x-api-key: hush-hush-hush}}
model: m
members:
  writer: {instructions: Write., tools: [{function: "parts.py:refund", approval: true}]}
manager: {select: round_robin, stop: {after: writer}}
""",
    "keyless": """
models:
  m: {provider: openai, name: writer, base_url: "URL", api_key_env: NO_SUCH_KEY}
model: m
members:
  writer: Write.
manager: {select: round_robin, stop: {after: writer}}
""",
}


def fill(folder, models):
    (folder / "parts.py").write_text(CODE)
    for name, text in TEAMS.items():
        text = text.replace("URL", models.model("writer").base_url)
        (folder / f"{name}.yaml").write_text(text)
    return folder


@pytest.fixture(scope="session")
def models():
    with Server() as running:
        yield running


@pytest.fixture(scope="session")
def moot(tmp_path_factory, models):
    with Serving(fill(tmp_path_factory.mktemp("teams"), models)) as running:
        yield running
        assert [line for line in running.log.splitlines() if " info " not in line and "Download" not in line] == []


@pytest.fixture
def teams(tmp_path, models):
    """A folder of the same teams, for a test that needs a server of its own."""
    (tmp_path / "teams").mkdir()
    return fill(tmp_path / "teams", models)


@pytest.fixture(scope="session")
def second_moot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("around") / "teams"
    folder.mkdir()
    with Serving(folder) as running:
        yield running


@pytest.fixture
def blank(second_moot):
    """A server whose folder is empty when the test begins."""
    yield second_moot
    for path in second_moot.folder.iterdir():
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()


@pytest.fixture
def write(blank):
    def write(name, content):
        path = blank.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
