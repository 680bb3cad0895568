"""When a message gives a stop word, and what it says besides."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from moot.core.words import exact, negated, prose

_ALNUM = re.compile(r"[^\W_]")
_EMPHASIS = "*_`\"'“”‘’[]()<>"
_PROMISED = re.compile(
    r"\b(?:(?:before|until|once|if|unless|when)\b[^.!?,\n]*\b(?:be|is|get)|will be|would be|to get|to be)"
    r"[ *_`\"']+$",
    re.IGNORECASE,
)
_QUALIFIED = re.compile(
    r"[*_`\"']*(?:\?|: ?\W{0,3}(?:no|false)\W*$| (?:once|if|when|unless|pending|only)\b)", re.IGNORECASE | re.MULTILINE
)
_REACH = 40  # of punctuation and emphasis around a word


def _standing(text: str, word: str) -> Iterator[tuple[int, int]]:
    """Each place where the word stands at the start, at the end or on a line of its own."""
    if not exact(word).search(text):
        return
    plain = prose(text)
    first, last = _ALNUM.search(plain), _ALNUM.search(plain[::-1])
    head, tail = (first.start(), len(plain) - last.start()) if first and last else (len(plain), 0)
    for start, end in exact(word).spans(plain):
        joined = re.fullmatch(r"[^\W_]_", plain[max(0, start - 2) : start]) or re.match(
            r"_[^\W_]", plain[end : end + 2]
        )
        if (
            not joined
            and (start <= head or end >= tail or _alone(plain, start, end))
            and not _withheld(plain, start, end)
        ):
            yield start, end


def _withheld(text: str, start: int, end: int) -> bool:
    """Denied, asked about, or made to depend on something."""
    return negated(text, start) or bool(
        _PROMISED.search(text[max(0, start - 80) : start]) or _QUALIFIED.match(text[end : end + 80])
    )


def _alone(text: str, start: int, end: int) -> bool:
    before = text[max(0, start - _REACH) : start].rpartition("\n")[2]
    after = text[end : end + _REACH].partition("\n")[0]
    return not _ALNUM.search(before + after)


def given(text: str, words: Sequence[str]) -> str | None:
    return next((word for word in words if any(_standing(text, word))), None)


def without(text: str, words: Sequence[str]) -> str:
    """The text less its stop words and their punctuation. Empty if it says no more than those."""
    spans = sorted(span for word in words for span in _standing(text, word))
    if not spans:
        return text
    parts, at = [], 0
    for start, end in spans:
        line_start = text.rfind("\n", at, start) + 1 or at
        opening = text[line_start:start]
        # Emphasis glued to the word goes with it; a quote or bracket that closes the sentence before stays.
        kept = opening.rstrip(_EMPHASIS).rstrip(" \t-–—,;:") if _ALNUM.search(opening) else ""
        parts.append(text[at:line_start] + kept)
        trailing = re.match(r"""[*_`"'”’\])>.!。！]*(?:[ \t]*[:,;–—-](?=\s))?[ \t]*""", text[end : end + _REACH])
        at = max(at, end + (trailing.end() if trailing else 0))
        while not kept and text.startswith("\n", at):  # its line goes too
            at += 1
    rest = "".join([*parts, text[at:]]).strip()
    return rest if _ALNUM.search(rest) else ""
