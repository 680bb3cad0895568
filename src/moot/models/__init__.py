"""Turns a model's settings into something that answers requests. Only `Completion` and `ToolCall` are public."""

from moot.core.ports import Completion, ToolCall
from moot.models.checks import problems
from moot.models.connecting import connect, priced

__all__ = ["Completion", "ToolCall", "connect", "priced", "problems"]
