"""Going through a store's chats, one at a time, to make a report."""

from __future__ import annotations

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import get_args

from msgspec import structs

from moot.analysis.corrections import corrected_turns
from moot.core.errors import InputError
from moot.core.text.ages import seconds_in
from moot.judging.reporting.chat_facts import ChatFacts
from moot.judging.reporting.habits import Habit
from moot.judging.reporting.result import Grouping, Paste, Row, StoreReport, Suggestion
from moot.judging.reporting.suggesting import suggest_rules
from moot.judging.reporting.sums import Sums
from moot.judging.reporting.tallies import Spending, Tally
from moot.judging.reporting.timeline import stretches
from moot.runtime.blocking import block_on
from moot.runtime.opening import owner_name
from moot.stores import Store, StoreLike, Summary, open_store, upkeep
from moot.stores.base import DamagedError
from moot.stores.sqlite import SqliteStore

Since = str | timedelta | date | None
_RowKey = tuple[str | None, str | None, str | None]  # name, team and path


async def report(
    store: StoreLike,
    *,
    since: Since = None,
    by: Grouping = "team",
    team: str | None = None,
    owner: str | None = None,
    folder: Path | None = None,
    renamed: Mapping[tuple[str | None, str], str] | None = None,
) -> StoreReport:
    """Adds up what the chats in a store cost and did, and returns a `StoreReport`.

    Args:
        store: The path of a SQLite file, a Postgres URL, or a team's `store`.
        since: Where the period starts: an age such as `"7d"`, a `timedelta`, a `date` or a `datetime`. The default is
            all time.
        by: What each row stands for: `"team"`, `"member"`, `"model"`, `"owner"` or `"day"`.
        team: Counts only the chats of the team with this name.
        owner: Counts only this owner's chats.
    """
    if by not in get_args(Grouping):
        raise InputError(f"a report cannot be by {by!r}; give one of {', '.join(get_args(Grouping))}")
    now, kept = time.time(), open_store(store)
    if kept is not store and isinstance(kept, SqliteStore) and not kept.database.path.exists():
        raise InputError(f"there is no store at {kept.database.path}; check the path")
    start, owner = _start(since, now), owner_name(owner)
    gathered = _Gathered(kept, by, -math.inf if start is None else start, folder)

    async def take(chat: Summary) -> None:
        if renamed and (name := renamed.get((chat.path, chat.team))):
            chat = structs.replace(chat, team=name)
        if chat.damaged or (team in (None, chat.team) and owner in (None, chat.owner)):
            await gathered.take(chat)

    await upkeep.for_each(kept, take, since=gathered.since)
    return await asyncio.to_thread(gathered.result, start, now, suggest=owner is None)


def report_sync(
    store: StoreLike, *, since: Since = None, by: Grouping = "team", team: str | None = None, owner: str | None = None
) -> StoreReport:
    """Does what `report` does, for code that is not async. It takes the same arguments."""
    return block_on(report(store, since=since, by=by, team=team, owner=owner))


def _start(since: Since, now: float) -> float | None:
    if since is None:
        return None
    seconds = since.total_seconds() if isinstance(since, timedelta) else seconds_in(str(since).lower())
    try:
        start = datetime.fromisoformat(str(since).strip()).timestamp() if seconds is None else now - seconds
    except (ValueError, OverflowError, OSError):
        fix = "give an age such as 12h, 7d or 4w, or a date such as 2026-03-31"
        raise InputError(f"a report cannot be since {str(since)[:60]!r}; {fix}") from None
    if start > now:
        raise InputError(f"a report cannot be since {since}, which is yet to come; give an earlier date")
    return max(start, 0.0)


