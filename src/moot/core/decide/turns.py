"""A turn in progress: replies, tool calls and handoffs, until there is a message."""

from __future__ import annotations

from typing import Any

import msgspec

from moot.core.attachments import Attachment
from moot.core.decide import doubts, handoffs, long_results, votes
from moot.core.decide.idle import adds_nothing
from moot.core.decide.steps import Record, RunTools, Speak
from moot.core.decide.stopping import over_budget
from moot.core.decide.verdict import answer_in
from moot.core.log import events as ev
from moot.core.log.messages import Message
from moot.core.log.state import State
from moot.core.log.turn import Round, Turn
from moot.core.model_api import ToolCall
from moot.core.names import USER
from moot.core.spec.members import A2A, Agent, Executor, Human, Member
from moot.core.spec.team import TeamSpec
from moot.core.text.causes import without_cause
from moot.core.text.words import Block, code_blocks

RETRIES = 2  # after a refused handoff, or a reply that cannot stand
TOKEN_LIMIT = "the model reached its limit on output tokens"
_REFUSED = "it kept to a handoff that was refused"
RUN_CODE = "run_code"
CODE_SUCCEEDED = "exitcode: 0 (execution succeeded)"
LANGUAGES = {"python": "python", "py": "python", "python3": "python", "sh": "sh", "shell": "sh", "bash": "sh"}


def continue_turn(team: TeamSpec, state: State) -> Record | Speak | RunTools:
    turn = state.open
    member = team.roster.get(turn.speaker)
    if turn.speaker == USER or isinstance(member, Human):
        why = (turn.chosen.by != "handoff" and turn.chosen.cue) or turn.chosen.why if turn.chosen else ""
        asker = next((said.speaker for said in state.recent if said.handoff == turn.speaker), state.last_member)
        return Record([ev.Waiting(turn.speaker, "reply", why, turn.among, member=asker)])
    if member is None:
        return Record([ev.Abandoned(turn.speaker, "no longer in the team")])
    if not turn.rounds:
        return Speak()
    latest = turn.rounds[-1]
    if latest.sent_back is not None or (latest.doubted and not latest.clarified):
        return Speak()
    if not latest.draft.tool_calls:
        return Record(_close(team, state, member, latest))
    if latest.unanswered:
        return _answer_calls(team, state, member, latest)
    return _after_calls(team, state, member, latest)


def drop(team: TeamSpec, state: State, why: str) -> list[ev.Logged]:
    """Drops the open turn; or, if there are several or a call may lack a result, has them settled first."""
    turn = state.turn
    elsewhere = turn and (turn.delegated or turn.dispatched or isinstance(team.roster.get(turn.speaker), TeamSpec))
    if not turn or turn.unsettled or elsewhere:
        return [*[ev.Resumed()] * (state.stop is not None), ev.Interrupted(why)]
    return [ev.Abandoned(turn.speaker, why)]


def settle(team: TeamSpec, state: State) -> Record | Speak | RunTools:
    """The next step of an interrupted turn. A nested team settles its own, and a remote agent's task is cancelled."""
    turn, member = state.open, team.roster.get(state.open.speaker)
    assert turn.interrupted
    if isinstance(member, TeamSpec) or (isinstance(member, A2A) and turn.dispatched):
        return Speak()
    if member and (calls := turn.unsettled):
        return RunTools(calls)
    return Record([ev.Abandoned(turn.speaker, turn.interrupted.why)])


def code_to_run(executor: Executor, state: State) -> ev.Drafted:
    """An executor's turn is one tool call, so approval and recovery from a crash work as for any tool."""
    sources = [(said, blocks) for said in _read_by(executor, state) if (blocks := _runnable_blocks(said.text))]
    found, problem = [block for _, blocks in sources for block in blocks], None
    if not found:
        problem = "The last message has no ```python or ```sh block."
    elif any(said.truncated or not blocks[-1].closed for said, blocks in sources):
        problem = "The last message was cut off, or its code block is not closed. Send the whole code again."
    if problem:
        return ev.Drafted(executor.name, f"exitcode: 1 (nothing ran)\n{problem}")
    given = [{"language": LANGUAGES[block.language], "code": block.code} for block in found]
    call = ToolCall(f"run_{state.open.number}", RUN_CODE, msgspec.json.encode({"blocks": given}).decode())
    return ev.Drafted(executor.name, "", (call,))


