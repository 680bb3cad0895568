"""Reading a Postgres URL without ever repeating its password.

A slip in a URL can move part of the password into the host, port or database, which errors do name. So only a URL that
leaves no doubt is taken, and no complaint quotes it.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from moot.core.errors import InputError

_PLAIN = re.compile(r"([^@/?]*@)?[^@?]*(\?(\w+=[^@&]*(&|$))*)?")
_OTHER_SECRETS = {"sslpassword", "oauth_client_secret", "scram_client_key", "scram_server_key"}
_DEFAULTS = {
    "fallback_application_name": "moot",
    "client_encoding": "utf8",
    "connect_timeout": 3,
    "keepalives_idle": 10,
    "keepalives_interval": 3,
    "keepalives_count": 3,
}


@dataclass(frozen=True)
class Address:
    name: str  # safe to print
    settings: dict[str, Any] = field(repr=False)


def parse(url: str) -> Address:
    given = _settings(url.partition("://")[2])
    if given is None:
        raise InputError(
            "the store's URL cannot be read; write postgresql://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE, "
            "with %40 for @, %2F for /, %3F for ?, %26 for & and %25 for % inside a name or password"
        )
    if secrets := _OTHER_SECRETS & given.keys():
        raise InputError(f"keep {min(secrets)} out of the store's URL; put it in Postgres's connection service file")
    port = f":{given['port']}" if "port" in given else ""
    return Address(f"postgresql://{given.get('host', '')}{port}/{given.get('dbname', '')}", _DEFAULTS | given)


def _settings(after_scheme: str) -> dict[str, Any] | None:
    if not (after_scheme.isprintable() and _PLAIN.fullmatch(after_scheme)):
        return None
    try:
        given = conninfo_to_dict(f"postgresql://{after_scheme}")
    except (psycopg.Error, UnicodeError):
        return None
    strayed = any(re.search(r"(?i)(password|pwd)\s*=", str(given[key])) for key in given.keys() - {"password"})
    return given if re.fullmatch(r"[\d,]*", str(given.get("port", ""))) and not strayed else None
