"""What chat front ends ask a chat's model for their own use, such as a title. No team may take that for a task.

Nothing but its wording marks such a request, so these are the default prompts of Open WebUI and LibreChat.
"""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

_TITLE_WORDS, _TITLE_CHARS = 6, 60

# Open WebUI: instructions that name the key of a JSON reply, and then the conversation.
_HISTORY = re.compile(r"^<chat_history>\s(.*)</chat_history>", re.DOTALL | re.MULTILINE)
_TASKS = {
    "title": r"\btitle\b",
    "tags": r"\btags\b",
    "follow_ups": r"\bfollow-up questions\b",
    "queries": r"\bsearch queries\b",
    "prompt": r"\bimage generation\b",
    "text": r"\bautocompletion\b",
}
_EMOJI = "Your task is to reflect the speaker's likely facial expression through a fitting emoji"
_PLAIN_TITLE = re.compile(
    r"(Provide|Please generate) a concise, 5-word-or-less title for the conversation"  # LibreChat
    r"|Create a concise, 3-5 word title with an emoji"  # older Open WebUI
)
_TITLE_AND_LANGUAGE = "Analyze this conversation and provide:\n1. The detected language of the conversation"
_USERS_LINE = re.compile(r'^[ \t]*(?:\|\|>)?(?:USER|User):\s+"?(.*[^"\n])', re.MULTILINE)


def housekeeping_answer(prompt: str, instructions: Sequence[str]) -> str | None:
    """The reply to such a request, made with no model. None if this is a person's request."""
    prompt = prompt.strip()
    if prompt.startswith("### Task:") and (history := _HISTORY.search(prompt)):
        return _task_answer(prompt[: history.start()], history[1])
    if _PLAIN_TITLE.match(prompt):
        return _title(prompt)
    if prompt.startswith(_TITLE_AND_LANGUAGE):
        return _json(language="unknown", title=_title(prompt))
    if prompt.startswith(_EMOJI):
        return "🙂"
    if any(one.startswith("Available Tools:") and '"tool_calls"' in one for one in instructions):
        return _json(tool_calls=[])
    return None


def _task_answer(task: str, history: str) -> str | None:
    heading = task.removeprefix("### Task:").strip().partition("\n")[0]
    key = next((key for key, words in _TASKS.items() if f'"{key}"' in task and re.search(words, heading)), None)
    if key is None:
        return None
    latest = _USERS_LINE.findall(history)[-1:]
    answers: dict[str, object] = {
        "title": _title(history),
        "tags": ["General"],
        "follow_ups": [],
        "queries": latest,
        "prompt": "".join(latest),
        "text": "",
    }
    return _json(**{key: answers[key]})


def _title(conversation: str) -> str:
    first = _USERS_LINE.search(conversation)
    return " ".join(first[1].split()[:_TITLE_WORDS] if first else ())[:_TITLE_CHARS] or "New chat"


def _json(**fields: object) -> str:
    return json.dumps(fields, ensure_ascii=False)
