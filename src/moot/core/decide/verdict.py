"""Whether a chat that ends is complete, and what its answer is. Every surface reports what is decided here.

A stop rule or a choice of `end` only proposes an ending. `judge` turns it into `cut_short` or `no_answer` where the
team has not given a whole answer, so that `Stopped.complete` follows from the reason alone. The answer is the latest
part of a message that `answer_in` marked since the user's question, which `State.answer` gives.
"""

from __future__ import annotations

from moot.core.decide import graph
from moot.core.log import events as ev
from moot.core.log.state import State
from moot.core.names import USER
from moot.core.spec.members import Executor
from moot.core.spec.team import TeamSpec
from moot.core.text import stop_words
from moot.core.text.causes import with_cause


def answer_in(team: TeamSpec, speaker: str, text: str, substance: str) -> bool | str:
    """A message's `Said.answer`: False, True for all of its text, or the part that answers."""
    if speaker == USER or team.manager.answer not in (None, speaker):
        return False
    words = team.manager.stop_words
    answer = stop_words.without(substance, words, team.speakers) if words else substance
    if not answer:
        return False
    return True if answer == text else answer


def judge(team: TeamSpec, state: State, stop: ev.Stopped) -> ev.Stopped:
    """The stop as it is to be logged."""
    if not stop.complete or not state.messages:
        return stop
    question, last, named = state.ended_question, state.last, team.manager.answer

    def instead(reason: ev.Reason, member: str, what: str) -> ev.Stopped:
        return ev.Stopped(reason, f"{member} {what}, and the chat would have ended: {stop.detail}", member)

    # An executor does not run code that was cut off, so its report is no more whole than that code.
    read_by_executor = state.previous if isinstance(team.roster.get(last.speaker), Executor) else None
    endings = [*state.recent, *(graph.endings(team, state) if team.manager.has_graph else ())]
    if (plan := state.plan) and not plan.outdated:  # in whatever order its steps finished
        final, failed = plan.steps[-1], [step.turn for step in plan.steps if step.state == "failed"]
        if final.state == "done" and stop.reason == "done":
            endings = [state.latest[state.messages[final.turn or 0].speaker]]
        elif failed and final.state != "done":
            return instead("no_answer", state.messages[failed[-1] or 0].speaker, "failed in its step of the plan")
    for said in (*endings, read_by_executor, question.answer):
        if said and said.truncated:
            return instead(
                "cut_short", said.speaker, with_cause("did not finish its turn", said.cause or "it was cut off")
            )
    if named and not question.answer and named not in question.acted:
        return instead("no_answer", named, "has given no answer")
    if all(state.is_blank(said) for said in endings):
        return instead("no_answer", last.speaker, with_cause("failed", last.error) if last.error else "said nothing")
    return stop
