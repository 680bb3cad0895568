import pytest
from click.testing import CliRunner

from moot.cli import main


@pytest.fixture
def moot(tmp_path, monkeypatch):
    """Runs a command, with no key, in a folder whose team.yaml holds `team`."""
    monkeypatch.chdir(tmp_path)

    def run(*args, team=None):
        if team is not None:
            (tmp_path / "team.yaml").write_text(team, encoding="utf-8")
        return CliRunner().invoke(main, args, catch_exceptions=False)

    return run
