"""The entries of a manager's `select` list."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from moot.core.log.events import By, Reason
from moot.core.model_api import Usage
from moot.core.spec.frozen import freeze, helpful, many, name_of, names


def _target(to: Any) -> Any:
    return names(to) if isinstance(to, list | tuple | set | frozenset) else name_of(to)


@helpful
@dataclass(frozen=True)
class Vote:
    """The `vote` of a rule, which has each member of the rule's group pick one option.

    Args:
        among: The options.
        set: The variable that gets the most common pick, or None if there is a tie.
        early: Whether to drop the remaining turns once they could not change the result.
    """

    among: Sequence[str]
    set: str
    early: bool = False

    def __post_init__(self) -> None:
        freeze(self, among=many(self.among))


@dataclass(frozen=True, kw_only=True)
class Decision:
    """The arguments that `select.rule` and `Choice` both take.

    Args:
        together: A group of members who speak at once, in place of `to`.
        wait: How many of the group's answers are enough.
        timeout: How many seconds the group has. Turns that are not done by then are dropped.
        vote: A `select.vote`, in which each member of the group picks an option.
        cue: What the manager asks of whoever speaks next.
        join: Members to bring into the chat.
        leave: Members to take out of the chat.
        set: New values for the chat's variables.
    """

    together: Sequence[str] = ()
    wait: int | Literal["all"] = "all"
    timeout: float | None = None
    vote: Vote | Mapping[str, Any] | None = None
    cue: str = ""
    join: Sequence[str] = ()
    leave: Sequence[str] = ()
    set: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        vote = Vote(**self.vote) if isinstance(self.vote, Mapping) else self.vote
        freeze(self, together=names(self.together), join=names(self.join), leave=names(self.leave), vote=vote)


@dataclass(frozen=True)
class Choice(Decision):
    """What your function in `select` returns when it has more to say than a name.

    It also takes the decision arguments `together`, `wait`, `timeout`, `vote`, `cue`, `join`, `leave` and `set`.

    Args:
        to: A member's name, `"user"` or `"end"`. A list narrows the choice to those members, and None leaves it to the
            next entry of `select`.
        why: The reason, which is shown with the decision.
        each: A list. The member `to` takes one turn for each item, and the turns run at once.
        by: The way of choosing that the decision is recorded under, if your function follows a built-in one.
        reason: The stop reason to record, if your function ends the chat at a limit.
        raw: The answers of a model that your function asked by itself, in order.
        usage: The `Usage` of those calls.
        seconds: How long those calls took.
    """

    to: str | Sequence[str] | None = None
    why: str = ""
    _: KW_ONLY
    each: Sequence[Any] | None = None
    by: By = "function"
    reason: Reason = "end"
    raw: Sequence[str] = ()
    usage: Usage | None = None
    seconds: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        freeze(self, to=_target(self.to), raw=many(self.raw))


@helpful
@dataclass(frozen=True, kw_only=True)
class Rule(Decision):
    """Chooses the next speaker when its conditions hold. If it has several conditions, all must hold.

    It also takes the decision arguments `together`, `wait`, `timeout`, `vote`, `cue`, `join`, `leave` and `set`.

    Args:
        after: The last speaker must be one of these.
        contains: The last message must contain one of these phrases.
        said_by: Makes `contains` read this speaker's latest message, in place of the last message.
        when: A CEL expression over `vars`, `last` and `turn` that must be true.
        to: A member, `"user"` or `"end"`. A list narrows the choice to those members.
        each: A CEL expression that gives a list. The member `to` takes one turn for each item, and the turns run at
            once.
    """

    after: Sequence[str] = ()
    contains: Sequence[str] = ()
    said_by: str | None = None
    when: str | None = None
    to: str | Sequence[str] | None = None
    each: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        freeze(self, after=names(self.after), contains=many(self.contains), said_by=name_of(self.said_by))
        freeze(self, to=_target(self.to))


@helpful
@dataclass(frozen=True, kw_only=True)
class Auto:
    """Asks the manager's model who should speak next.

    Args:
        may: What the model may answer besides one member's name: `"done"` to end the chat, `"user"` to ask the user,
            and `"together"` to name several members. The default is `"done"`, unless there is a stop rule other than a
            budget.
        ahead: Whether to call the likeliest member's model while the choice is being made. That reply is dropped if
            another member is chosen.
    """

    may: Sequence[str] | None = None
    ahead: bool = False

    def __post_init__(self) -> None:
        freeze(self, may=None if self.may is None else many(self.may))


@helpful
@dataclass(frozen=True, kw_only=True)
class Learned:
    """Chooses on this machine when it is sure, having learned from the choices of `auto` and of people.

    As the last entry of `select`, it chooses even when it is unsure.

    Args:
        model: The repository or the folder of an embedding model.
        shadow: Whether it only records what it would have chosen.
    """

    model: str = "Xenova/all-MiniLM-L6-v2"
    shadow: bool = False


@dataclass(frozen=True)
class Mention:
    """Chooses the member whom the last message addresses as `@name`, if there is just one who may speak."""


@dataclass(frozen=True)
class RoundRobin:
    """Chooses the next member who may speak, in the order in which the members are listed."""


@dataclass(frozen=True)
class Random:
    """Draws one of the members who may speak.

    Args:
        seed: A number that makes the draws the same in every chat.
    """

    seed: int | None = None


@dataclass(frozen=True)
class Manual:
    """Waits for a person to pick the next speaker, or to write new instructions."""


@dataclass(frozen=True)
class Graph:
    """Has each member speak as soon as the members that it `needs` have spoken.

    A member is sent the messages of the user, and of the members that lead up to it.
    """


@helpful
@dataclass(frozen=True, kw_only=True)
class Plan:
    """Has the manager's model write a plan, whose steps run as soon as the steps that they need are done.

    The model is asked again when the steps are over, or when one fails.

    Args:
        review: Whether a person must approve each plan.
        max_revisions: How many times the plan may be revised for one question.
    """

    review: bool = False
    max_revisions: int = 3


SelectorFunction = Callable[..., Any]  # (chat, candidates) -> name, list, None or Choice; sync or async
Selector = Rule | Auto | Learned | Mention | RoundRobin | Random | Manual | Graph | Plan | SelectorFunction

BY_NAME: Mapping[str, Callable[[], Selector]] = {
    "auto": Auto,
    "learned": Learned,
    "mention": Mention,
    "round_robin": RoundRobin,
    "random": Random,
    "manual": Manual,
    "graph": Graph,
    "plan": Plan,
}


def kind_of(entry: object) -> str:
    """A function's name, or a built-in entry's kind."""
    return getattr(entry, "__name__", None) or type(entry).__name__.lower()


KINDS = (Rule, Auto, Learned, Mention, RoundRobin, Random, Manual, Graph, Plan)
