"""The secrets that a team's code could give away: those declared, its models' and servers' keys, and the process's."""

from __future__ import annotations

import os
from collections.abc import Iterator
from urllib.parse import unquote

from moot.core.redaction import HIDDEN, Redaction
from moot.core.spec.members import A2A, MCP, Agent
from moot.core.spec.model import Model
from moot.core.spec.team import TeamSpec
from moot.core.text.credentials import LIKELY, is_opaque, keys_among, spans_of
from moot.models.fallbacks import with_fallbacks
from moot.models.providers import PROVIDERS

_SHORTEST_PASSPHRASE = 12
_SHORTEST_KEY = 8  # local servers take stand-ins such as "ollama", which are also ordinary words


def redaction_for(team: TeamSpec) -> Redaction:
    keys = [value for name, value in keys_among(os.environ).items() if _is_secret(name, value)]
    keys += [os.environ.get(provider.key_env, "") for provider in PROVIDERS.values()]
    declared: dict[str, str] = {}
    for one in _teams(team):
        keys += _keys(one)
        declared |= {os.environ.get(variable, ""): f"[secret {name}]" for name, variable in one.secrets.items()}
    masks = dict.fromkeys((key for key in keys if len(key.strip()) >= _SHORTEST_KEY), HIDDEN) | declared
    return Redaction({secret: mask for secret, mask in masks.items() if secret})


def _is_secret(name: str, value: str) -> bool:
    """A variable's value may also be a setting or a path, which ordinary text would hold too."""
    passphrase = name.upper().endswith(("PASSWORD", "PASSWD", "SECRET")) and len(value) >= _SHORTEST_PASSPHRASE
    return (passphrase or is_opaque(value)) and not value.startswith("/")


def _teams(team: TeamSpec) -> Iterator[TeamSpec]:
    yield team
    for inner in team.inner_teams:
        yield from _teams(inner)


def _keys(team: TeamSpec) -> Iterator[str]:
    agents = [member for member in team.roster.values() if isinstance(member, Agent)]
    settings = [team.model, team.manager.model, *team.models.values(), *(agent.model for agent in agents)]
    for model in (one for setting in settings if setting for one in with_fallbacks(setting, team.models)):
        if isinstance(model, Model):
            yield model.api_key or os.environ.get(model.api_key_env or "", "")
            yield from _in_url(model.base_url or "")
            yield from (value.rpartition(" ")[2] for value in keys_among(model.headers).values())
    for server in (tool for agent in agents for tool in agent.tools if isinstance(tool, MCP)):
        yield os.environ.get(server.api_key_env or "", "")
        yield from _in_url(server.url or "")
    yield from (os.environ.get(one.api_key_env or "", "").strip() for one in team.members if isinstance(one, A2A))


def _in_url(url: str) -> Iterator[str]:
    return (unquote(url[start:end]) for start, end in spans_of(url, LIKELY)) if url else iter(())
