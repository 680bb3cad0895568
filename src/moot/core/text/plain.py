"""Whether a stop word or a handoff is plain: a line or a closing sentence by itself.

Only the shape of the text is read, never its words, so the rule is the same in every language. Emphasis and a short
label such as `Verdict:` are allowed. Whatever else shares the sentence could deny the word or put it off.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator

from moot.core.text.words import UNSPACED, Extent, keyword

_REACH = 80  # characters of label, emphasis and punctuation on either side
_TICKS = "✅✔✓☑👍🎉\ufe0f"
_OPENERS = rf"""[ \t\u00a0\u3000*_`"'“„‘«「『\[(（<【{_TICKS}]*+"""
_WORD = r"[^\s!-@\[-`{-~，。？！、；：…]++"
_LEAD = re.compile(
    rf"[ \t]*+(?![*] )(?:#{{1,6}} )?{_OPENERS}(?:(?P<label>{_WORD}(?:[ _-]{_WORD})?)[*_\]]*+ ?[:：]{_OPENERS})?"
)
_TAIL = re.compile(rf"""(?:[ \t\r\u00a0\u3000*_`"'”“’»」』\])）>】!！。।{_TICKS}]|\.(?!\.))*+""")
# Not the dots of "e.g.", of an ellipsis or of a list's number.
_SENTENCE_END = re.compile(r"""(?:(?<!\.\w)(?<!\.)(?<!^\d)\.|[!?؟।])[*_"'”’)\]]*+[ \t]|[。！？][*_」』”）]*+""")
_TALLY = re.compile(r"[^:：]+[:：][\W_]*(?P<value>[^\W\d_]{2,}(?: [^\W\d_]+)?)[\W_]*")
_QUOTE = re.compile("[\"'“„‘«「『]")
_ALNUM = re.compile(r"[^\W_]")
_LONGEST_UNSPACED = 5  # characters, in a script that has no spaces to count words by


def among(text: str, uses: Iterable[Extent], names: Collection[str] = ()) -> Iterator[tuple[Extent, Extent]]:
    """Each plain use, and its extent with label and emphasis. A label that is one of the `names` reports others."""
    last = _ALNUM.search(text[::-1])
    closing = len(text) - last.start() if last else 0
    for start, end in uses:
        after = text[end : end + _REACH].partition("\n")[0]
        if len(after) == _REACH or not _TAIL.fullmatch(after):
            continue
        before = text[max(0, start - _REACH) : start].rpartition("\n")[2]
        openings = [0] * (len(before) < _REACH)
        openings += [found.end() for found in _SENTENCE_END.finditer(before)] if end >= closing else []
        lead = next((lead for at in openings if (lead := _LEAD.fullmatch(before, at))), None)
        if lead and not _is_quotation(text, start - len(lead[0]), lead[0]):
            whole = start - len(lead[0]), end + len(after)
            if not lead["label"] or (_is_label(lead["label"], names) and not _in_tally(text, whole, text[start:end])):
                yield (start, end), whole


def _is_quotation(text: str, start: int, lead: str) -> bool:
    """In quotation marks after a colon, it ends the sentence above: `Once it is fixed, I will write:`."""
    return bool(_QUOTE.search(lead)) and text[max(0, start - _REACH) : start].rstrip(" \t\r\n*_").endswith((":", "："))


def _is_label(label: str, names: Collection[str]) -> bool:
    is_short = len(re.findall(f"[{UNSPACED}]", label)) <= _LONGEST_UNSPACED
    return is_short and keyword(label) not in map(keyword, names)


def _in_tally(text: str, line: Extent, word: str) -> bool:
    """Whether the line beside it gives another verdict, as `Security: REJECTED` does after `Style: APPROVED`."""
    above = text[max(0, line[0] - _REACH) : line[0]].rstrip().rpartition("\n")[2]
    below = text[line[1] : line[1] + _REACH].lstrip().partition("\n")[0]
    values = (found["value"] for one in (above, below) if (found := _TALLY.fullmatch(one)))
    return any(value != word and value == value.upper() and len(value) <= 2 * len(word) + 2 for value in values)


def without(text: str, extents: Iterable[Extent]) -> str:
    """The text less these parts. A part that had a line to itself takes the line with it."""
    parts, at = [], 0
    for start, end in sorted(extents):
        parts.append(text[at:start])
        at = max(at, end)
        while (start == 0 or text[start - 1] == "\n") and text.startswith("\n", at):
            at += 1
    return "".join([*parts, text[at:]]).strip() if parts else text
