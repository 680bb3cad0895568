"""`moot exec`: runs an AutoGen program as Python would, with moot in AutoGen's place."""

from __future__ import annotations

import asyncio
import atexit
import builtins
import contextlib
import sys
from collections.abc import Sequence
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

import click

from moot import compat
from moot.cli import exits, hints, storage
from moot.compat._bridge.chats import kept_in
from moot.core.errors import InputError
from moot.core.text.counting import count

_NAMED = 10  # chats; a program may hold thousands


@click.command("exec", context_settings={"allow_interspersed_args": False})
@storage.store_option
@click.argument("script")
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def execute(script: str, args: tuple[str, ...], store: str | None) -> None:
    """Run an AutoGen program unchanged, and keep its chats.

    Everything after SCRIPT goes to the program, so put --store before it.
    """
    path, source = _read(script)
    kept = storage.store_at(store)
    asyncio.run(kept.chats(1))  # a store that cannot be used should fail now, not halfway through the program
    compat.install()
    # The program's threads and exit handlers may hold chats after its last line.
    until_exit = contextlib.ExitStack()
    atexit.register(until_exit.close)
    until_exit.callback(
        _name_chats, until_exit.enter_context(kept_in(kept)), hints.command("show"), hints.command("chats")
    )
    sys.argv = [script, *args]
    if not sys.flags.safe_path:
        sys.path[0] = str(path.resolve().parent)
    _run_as_main(path, source)


def _read(script: str) -> tuple[Path, bytes]:
    path = Path(script).absolute()
    if path.suffix in (".ipynb", ".yaml", ".yml"):
        fix = "call moot.compat.install() in its first cell" if path.suffix == ".ipynb" else "use `moot run`"
        raise InputError(f"{script} is not a Python program; {fix}")
    try:
        path = path / "__main__.py" if path.is_dir() else path
        return path, path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; give the path of a Python program") from None


def _run_as_main(path: Path, source: bytes) -> None:
    """Not by runpy, which takes `__main__` and `sys.argv[0]` back while the program's threads may still need them."""
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__file__=str(path), __loader__=SourceFileLoader("__main__", str(path)), __builtins__=builtins)
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(main))
    except SystemExit:
        raise
    except BaseException as error:
        from_program = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error.with_traceback(from_program), from_program)
        sys.exit(exits.INTERRUPTED if isinstance(error, KeyboardInterrupt) else exits.FAILED)


def _name_chats(ids: Sequence[str], show: str, list_all: str) -> None:
    if not ids:
        return
    lines = [f"moot kept {count(len(ids), 'chat')}. To see who spoke, why, and at what cost:"]
    lines += [f"  {show} {id}" for id in ids[:_NAMED]]
    if len(ids) > _NAMED:
        lines.append(f"For the rest: {list_all}")
    with contextlib.suppress(OSError, ValueError):  # the program may have closed either stream
        sys.stdout.flush()
    with contextlib.suppress(OSError, ValueError):
        print(*lines, sep="\n", file=sys.stderr)
