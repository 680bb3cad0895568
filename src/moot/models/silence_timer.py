"""How long a model may keep quiet before it is taken for dead."""

from __future__ import annotations

from moot.core.spec.model import Model
from moot.models.providers import Provider
from moot.models.reply import Call, Reply
from moot.timers import Deadline

THINKING = 600.0  # before a reply begins, if no other model could step in. The official SDKs wait as long
KEPT_ALIVE = 10  # keep-alives alone stretch the wait to this many times the timeout
USAGE_WAIT = 2.0  # how long to wait for usage once the reply itself is whole


class SilenceTimer(Deadline):
    """The deadline of one attempt, which each sign of life moves on."""

    def __init__(self, model: Model, provider: Provider, call: Call, reply: Reply) -> None:
        super().__init__()
        self._reply = reply
        self._usual = model.timeout or provider.timeout
        self._first = self._usual if model.timeout or call.has_fallback else max(self._usual, THINKING)
        self._complaint = self._first, "silence"

    def __enter__(self) -> None:
        super().__enter__()
        self._progressed = self.loop.time()
        self.set(self._progressed + self._first)

    def __str__(self) -> str:
        return "{:g} s of {}".format(*self._complaint)

    def heard(self, progress: bool) -> None:
        """Bytes have come: some of the reply or its reasoning, or else only a sign that the server is still there."""
        reply, now = self._reply, self.loop.time()
        if progress:
            self._progressed = now
        quiet = self._usual if reply.parts else self._first
        longest = min(USAGE_WAIT, self._usual) if reply.finished else KEPT_ALIVE * self._usual
        if now + quiet <= self._progressed + longest:
            self._complaint = quiet, "silence"
            self.set(now + quiet)
        else:
            self._complaint = longest, "nothing but keep-alives"
            self.set(self._progressed + longest)
