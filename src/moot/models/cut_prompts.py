"""Noticing that a server dropped part of a prompt without a word, as Ollama does with what exceeds its context."""

from __future__ import annotations

import re

from moot.core.model_api import Request
from moot.models.prices import Tokens

_SMALLEST_CONTEXT = 2048
# Tokenizers split text at about these places before they split it further, so each piece is a token or more.
# It is slow to compile, so that waits until it is used.
_PIECE = r"[\u3040-\u9fff\uac00-\ud7af]{1,2}|[^\n\w]?[^\W\d\u3040-\u9fff\uac00-\ud7af]+|\d{1,3}|[^\s\w]+"
_MARGIN = 0.9


def was_cut(request: Request, counted: Tokens | None) -> bool:
    """Whether the server counted fewer tokens than the prompt can have, or exactly as many as fill a context."""
    if not (counted and counted.input):
        return False
    read = counted.input
    if read >= _SMALLEST_CONTEXT - 1 and 1 in (read.bit_count(), (read + 1).bit_count()):
        return True
    pieces = sum(len(re.findall(_PIECE, item.text)) for item in request.items)
    return pieces > _SMALLEST_CONTEXT and read < _MARGIN * pieces
