"""What can happen in a chat. The log of these events is the chat, and the stored format.

A field may be added if it has a default. None may be renamed or removed. A field or a type that is not known here
comes from a later version, and its chat is refused: to pass over it could be to misread the chat.
"""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct

from moot.core.attachments import Attachment
from moot.core.log.inputs import Input
from moot.core.model_api import CallDetails, Private, ToolCall, Usage

By = Literal[
    "first", "handoff", "rule", "mention", "only", "auto", "learned", "round_robin", "random", "manual", "function",
    "stall", "otherwise", "resumed", "graph", "plan",
]  # fmt: skip
Per = Literal["chat", "message"]  # what a budget covers: the whole chat, or all since the user last wrote
Reason = Literal[
    "says", "after", "when", "function", "done", "end",
    "max_turns", "budget", "stalled", "dead_end", "cut_short", "no_answer", "cancelled", "error",
]  # fmt: skip
Need = Literal["reply", "pick", "approval", "outcome"]
COMPLETE: frozenset[Reason] = frozenset({"says", "after", "when", "function", "done", "end"})
CIRCLING = "going in circles: "  # starts the note, in a decision's `passed`, of why its speaker has a cue about that
HALTED: frozenset[Reason] = frozenset({"cancelled", "error"})


def _tag(class_name: str) -> str:
    return "".join(f"_{c.lower()}" if c.isupper() else c for c in class_name).lstrip("_")


class Event(Struct, frozen=True, gc=False, omit_defaults=True, forbid_unknown_fields=True, tag_field="type", tag=_tag):
    """Events form no cycles, so the garbage collector is spared a long chat's."""

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)


class InTurn(Event, frozen=True, kw_only=True):
    """`turn_id` names the turn that it belongs to, where several can be open. Otherwise it is 0."""

    turn_id: int = 0


class Started(Event, frozen=True):
    """Opens every log. `path`, `definition` and `digest` describe the team's file, if it has one.

    `model` replaces the file's models. A chat that a server or its workers look after has an `origin`, the role of
    whoever started it, and may have a `max_wait`: the seconds after which a wait for a person cancels it.
    """

    id: str
    team: str
    at: float
    seed: int
    members: tuple[str, ...] = ()
    variables: dict[str, Any] = {}
    path: str | None = None
    definition: str | None = None
    digest: str | None = None
    forked_from: tuple[str, int] | None = None
    dry_run: bool = False
    model: str | None = None
    origin: str | None = None
    max_wait: float | None = None
    owner: str | None = None
    comparison: bool = False  # it is a comparison's run, or a question to its judge


class Chosen(InTurn, frozen=True):
    """A decision: `speaker` (a member, `user` or `end`) has the floor for `turn`.

    With a `turn_id`, `turn` is the place that its message is expected to take, and it may take an earlier or later one.
    """

    turn: int
    speaker: str
    by: By
    why: str
    candidates: tuple[str, ...] = ()
    excluded: dict[str, str] = {}  # name -> why it could not be chosen
    passed: tuple[str, ...] = ()  # what earlier entries did, in order
    raw: tuple[str, ...] = ()  # each answer of the manager's model
    retries: int = 0
    seconds: float = 0.0
    usage: Usage = Usage()
    fallback: bool = False  # the manager's model was asked and did not decide
    cue: str = ""  # what the manager tells the speaker
    group: int = 0  # the `turn_id` of its group's first turn
    item: Any = None  # its part of a list, under `each`
    among: tuple[str, ...] = ()  # what it is to pick from, in a vote
    sees: tuple[str, ...] | None = None  # the other members whose messages it reads, in a graph
    senders: tuple[str, ...] = ()  # in a graph, those after whom a rule or a handoff sent the floor to it
    step: str | None = None  # the id of the plan's step that it takes

    @property
    def circling(self) -> str | None:
        return next((note for note in self.passed if note.startswith(CIRCLING)), None)


class Step(Struct, frozen=True, omit_defaults=True):
    """`member` is asked `cue`, once the steps whose ids it `needs` are done."""

    id: str
    member: str
    cue: str
    needs: tuple[str, ...] = ()


