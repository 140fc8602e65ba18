"""Rows of text in aligned columns. Rich's tables would cost `status` a tenth of a second."""

from collections.abc import Sequence

import click
from rich.cells import cell_len

_WIDEST_CELL = 56


def table_lines(rows: Sequence[Sequence[str]]) -> list[str]:
    """One line for each row, so that a caller can put remarks between them.

    Cells may be styled with `click.style`. A very wide cell does not widen its column.
    """
    columns = [_padded(column) for column in zip(*rows, strict=True)]
    return ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]


def _padded(cells: Sequence[str]) -> list[str]:
    widths = [cell_len(click.unstyle(cell)) for cell in cells]
    widest = max((width for width in widths if width <= _WIDEST_CELL), default=0)
    return [cell + " " * (widest - width) for cell, width in zip(cells, widths, strict=True)]
