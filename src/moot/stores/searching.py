"""The words by which a chat is found, and those that a search asks for. All stores agree, as none reads text itself."""

from __future__ import annotations

import contextlib
import re
import unicodedata
from collections.abc import Iterable, Iterator

from moot.core.log import events as ev
from moot.core.text.words import UNSPACED
from moot.stores.base import DamagedError, Query
from moot.stores.decoding import events_of

PAGE = 200  # events that are indexed at a time
_WORD_CHARS, _TOOL_CHARS, _MOST_ASKED = 30, 20_000, 20
_SAID, _PRIVATE = "s", "p"  # each word starts with one of these

# Accents, and the vowel points of Hebrew and Arabic. Other scripts' marks are part of their letters.
_ACCENTS = dict.fromkeys([*range(0x300, 0x370), *range(0x591, 0x5BE), *range(0x64B, 0x660), 0xFE0F])
_PLAIN = _ACCENTS | str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe"})
_PICTURES = "\u2600-\u27bf\U0001f300-\U0001faff"
# It is slow to compile, so that waits until it is used.
_WORD = f"([{UNSPACED}]+)|((?:[^\\W_{UNSPACED}]|[\u0900-\u0963\u0981-\u0dff])+|[{_PICTURES}])"
_ASCII_WORD = re.compile("[a-z0-9]+")


def _words(text: str, *, asked: bool = False) -> Iterator[str]:
    """A script without spaces is cut into pairs of characters."""
    if text.isascii():
        yield from _ASCII_WORD.findall(text.lower())
        return
    plain = unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN))
    for run, word in re.findall(_WORD, plain):
        pairs = (run[at : at + 2] for at in range(len(run) - (asked and len(run) > 1)))
        yield from [word] if word else pairs


def _marked(mark: str, words: Iterable[str]) -> Iterator[str]:
    """In ASCII, which fits any database. The start of a word stays the start of what stands for it."""
    for word in words:
        short = word[:_WORD_CHARS]
        yield mark + (short if short.isascii() else short.encode("unicode_escape").decode().replace("\\", "_"))


def indexed(events: Iterable[ev.Logged]) -> set[str]:
    said, private = list[str](), list[str]()
    for event in events:
        match event:
            case ev.Started():
                said += event.id, event.team
            case ev.Said() | ev.Queued():
                said += event.text, *(file.name for file in event.files)
            case ev.Drafted():
                private += (call.arguments[:_TOOL_CHARS] for call in event.tool_calls)
            case ev.ToolFinished(error=False):
                (said if event.shared else private).append(f"{event.name} {event.result[:_TOOL_CHARS]}")
    return {*_marked(_SAID, set(_words(" ".join(said)))), *_marked(_PRIVATE, set(_words(" ".join(private))))}


def indexed_in(stored: Iterable[bytes]) -> set[str]:
    """What can be read of a damaged chat is found."""
    events: list[ev.Logged] = []
    for one in stored:
        with contextlib.suppress(DamagedError):
            events += events_of("", [one], 1)
    return indexed(events)


def asked(query: Query) -> list[list[str]]:
    """For each word of the search, the starts of which a chat must have one. With none, nothing is found.

    One person's chats are searched as that person reads them, so a search cannot probe what the team keeps private.
    """
    marks = _SAID if query.owner or query.waiting_for else _SAID + _PRIVATE
    words = list(dict.fromkeys(_words(query.search or "", asked=True)))[:_MOST_ASKED]
    return [[next(_marked(mark, [word])) for mark in marks] for word in words]


def has_all(words: Iterable[str], wanted: list[list[str]]) -> bool:
    return bool(wanted) and all(any(word.startswith(tuple(starts)) for word in words) for starts in wanted)
