"""Which rows of a long status table to show."""

import shutil
import sys
from collections.abc import Callable, Sequence
from typing import Self

from msgspec import Struct

from ..verdicts import Verdict

_FEWEST_LINES = 24
_FEWEST_EXPLAINED = 2
_FEWEST_PASSING = 5
_PASSING_IN_A_PIPE = 10

Row = tuple[Verdict, list[str]]
"""A verdict, and the lines of remarks under it."""


class Fit(Struct, frozen=True):
    lines: int | None  # the screen's height; None in a pipe, which gets all that is in trouble

    @classmethod
    def to_output(cls) -> Self:
        is_screen = sys.stdout.isatty()
        return cls(max(shutil.get_terminal_size().lines, _FEWEST_LINES) if is_screen else None)

    def rows(
        self,
        troubled: Sequence[Verdict],
        passing: Sequence[Verdict],
        remarks: Callable[[Verdict], list[str]],
        other_lines: int,
    ) -> list[Row]:
        """Lines go first to the checks in trouble, then to their remarks, then to passes."""
        if self.lines is None:
            return [(v, remarks(v)) for v in (*troubled, *passing[:_PASSING_IN_A_PIPE])]

        explained = [remarks(verdict) for verdict in troubled[:_FEWEST_EXPLAINED]]
        room = self.lines - other_lines - sum(map(len, explained)) - len(passing[:_FEWEST_PASSING])
        named = troubled[: max(room, _FEWEST_EXPLAINED)]
        room -= len(named)
        for verdict in (*named, *passing[:_FEWEST_PASSING])[len(explained) :]:
            if len(lines := remarks(verdict)) > room:
                break
            explained.append(lines)
            room -= len(lines)
        shown = (*named, *passing[: _FEWEST_PASSING + max(room, 0)])
        return [(v, explained[n] if n < len(explained) else []) for n, v in enumerate(shown)]
