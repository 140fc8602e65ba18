"""Verdicts as a table for people, or as the rows of freshness_status."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import inf

import click

from ...shared.console import printable, wrapped
from ...shared.durations import in_words
from ...shared.grouping import grouped
from ..causes import causes_in_words, causes_of
from ..planning.checks import Check
from ..verdicts import Subject, Verdict, worst_first
from .events import timestamp
from .fit import Fit
from .table import table_lines

MARKS = {
    "error": ("!", "magenta"),
    "fail": ("✗", "red"),
    "warn": ("▲", "yellow"),
    "unchecked": ("?", "cyan"),
    "pass": ("✓", "green"),
}
_HEADINGS = ("STATUS", "CHECK", "AGE", "LIMIT", "LEFT", "REASON")
_ALWAYS_SHOWN = 20
_MOST_SILENCES = 3


def status_json(verdicts: Sequence[Verdict], columns: Sequence[str]) -> str:
    return json.dumps(status_rows(verdicts, columns), indent=2, default=timestamp)


def status_rows(verdicts: Sequence[Verdict], columns: Sequence[str]) -> list[dict[str, object]]:
    return [{name: v.column(name) for name in columns} for v in sorted(verdicts, key=worst_first)]


def status_table(
    verdicts: Sequence[Verdict], silenced: Mapping[Subject, str] = {}, fit: Fit | None = None
) -> str:
    """Trouble first, then what fails next. `silenced` describes each silence.

    With colour, which click.echo takes out unless it writes to a terminal.
    """
    troubled = sorted((v for v in verdicts if v.status != "pass"), key=worst_first)
    passing = sorted((v for v in verdicts if v.status == "pass"), key=_next_to_fail)
    footer = [*_silences([*troubled, *passing], silenced), _summary(verdicts)]
    # One slow source may be behind every mart, so only the first to hold its data explains it.
    first_holders = {_older_input(verdict): verdict for verdict in reversed(passing)}

    def remarks_on(verdict: Verdict) -> list[str]:
        older = _older_input(verdict)
        return _remarks(verdict, explains_pass=bool(older) and first_holders[older] is verdict)

    if fit and len(verdicts) > _ALWAYS_SHOWN:
        shown = fit.rows(troubled, passing, remarks_on, other_lines=len(footer) + 4)
    else:
        shown = [(verdict, remarks_on(verdict)) for verdict in (*troubled, *passing)]

    cells = (_cells(verdict, verdict.subject in silenced) for verdict, _ in shown)
    heading, *rows = table_lines([_HEADINGS, *cells])
    lines = [click.style(heading, bold=True)]
    for (_, remarks), row in zip(shown, rows, strict=True):
        lines += [row, *(click.style(line, dim=True) for line in remarks)]
    if left_out := Counter(v.status for v in verdicts) - Counter(v.status for v, _ in shown):
        rest = _counted(left_out.elements())
        lines += [f"and {left_out.total():,} more: {rest}. --all shows them."]
    return "\n".join([*lines, "", *footer])


def _next_to_fail(verdict: Verdict) -> tuple[float, str]:
    left = _seconds_left(verdict)
    return inf if left is None else left, verdict.name


def _seconds_left(verdict: Verdict) -> float | None:
    """Until it breaks a hard limit, if nothing arrives."""
    if verdict.is_violation or verdict.stale_at is None or verdict.stale_at < verdict.checked_at:
        return None
    return (verdict.stale_at - verdict.checked_at).total_seconds()


def _cells(verdict: Verdict, is_silenced: bool) -> tuple[str, ...]:
    check, left = verdict.check, _seconds_left(verdict)
    age = "-" if verdict.staleness_seconds is None else in_words(verdict.staleness_seconds)
    if verdict.working_seconds is not None:
        age += f" ({in_words(verdict.working_seconds)} working)"
    reason = "older data" if _older_input(verdict) else (verdict.reason or "").replace("_", " ")
    reasons = [reason, "silenced" if is_silenced else ""]
    mark, colour = MARKS[verdict.status]
    return (
        click.style(f"{mark} {verdict.status}", fg=colour),
        printable(check.title + verdict.name.removeprefix(check.check_name)),
        age,
        _limit(check),
        "" if left is None else in_words(left),
        ", ".join(filter(None, reasons)),
    )


def _limit(check: Check) -> str:
    """The LIMIT column. It is `-` for a check whose declaration could not be read."""
    if check.max_staleness_seconds is not None:
        return in_words(check.max_staleness_seconds)
    warn_after = check.rules.get("warn_after_seconds")
    warning = "-" if warn_after is None else f"{in_words(warn_after)} (warn)"
    return check.rules.get("schedule") or warning


def _older_input(verdict: Verdict) -> str:
    """The input whose data a passing check holds, though that is older than the check's limit."""
    found = verdict.reading.get("older_input") if verdict.status == "pass" else None
    return str(found or "").partition(" through ")[0]


def _remarks(verdict: Verdict, *, explains_pass: bool) -> list[str]:
    is_worth_saying = verdict.status != "pass" or explains_pass or verdict.reading.get("note")
    said = [verdict.message] if is_worth_saying else []
    return [line for text in (*said, *blame_remarks(verdict)) for line in wrapped(text, " " * 8)]


def blame_remarks(verdict: Verdict) -> Iterator[str]:
    """Whose fault it is, and what to do."""
    causes = causes_of(verdict)
    if causes and not verdict.is_violation:
        yield f"↳ In violation upstream: {causes_in_words(causes)}."
    elif causes and causes != [verdict.check.asset_name]:
        yield root_causes_remark(causes, verdict.advice)
    elif verdict.advice:
        yield f"↳ {verdict.advice}"


def root_causes_remark(causes: Sequence[str], advice: str | None) -> str:
    label = "Root causes" if len(causes) > 1 else "Root cause"
    return f"↳ {label}: {causes_in_words(causes)}. {advice or ''}"


def _silences(verdicts: Sequence[Verdict], silenced: Mapping[Subject, str]) -> Iterator[str]:
    by_silence = grouped(verdicts, lambda verdict: silenced.get(verdict.subject))
    by_silence.pop(None, None)
    for description, muted in list(by_silence.items())[:_MOST_SILENCES]:
        names = list(dict.fromkeys(verdict.check.check_name for verdict in muted))
        yield from wrapped(f"Silenced {description}: {causes_in_words(names)}.", "")
    if len(by_silence) > _MOST_SILENCES:
        yield "`shelflife silence` lists the other silences."


def _summary(verdicts: Sequence[Verdict]) -> str:
    at = max(verdict.checked_at for verdict in verdicts)
    return f"{_counted(v.status for v in verdicts)} at {at:%Y-%m-%d %H:%M:%S} UTC"


def _counted(statuses: Iterable[str]) -> str:
    counts = Counter(statuses)
    return ", ".join(
        click.style(f"{counts[status]} {status}", fg=colour)
        for status, (_, colour) in MARKS.items()
        if status in counts
    )
