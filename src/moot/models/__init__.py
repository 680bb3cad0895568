"""Turns a model's settings into something that answers requests."""

from moot.models.checks import problems
from moot.models.connecting import connect, priced

__all__ = ["connect", "priced", "problems"]
