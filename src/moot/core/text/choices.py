"""Reading a choice, of a speaker or in a vote, out of whatever a model wrote."""

from __future__ import annotations

import contextlib
import html
import json
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from moot.core.text import words
from moot.core.text.reasoning import without_reasoning

_LONGEST = 20_000
_MOST_TRIED = 30  # JSON objects, or labels
_KEY = r"(?:next[ _-]?)?(?:speaker|agent|member|role)|next|name|choice|selected|selection|answer|vote|pick|verdict"
_JSON_KEY = re.compile(rf"(?:selected_|chosen_)?(?:{_KEY})", re.IGNORECASE)
_LABELLED = re.compile(
    rf"""(?<![^\W_])(?:{_KEY})["'*_]{{0,3}}[ \t]?[:=>]"""
    rf"""[:*\s"'\[]{{0,8}}([^\n,}}<"]{{1,120}})""",
    re.IGNORECASE,
)
_DISOWNED = re.compile(r"(?:previous|last|current|not (?:my|the))\W*$", re.IGNORECASE)
_NEGATION = re.compile(r"\b(?:not|cannot|never|against|avoid|reject|rule out)\b|n['’]t\b", re.IGNORECASE)
# Whole sentences that can only be a choice. Any other prose may name a member in order to rule them out.
_CHOICE = re.compile(
    r"(?:[^?]*, so |(?:i (?:think|believe|suggest)(?: that)? ))?(?:"
    r"(?:the )?(?P<subject>.+?) (?:should|must|will) (?:go|speak|respond|answer|be)(?: next| now| first)?"
    r"|(?:i(?: would| will|'d|'ll)?|let's) (?:choose|pick|select|vote(?! to | for )|go with|hear from) "
    r"(?:the )?(?P<object>.+?)(?: next)?"
    r"|i(?:'ve| have)? voted? (?:to|for) (?P<voted>.+?)(?: (?:it|th(?:e|is) \w+))?"
    r"|over to (?:the )?(?P<handed>.+?)"
    r"|(?:the )?next (?:speaker |agent |member |role )?(?:is|should be|will be) (?:the )?(?P<next>.+?)"
    r")(?:,? (?:because|since|as|to) .*)?",
    re.IGNORECASE,
)
_LIST_MARK = re.compile(r"^\s*(?:[-*+•]|\d+[.)])\s+(?:\[[xX]\]\s+)?")
_DECORATION = " \t\r\n\"'`*_.,:;!<>()[]{}“”‘’「」@#-。"


class Reading(NamedTuple):
    name: str | None
    why: str = ""
    several: tuple[str, ...] = ()  # when no name stands out


class _Answer(msgspec.Struct):
    next: str
    why: str = ""


_as_asked = msgspec.json.Decoder(_Answer).decode


def _brief(why: str) -> str:
    return words.clip(" ".join(why.split()), 240)


def read_choice(raw: str, members: tuple[str, ...], others: tuple[str, ...]) -> Reading:
    """The member, or one of the `others` answers, that the text settles on.

    `members` is the whole team, so an excluded "senior coder" is never read as the candidate "coder".
    """
    if raw in members:
        return Reading(raw)
    with contextlib.suppress(msgspec.MsgspecError, ValueError, RecursionError):
        if (asked := _as_asked(raw)).next in members:  # what a server that honours the schema sends
            return Reading(members[members.index(asked.next)], _brief(asked.why))  # the log keeps one string a name
    text, options = without_reasoning(raw, anywhere=True)[-_LONGEST:], (*members, *others)
    if answers := list(_json_answers(text)):
        value, why = answers[-1]
        return Reading(exactly(value, options) or _in_prose(_unescaped(value), options, members).name, why)
    text = _unescaped(text)
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("```")]
    alone = _standing_alone(lines, options, members)
    if len(alone) == 1:
        return Reading(alone.pop())
    labels = [
        label
        for label in _LABELLED.finditer(text)
        if not _DISOWNED.search(text[max(0, label.start() - 12) : label.start()])
    ]
    labels.sort(key=lambda label: (not label[0].lower().startswith("next"), -label.start()))
    for label in labels[:_MOST_TRIED]:
        if name := exactly(label[1], options) or _leading(label[1], options):
            return Reading(name)
    return Reading(None, several=tuple(alone)) if alone else _in_prose(text, options, members)


def _standing_alone(lines: list[str], options: tuple[str, ...], members: tuple[str, ...]) -> set[str]:
    """The names that the first and the last line hold by themselves, unless they only head a section or fill a list."""
    if not lines:
        return set()
    is_a_list = sum(bool(_LIST_MARK.match(line)) for line in lines) > 1

    def name_on(line: str) -> str | None:
        if "[ ]" in line or (is_a_list and _LIST_MARK.match(line)):
            return None
        return exactly(line, options) or exactly(_LIST_MARK.sub("", line), options)

    if len(lines) > 1 and name_on(lines[-1]) and _may_rule_out(lines[-2]):
        return set()
    heading = re.match(r"#+ ", lines[0])
    has_sections = heading and any(line.startswith(heading[0]) for line in lines[1:])
    first, last = None if has_sections else name_on(lines[0]), name_on(lines[-1])
    second_thoughts = _chosen_in_sentences("\n".join(lines[1:]), members) if first and not last else set()
    return {name for name in (first, last) if name} | second_thoughts