def _read_by(executor: Executor, state: State) -> list[ev.Said | Message]:
    """The messages that it needs in a plan or a graph, in the order named, or else the last one."""
    chosen, read = state.open.chosen, list[ev.Said | Message]()
    if chosen and chosen.by == "plan" and chosen.step and state.plan:
        steps = state.plan.by_id
        read += (state.messages[turn] for need in steps[chosen.step].needs if (turn := steps[need].turn) is not None)
    elif chosen and chosen.by == "graph":
        read += (
            state.latest[name] for name in executor.needs if name in state.latest and not _was_skipped(state, name)
        )
    last = next((said for said in reversed(state.overtaken) if said.speaker != executor.name), state.last)
    return [said for said in read or [last] if said.speaker != executor.name]


def _was_skipped(state: State, member: str) -> bool:
    return member in state.done and bool(state.done[member].skipped)


def _runnable_blocks(text: str) -> list[Block]:
    return [block for block in code_blocks(text) if block.language in LANGUAGES and block.code.strip()]


def _calls_before(turn: Turn) -> int:
    return sum(len(one.draft.tool_calls) for one in turn.rounds[:-1])


def _answer_calls(team: TeamSpec, state: State, member: Member, latest: Round) -> Record | RunTools:
    draft, transfers = latest.draft, handoffs.tool_names(tuple(member.exits))
    if draft.truncated and not (latest.started or latest.again):  # only the first release kept such calls in a draft
        return Record([ev.SentBack(member.name, "That reply was cut off. Make the calls that you need again.")])
    ordinary = [call for call in latest.unanswered if call.name not in transfers]
    if not ordinary:  # last, since the other calls may set what a guard reads
        return Record(_answer_transfers(team, state, member, latest))
    if isinstance(member, Agent):
        allowed = {call.id for call in draft.tool_calls[: max(0, member.max_tool_calls - _calls_before(state.open))]}
        note = f"Not run: the limit is {member.max_tool_calls} tool calls a turn. Answer with what you have."
        if over := [call for call in ordinary if call.id not in allowed]:
            return Record([ev.ToolFinished(member.name, call.id, call.name, note, error=True) for call in over])
        if state.long_results and (reads := [call for call in ordinary if call.name == long_results.READ_ON.name]):
            return Record([long_results.read_on(state, member, call) for call in reads])
    return RunTools(ordinary)


def _answer_transfers(team: TeamSpec, state: State, member: Member, latest: Round) -> list[ev.Logged]:
    transfers = handoffs.tool_names(tuple(member.exits))
    events: list[ev.Logged] = []
    winner = None
    for call in latest.draft.tool_calls:
        result = latest.results.get(call.id)
        target = result.handoff if result else transfers[call.name]
        if target is None:
            continue
        why_not = f"Not done: the handoff to {winner} came first." if winner else None
        why_not = why_not or handoffs.refusal(team, state, member, target)
        winner = winner if why_not else target
        if result is None:
            text, handoff = why_not or f"Handed off to {target}.", None if why_not else target
            events.append(ev.ToolFinished(member.name, call.id, call.name, text, bool(why_not), handoff))
    return events


def _after_calls(team: TeamSpec, state: State, member: Member, latest: Round) -> Record | Speak:
    turn, draft = state.open, latest.draft
    results = [latest.results[call.id] for call in draft.tool_calls]
    if not isinstance(member, Agent):
        return Record([message(team, state, results[0].result)])
    asked = [(r.handoff, handoffs.refusal(team, state, member, r.handoff)) for r in results if r.handoff]
    if winner := next((target for target, refused in asked if not refused), None):
        written = handoffs.written(team, member, draft.text)
        shown = written and written.rest
        return Record([message(team, state, draft.text, handoff=winner, shown=shown, data=draft.data)])
    if _calls_before(turn) > member.max_tool_calls:
        cause = f"it was still calling tools at its limit of {member.max_tool_calls}"
        return Record([message(team, state, draft.text, cause=cause)])
    if _refusals(member, turn) > RETRIES:
        return Record([message(team, state, draft.text, data=draft.data, cause=_REFUSED)])
    return Record([ev.SentBack(member.name, str(asked[0][1]))]) if asked else Speak()


