"""Which runs of three words a chat has had before, in a fixed amount of memory and the same way in every process."""

from __future__ import annotations

import re
import string
from zlib import crc32

from moot.core.text.words import UNSPACED

_PIECES, _PIECE_CHARS = 6, 1000  # of a longer text, only so much is read
_BYTES, _CAPACITY = 1 << 14, 20_000  # when it is that full, one new phrase in eleven passes for an old one
_BITS = [1 << one | 1 << other for one in range(8) for other in range(one)]
_NO_PUNCTUATION = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))


def sample(text: str) -> str:
    if len(text) <= _PIECES * _PIECE_CHARS:
        return text
    step = (len(text) - _PIECE_CHARS) // (_PIECES - 1)
    return " ".join(text[piece * step : piece * step + _PIECE_CHARS] for piece in range(_PIECES))


def words_of(text: str) -> list[bytes]:
    text = text.casefold()
    if not text.isascii():
        text = re.sub(f"[{UNSPACED}]+", _spaced, text)
    return text.encode(errors="replace").translate(_NO_PUNCTUATION).split()


def _spaced(run: re.Match[str]) -> str:
    """Cuts after certain characters, so that a passage falls into the same word-sized parts wherever it stands."""
    return "".join(char if ord(char) % (2 if char >= "\u3400" else 4) else f"{char} " for char in run[0])


class Phrases:
    """A Bloom filter, which starts afresh once it is full."""

    def __init__(self) -> None:
        self._bits, self._room = bytearray(), 0  # so one that is never used takes no memory

    def add(self, words: list[bytes]) -> tuple[list[bytes], int]:
        """Takes in these words' phrases. It gives the middle word of each new one, and how many phrases there are."""
        if self._room <= 0:
            self._bits, self._room = bytearray(_BYTES), _CAPACITY
        bits, middles, new = self._bits, words[1:], []
        phrases = dict(zip(map(crc32, words[2:], map(crc32, middles, map(crc32, words))), middles, strict=False))
        for phrase, middle in phrases.items():
            before = bits[at := phrase % _BYTES]
            if (after := before | _BITS[phrase // _BYTES % len(_BITS)]) != before:
                bits[at] = after
                new.append(middle)
        self._room -= len(new)
        return new, len(phrases)
