"""Masking secrets in what users' code gives back or raises, before it is logged and so before any prompt holds it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from moot.core.log import events as ev
from moot.core.spec.members import Agent, Executor
from moot.core.spec.team import TeamSpec
from moot.core.text.credentials import KEY_FRAGMENT, LIKELY, URL_LOGIN, map_strings, redact, spellings

HIDDEN = "[hidden]"


class Redaction:
    """`masks` maps each known secret to what stands in its place."""

    def __init__(self, masks: Mapping[str, str]) -> None:
        longest_first = sorted(masks, key=len, reverse=True)
        self._known = [
            (re.compile("|".join(sorted(spellings(secret), key=len, reverse=True))), masks[secret])
            for secret in longest_first
        ]

    def text(self, text: str) -> str:
        """Results are data that an agent may have to pass on, so what merely looks like a key stays."""
        for secret, mask in self._known:
            text = mask.join(secret.split(text))
        return redact(text, [URL_LOGIN], HIDDEN) if "://" in text else text

    def error(self, text: str) -> str:
        return redact(self.text(text), (*LIKELY, KEY_FRAGMENT), HIDDEN)

    def value(self, value: Any) -> Any:
        return map_strings(value, self.text)

    def event(self, event: ev.Logged) -> ev.Logged:
        match event:
            case ev.ToolFinished():
                result = (self.error if event.error else self.text)(event.result)
                return replace(event, result=result, handoff=self.value(event.handoff))
            case ev.Drafted():
                text, data, handoff = self.value([event.text, event.data, event.handoff])
                return replace(event, text=text, data=data, handoff=handoff)
            case ev.VariablesSet():
                return replace(event, values=self.value(event.values))
            case ev.Chosen() | ev.Passed():
                event = replace(event, why=self.error(event.why), raw=tuple(map(self.text, event.raw)))
                if isinstance(event, ev.Chosen):
                    return replace(event, cue=self.text(event.cue), item=self.value(event.item))
            case ev.Said(error=str(error)) | ev.ModelCalled(error=str(error)):
                return replace(event, error=self.error(error))
            case ev.Stopped():
                return replace(event, detail=self.error(event.detail))
            case ev.Waiting():
                return replace(event, why=self.error(event.why))
        return event


def may_hold_secrets(team: TeamSpec, event: ev.Logged) -> bool:
    """Whether users' code had a hand in it. Models and people are never given a secret to repeat."""
    match event:
        case ev.ModelCalled() | ev.Said():
            return event.error is not None
        case ev.Drafted():
            return not isinstance(team.roster.get(event.speaker), Agent | Executor | TeamSpec)
        case ev.Chosen() | ev.Passed():
            return event.fallback or team.manager.has_functions
        case ev.Stopped():
            return event.reason == "error" or team.manager.has_functions
        case ev.Waiting():
            return event.need == "outcome"
    return isinstance(event, ev.ToolFinished | ev.VariablesSet)
