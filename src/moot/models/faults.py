"""Reads providers' errors, which agree on very little, into moot's few faults."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from moot.core.errors import Fault, ModelError

_QUOTA = re.compile(
    r"insufficient[_ ](quota|balance|credits)|credit[_ ]balance|billing_(hard_limit|error|not_active)"
    r"|api usage limits|(spend|usage)_limit_(exceeded|reached)|blocked_api_access|key limit exceeded"
    r"|credits are depleted|spending cap|quotaid\W+\w*perday"
)
_CONTEXT = re.compile(
    r"context[_ ](length|window|size|limit)|(prompt|input) (is )?too long|request[_ ]too[_ ]large|maximum model length"
    r"|input token count.*exceeds|too many (input )?tokens|reduce the length|maximum prompt length"
)
_FILTER = re.compile(
    r"content[_ ](filter|policy|management|exists risk)|flagged|prohibited_content|invalid_prompt"
    r"|bio_policy|policy_violation"
)
_KEY = re.compile(
    r"invalid[_ ](x-)?api[_ -]key|api[_ ]key[_ ](not valid|invalid|expired)|valid api key|authentication_"
)
_MODEL = re.compile(
    r"model_not_found|model_decommissioned|invalid[_ ]model|not a valid model|unknown model|model not exist"
    r"|model\b.{0,100} (not found|does not exist)"
)
# Groq answers 400 when the model garbles a tool call, which the next attempt may well get right.
_GARBLED = re.compile(r"tool_use_failed|output_parse_failed")
# Fields that quote the chat, whose words say nothing about the fault.
_QUOTED = re.compile(r'"(failed_generation|flagged_input)":\s*"(?:[^"\\]|\\.)*+"')
_DELAY = re.compile(r'"retryDelay":\s*"(\d{1,9}(?:\.\d+)?)s"')  # Gemini sends no Retry-After

ADVICE: dict[Fault, str] = {
    "outage": "Try again later, or give the model a fallback.",
    "key": "Check the key.",
    "quota": "Add credit or raise the limit at the provider, or give the model a fallback.",
    "model": "Check the model's name and base_url.",
    "context": "Give the member a window, or use a model with a larger context.",
    "filter": "A content filter blocked it: reword the request.",
    "request": "Check the model's options and base_url.",
}


class Failure(ModelError):
    """One attempt's error, with what the retry loop needs to know."""

    wait: float | None = None  # the pause that the server asked for
    silent = False  # it timed out
    mended = False  # the next attempt will leave out what was refused, so it need not wait or count as a retry

    def __init__(self, fault: Fault, what: str, advice: str = "") -> None:
        super().__init__(fault, f"{what} {advice}" if advice else what)
        self._what = what

    def as_attempt(self) -> ModelError:
        """For the log. Advice on what moot may yet get past is kept for the error that ends the call."""
        return ModelError(self.fault, self._what) if self.fault == "outage" or self.mended else self

    def __reduce__(self) -> tuple[Any, ...]:
        return ModelError, (self.fault, str(self))


@dataclass
class Rejection(Exception):
    """An error as the server put it. It may repeat a key, so it never leaves this package."""

    status: int
    body: bytes
    wait: float | None = None

    def __post_init__(self) -> None:
        self.text = _QUOTED.sub(r'"\1":""', self.body.decode(errors="replace"))
        if self.wait is None and (delay := _DELAY.search(self.text)):
            self.wait = float(delay[1])
        try:
            error = _innermost(msgspec.json.decode(self.text))
        except (ValueError, RecursionError):
            error = re.sub(r"<[^<>]*>", " ", self.text)
        self.message = str(error.get("message") or error) if isinstance(error, dict) else str(error)
        if self.status == 200 and isinstance(error, dict) and re.fullmatch(r"[45]\d\d", str(error.get("code"))):
            self.status = int(error["code"])

    @property
    def fault(self) -> Fault:
        status, text = self.status, self.text[:8000].lower()
        if status == 402 or _QUOTA.search(text):
            return "quota"
        if status == 429:
            return "context" if "request too large" in text else "outage"
        if status == 401:
            return "key"
        if status == 413 or (_CONTEXT.search(text) and status not in (502, 503, 504)):
            return "context"
        if status in (408, 409, 498) or status >= 500 or _GARBLED.search(text):
            return "outage"
        if _FILTER.search(text):
            return "filter"
        if status == 404 or _MODEL.search(text):
            return "model"
        if status == 403 or _KEY.search(text):
            return "key"
        return "outage" if status == 200 else "request"


def _innermost(value: Any) -> Any:
    if isinstance(value, list) and value:  # Gemini
        return _innermost(value[0])
    if isinstance(value, dict):
        inner = value.get("error") or value.get("detail")
        if isinstance(inner, dict) or (inner and "message" not in value):
            return _innermost(inner)
    return value


def retry_after(headers: Mapping[str, str]) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        value = headers.get(name, "")
        try:
            date = parsedate_tz(value)
            seconds = mktime_tz(date) - time.time() if date else float(value) * unit
        except (ValueError, OverflowError):
            continue
        if math.isfinite(seconds):
            return max(seconds, 0)
    return None
