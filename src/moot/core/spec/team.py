"""A team's definition: frozen data that any number of chats share."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any, Literal

from moot.core.errors import InputError
from moot.core.log.events import Started
from moot.core.names import END, USER
from moot.core.spec import stop_rules as rules
from moot.core.spec.frozen import freeze, helpful, many, name_of, names
from moot.core.spec.members import Agent, Function, Member, Tool
from moot.core.spec.model import ModelLike
from moot.core.spec.selectors import BY_NAME, Auto, Graph, Learned, Plan, Selector
from moot.core.text.words import keyword

TOGETHER = "together"
Otherwise = Literal["round_robin", "end", "user"]
LiveObjects = Mapping[str, Any] | Callable[..., Any]  # or a function (chat) that returns or yields them, for each run


class _Unset(tuple[Auto]):
    """The default of `select`, which can be told from an `auto` that was asked for."""


@helpful
@dataclass(frozen=True, eq=False, kw_only=True)
class Manager:
    """The settings that say who speaks next in a team, and when its chat ends.

    Args:
        select: One way to choose a speaker, or a list that is tried in order. Each comes from `moot.select`, is the
            name of one such as `"round_robin"`, or is a function `(chat, candidates)`. The default is `auto`, unless
            the manager's model is the default `local` one.
        stop: One stop rule, or a list in which any rule ends the chat. Each comes from `moot.stop`, or is a function
            `(chat)` that returns True to stop.
        first: The member who takes the opening turn.
        otherwise: What happens when nothing in `select` decides: `"round_robin"`, `"end"` or `"user"`. The default is
            `"round_robin"` if `select` has `auto`, and `"end"` if it does not.
        transitions: A mapping from each speaker to those who may speak next. Anyone may follow a speaker who has no
            entry.
        repeat: Whether a member may speak twice in a row, or a list of the members who may.
        answer: The member whose latest message is the chat's answer.
        max_turns: The most turns that members may take after the user last wrote. None means no limit.
        max_parallel: The most turns that may run at once.
        stall: Whether to redirect a chat that makes no progress, and to stop it if that does not help.
        introductions: Whether members are told who the other members are.
        clear_history: Whether a person may write `clear history` to hide earlier messages from the members.
        name: The manager's own name.
        description: The manager's own description.
        instructions: Your guidance for the model that chooses speakers or writes plans.
        model: The model that chooses or plans. The default is the team's.
        retries: How many more times that model is asked after an answer that cannot be used.
        window: How many recent messages that model reads.
        summarize: Whether that model gets a summary of the earlier messages, as for an `Agent`.
    """

    select: Any = field(default_factory=lambda: _Unset([Auto()]))
    stop: Any = ()
    first: str | None = None
    otherwise: Otherwise | None = None
    transitions: Mapping[str, Sequence[str]] = field(default_factory=dict)
    repeat: bool | Sequence[str] = True
    answer: str | None = None
    max_turns: int | None = 20
    max_parallel: int = 100
    stall: bool = True
    introductions: bool = False
    clear_history: bool = False
    name: str = "manager"
    description: str = ""
    instructions: str = ""
    model: ModelLike | None = None
    retries: int = 2
    window: int = 16
    summarize: bool | None = None
    selectors: tuple[Selector, ...] = field(init=False, repr=False)
    stop_rules: tuple[rules.StopRule, ...] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        freeze(
            self,
            selectors=tuple(map(_selector, many(self.select))),
            stop_rules=many(self.stop),
            first=name_of(self.first),
            answer=name_of(self.answer),
            transitions={name_of(speaker): names(after) for speaker, after in self.transitions.items()},
            repeat=self.repeat if isinstance(self.repeat, bool) else names(self.repeat),
        )

    @property
    def select_is_unset(self) -> bool:
        return isinstance(self.select, _Unset)

    @cached_property
    def has_auto(self) -> bool:
        return any(isinstance(entry, Auto) for entry in self.selectors)

    @cached_property
    def has_graph(self) -> bool:
        return any(isinstance(entry, Graph) for entry in self.selectors)

    @cached_property
    def plan(self) -> Plan | None:
        return next((entry for entry in self.selectors if isinstance(entry, Plan)), None)

    @cached_property
    def overlaps(self) -> bool:
        """Whether it may choose while other turns are open."""
        return self.has_graph or self.plan is not None

    @cached_property
    def has_functions(self) -> bool:
        return any(map(callable, self.selectors))

    @cached_property
    def learned(self) -> Learned | None:
        return next((entry for entry in self.selectors if isinstance(entry, Learned)), None)

    @cached_property
    def stop_leaves(self) -> tuple[rules.StopRule, ...]:
        return tuple(rule for _, rule in rules.leaves(self.stop_rules))

    @cached_property
    def budgets(self) -> tuple[rules.Budget, ...]:
        """Those that are no part of an `all`. The whole chat's come first, as another message would not help."""
        budgets = (rule for rule in self.stop_rules if isinstance(rule, rules.Budget))
        return tuple(sorted(budgets, key=lambda rule: rule.per == "message"))

    @cached_property
    def stop_words(self) -> tuple[str, ...]:
        return tuple(word for rule in self.stop_leaves if isinstance(rule, rules.Says) for word in rule.words)

    def stop_words_of(self, member: Member) -> tuple[str, ...]:
        """Those that count when this member gives them."""
        says = [rule for rule in self.stop_leaves if isinstance(rule, rules.Says) and rule.binds(member.name, member)]
        return tuple(word for rule in says for word in rule.words)

    @cached_property
    def timed(self) -> bool:
        return any(isinstance(rule, rules.Seconds) for rule in self.stop_leaves)

    def otherwise_after(self, speaker: str) -> str | None:
        """What happens when nothing decides. None is the default end, which may be a dead end."""
        following = set(self.transitions.get(speaker, ()))
        if following and following <= {USER, END}:  # the graph itself says where the floor goes
            return self.otherwise if self.otherwise in (USER, END) else USER if USER in following else END
        return self.otherwise or ("round_robin" if self.has_auto else None)

    def may(self, auto: Auto) -> Sequence[str]:
        """The model's answers that name no member. It may end a chat that no rule on content would end."""
        if auto.may is not None and auto.may != (TOGETHER,):
            return tuple(answer for answer in auto.may if answer != TOGETHER)
        return ("done",) if all(isinstance(rule, rules.Budget) for rule in self.stop_leaves) else ()