def _may_rule_out(line: str) -> bool:
    """Whether a line ends in a negated sentence that the next line completes, such as "I can't recommend this:"."""
    sentence = re.split(r"[.!?]\s", line)[-1]
    return sentence.rstrip(" \t*_").endswith(":") and bool(_NEGATION.search(sentence))


def read_several(raw: str, members: tuple[str, ...]) -> tuple[tuple[str, ...], str, str]:
    """The members that a JSON answer lists, with its reason and its cue. No members if one is unknown."""
    for found in reversed(list(_json_objects(without_reasoning(raw, anywhere=True)[-_LONGEST:]))):
        listed: list[Any] = next((found[key] for key in ("together", "next") if isinstance(found.get(key), list)), [])
        names = [exactly(str(name), members) for name in listed]
        why, cue = (text if isinstance(text := found.get(key), str) else "" for key in ("why", "cue"))
        return tuple(dict.fromkeys(name for name in names if name)) if all(names) else (), _brief(why), cue
    return (), "", ""


def says_stuck(raw: str) -> bool:
    if '"stuck"' not in raw or "true" not in raw:  # nearly every answer
        return False
    answers = list(_json_objects(without_reasoning(raw, anywhere=True)[-_LONGEST:]))
    return bool(answers) and answers[-1].get("stuck") is True


def _json_objects(text: str) -> Iterator[dict[str, Any]]:
    decoder, end = json.JSONDecoder(strict=False), 0
    for brace in list(re.finditer(r"\{\s*\"", text))[-_MOST_TRIED:]:
        if brace.start() >= end:
            with contextlib.suppress(ValueError, RecursionError):
                found, end = decoder.raw_decode(text, brace.start())
                yield found


def _json_answers(text: str) -> Iterator[tuple[str, str]]:
    for found in _json_objects(text):
        with contextlib.suppress(RecursionError):
            if (value := _answer_in(found)) is not None:
                yield (
                    value,
                    _brief(next((found[key] for key in ("why", "reason") if isinstance(found.get(key), str)), "")),
                )


def _answer_in(found: Any) -> str | None:
    if isinstance(found, list) and len(found) == 1:
        return _answer_in(found[0])
    if not isinstance(found, dict):
        return found if isinstance(found, str) else None
    keys = sorted((key for key in found if _JSON_KEY.fullmatch(key)), key=lambda key: "next" not in key.lower())
    return (_answer_in(found[keys[0]]) or "") if keys else None


def _unescaped(text: str) -> str:
    text = re.sub(r"&#?\w{1,32};?", lambda entity: html.unescape(entity[0]), text)  # it raises on a very long number
    text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), text)
    return re.sub(r"\\([^\w\s]|_)", r"\1", text).replace("\\n", "\n")


def _bare(text: str) -> str:
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", text).casefold())


@lru_cache(maxsize=256)
def _by_spelling(options: tuple[str, ...]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name in options:
        names.setdefault(_bare(name).strip(_DECORATION.replace("#", "")), []).append(name)
    return names


def exactly(text: str, options: tuple[str, ...]) -> str | None:
    if text.strip() in options:
        return text.strip()
    wanted = _bare(text).lstrip(_DECORATION).rstrip(_DECORATION.replace("#", ""))
    matches = _by_spelling(options).get(wanted, []) if wanted else []
    return matches[0] if len(matches) == 1 else None


def _leading(text: str, options: tuple[str, ...]) -> str | None:
    """An answer that is the first sentence, or that its reason follows, unless the text closes on another."""
    first = exactly(re.split(r"[.。](?!\w)| [(–—-]|,? (?:because|since) ", text.strip(), maxsplit=1)[0], options)
    closing = exactly(re.split(r"[,:.] ", text[-200:])[-1], options)
    return first if closing in (None, first) else None


def _chosen_in_sentences(text: str, members: tuple[str, ...]) -> set[str]:
    sentences = [one.strip(" *.!") for one in re.split(r"(?<=[.!?])\s+|\n", text)[-_MOST_TRIED:]]
    choices = (_CHOICE.fullmatch(one) for one in sentences if len(one) < 400 and "?" not in one)
    return {name for one in choices if one and (name := exactly("".join(one.groups("")), members))}


def _in_prose(text: str, options: tuple[str, ...], members: tuple[str, ...]) -> Reading:
    chosen = _chosen_in_sentences(text, members)
    if name := chosen.pop() if len(chosen) == 1 else None if chosen else _leading(text, options):
        return Reading(name)
    # Prose speaks of "the user" all the time without choosing them.
    named = tuple(dict.fromkeys(hit[0] for hit in words.finder(members).within(text) if hit[0] != "user"))
    return Reading(None, several=named if len(named) > 1 else ())
