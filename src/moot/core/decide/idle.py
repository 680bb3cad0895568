"""Whether a message is idle: it adds nothing at all to what its speaker has said lately."""

from __future__ import annotations

import difflib
import re

from moot.core.log.messages import ToolUse
from moot.core.log.state import State
from moot.core.text import words
from moot.core.text.phrases import words_of

_LOOK_BACK = 3  # of the speaker's own messages
_PARROT_CHARS = 120  # a shorter echo of someone else may be a vote
_NEW_WORDS = 4  # at most, and at most one word in eight
_PASSAGE, _NEW_PHRASES = 100, 16  # the least that one has, in characters and in runs of three words
_WORD = re.compile(r"\w+")
_CODE_LINE = re.compile(r"^(?:(?: {2}|\t).*|.*(?:[={}<>|]|\w\(|;[ \t]*$).*)", re.MULTILINE)
_FACT = re.compile(r"[-+]?\d+|\b(?:not|no|never|cannot)\b|n['’]t\b")
# What differs between two runs of the same thing: durations, clock times, addresses and temporary paths.
_NOISE = re.compile(r"\b\d{1,6}\.\d{1,9} ?(?:m?s|seconds)\b|\b\d\d:\d\d:\d\d[.\d]*|\b0x[0-9a-f]{6,}|/tmp\w{6,}")
_FILLER = frozenset(
    "a again already also an and anyway as before believe said i indeed just mentioned now oh ok okay once please "
    "really simply so still sure that the then think very well".split()
)


def adds_nothing(state: State, said: str, text: str, data: object) -> bool:
    """Whether the open turn is idle, if it ends with the message `said`, which is `text` without its handoff."""
    turn = state.open
    if state.changed or (not text and turn.chosen and turn.chosen.item is not None):  # an item may need no words
        return False
    recent = state.messages[len(state.messages) - min(state.since_user.turns, _LOOK_BACK * len(state.latest)) :]
    own = [message for message in recent if message.speaker == turn.speaker][-_LOOK_BACK:]
    if data is not None and all(message.data != data for message in own):
        return False
    if uses := turn.tool_uses():
        done = {gist(use) for message in own for use in message.tool_calls}
        handoff_only = not text and any(result.handoff for result in turn.results)
        if any(gist(use) not in done and (handoff_only or not use.error) for use in uses):
            return False
    if not text:
        return True
    others = recent[-2:] if len(text) >= _PARROT_CHARS else []
    return _repeats(said, [message.text for message in own + others])


def gist(use: ToolUse) -> tuple[str, ...]:
    return use.name, use.arguments, _NOISE.sub("", use.result)


def _repeats(text: str, earlier: list[str]) -> bool:
    if not earlier:
        return False
    folded, heard = text.casefold(), " ".join(earlier).casefold()
    unheard = set()
    for word in folded.split(maxsplit=60)[:60]:  # nearly every message is let through here, after a few words
        if word.isalnum() and word not in _FILLER and word not in heard:
            unheard.add(word)
            if len(unheard) > _NEW_WORDS:
                return False
    text, earlier = _NOISE.sub("", text), [_NOISE.sub("", other) for other in earlier]
    mine, exact = set(_WORD.findall(text.casefold())) - _FILLER, exact_parts(text)
    for other in earlier:
        theirs = set(_WORD.findall(other.casefold())) - _FILLER
        alike = len(mine - theirs) <= min(_NEW_WORDS, len(mine) // 8) and 2 * len(mine) >= len(theirs)
        if (
            alike
            and not respelled(mine - theirs, theirs - mine)
            and exact_parts(other) == exact
            and (mine or text == other or not theirs)
            and not extends(text, other)
        ):
            return True
    return False


def extends(text: str, before: str) -> bool:
    """Whether it keeps a text and adds a passage, which in a long one may have no word that was not there already."""
    if len(text) < len(before) + _PASSAGE:
        return False
    now, then = (set(zip(some, some[1:], some[2:], strict=False)) for some in (words_of(text), words_of(before)))
    return len(then - now) <= len(then) // 50 and len(now - then) >= _NEW_PHRASES


def respelled(added: set[str], dropped: set[str]) -> bool:
    """A proofreader's correction is small, and is progress."""
    return any(difflib.get_close_matches(word[:40], [old[:40] for old in dropped], 1, 0.75) for word in added)


def exact_parts(text: str) -> list[str]:
    """Code, numbers and negations, where the smallest change may be the whole point."""
    plain = words.prose(text)
    code = [line for block in words.code_blocks(text) for line in block.code.splitlines()] + _CODE_LINE.findall(plain)
    return [line.rstrip() for line in code if line.strip()] + _FACT.findall(text.casefold())
