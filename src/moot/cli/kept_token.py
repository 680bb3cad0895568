"""The token that `moot serve` makes for a folder, kept so that a restart signs nobody out."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import secrets
from pathlib import Path

from platformdirs import user_data_path

from moot import private_files


def token_for(folder: str, *, new: bool) -> tuple[str, str | None]:
    """The folder's token, and why it could not be kept, if it could not."""
    served = Path(folder).expanduser().resolve()
    tokens = (user_data_path("moot", appauthor=False) / "tokens").resolve()
    file = tokens / hashlib.sha256(os.fsencode(served)).hexdigest()[:32]
    made = secrets.token_urlsafe(24)
    if tokens.is_relative_to(served):
        return made, f"{tokens} is inside the served folder"
    if not new and (kept := _read(file)):
        return kept, None
    try:
        private_files.write(file, f"{made}\n".encode())
    except OSError as error:
        return made, f"{tokens} cannot be written ({error.strerror})"
    return made, None


def _read(file: Path) -> str | None:
    """A file that is damaged, or that others could have read, counts as missing."""
    with contextlib.suppress(OSError):
        status = file.stat()
        private = os.name != "posix" or (status.st_uid == os.geteuid() and not status.st_mode & 0o077)
        if private and re.fullmatch(rb"[\w-]{32}", kept := file.read_bytes().strip()):
            return kept.decode()
    return None
