"""Files of records, such as cases and tasks, as editors and spreadsheets save them. Each record comes with its line."""

from __future__ import annotations

import contextlib
import csv
import io
import itertools
import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from moot.core.errors import InputError, Problem, TeamError
from moot.core.text.decoding import reader
from moot.core.text.words import keyword

MOST_BYTES = 200_000_000
_NO_RECORD = re.compile(r"^[ \t]*+(?:#|//|```).*", re.MULTILINE)  # comments, and the fence around pasted text
_SPANNING = re.compile(r"\s*(?:(\[)|(?=\{\s*\n))")  # an array, or objects that span lines
_BETWEEN = re.compile(r"[\s,]*")
_ONE_COLUMN = "\x1f"  # no text has this, so that a comma in a lone column needs no quotes
_DELIMITERS = (_ONE_COLUMN, ",", ";", "\t", "|")
_ABOVE_HEADER = 50  # lines of titles and notes
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

Records = Iterator[tuple[int, Any]]


class Unreadable(NamedTuple):
    """Stands in the place of a record."""

    reason: str


def text_of(path: Path, what: str) -> str:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            data = b"" if size > MOST_BYTES else file.read((size or MOST_BYTES) + 1)
    except OSError as error:
        raise InputError(f"cannot read the {what} in {path}: {error.strerror}") from None
    if max(size, len(data)) > MOST_BYTES:
        raise InputError(f"{path} is over {MOST_BYTES // 10**6} MB, which is the limit; split it")
    if data.startswith(_WORKBOOKS):
        raise InputError(f"{path} is a workbook or an archive, not text; save the {what} as text, in UTF-8")
    try:
        return reader(data).read()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise TeamError([Problem((), "this is neither UTF-8 nor UTF-16; save it as UTF-8", f"{path}:{line}")]) from None


def records(path: Path, what: str, column: str) -> Records:
    """From JSON, or from a CSV file whose header is the row that names `column`."""
    text, suffix = text_of(path, what), path.suffix.lower()
    is_json = suffix not in (".csv", ".tsv") and _NO_RECORD.sub("", text).lstrip().startswith(("{", "["))
    return json_values(text) if is_json or suffix in (".json", ".jsonl") else _csv_rows(text, column)


def json_values(text: str) -> Records:
    """Of JSON Lines or a JSON array."""
    text = _NO_RECORD.sub("", text)
    if opening := _SPANNING.match(text):
        yield from _spanning(text.rstrip().removesuffix("]") if opening[1] else text, opening.end())
        return
    number, counted = 1, 0
    for line in re.finditer(r".+", text):
        number, counted = number + text.count("\n", counted, line.start()), line.start()
        if row := line[0].removeprefix("\ufeff").rstrip():  # files that were joined keep their byte order marks
            try:
                yield number, json.loads(row)
            except (ValueError, RecursionError) as error:
                yield number, _not_json(error)


def is_json_lines(text: str) -> bool:
    return not _SPANNING.match(_NO_RECORD.sub("", text))


def _spanning(text: str, at: int) -> Records:
    decoder, line, counted = json.JSONDecoder(), 1, 0
    while (gap := _BETWEEN.match(text, at)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, at = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            yield getattr(error, "lineno", line), _not_json(error)
            return
        yield line, value


def _not_json(error: Exception) -> Unreadable:
    detail = "it is too long or too deeply nested"
    if isinstance(error, json.JSONDecodeError):
        detail = f"{error.msg.removesuffix(' at')} at column {error.colno}"
    return Unreadable(f"this is not JSON ({detail})")


def column_name(written: str) -> str:
    return keyword(written.replace("\ufeff", ""))


class _Header(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]


def _header(text: str, column: str) -> _Header | None:
    """The row and delimiter that give `column` the most neighbours, since a title may be that word alone."""
    found = []
    for number, line in enumerate(itertools.islice(io.StringIO(text), _ABOVE_HEADER), 1):
        for delimiter in _DELIMITERS:
            with contextlib.suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                if column in map(column_name, cells):
                    found.append(_Header(number, delimiter, [cell.strip() for cell in cells]))
    return max(found, key=lambda header: sum(map(bool, header.cells)), default=None)


def _csv_rows(text: str, column: str) -> Records:
    if text.lstrip().startswith("```"):  # pasted with its fence, whose first line passes for a title
        text = text.rstrip().removesuffix("```")
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    if (header := _header(text, column)) is None:
        if text.strip():
            first = text.strip().partition("\n")[0][:80]
            yield 1, Unreadable(f"no column is headed '{column}' (the first row is {first!r}); add or rename a header")
        return
    names = list(map(column_name, header.cells))
    if twice := next((name for name, times in Counter(names).items() if name and times > 1), None):
        yield header.line, Unreadable(f"two columns are headed '{twice}'; rename one")
        return
    below = itertools.islice(io.StringIO(text), header.line, None)
    rows = csv.reader(below, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    line = header.line + 1
    try:
        for row in rows:
            cells = [cell.strip() for cell in row]
            if any(cell and not name for name, cell in itertools.zip_longest(names, cells)):
                fix = f"give its column a header, or put text that has a {header.delimiter!r} in double quotes"
                yield line, Unreadable(f"this row has a cell under no header; {fix}")
            elif any(cells) and list(map(column_name, cells)) != names:  # files that were joined repeat the header
                yield (
                    line,
                    {name: cell for name, cell in itertools.zip_longest(header.cells, cells, fillvalue="") if name},
                )
            line = header.line + rows.line_num + 1
    except csv.Error:
        fix = 'end the cell with its closing quote, and write a quote inside it as ""'
        yield line, Unreadable(f"a cell in this row begins with a double quote, but does not end with one; {fix}")
