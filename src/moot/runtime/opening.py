"""Making new logs. A new chat is then advanced like any other."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from moot.core import limits
from moot.core.decide.accept import accept, pick
from moot.core.decide.verdict import judge
from moot.core.errors import InputError
from moot.core.log import events as ev
from moot.core.log.inputs import Input, Say
from moot.core.log.state import State
from moot.core.spec.team import TeamSpec
from moot.core.spec.variables import checked, validate_initial
from moot.core.transcripts import History, before_turn, preloaded
from moot.runtime.chat_files import without_bytes
from moot.stores import Store, Summary


def is_chat_id(text: str) -> bool:
    return bool(re.fullmatch(rf"\w[\w.:@+=-]{{0,{limits.CHAT_ID_CHARS - 1}}}", text))


def chat_id(given: str | None) -> str:
    if given is None:
        return os.urandom(6).hex()
    if not isinstance(given, str) or not is_chat_id(given):
        raise InputError(
            f"{str(given)[:60]!r} cannot be a chat's id: use up to {limits.CHAT_ID_CHARS} letters, digits and _ - . : @"
        )
    return given


def owner_name(given: object) -> str | None:
    """It is compared exactly, so a name that only looks like another is refused rather than mended."""
    fits = isinstance(given, str) and 0 < len(given) <= limits.OWNER_CHARS and given.isprintable()
    if given is not None and not (fits and given == str(given).strip()):
        rule = f"give text of 1 to {limits.OWNER_CHARS} printable characters, with no space at either end"
        raise InputError(f"{given!r:.60} cannot be an owner; {rule}")
    return None if given is None else str(given)


def opening(
    team: TeamSpec, chat: str, variables: Mapping[str, Any], *, dry_run: bool = False, owner: str | None = None
) -> ev.Started:
    if secret := next((name for name in variables if name in team.secrets), None):
        raise InputError(f"'{secret}' is a secret; set the environment variable {team.secrets[secret]} instead")
    source = team.source
    return ev.Started(
        id=chat,
        team=team.name,
        at=time.time(),
        seed=int.from_bytes(os.urandom(4)),
        members=team.names,
        variables=checked({**team.variables, **variables}),
        path=source.path if source else None,
        definition=source.text if source else None,
        digest=source.digest if source else None,
        dry_run=dry_run,
        model=source.model if source else None,
        owner=owner_name(owner),
    )


def first_events(
    team: TeamSpec,
    sent: Input | None,
    *,
    id: str | None = None,
    variables: Mapping[str, Any] | None = None,
    history: History | None = None,
    dry_run: bool = False,
    owner: str | None = None,
) -> list[ev.Logged]:
    said, inherited = ([], {}) if history is None else preloaded(team, history)
    given = validate_initial(team, variables or {})
    started = opening(team, chat_id(id), {**inherited, **given}, dry_run=dry_run, owner=owner)
    log = [started, *said]
    if isinstance(sent, Say):
        log += accept(team, State(log), sent)
    elif sent is not None or not said:
        raise InputError("a new chat needs a message; to continue one, give its id as `chat`")
    return [replace(one, at=started.at) if isinstance(one, ev.Said) and one.at is None else one for one in log]


def fork_log(team: TeamSpec, log: Sequence[ev.Logged], at: int, speaker: str | None, id: str | None) -> list[ev.Logged]:
    """The log of a fork: what came before turn `at`, which `speaker` may take."""
    original, *kept = before_turn(log, at)
    assert isinstance(original, ev.Started)
    started = opening(team, chat_id(id), original.variables, dry_run=original.dry_run, owner=original.owner)
    kept.insert(0, replace(started, seed=original.seed, forked_from=(original.id, at)))
    if speaker is not None:
        kept += pick(team, State(kept), speaker, f"picked for a fork of {original.id}")
    if isinstance(stop := kept[-1], ev.Stopped):
        kept[-1] = judge(team, State(kept[:-1]), stop)
    return kept


def rewritten(team: TeamSpec, kept: Sequence[ev.Logged], sent: Say, id: str) -> list[ev.Logged]:
    """The log of a fork in which a person says this after the events that are `kept`."""
    state = State(kept)
    original = state.started
    started = opening(team, chat_id(id), original.variables, dry_run=original.dry_run, owner=original.owner)
    said = [replace(one, at=started.at) if isinstance(one, ev.Said) else one for one in accept(team, state, sent)]
    return [replace(started, forked_from=(original.id, len(state.messages))), *kept[1:], *said]


async def create(store: Store, log: Sequence[ev.Logged]) -> State:
    log, files = without_bytes(log)
    state = State(log)
    await store.create(log, Summary.of(state, time.time()), files=files)
    return state
