"""What each turn adds to all that has been said and found since the user wrote.

A turn is stale if most of its phrases are old, or a call of its fails as before, and nothing shows that it is work.
Otherwise it is fresh; or neither, like a vote that is cast again.
"""

from __future__ import annotations

from moot.core.decide.idle import exact_parts, extends, gist, respelled
from moot.core.log.messages import Message, ToolUse
from moot.core.log.progress import Judged, Novelty
from moot.core.log.state import State
from moot.core.names import TRANSFER
from moot.core.text.phrases import sample, words_of
from moot.core.text.words import code_blocks

WINDOW = 4
WORDS = "what has been said"
_FRESH = 0.4  # the share of its phrases that must be new
_NEW_WORDS = 0.2  # or of its words, as when a form is filled in
_REVISED, _FIELDS = 0.1, 6  # the share of its words, or the number, in which a new version may differ from the last
_FEW = 8  # phrases: too few to judge by
_RECEIPT = 200  # characters: a shorter result may only say that something was done
_RECOVERY = 6  # fresh turns running, after which earlier trouble is forgotten
_LOOK_BACK = 16  # messages, for the closer look at a turn that seems stale


def novelty(state: State) -> Novelty:
    """Each message is read once, when a decision first needs it, so that only to load a chat costs nothing."""
    since = state.since_user
    while since.novelty.read < since.turns:
        _read_next(state, since.novelty)
    return since.novelty


def may_be_cued(state: State) -> bool:
    """Whether `novelty` may find a turn that was given a cue. This reads no text."""
    since = state.since_user
    unread = state.messages[len(state.messages) - since.turns + since.novelty.read :]
    return bool(since.novelty.cued) or any(map(_had_cue, unread))


def _had_cue(message: Message) -> bool:
    return bool(message.chosen and (message.chosen.circling or message.chosen.by == "stall"))


def message_of(state: State, number: int) -> Message:
    return state.messages[number - state.since_user.turns - 1]


def _read_next(state: State, seen: Novelty) -> None:
    number = seen.read = seen.read + 1
    message = message_of(state, number)
    words = words_of(sample(_content(message)))
    new, count = seen.phrases.add(words)
    judged: Judged | None = Judged(number, message.speaker)
    if len(new) < max(_FEW, _FRESH * count) or any(use.error for use in message.tool_calls):
        judged = _look_closer(state, number, seen.latest, set(words), new, count)
    if judged:
        seen.latest, seen.fresh_run = (*seen.latest[1 - WINDOW :], judged), 0 if judged.repeats else seen.fresh_run + 1
    if _had_cue(message):
        seen.cued, seen.fresh_run = seen.cued or number, 0
    if seen.fresh_run >= _RECOVERY:
        seen.recovered, seen.cued = number, 0


def _content(message: Message) -> str:
    if not message.tool_calls:
        return message.text
    return "\n".join([message.text, *(use.result for use in message.tool_calls)])


def _look_closer(
    state: State, number: int, latest: tuple[Judged, ...], words: set[bytes], new: list[bytes], count: int
) -> Judged | None:
    message = message_of(state, number)
    fresh, closed = Judged(number, message.speaker), state.closed[message.turn]
    earlier = state.messages[message.turn - min(number - 1, _LOOK_BACK) : message.turn]
    own = next((one for one in reversed(earlier) if one.speaker == message.speaker), None)
    calls = [use for use in message.tool_calls if not use.name.startswith(TRANSFER)]
    made = [use for one in earlier for use in one.tool_calls]
    if message.chosen and (message.chosen.among or message.chosen.item is not None):  # these are meant to be alike
        return None
    if closed.changed or (message.data is not None and all(one.data != message.data for one in earlier)):
        return fresh
    if any(_acts(use, made) for use in calls):
        return fresh
    mostly_new = len(new) >= max(1, _FRESH * count)
    failed = next((use for use in calls if _fails_again(use, made)), None)
    if failed and not (mostly_new and any(not use.error for use in calls)):
        return fresh._replace(repeats=f"a call to {failed.name} that keeps failing", empty=closed.idle)
    if count < _FEW:
        return None if closed.idle else fresh
    if mostly_new or (not closed.idle and _revises(message, earlier)):
        return fresh
    unheard = set(new)
    for one in reversed(earlier):
        if unheard:
            unheard.difference_update(words_of(sample(_content(one))))
    if len(unheard) >= _NEW_WORDS * len(words):
        return fresh
    spoke = number - (message.turn - own.turn) if own else 0
    if any(one.number > spoke and not one.repeats for one in latest):  # it answers something new
        return None
    return fresh._replace(repeats="results that the chat already has" if calls else WORDS, empty=not unheard)


def _acts(use: ToolUse, made: list[ToolUse]) -> bool:
    """Whether it is a new call that does something. One that fetches something is judged by its result."""
    if use.error or any(one.name == use.name and one.arguments == use.arguments for one in made):
        return False
    return len(use.result) < max(_RECEIPT, len(use.arguments))


def _fails_again(use: ToolUse, made: list[ToolUse]) -> bool:
    """The same call for the second time, or the same error for the third."""
    if not use.error:
        return False
    error = gist(use)[-1]
    alike = [one for one in made if one.error and one.name == use.name and gist(one)[-1] == error]
    return len(alike) > 1 or any(one.arguments == use.arguments for one in alike)


def _revises(message: Message, earlier: list[Message]) -> bool:
    """Whether it has new code, or is a new version of its speaker's last message or of the one before it."""
    if any(all(block.code not in one.text for one in earlier) for block in code_blocks(message.text)[:_LOOK_BACK]):
        return True
    text = _content(message)
    if any(_content(one) == text for one in earlier):
        return False
    own = [one for one in earlier if one.speaker == message.speaker]
    return any(_improves(text, before) for before in {_content(one) for one in (*earlier[-1:], *own[-1:])})


def _improves(text: str, before: str) -> bool:
    """Whether it is the same text, but extended or corrected. To reword it is not enough."""
    now, then = set(words_of(text)), set(words_of(before))
    if (len(then - now) <= len(then) // 50 and len(now - then) >= _FEW // 2) or extends(text, before):
        return True
    if max(len(now - then), len(then - now)) > max(_FIELDS, _REVISED * len(now)):
        return False
    added, dropped = ({word.decode() for word in sorted(some)[:_FEW]} for some in (now - then, then - now))
    return exact_parts(text) != exact_parts(before) or respelled(added, dropped)