class Planned(Event, frozen=True):
    """The manager's model wrote a plan, which replaces any other. With `review`, a person must approve it first."""

    steps: tuple[Step, ...]
    why: str
    known: str = ""  # the model's notes of what has been found so far
    review: bool = False
    raw: tuple[str, ...] = ()  # each answer of the manager's model
    stall: str = ""  # how the chat was going in circles, if the model was asked for another way


class Reviewed(Event, frozen=True):
    """A person approved the plan, or sent it back and said `why`."""

    approved: bool
    why: str = ""
    by: str | None = None
    at: float | None = None


class Grouped(Event, frozen=True):
    """The `size` decisions that follow open turns at once. Their messages join the transcript together, in order."""

    group: int
    size: int
    wait: int | None = None  # how many messages are enough
    timeout: float | None = None
    vote: str | None = None  # the variable that their vote sets
    early: bool = False  # the vote ends once its result cannot change


class Passed(Event, frozen=True):
    """The `select` entry at index `entry` did something short of deciding."""

    entry: int
    why: str
    narrowed: tuple[str, ...] | None = None
    raw: tuple[str, ...] = ()
    fallback: bool = False
    guess: str | None = None  # whom it would have chosen
    needed: bool = False  # the chat is not complete without what it could not start
    kind: str = ""  # what stood at that index, in case the team is edited


class Misread(Event, frozen=True):
    """The manager's model gave an answer that could not be used, and will be asked again."""

    raw: str
    problem: str


class Checksums(Struct, frozen=True, gc=False, array_like=True):
    """Of a prompt's parts, less what an MCP server adds to them."""

    instructions: int
    tools: int
    conversation: int


class ModelCalled(InTurn, frozen=True):
    """One attempt at a model call. `member` is None for the manager's."""

    member: str | None
    model: str
    usage: Usage
    seconds: float
    error: str | None = None
    wasted: bool = False  # made ahead of a choice that went another way
    details: CallDetails | None = None
    via: str | None = None  # the id of the tool call in which a nested team made it
    prompt: Checksums | None = None  # of a call for a reply, a choice or a plan
    inner: int = 0  # tells a nested team's calls apart; the attempts at one call have the same


class Drafted(InTurn, frozen=True):
    """One reply within a turn. Unless it calls tools or is sent back, it becomes the turn's message."""

    speaker: str
    text: str
    tool_calls: tuple[ToolCall, ...] = ()
    handoff: str | None = None
    data: Any = None
    truncated: bool = False
    private: Private | None = None
    context: int = 0  # fingerprint of the prompt's start, to which `private` is bound
    cause: str | None = None  # why it is `truncated`, if not for the model's limit on output tokens
    trimmed: bool = False  # something was left out of its prompt
    dropped: str = ""  # what the model also wrote: words under another's label, or tool calls that were cut off
    files: tuple[Attachment, ...] = ()


class SentBack(InTurn, frozen=True):
    """The manager tells the speaker why its reply cannot stand, and lets it try again."""

    speaker: str
    why: str


class Doubted(InTurn, frozen=True):
    """The reply may or may not mean one of these stop words or handoffs, so the manager asks its speaker privately."""

    speaker: str
    question: str
    stop_words: tuple[str, ...] = ()
    handoffs: tuple[str, ...] = ()
    among: tuple[str, ...] = ()  # or: it is unclear which of these it votes for


class Clarified(InTurn, frozen=True):
    """The speaker's reply to that question, and what it plainly confirms."""

    speaker: str
    text: str
    stop_word: str | None = None
    handoff: str | None = None
    vote: str | None = None


class Delegated(InTurn, frozen=True):
    """The nested team `speaker` takes its turn in the chat with id `chat`, whose log has `since` events so far."""

    speaker: str
    chat: str
    since: int = 0
    via: str | None = None  # or: `speaker` is an agent, and this call of its is to a team


