"""After the storm: what the chats' logs, the ledger and the workers' logs show."""

from collections import Counter

from rig import Finding
from support.postgres import PASSWORD

from moot import events as ev

SPEAKERS = ["user", "planner", "clerk", "checker"] * 2
PAYING = [turn for turn, speaker in enumerate(SPEAKERS) if speaker == "clerk"]


async def findings(site, storm):
    logs = {chat: await site.store.read(chat) for chat in storm.chats}
    right = sum(whole(chat, log) for chat, log in logs.items())
    stored = len(await site.store.chats())
    taken = sum(one["attempt"] > 1 for worker in site.workers.values() for one in worker.records("chat taken"))
    texts = [site.server.log, *(worker.log for worker in site.workers.values()), *site.refusals]
    leaks = sum(text.count(PASSWORD) + text.count(" turn 0") for text in texts)
    return [
        Finding(
            "Chats that ended with each turn exactly once", f"{right:,} of {stored:,}", right == stored == len(logs)
        ),
        Finding("Chats taken over from a lost worker", f"{taken:,}", taken > 0),
        _tools(site, storm),
        _fence(site, storm, logs),
        Finding("Passwords or messages in logs and errors", f"{leaks}, with {len(site.refusals)} 503s", not leaks),
    ]


def whole(chat, log):
    """Each message names the turn that its model was asked for, so a lost or repeated one shows in the text too."""
    said = [(one.turn, one.speaker, one.text.partition(" by ")[0]) for one in log if isinstance(one, ev.Said)]
    stops = [one.reason for one in log if isinstance(one, ev.Stopped)]
    return stops == ["end"] and said == [(turn, who, f"chat {chat} turn {turn}") for turn, who in enumerate(SPEAKERS)]


def tally(ledger, chats, approved, refused):
    """How many runs nobody asked for, and how many payments were neither made nor given up by the user."""
    runs = Counter((chat, int(turn)) for chat, turn, _ in map(str.split, ledger.splitlines()))
    due = {(chat, turn) for chat in chats for turn in PAYING}
    unasked = sum(max(count - (call in due) - approved[call], 0) for call, count in runs.items())
    return unasked, sum(not runs[call] and not refused[call] for call in due)


def _tools(site, storm):
    ledger = site.ledger.read_text()
    unasked, missing = tally(ledger, storm.chats, storm.approved, storm.refused)
    asked = storm.approved.total() + storm.refused.total()
    result = (
        f"{unasked} of {len(ledger.splitlines()):,} runs, and {missing} missing; {asked} were cut off and put to the "
        f"user, who had {storm.approved.total()} run again"
    )
    return Finding("Tool calls run twice unasked", result, not unasked and not missing and asked > 0)


def _fence(site, storm, logs):
    """The worker says that the store refused it, and the log has another's message for that turn."""
    refused = {one["chat"] for one in site.workers[storm.frozen].records("write refused")}
    kept_out = 0
    for call in storm.stale:
        texts = [one.text for one in logs[call.chat] if isinstance(one, ev.Said) and one.turn == call.turn]
        kept_out += call.chat in refused and len(texts) == 1 and not texts[0].endswith(f" by {call.caller}")
    result = f"{kept_out} of {len(storm.stale)}"
    return Finding("The woken worker's writes that were refused", result, 0 < kept_out == len(storm.stale))
