"""Figures in columns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rich.cells import cell_len


def table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Never wraps or cuts a cell, whatever the terminal's width. Only the first column is set to the left."""
    widths = [max(cell_len(row[at]) for row in rows if at < len(row)) for at in range(len(rows[0]))]
    for first, *rest in rows:
        cells = (" " * (width - cell_len(cell)) + cell for cell, width in zip(rest, widths[1:], strict=False))
        yield "  ".join([first + " " * (widths[0] - cell_len(first)), *cells]).rstrip()
