"""Where an MCP server is and what it is given, and how to speak of it without giving any of that away."""

from __future__ import annotations

import os
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from moot.core.errors import InputError
from moot.core.spec.members import MCP
from moot.core.text.credentials import SHORTEST, SURE, keys_among, spans_of, without_secrets
from moot.core.text.urls import host_of, is_http


@dataclass(frozen=True, repr=False)
class Address:
    """Within a session, sources with equal addresses share a connection."""

    label: str
    command: tuple[str, ...] = ()
    cwd: str | None = None
    url: str = ""
    variables: tuple[tuple[str, str], ...] = ()  # the command's environment, or the one that holds the URL's key

    def __str__(self) -> str:
        return f"the MCP server {self.label}"

    def without_keys(self, text: str) -> str:
        """For results, in which a setting such as a folder has to stay readable."""
        return without_secrets(text, self._keys)

    def without_values(self, text: str) -> str:
        """For errors."""
        return without_secrets(text.replace(self.url, "its URL") if self.url else text, self._values() | self._keys)

    @cached_property
    def _keys(self) -> dict[str, str]:
        """Variables named like keys, and what looks like one inside any setting, such as a URL's password."""
        settings = {**dict(self.variables), "`url`": self.url, "`command`": " ".join(self.command)}
        inside = [(name, value[start:end]) for name, value in settings.items() for start, end in spans_of(value, SURE)]
        parts = {f"{n} in {name}": part for n, (name, part) in enumerate(inside, 1) if len(part) >= SHORTEST}
        return (self._values() if self.url else keys_among(dict(self.variables))) | parts

    def _values(self) -> dict[str, str]:
        return {name: value for name, value in self.variables if len(value) >= SHORTEST}


def address_of(source: MCP) -> Address:
    return _reached(source, source.url.strip()) if source.url else _started(source)


def _started(source: MCP) -> Address:
    program, *arguments = map(os.fspath, source.command)
    label = f"`{Path(program.partition(' ')[0]).name}`"  # arguments may hold passwords
    folder = Path(source.cwd or "").expanduser().absolute()
    if not folder.is_dir():
        raise InputError(f"the MCP server {label} is to start in {folder}, which is not a folder; fix its `cwd`")
    found = shutil.which(program if Path(program).name == program else folder / Path(program).expanduser())
    if not found:
        fix = "give `command` as a list of words" if " " in program else "install it, or give its full path"
        raise InputError(f"the MCP server {label} cannot start, as there is no such program; {fix}")
    if source.api_key_env:
        raise InputError(f"the MCP server {label} has a `command`, so name its key in `env`, not in `api_key_env`")
    variables = tuple((name, _variable(label, name)) for name in source.env)
    return Address(label, (str(Path(found).absolute()), *arguments), str(folder), variables=variables)


def _reached(source: MCP, url: str) -> Address:
    if not is_http(url):
        raise InputError("an MCP server's `url` must be an http or https URL, such as http://127.0.0.1:8000/mcp")
    label = f"at {host_of(urlsplit(url))}"  # the rest may hold a key
    if not (name := source.api_key_env):
        return Address(label, url=url)
    key = _variable(label, name).strip()
    if not (key.isascii() and key.isprintable() and key):
        raise InputError(f"{name} holds a line break or an odd character; copy the key of the MCP server {label} again")
    return Address(label, url=url, variables=((name, key),))


def _variable(label: str, name: str) -> str:
    if not os.environ.get(name):
        raise InputError(f"the MCP server {label} needs the environment variable {name}; set it")
    return os.environ[name]
