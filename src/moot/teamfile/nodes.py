"""YAML or JSON as a tree that keeps each value's line and spelling. What a value means is left to its reader."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

DEPTH = 64
VALUES = 50_000  # with aliases expanded
_CHARS_A_VALUE = 200  # so that aliases cannot multiply a long text either

_YAML_TAG = "tag:yaml.org,2002:"
_HARMLESS_TAGS = {_YAML_TAG + name for name in ("str", "int", "float", "bool", "null", "seq", "map", "merge")}
_NO_BREAK = "replace the no-break spaces (U+00A0) with ordinary ones"
# What pasted text brings with it, found by looking at the lines up to a syntax error.
_PASTED = {
    r"^ *\xa0|:\xa0": _NO_BREAK,
    r"^```": "remove the ``` lines around it",
    r"^[\s{]*/[/*]": "start a comment with #",
}
_ADVICE = {
    "'\\t'": "indent with spaces, not tabs",
    "mapping values are not allowed": "check the indentation, and put text that holds ': ' in quotes",
    "could not find expected ':'": "write `key: value`, with a space after the colon",
    "escape": "put text that holds a backslash in single quotes",
    "quoted scalar": "close the quotation mark",
    "flow": "check commas and closing brackets, and put text that holds [ ] { } or a comma in quotes",
    "": "check the indentation, and put text that starts with punctuation in quotes",
}


@dataclass(frozen=True, slots=True)
class Node:
    value: str | list[Node] | dict[str, Node]
    line: int  # in a mapping, that of its key
    bare: bool = False  # text without quotes, which may stand for a number, a boolean or null
    span: tuple[int, int] = (0, 0)  # where text lies in the file
    size: int = 1
    depth: int = 0

    @property
    def null(self) -> bool:
        return self.bare and self.value in ("", "~", "null", "Null", "NULL")


class UnreadableError(Exception):
    """A mistake past which nothing can be read. Line 0 is the file as a whole."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


def shortened(key: str) -> str:
    """A key for a message. Where a space or colon is missing a key holds its value too, and that may be a secret."""
    start = re.split(r"[:=]|(?<=key) ", key, maxsplit=1, flags=re.IGNORECASE)[0][:60]
    return start if start == key else f"{start}..."


def quoted(key: str) -> str:
    return f"'{shortened(key)}'"


def parse(text: str) -> tuple[Node, list[tuple[int, str]]]:
    """The tree, and the mistakes that did not stop the reading, each with its line."""
    yaml = YAML(typ="safe", pure=True)
    composer = _Composer(yaml.parse(text))
    try:
        return composer.document(), composer.mistakes
    except MarkedYAMLError as error:
        failure = _syntax(error, text)
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        failure = UnreadableError(line, f"the control character U+{error.character:04X} is not allowed; delete it")
    except (ValueError, OverflowError, AssertionError):  # how ruamel meets a wild \U escape or %YAML version
        failure = UnreadableError(composer.line, "this is not valid YAML or JSON; check its escapes and directives")
    raise failure  # out here, so that it is not chained to an error that quotes the file


def _syntax(error: MarkedYAMLError, text: str) -> UnreadableError:
    problem, context = error.problem or "", error.context or ""
    unfinished = re.search("stream end|end of stream|could not find expected", problem)
    mark = (unfinished and error.context_mark) or error.problem_mark
    above = text.split("\n", mark.line + 1)[: mark.line + 1]
    lines = [above[0], *above[-2:]]
    advice = [advice for sign, advice in _PASTED.items() if any(re.search(sign, line) for line in lines)]
    advice += [advice for sign, advice in _ADVICE.items() if sign in f"{problem} {context}"]
    if "flow" in context and error.context_mark and error.context_mark.line != mark.line:
        problem += f" (the bracket opens on line {error.context_mark.line + 1})"
    problem = re.sub(r" '[^'<\s]{3,}'", "", problem)
    return UnreadableError(mark.line + 1, f"this is not valid YAML or JSON: {problem}; {advice[0]}")


