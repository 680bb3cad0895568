"""The `messages` of an OpenAI request, as a team's task and what came before it."""

from __future__ import annotations

from collections.abc import Sequence

from pydantic import BaseModel

from moot.core import limits
from moot.core.errors import InputError
from moot.core.names import USER
from moot.server.front_end_prompts import housekeeping_answer

_INSTRUCTING = ("system", "developer")
# No member is known to have said what a front end sends back, so the user recounts it.
_LABELS = {
    **dict.fromkeys(_INSTRUCTING, "Instructions: "),
    **dict.fromkeys(("tool", "function"), "A tool of mine returned: "),
    "assistant": "The team answered: ",
}
_GO_ON = "Go on from there, and do not repeat what has been done."


class Image(BaseModel):
    url: str = ""


class Document(BaseModel):
    filename: str | None = None
    file_data: str | None = None


class Part(BaseModel):
    type: str
    text: str = ""
    refusal: str | None = None
    image_url: Image | str | None = None
    file: Document | None = None

    @property
    def words(self) -> str | None:
        """None for an image, a sound or a file."""
        return self.text if self.type == "text" else self.text or self.refusal

    @property
    def upload(self) -> tuple[str | None, str] | None:
        """Its name and content, if it is an image or a file that the request holds."""
        url = self.image_url.url if isinstance(self.image_url, Image) else self.image_url
        name, data = (self.file.filename, self.file.file_data) if self.file else (None, url)
        return (name, data) if data and (data.startswith("data:") or (self.file and ":" not in data)) else None


class Turn(BaseModel):
    role: str
    content: str | list[Part] | None = None

    @property
    def parts(self) -> list[Part]:
        return self.content if isinstance(self.content, list) else [Part(type="text", text=self.content or "")]

    @property
    def text(self) -> str:
        return "\n".join(part.words for part in self.parts if part.words is not None)

    def recounted(self, sent: Sequence[Part]) -> str:
        """As an earlier message. Those of its files that are `sent` come with the task."""

        def note(part: Part) -> str:
            fate = "comes with my last message" if any(one is part for one in sent) else "the team cannot see"
            return f"[An attachment ({part.type[:40]}) that {fate}.]"

        return "\n".join(note(part) if part.words is None else part.words for part in self.parts)


def read_request(messages: Sequence[Turn]) -> tuple[str, list[tuple[str | None, str]], list[dict[str, str]]]:
    """The task, its files, and the history.

    The task is the last message that is no instruction. If that is not the user's, the team is to go on from it.
    """
    turns = [one for one in messages if one.role == "user" or one.recounted(()).strip()]
    last = next((one for one in reversed(turns) if one.role not in _INSTRUCTING), turns[-1] if turns else None)
    if last is None:
        raise InputError("`messages` has no text; add a message with the role `user`")
    task, sent = _GO_ON, []
    if last.role in ("user", *_INSTRUCTING):
        sent = [part for part in last.parts if part.words is None]
        if unread := next((part.type for part in sent if not part.upload), None):
            fix = "send an image or a file as a data URL, since no address is ever fetched"
            raise InputError(f"the last message has a part of type {unread[:40]!r} that a team cannot read; {fix}")
        task, turns = last.text, [one for one in turns if one is not last]
    sent = _with_earlier(sent, turns)
    said = [(one.role, one.recounted(sent)) for one in turns]
    history = [{"speaker": USER, "text": _LABELS.get(role, "") + text} for role, text in said if text.strip()]
    return task, [part.upload for part in sent if part.upload], history


def _with_earlier(sent: list[Part], turns: Sequence[Turn]) -> list[Part]:
    """A question may be about an earlier image, so the latest of those come too, as far as there is room."""
    room = limits.FILE_BYTES * 4 // 3 - sum(len(part.upload[1]) for part in sent if part.upload)
    for part in reversed([part for one in turns for part in one.parts]):
        if part.upload and len(sent) < limits.FILES and len(part.upload[1]) <= room:
            sent, room = [part, *sent], room - len(part.upload[1])
    return sent


def answer_without_team(messages: Sequence[Turn]) -> str | None:
    """A front end's own request is one message, with at most some instructions beside it."""
    instructions = [one.text for one in messages if one.role in _INSTRUCTING]
    others = [one.text for one in messages if one.role not in _INSTRUCTING]
    if len(others) > 1:
        return None
    prompt = (others or instructions)[-1].encode(errors="replace").decode()  # it may be cut within a character
    return housekeeping_answer(prompt, instructions)
