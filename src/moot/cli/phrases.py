"""Figures and tool calls in words."""

from __future__ import annotations

import json
import time
from typing import Any

from moot.core.model_api import ToolCall, Usage
from moot.core.text.counting import count


def money(usd: float | None) -> str:
    if usd is None:
        return "cost unknown"
    if 0 < usd < 0.0001:
        return "under $0.0001"
    return f"${usd:.4f}" if 0 < usd < 1 else f"${usd:,.2f}"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.2f}s" if seconds < 1 else f"{seconds:.1f}s"
    return "{}m {:02}s".format(*divmod(round(seconds), 60))


def day(at: float) -> str:
    return time.strftime("%b %d %H:%M", time.localtime(at))


def moment(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S %z", time.localtime(at))


def spending(usage: Usage, seconds: float | None) -> str:
    cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
    took = "" if seconds is None else f", {duration(seconds)}"
    return f"{count(usage.tokens, 'token')}{cached}, {money(usage.usd)}{took}"


def literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def arguments(call: ToolCall) -> dict[str, Any] | None:
    """None unless the model wrote a JSON object."""
    try:
        found = json.loads(call.arguments.strip() or "{}")
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def signature(call: ToolCall) -> str:
    given = arguments(call)
    inside = call.arguments if given is None else ", ".join(f"{name}={literal(v)}" for name, v in given.items())
    return f"{call.name}({inside})"