def _refusals(member: Member, turn: Turn) -> int:
    transfers = handoffs.tool_names(tuple(member.exits))
    return sum(
        one.sent_back is not None or any(result.name in transfers for result in one.results.values())
        for one in turn.rounds
    )


def _close(team: TeamSpec, state: State, member: Member, latest: Round) -> list[ev.Logged]:
    draft, clarified = latest.draft, latest.clarified
    if draft.truncated:
        return [message(team, state, draft.text, data=draft.data, cause=draft.cause or TOKEN_LIMIT)]
    written = None if isinstance(member, Executor) else handoffs.written(team, member, draft.text)
    target = draft.handoff or (written.target if written else None) or (clarified.handoff if clarified else None)
    voted = votes.pick_in(state.open.among, draft.text, draft.data)
    if not (target or voted) and (doubt := _doubt(team, state, member, draft.text)):
        return [doubt]
    shown = written.rest if written else None
    refused = target and handoffs.refusal(team, state, member, target)
    if not refused:
        return [message(team, state, draft.text, handoff=target, shown=shown, data=draft.data)]
    if isinstance(member, Agent) and _refusals(member, state.open) < RETRIES:
        return [ev.SentBack(member.name, f"{refused} Nobody has seen that message, so write it again in full.")]
    cause = _REFUSED if isinstance(member, Agent) else None
    said = message(team, state, draft.text, shown=shown, data=draft.data, cause=cause)
    return [ev.SentBack(member.name, refused), said]


def _doubt(team: TeamSpec, state: State, member: Member, text: str) -> ev.Doubted | None:
    """Only an agent can be asked, once a turn, and only while the budget lasts."""
    if not (isinstance(member, Agent) and (doubt := doubts.raised(team, state, member, text))):
        return None
    return None if any(one.doubted for one in state.open.rounds) or over_budget(team, state) else doubt


def message(
    team: TeamSpec,
    state: State,
    text: str,
    *,
    handoff: str | None = None,
    shown: str | None = None,
    data: Any = None,
    error: str | None = None,
    cause: str | None = None,
) -> ev.Said:
    """The message that ends the open turn. `cause` is why the turn did not finish, if it did not."""
    turn, substance = state.open, text if shown is None else shown
    shared, files = _shared_calls(turn), _files_for_all(team, turn)
    visible = "\n".join([*shared, substance]).rstrip() if shared else substance
    if cause:  # the note stands first, as the text may break off inside a code block
        visible = f"(unfinished, as {without_cause(cause)})\n{visible}".rstrip()
    clarified = turn.rounds[-1].clarified if turn.rounds else None
    is_code_step = turn.step is not None and isinstance(team.roster.get(turn.speaker), Executor)
    return ev.Said(
        turn.number,
        turn.speaker,
        text,
        shown=None if visible == text else visible,
        handoff=handoff,
        answer=answer_in(team, turn.speaker, text, substance),
        idle=team.manager.stall and not (files or (error and turn.step)) and adds_nothing(state, text, substance, data),
        data=data,
        error=error,
        truncated=cause is not None,
        cause=cause,
        trimmed=any(one.draft.trimmed for one in turn.rounds) or any(result.handle for result in turn.results),
        stop_word=clarified.stop_word if clarified else None,
        vote=None if cause else (clarified and clarified.vote) or votes.pick_in(turn.among, substance, data),
        code_failed=is_code_step and not text.startswith(CODE_SUCCEEDED),
        files=files,
    )


def _shared_calls(turn: Turn) -> list[str]:
    return [
        f"(called {call.name} with {one.edited(call).arguments} and got: {result.shown or result.result})"
        for one in turn.rounds
        for call in one.draft.tool_calls
        if (result := one.results.get(call.id)) and result.shared
    ]


def _files_for_all(team: TeamSpec, turn: Turn) -> tuple[Attachment, ...]:
    """A private tool's files are for its agent alone, as its results are."""
    private = isinstance(team.roster.get(turn.speaker), Agent)
    given = [file for result in turn.results if result.shared or not private for file in result.files]
    return tuple(dict.fromkeys([*given, *(turn.rounds[-1].draft.files if turn.rounds else ())]))