class _Composer:
    def __init__(self, stream: Iterator[events.Event]) -> None:
        self._events = stream
        self._anchors: dict[str, Node] = {}
        self._size = 0
        self.line = 1
        self.mistakes: list[tuple[int, str]] = []

    def document(self) -> Node:
        root = None
        for event in self._events:
            if isinstance(event, events.DocumentStartEvent):
                node = self._node(next(self._events), 0)
                if root and not node.null:
                    message = "a second document starts here, and a file holds one team; remove the `---`"
                    raise UnreadableError(event.start_mark.line + 1, message)
                root = root if node.null else node
        if root is None:
            raise UnreadableError(1, "the file is empty; a team needs `members`, and `moot init` writes a start")
        return root

    def _node(self, event: events.Event, level: int) -> Node:
        assert isinstance(event, events.NodeEvent)
        line = self.line = event.start_mark.line + 1
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise UnreadableError(
                    line, "this alias has no finished &anchor above it; quote text that starts with *"
                )
            node = self._anchors[event.anchor]
            self._count(node.size, level + node.depth)
            return replace(node, line=line)
        tag = getattr(event, "tag", None)
        if tag and tag not in _HARMLESS_TAGS:
            raise UnreadableError(line, "YAML tags are not allowed; remove the tag, or quote text that starts with !")
        before = self._size
        if isinstance(event, events.ScalarEvent):
            self._count(1 + len(event.value) // _CHARS_A_VALUE, level)
            bare = not event.style and tag != _YAML_TAG + "str"
            span = event.start_mark.index, event.end_mark.index
            node = Node(self._whole(event.value), line, bare, span, self._size - before)
        else:
            self._count(1, level)
            inner = list(self._children(level + 1))
            value = inner if isinstance(event, events.SequenceStartEvent) else self._mapping(inner)
            node = Node(value, line, size=self._size - before, depth=1 + max((n.depth for n in inner), default=0))
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _children(self, level: int) -> Iterator[Node]:
        while not isinstance(event := next(self._events), events.CollectionEndEvent):
            yield self._node(event, level)

    def _count(self, size: int, level: int) -> None:
        self._size += size
        if self._size > VALUES:
            raise UnreadableError(self.line, f"a file may hold at most {VALUES:,} values, with its aliases expanded")
        if level > DEPTH:
            raise UnreadableError(self.line, f"values may be nested at most {DEPTH} deep")

    def _whole(self, text: str) -> str:
        """JSON writes an emoji as two escapes, which YAML leaves apart."""
        try:
            return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeError:
            self.mistakes.append(
                (self.line, "a \\u escape here is only half of a character; type the character itself")
            )
            return text.encode(errors="replace").decode()

    def _mapping(self, inner: list[Node]) -> dict[str, Node]:
        found: dict[str, Node] = {}
        own: dict[str, int] = {}
        for key, node in zip(inner[::2], inner[1::2], strict=True):
            if not isinstance(key.value, str):
                raise UnreadableError(key.line, "a key must be text; put text that starts with { or [ in quotes")
            if key.bare and key.value.startswith("\xa0"):  # it looks indented, and would land in the wrong mapping
                raise UnreadableError(key.line, _NO_BREAK)
            if key.bare and key.value == "<<":
                found |= {name: value for name, value in self._merged(node) if name not in found}
            elif key.value in own:
                message = f"{quoted(key.value)} is given twice, first on line {own[key.value]}; keep one"
                self.mistakes.append((key.line, message))
            else:
                own[key.value] = key.line
                found[key.value] = replace(node, line=key.line)
        return found

    def _merged(self, node: Node) -> Iterator[tuple[str, Node]]:
        """The earlier of two sources wins, so it comes last."""
        for source in reversed(node.value) if isinstance(node.value, list) else [node]:
            if isinstance(source.value, dict):
                yield from source.value.items()
            else:
                self.mistakes.append((node.line, "`<<` merges a mapping, as in `<<: *defaults`"))
