"""Finds the credentials in a team file's text, so that it can be stored or shown without them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from moot.core.text.credentials import LIKELY, SECRET_WORD, names_a_variable, replaced, spans_of
from moot.core.text.words import Extent, keyword
from moot.teamfile.document import parsed
from moot.teamfile.nodes import Node, UnreadableError

_CREDENTIAL = re.compile(rf"{SECRET_WORD}$", re.IGNORECASE)
_FLAG = re.compile(rf"-[\w-]*{SECRET_WORD}|--header|-H", re.IGNORECASE)
_SETTING = re.compile(
    rf"(?:{SECRET_WORD}|headers|secrets|(?P<variable>env)|\bx-[\w-]{{1,60}})[\"']?:[ \t]*(?P<value>.*)", re.IGNORECASE
)
_LISTED_FLAG = re.compile(
    rf"(?<![\w-])(?:-[\w-]{{0,40}}{SECRET_WORD}|--header|(?-i:-H))[\"']?(?:, *|\n *- +)(.+)", re.IGNORECASE
)
_BEFORE_VALUE = re.compile(r"(?:[&!]\S*\s+)*(?:[|>].*)?")
_NAMED_BY_USER = {"members", "models", "transitions"}
_VARIABLE_NAMES = {"api_key_env", "env", "secrets"}


def credentials(text: str) -> list[Extent]:
    return [*_by_place(text), *spans_of(text, LIKELY)]


def masked(text: str) -> str:
    return replaced_by_line(text, credentials(text))


def scrubbed(sentence: str, also: Iterable[Extent] = ()) -> str:
    """For text that is not YAML, such as a message that may quote some."""
    return replaced_by_line(sentence, [*spans_of(sentence, LIKELY), *also])


def replaced_by_line(text: str, spans: Iterable[Extent], mask: Callable[[str], str] = lambda _: "HIDDEN") -> str:
    """Each line of a span is replaced by itself, so that lines keep their numbers and YAML stays valid."""
    return replaced(text, spans, lambda secret: re.sub(r"\S(?:.*\S)?", lambda line: mask(line[0]), secret))


def _by_place(text: str) -> Iterator[Extent]:
    try:
        root, mistakes = parsed(text)
    except UnreadableError:
        yield from _by_line(text, re.finditer(r".+", text))
        return
    if mistakes:  # the tree lacks a value that was given twice
        yield from _by_line(text, re.finditer(r".+", text))
    values = list(_values(root, "", secret=False))
    yield from (_content(text, node) for node, secret in values if secret)
    # A setting that was commented out is as secret as it was before.
    edges = [0, *(edge for span in sorted({node.span for node, _ in values}) for edge in span), len(text)]
    comment = re.compile(r"#.*")
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        yield from _by_line(text, comment.finditer(text, start, end))


def _by_line(text: str, lines: Iterable[re.Match[str]]) -> Iterator[Extent]:
    """Where there is no tree to ask: the rest of a line that names a credential, and the lines indented under it."""
    under = None
    for line in lines:
        indent = len(line[0]) - len(line[0].lstrip("# \t"))
        if under is not None and indent + line[0].startswith("- ", indent) > under:
            name = re.match(r"- +|[\"']?[\w-]{1,60}[\"']?: +", line[0][indent:])
            yield line.start() + indent + (name.end() if name else 0), line.end()
        elif line[0].strip():
            setting = _SETTING.search(text, *line.span())
            under = indent if setting else None
            if setting and not (setting["variable"] and names_a_variable(setting["value"].strip("\"', "))):
                yield setting.span("value")
            if flag := _LISTED_FLAG.search(text, line.start(), _next_end(text, line.end())):
                yield flag.span(1)


def _next_end(text: str, end: int) -> int:
    return len(text) if (found := text.find("\n", end + 1)) < 0 else found


def _values(node: Node, key: str, *, secret: bool) -> Iterator[tuple[Node, bool]]:
    """Every text in the tree, and whether it is a credential."""
    if isinstance(node.value, str):
        if key in _VARIABLE_NAMES:
            secret = secret or not names_a_variable(node.value)
        yield node, secret and not node.null and node.value.lower() not in ("true", "false")
    elif isinstance(node.value, list):
        flagged = False
        for item in node.value:
            yield from _values(item, key, secret=secret or flagged)
            flagged = isinstance(item.value, str) and bool(_FLAG.fullmatch(item.value))
    else:
        for name, inner in node.value.items():
            if key == "secrets" or key in _NAMED_BY_USER:
                yield from _values(inner, key if key == "secrets" else "", secret=secret)
            else:
                hide = _CREDENTIAL.search(name) if isinstance(inner.value, str) else name.lower().endswith("headers")
                yield from _values(inner, keyword(name), secret=secret or bool(hide) or key == "env")


def _content(text: str, node: Node) -> Extent:
    """A value without its anchor, its quotation marks or the mark that opens a block."""
    before = _BEFORE_VALUE.match(text, *node.span)
    assert before
    start, end = before.end(), node.span[1]
    return (start + 1, end - 1) if start < end and text[start] in "\"'" else (start, end)
