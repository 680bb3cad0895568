"""Exit statuses, and the one place where an error becomes a message and one of them."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
from collections.abc import Iterator

import click

from moot.core.errors import InputError, MootError, StoreError, TeamError

FAILED = 1
BAD_INPUT = 2
INCOMPLETE = 3
INTERRUPTED = 130
READER_LEFT = 141  # as for any program whose output is cut off, by `head` for one


@contextlib.contextmanager
def reporting() -> Iterator[None]:
    try:
        yield
    except MootError as error:
        from moot.cli.terminal import complain

        # A team's mistakes start with their file and line, which editors and terminals link to.
        complain(str(error), label="" if isinstance(error, TeamError) else "error")
        raise click.exceptions.Exit(BAD_INPUT if isinstance(error, InputError | StoreError) else FAILED) from None
    except KeyboardInterrupt:
        _leave_soon(INTERRUPTED)
        raise click.exceptions.Exit(INTERRUPTED) from None
    except BrokenPipeError:
        raise click.exceptions.Exit(READER_LEFT) from None


def _leave_soon(status: int) -> None:
    """Python waits at exit for threads that a team's code left working. After Ctrl-C, nobody wants that."""
    if sys.stdout is sys.__stdout__:  # else moot is a guest in someone's process
        timer = threading.Timer(0.3, os._exit, [status])
        timer.daemon = True
        timer.start()
