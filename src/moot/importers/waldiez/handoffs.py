"""A member's connections: handoffs that its model may make, conditions on variables, and its nested chat."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from moot.core import limits
from moot.importers.draft import Entry, present
from moot.importers.names import Names
from moot.importers.source import Record
from moot.importers.waldiez.expressions import UntranslatableError, both, translate
from moot.importers.waldiez.flow import Agent, Link
from moot.importers.waldiez.members import Members
from moot.importers.waldiez.nested import Step, nested_team
from moot.importers.waldiez.tools import HANDOFF_TURN

_FIELDS = {
    "stringllm": "prompt",
    "contextstrllm": "contextStr",
    "stringcontext": "variableName",
    "expressioncontext": "expression",
}
_NESTED = "nested-chat"
_BY_TOOL = f"vars.{HANDOFF_TURN} == turn"


@dataclass
class Exits:
    offers: list[tuple[str, str, str | None]] = field(default_factory=list)  # to whom, on what grounds, while what
    conditions: list[tuple[str, str]] = field(default_factory=list)  # to whom, when
    nested: dict[str, Entry] = field(default_factory=dict)  # its nested chat, by name


def exits_of(members: Members, agent: Agent, names: Names) -> Exits:
    flow, exits = members.flow, Exits()
    outgoing = [link for link in flow.links if link.source is agent and link.target is not flow.manager]
    ways = [
        (link.id, link.target.name, link.data)
        for link in outgoing
        if link.target in flow.members or link.target is flow.user
    ]
    outside = [link for link in outgoing if link.target not in flow.members and link.target is not flow.user]
    steps, trigger = _nested_chat(members, agent, outside)
    if steps and (team := nested_team(members, agent, steps)):
        name = names.claim(f"{agent.name}_nested")
        exits.nested[name] = team
        ways.append((_NESTED, name, trigger))
    priority = agent.data.texts("handoffs")
    for _, to, data in sorted(ways, key=lambda way: priority.index(way[0]) if way[0] in priority else len(priority)):
        subject = f"{agent.name} -> {to}"
        try:
            _add(members, exits, agent, subject, to, data)
        except UntranslatableError as error:
            members.draft.dropped(subject, f"the handoff, whose condition {error}")
    return exits


def _nested_chat(members: Members, agent: Agent, outside: list[Link]) -> tuple[list[Step], Record]:
    """Its steps, and the record that has its condition."""
    chats = agent.data.records("nestedChats")
    links = {link.id: link for link in members.flow.links} if chats else {}
    trigger = next((link.data for link in outside if _condition(link.data)[1]), Record())
    for item in chats:
        listed = [message for message in item.records("messages") if message.text("id") in links]
        if listed and item.items("triggeredBy"):
            steps = [Step(links[message.text("id")], message.flag("isReply")) for message in listed]
            return steps, item if _condition(item)[1] or not trigger else trigger
    return [Step(link) for link in outside], trigger


def _condition(data: Record) -> tuple[str, str]:
    condition = data.record("condition")
    kind = condition.word("conditionType") or "stringllm"
    return kind, condition.text(_FIELDS.get(kind, "prompt"))


def _add(members: Members, exits: Exits, agent: Agent, subject: str, to: str, data: Record) -> None:
    draft, (kind, text), available = members.draft, _condition(data), data.record("available")
    gate = None
    if available.word("type") in ("string", "expression") and available.text("value"):
        gate = _test(members, subject, available.text("value"), bare=available.word("type") == "string")
    if not text and not gate:
        draft.dropped(subject, "the connection has no condition, so it does nothing in Waldiez either")
    elif kind in ("stringcontext", "expressioncontext"):
        test = _test(members, subject, text, bare=kind == "stringcontext") if text else None
        exits.conditions.append((to, str(both(gate, test))))
        draft.kept("conditions on variables", subject)
    elif members.kind(agent) != "agent":
        draft.dropped(subject, f"the handoff, as {agent.name} has no model to judge its condition")
    else:
        exits.offers.append((to, text, gate))
        draft.kept("handoffs", subject)
        if kind == "contextstrllm":
            draft.changed(subject, "the {slots} in its condition are shown to the model as typed")


def _test(members: Members, subject: str, text: str, *, bare: bool) -> str:
    name = re.fullmatch(r"\$?\{\s*(\w+)\s*\}|(\w+)", text)
    if bare and name and name[1]:
        members.draft.changed(subject, f"'{text}' is read as the variable {name[1]}; Waldiez never finds it")
    expression = f"${{{name[1] or name[2]}}}" if bare and name else text
    if len(expression) > limits.EXPRESSION_CHARS // 10:
        raise UntranslatableError("is too long")
    try:
        return translate(expression, members.variables, members.draft.secrets)
    except UntranslatableError as error:
        raise UntranslatableError(f"'{text}' {error}") from None


def handoffs(members: Members, agent: Agent, exits: Exits) -> list[Entry | str]:
    """One for each target. A target that only its tools name is closed to the model."""
    tools = members.tools.of(agent) if members.kind(agent) == "agent" else []
    by_tools = [to for tool in tools for to in members.tools.targets(tool) if to != agent.name]
    entries: list[Entry | str] = []
    for to in dict.fromkeys([*(offer[0] for offer in exits.offers), *by_tools]):
        offers = [offer for offer in exits.offers if offer[0] == to]
        gates = [gate for _, _, gate in offers] + [_BY_TOOL] * (to in by_tools)
        when = None if None in gates else " || ".join(dict.fromkeys(map(str, gates)))
        grounds = " Or: ".join(dict.fromkeys(text for _, text, _ in offers if text))
        if to in by_tools:
            members.variables[HANDOFF_TURN] = -1
            members.draft.kept("handoffs by tools", f"{agent.name} -> {to}")
        entry = present(to=to, description=grounds if offers else "Never call this: your other tools do.", when=when)
        entries.append(entry if len(entry) > 1 else to)
    return entries
