"""Where Temporal is, and how to be let in. This needs no extra."""

from __future__ import annotations

import os
import re
import ssl
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path

from moot.core.errors import InputError
from moot.stores import Store
from moot.stores.memory import MemoryStore

API_KEY_VARIABLE = "TEMPORAL_API_KEY"
_ADDRESS = re.compile(r"(?:[A-Za-z0-9_.-]+|\[[0-9A-Fa-f:.]+\]):([0-9]{1,5})")

File = str | os.PathLike[str]


def _key_in_environment() -> str | None:
    return os.environ.get(API_KEY_VARIABLE, "").strip() or None


@dataclass(frozen=True)
class Temporal:
    """A Temporal service. Everything that shares a store must share its `namespace` and `task_queue` too.

    `ca`, `cert` and `key` are PEM files. Any of them, a `server_name` or an `api_key` turns `tls` on.
    `heartbeat` is the seconds for which a worker may be silent before its chats go to others.
    """

    address: str
    _: KW_ONLY
    namespace: str = "default"
    task_queue: str = "moot"
    tls: bool = False
    ca: File | None = None
    cert: File | None = None
    key: File | None = field(default=None, repr=False)  # in case it is the key itself
    server_name: str | None = None
    api_key: str | None = field(default_factory=_key_in_environment, repr=False)
    heartbeat: float = 5.0

    def __post_init__(self) -> None:
        found = _ADDRESS.fullmatch(self.address)
        if not found or not 0 < int(found[1]) < 65536:  # not echoed: it may be a URL with a password
            raise InputError("Temporal's address must be HOST:PORT, such as 127.0.0.1:7233, with no scheme")
        for what, name in ("namespace", self.namespace), ("task queue", self.task_queue):
            if not (name.strip() and name.isprintable() and len(name) <= 200):
                raise InputError(f"Temporal's {what} must be a name of 1 to 200 characters")
        if self.api_key and not re.fullmatch(r"[!-~]+", self.api_key):
            raise InputError(f"Temporal's API key holds a space or a character that no key has; see {API_KEY_VARIABLE}")
        if bool(self.cert) != bool(self.key):
            raise InputError("a client certificate for Temporal needs its key, and a key its certificate; give both")
        if not 1 <= self.heartbeat <= 3600:
            raise InputError("Temporal's heartbeat must be from 1 to 3,600 seconds")
        self._check_files()

    @property
    def encrypted(self) -> bool:
        return bool(self.tls or self.ca or self.cert or self.server_name or self.api_key)

    def _check_files(self) -> None:
        for what, file in ("CA certificate", self.ca), ("client certificate", self.cert), ("client key", self.key):
            try:
                if file:
                    Path(file).read_bytes()
            except OSError as error:
                raise InputError(f"cannot read Temporal's {what}: {error.strerror}; give a PEM file's path") from None
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        try:
            if self.ca:
                context.load_verify_locations(self.ca)
        except ssl.SSLError:
            raise InputError(f"{self.ca} holds no certificate for Temporal's CA; give a PEM file") from None
        try:
            if self.cert:
                context.load_cert_chain(self.cert, self.key, password="")
        except ssl.SSLError:
            raise InputError(f"{self.cert} and its key must be PEM files that match, with no passphrase") from None


def shared_store(store: Store) -> Store:
    if isinstance(store, MemoryStore):
        raise InputError("a store in memory cannot be shared with other processes; give a postgresql:// URL")
    return store
