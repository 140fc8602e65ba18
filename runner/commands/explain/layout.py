"""How an explanation looks on a terminal."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

import click

from ...pipeline.output.status_table import MARKS
from ...pipeline.output.table import table_lines
from ...pipeline.verdicts import Verdict
from ...shared import console
from ...shared.console import printable

_LABEL_WIDTH = 15

Fact = tuple[str, object]  # left out if its value is none


def table(rows: Sequence[tuple[Verdict, str, str]]) -> list[str]:
    return table_lines(
        [(f"{status_mark(v.status)} {printable(name)}", printable(text)) for v, name, text in rows]
    )


def the_rest(verdicts: Sequence[Verdict]) -> Iterator[str]:
    if counts := Counter(verdict.status for verdict in verdicts):
        listed = ", ".join(f"{count:,} {status}" for status, count in counts.items())
        yield f"and {len(verdicts):,} more: {listed}"


def status_mark(status: str) -> str:
    mark, colour = MARKS[status]
    return click.style(f"{mark} {status:5}", fg=colour, bold=True)


def in_group(group_key: str | None, text: str) -> str:
    return text if group_key is None else f"[{group_key}] {text}"


def section(heading: str, lines: Iterable[str]) -> list[str]:
    body = [line and f"  {line}" for line in lines]
    return [click.style(printable(heading), bold=True), *body] if body else []


def labelled(heading: str, facts: Iterable[Fact]) -> list[str]:
    lines = []
    for label, value in facts:
        if value:
            first, *rest = wrapped(str(value), " " * (_LABEL_WIDTH + 2)) or [""]
            lines += [
                f"{click.style(label.ljust(_LABEL_WIDTH), dim=True)}  {first.lstrip()}",
                *rest,
            ]
    return section(heading, lines)


def wrapped(text: str, indent: str) -> list[str]:
    return console.wrapped(text, indent, margin=2)  # a section indents its lines


def joined(*parts: str | None) -> str:
    return ", ".join(filter(None, parts))


def utc(moment: datetime | None) -> str | None:
    return None if moment is None else f"{moment:%Y-%m-%d %H:%M:%S} UTC"