class Dispatched(InTurn, frozen=True):
    """The remote agent `speaker` is about to be sent the message with this id; or, with a `task`, has taken it."""

    speaker: str
    message: str
    task: str = ""
    failed: bool = False  # the message was refused, or its task came to nothing


class ToolStarted(InTurn, frozen=True):
    speaker: str
    call: ToolCall


class ToolWithheld(InTurn, frozen=True):
    """The chat was cancelled after this call's start was logged, but before the tool was called."""

    call_id: str


class ToolFinished(InTurn, frozen=True):
    speaker: str
    call_id: str
    name: str
    result: str
    error: bool = False
    handoff: str | None = None
    seconds: float = 0.0
    shared: bool = False
    files: tuple[Attachment, ...] = ()
    shown: str | None = None  # the part that models are given, if the result is too long for them
    handle: str | None = None  # by which they can read on


class Said(InTurn, frozen=True):
    """A message. `shown` is what other members read, where that differs from `text`."""

    turn: int
    speaker: str
    text: str
    shown: str | None = None
    handoff: str | None = None
    answer: bool | str = False  # True: the text is the chat's answer so far; a string: this part of it is
    idle: bool = False  # it adds nothing
    unprompted: bool = False  # a person wrote without being chosen
    data: Any = None
    error: str | None = None  # why the member was skipped
    at: float | None = None  # seconds since 1970; the first release logged none
    truncated: bool = False  # the turn did not finish
    cause: str | None = None  # why not
    trimmed: bool = False  # something was left out of its speaker's prompt
    stop_word: str | None = None  # one that the text left in doubt, and its speaker then confirmed
    whole: tuple[int, int] | None = None  # in a nested team's task, the part that the outer user last wrote
    vote: str | None = None  # what it picked
    code_failed: bool = False  # in an executor's step of a plan: the code failed, or did not run
    beside: bool = False  # in a transcript that was preloaded: it is of one group with the message before
    files: tuple[Attachment, ...] = ()


class Finished(InTurn, frozen=True):
    """A turn with a `turn_id` is over. It is closed, by this `Said` or by `Abandoned`, when its whole group is."""

    said: Said | None = None
    why: str = ""  # it has no message


class Halted(InTurn, frozen=True):
    """A turn with a `turn_id` failed, or ran out of budget. The chat stops for that once the others have done."""

    reason: Reason
    detail: str
    per: Per | None = None


class Ending(Event, frozen=True):
    """The chat will stop for this reason once its open turns are over."""

    reason: Reason
    detail: str
    per: Per | None = None


class Voted(Event, frozen=True):
    """The count of a group's vote. `winner` is None after a tie."""

    group: int
    variable: str
    tally: dict[str, int]
    winner: str | None = None


class Clashed(InTurn, frozen=True):
    """This turn set a variable that another had set to something else, or that its vote sets. It is not taken."""

    variable: str


class Skipped(Event, frozen=True):
    """A member of a graph does not speak this time, and nothing waits for it."""

    member: str
    why: str


class Joined(Event, frozen=True):
    """`member` is a candidate from now on. With `instructions`, it is an agent that the team does not declare."""

    member: str
    by: str
    instructions: str | None = None


class Left(Event, frozen=True):
    member: str
    by: str


class Queued(Event, frozen=True):
    """A person wrote during a turn. The message joins the transcript, as a `Said`, when the turn is over."""

    speaker: str
    text: str
    files: tuple[Attachment, ...] = ()


class Interrupted(InTurn, frozen=True):
    """The turn in progress is to be dropped, once the outcome of each call that it started is known.

    With no `turn_id`, that goes for every turn that has not finished.
    """

    why: str


class Abandoned(InTurn, frozen=True):
    """The turn in progress ends without a message."""

    speaker: str
    why: str


class VariablesSet(InTurn, frozen=True):
    values: dict[str, Any]
    by: str
    updated: tuple[str, ...] = ()  # beside other turns: those whose old value the code had read


class Cleared(Event, frozen=True):
    """A person cleared history: `member` (None: everyone) no longer sees messages before turn `before`."""

    member: str | None
    before: int


