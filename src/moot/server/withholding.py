"""A chat as the run-only token reads it. Errors name files and addresses, so it learns only that there was one."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any, TypeVar, cast

from msgspec.structs import replace

from moot.core.log import events as ev
from moot.core.names import USER
from moot.core.text.causes import without_cause
from moot.stores import Store
from moot.stores.base import END_OF_LOG

E = TypeVar("E", bound=ev.Event)

FAILED = "something failed; the server's operator can see why"
_SHARED_CALL = re.compile(r"\(called \S{1,200} with ")


def withheld(event: E) -> E:
    found: ev.Event = event
    match found:
        case ev.Started():
            found = replace(found, path=None, definition=None, digest=None, model=None)
        case ev.Stopped(reason="error") | ev.Halted(reason="error"):
            found = replace(found, detail=FAILED)
        case ev.Stopped(reason="no_answer" | "cut_short" | "done" | "stalled" | "dead_end") | ev.Ending():
            found = replace(found, detail=without_cause(found.detail))
        case ev.Waiting(need="outcome"):
            what, *rest = found.why.partition(", and may or may not")  # the rest may quote a queued message
            found = replace(found, why="".join([without_cause(what), *rest]))
        case ev.ModelCalled():  # a local model's name is its path
            found = replace(found, model="", details=None, error=found.error and FAILED)
        case ev.Drafted(cause=str(cause)):
            found = replace(found, cause=without_cause(cause))
        case ev.Said():
            found = replace(
                found,
                text=_without_failed_calls(found.text) if found.speaker == USER else found.text,  # a nested team's task
                shown=found.shown and _without_failed_calls(found.shown),
                error=found.error and FAILED,
                cause=found.cause and without_cause(found.cause),
            )
        case ev.Finished(said=ev.Said() as said):
            found = replace(found, said=withheld(said))
        case ev.Summarized():  # it may repeat an error too
            found = replace(found, text="")
        case ev.Joined():
            found = replace(found, instructions=None)
        case ev.Queued():
            found = replace(found, text=_without_failed_calls(found.text))
        case ev.ToolFinished(error=True) if found.result.startswith("Error"):  # else a refusal, or a program's output
            found = replace(found, result=f"Error: {FAILED}")
        case ev.Planned():  # free text, which may repeat an error that a member quoted
            found = replace(found, why="the manager's model wrote a plan", known="", raw=())
        case ev.Misread():
            found = replace(found, raw="", problem="could not be used")
        case ev.Passed():
            found = replace(found, why=without_cause(found.why), raw=())
        case ev.Interrupted() | ev.Abandoned() | ev.Finished():
            found = replace(found, why=without_cause(found.why))
        case ev.Chosen():
            why = without_cause(found.why) if found.fallback or (found.by, found.step) == ("plan", None) else found.why
            raw = found.raw if found.by == "auto" and not found.fallback else ()
            found = replace(found, why=why, raw=raw, passed=tuple(map(without_cause, found.passed)))
        case ev.Inner():
            found = replace(found, event=withheld(found.event))
    return cast(E, found)


def _without_failed_calls(text: str) -> str:
    """Members are shown the results of `shared` tools. Nothing marks the end of one, so the rest goes too."""
    before, failure, _ = text.partition(" and got: Error")
    return f"{before}{failure}: {FAILED})" if failure and _SHARED_CALL.search(before) else text


@lru_cache(maxsize=8)  # the same object each time, as states are remembered by their store
class _Withholding:
    def __init__(self, store: Store) -> None:
        self._store = store

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)

    async def read(self, chat: str, start: int = 0, stop: int = END_OF_LOG) -> list[ev.Logged]:
        return [withheld(event) for event in await self._store.read(chat, start, stop)]


def withholding(store: Store) -> Store:
    """The store, with every event that is read from it `withheld`."""
    return cast(Store, _Withholding(store))