class _Gathered:
    def __init__(self, store: Store, by: Grouping, since: float, folder: Path | None) -> None:
        self._store, self._by, self.since, self._folder = store, by, since, folder
        self._total, self._dry_runs, self._damaged = Sums(), Tally(), Tally()
        self._compared = Sums()
        self._rows: defaultdict[_RowKey, Sums] = defaultdict(Sums)
        self._corrected: dict[str | None, dict[str, set[int]]] = {None: {}}  # by path and chat
        self._habits: dict[str, dict[str, defaultdict[str, Habit]]] = {}  # by path, digest and speaker
        self._auto: dict[tuple[str, ...], tuple[int, Spending]] = {}  # decisions and their cost, by team and path

    async def take(self, chat: Summary) -> None:
        ranked = chat.updated, chat.id
        if chat.damaged or chat.dry_run:
            (self._damaged if chat.damaged else self._dry_runs).add(1, ranked)
            return
        if chat.path and chat.path not in self._corrected:
            self._corrected[chat.path] = await asyncio.to_thread(corrected_turns, chat.path)
        facts = ChatFacts(chat, self._by, self.since, self._corrected[chat.path or None].get(chat.id, ()))
        try:
            async for at, events in stretches(self._store, chat):
                facts.take(at, events)
        except DamagedError:
            self._damaged.add(1, ranked)
            return
        if facts.started.dry_run:  # which a summary of format 1 does not say
            self._dry_runs.add(1, ranked)
            return
        if facts.started.comparison:  # its tasks are repeated, on teams that may never be used
            self._compared.add(ranked, facts.shares.values(), {})
            return
        self._add_to_rows(facts)
        self._add_habits(facts)

    def _add_to_rows(self, facts: ChatFacts) -> None:
        chat, outcome, ended_in = facts.chat, facts.outcome, facts.rows_with_outcome()
        ranked = chat.updated, chat.id
        self._total.add(ranked, facts.shares.values(), outcome)
        for name, share in facts.shares.items():
            if name is not None or self._by != "model":
                self._rows[self._key(name, chat)].add(ranked, [share], outcome if name in ended_in else {})

    def _key(self, name: str | None, chat: Summary) -> _RowKey:
        """Teams in different folders often share a name."""
        if self._by in ("team", "member"):
            return chat.team if self._by == "team" else name, chat.team, chat.path
        return chat.owner if self._by == "owner" else name, None, None

    def _add_habits(self, facts: ChatFacts) -> None:
        chat, started, habits = facts.chat, facts.started, facts.habits
        if habits.auto_decisions and not habits.auto.unpriced:
            decisions, spending = self._auto.get(key := (chat.team, chat.path or ""), (0, Spending()))
            spending.merge(habits.auto)
            self._auto[key] = decisions + habits.auto_decisions, spending
        if started.path and started.digest and started.definition and not started.model:
            known = self._habits.setdefault(started.path, {}).setdefault(started.digest, defaultdict(Habit))
            for after, habit in habits.after.items():
                known[after].merge(habit, (chat.updated, chat.id))

    def result(self, since: float | None, now: float, *, suggest: bool) -> StoreReport:
        """A rule binds every owner's chats, so one owner's are no ground to `suggest` it."""
        prices = {team: spending.priced_usd / decisions for team, (decisions, spending) in self._auto.items()}
        rows = [
            Row(name, team, path and self._shown(path), sums.result(prices))
            for (name, team, path), sums in self._rows.items()
        ]
        rows.sort(key=lambda row: (row.name or "", row.team or "", row.file or ""))
        if self._by != "day":
            rows.sort(key=lambda row: (-(row.figures.cost.priced_usd or 0), -row.figures.cost.calls))
        suggestions: list[Suggestion] = []
        pastes: list[Paste] = []
        for path, versions in sorted(self._habits.items()):
            if not suggest or (self._folder and not Path(path).is_relative_to(self._folder)):
                continue
            found, paste = suggest_rules(path, self._shown(path), versions, self.since, now)
            suggestions += found
            pastes += [paste] if paste else []
        compared = self._compared.result({})
        left_out = self._dry_runs.result(), self._damaged.result(), compared.chats, compared.cost
        return StoreReport(self._by, since, now, self._total.result(prices), rows, suggestions, pastes, *left_out)

    def _shown(self, path: str) -> str:
        inside = self._folder and Path(path).is_relative_to(self._folder)
        return Path(path).relative_to(self._folder or "").as_posix() if inside else path