def _selector(entry: Any) -> Any:
    known = BY_NAME.get(keyword(entry)) if isinstance(entry, str) else None
    if known or entry in BY_NAME.values():
        return (known or entry)()
    return entry


@dataclass(frozen=True)
class Source:
    """Where a team came from, recorded with each of its chats: its file, or a reference such as /srv/app.py:team."""

    path: str | None = None
    text: str | None = field(default=None, repr=False)
    digest: str | None = None
    require_same_team: Callable[[Started], None] | None = field(default=None, repr=False, compare=False)
    model: str | None = None  # replaces the models that it names


@dataclass(frozen=True, eq=False)
class TeamSpec(Member):
    """Members and their manager. A team can itself be a member of another."""

    name: str = field(default="team", kw_only=True)
    members: Sequence[Member | Callable[..., Any]]
    manager: Manager = field(default_factory=Manager)
    _: KW_ONLY
    instructions: str = ""
    model: ModelLike | None = None
    models: Mapping[str, ModelLike] = field(default_factory=dict)
    variables: Mapping[str, Any] = field(default_factory=dict)
    secrets: Mapping[str, str] = field(default_factory=dict)  # name -> environment variable
    resources: LiveObjects = field(default_factory=dict, repr=False)  # for tools; never logged
    on_wait: Callable[..., Any] | None = None  # (chat, wait), when a chat begins to wait for a person
    source: Source | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        members = tuple(
            Function(getattr(m, "__name__", type(m).__name__), m) if callable(m) else m for m in many(self.members)
        )
        freeze(self, members=members, variables=copy.deepcopy(dict(self.variables)), models=dict(self.models))

    @cached_property
    def roster(self) -> Mapping[str, Member]:
        return {member.name: member for member in self.members if isinstance(member, Member)}

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.roster)

    @cached_property
    def speakers(self) -> tuple[str, ...]:
        """Every name that may label a message."""
        return (*self.names, self.manager.name, USER)

    @cached_property
    def standing_by(self) -> frozenset[str]:
        return frozenset(name for name, member in self.roster.items() if member.standby)

    @cached_property
    def ancestors(self) -> Mapping[str, frozenset[str]]:
        """All that each member needs, directly or not, with each member after those. Raises CycleError."""
        found: dict[str, frozenset[str]] = {}
        needs = {name: [str(one) for one in member.needs if one in self.roster] for name, member in self.roster.items()}
        for name in TopologicalSorter(needs).static_order():
            found[name] = frozenset(needs[name]).union(*(found[one] for one in needs[name]))
        return found

    @cached_property
    def tool_teams(self) -> Mapping[Tool, TeamSpec]:
        """The teams that its agents call as tools."""
        tools = (tool for member in self.roster.values() if isinstance(member, Agent) for tool in member.tools)
        return {tool: tool.function for tool in tools if isinstance(tool, Tool) and isinstance(tool.function, TeamSpec)}

    @property
    def inner_teams(self) -> list[TeamSpec]:
        return [*(member for member in self.roster.values() if isinstance(member, TeamSpec)), *self.tool_teams.values()]

    @property
    def about(self) -> str:
        return self.description or f"A team of {', '.join(self.names)}."

    def require_own(self, started: Started) -> None:
        """Refuses another team's chat. One who names another file has chosen, and needs only a member in common."""
        if self.source and self.source.require_same_team and self.source.path == started.path:
            if self.source.digest != started.digest:
                self.source.require_same_team(started)
        elif started.members and set(started.members).isdisjoint(self.names):
            fix = "go on with that team, or start a new chat"
            raise InputError(f"chat '{started.id}' belongs to a team with other members, '{started.team}'; {fix}")
