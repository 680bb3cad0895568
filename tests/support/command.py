from click.testing import CliRunner

from moot.cli import main


def run_moot(*args, status=0, input=None):
    """Runs a command in this process, and checks its exit status."""
    result = CliRunner().invoke(main, list(map(str, args)), input=input, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result