class Trimmed(InTurn, frozen=True):
    """A prompt overflowed its model's context, so messages before turn `before` are left out, the task aside.

    `member` is None for the manager. `clip` is the most characters kept of any one message or tool result.
    """

    member: str | None
    before: int
    clip: int | None = None


class Summarized(InTurn, frozen=True):
    """`member` (None: the manager) is sent this in place of the messages before turn `before`, the task aside."""

    member: str | None
    before: int
    text: str
    sees: tuple[str, ...] | None = None  # in a graph or a plan, it is for the turns that read these speakers


class Checked(Event, frozen=True):
    """The stop rules were tested against the last message; those at these positions held."""

    held: tuple[int, ...] = ()
    unevaluated: tuple[str, ...] = ()  # why each `when` that could not be evaluated was not


class Waiting(InTurn, frozen=True):
    """The chat waits `on` a person. For an approval or an unknown outcome, `call` is the tool call in question."""

    on: str
    need: Need
    why: str
    candidates: tuple[str, ...] = ()
    member: str | None = None
    call: ToolCall | None = None
    id: int = 0  # tells this wait from the chat's others
    inner: int | None = None  # the id of the nested team's wait that this passes on
    earlier: tuple[int, ...] = ()  # if it repeats a wait in order to quote a new message, the ids that it has had
    via: str | None = None  # the id of the tool call in which that nested team runs
    remote: bool = False  # `why` is a remote agent's own question

    @property
    def ids(self) -> tuple[int, ...]:
        return (*self.earlier, self.id)


class Paused(Event, frozen=True):
    """Of several open turns, none can go on until a person answers one of their waits."""


class Approved(InTurn, frozen=True):
    """A person let a tool call run, or run again: with these `arguments`, if they changed any."""

    call_id: str
    by: str | None = None  # the first release logged neither this nor `at`
    role: str | None = None
    at: float | None = None
    arguments: str | None = None


class Refused(InTurn, frozen=True):
    """A person kept a tool call from running, or from running again. Its `ToolFinished` follows."""

    call_id: str
    by: str
    role: str | None = None
    at: float | None = None
    why: str = ""


class Relayed(InTurn, frozen=True):
    """What a nested team waited for, to be passed down to it."""

    input: Input
    wait: int
    via: str | None = None


class Elapsed(Event, frozen=True):
    """The chat has now run for `seconds` in all, waiting aside."""

    seconds: float


class Stopped(Event, frozen=True):
    """`member` is the one who speaks again if a `cut_short` or `no_answer` chat is resumed.

    `per` says which kind of budget ran out: that of the whole chat, or that of one message.
    """

    reason: Reason
    detail: str
    member: str | None = None
    per: Per | None = None

    @property
    def complete(self) -> bool:
        return self.reason in COMPLETE


class Resumed(Event, frozen=True):
    """A stopped chat goes on."""


Logged = (
    Started | Chosen | Passed | Misread | ModelCalled | Drafted | SentBack | ToolStarted | ToolFinished | Said
    | Abandoned | VariablesSet | Cleared | Trimmed | Checked | Waiting | Approved | Relayed | Elapsed | Stopped
    | Resumed | ToolWithheld | Doubted | Clarified | Delegated | Queued | Interrupted | Grouped | Finished | Halted
    | Voted | Clashed | Skipped | Joined | Left | Paused | Ending | Planned | Reviewed | Refused | Summarized
    | Dispatched
)  # fmt: skip


# The rest reach listeners and are never logged.


class Token(InTurn, frozen=True):
    """A piece of the reply that `speaker` is writing for `turn`."""

    turn: int
    speaker: str
    text: str


class Discard(InTurn, frozen=True):
    """The tokens shown since this turn's last `Drafted` or `Chosen` belong to an attempt that failed."""

    turn: int
    speaker: str


class Inner(InTurn, frozen=True):
    """An event of the nested team `member`, whose own log is the chat with id `chat`."""

    member: str
    chat: str
    event: Heard


Live = Token | Discard | Inner
Heard = Logged | Live
