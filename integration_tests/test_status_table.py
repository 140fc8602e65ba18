"""How `shelflife status` lays out many verdicts."""

from datetime import datetime, timedelta

import click
import pytest

from integration_tests.harness import NOW, fresh
from integration_tests.harness.lineage import ago, on_ts, reading
from shelflife.pipeline.output.fit import Fit
from shelflife.pipeline.output.status_table import status_table
from shelflife.pipeline.output.table import table_lines
from shelflife.pipeline.planning.checks import Check
from shelflife.pipeline.verdicts import Verdict


def verdict(name, minutes):
    """A check with a limit of ten hours, on data so many minutes old."""
    now, rules = datetime.fromisoformat(NOW), {"max_staleness_seconds": 36000}
    labels = dict.fromkeys(("relation", "owner", "runbook", "description"))
    check = Check(
        *[name] * 4, "source", (), clock="column", tags="", path="", rules=rules, **labels
    )
    at = now - timedelta(minutes=minutes)
    status, reason, advice = (
        ("fail", "too_old", "Chase it.") if minutes > 600 else ("pass", None, None)
    )
    times = now, at, at, minutes * 60, at + timedelta(hours=10), minutes * 60
    return Verdict(check, {}, None, status, reason, "It is old.", *times, advice=advice)


def shown(failing, passing, fit):
    verdicts = [verdict(f"ok_{n}", n) for n in range(passing)]
    verdicts += [verdict(f"bad_{n}", 601 + n) for n in range(failing)]
    text = click.unstyle(status_table(verdicts, fit=fit))
    return [" ".join(line.split()) for line in text.splitlines()]


def test_trouble_comes_first_then_what_fails_next_then_a_count():
    lines = shown(1, 500, Fit(24))
    assert lines[:6] == [
        "STATUS CHECK AGE LIMIT LEFT REASON",
        "✗ fail bad_0 10h 1m 10h too old",
        "It is old.",
        "↳ Chase it.",
        "✓ pass ok_499 8h 19m 10h 1h 41m",
        "✓ pass ok_498 8h 18m 10h 1h 42m",
    ]
    assert lines[-3:] == [
        "and 484 more: 484 pass. --all shows them.",
        "",
        f"1 fail, 500 pass at {NOW} UTC",
    ]


@pytest.mark.parametrize("height", [24, 50])
@pytest.mark.parametrize(("failing", "passing"), [(0, 300), (7, 300), (300, 300), (300, 0)])
def test_it_fills_a_screen_and_leaves_a_line_for_the_prompt(failing, passing, height):
    lines = shown(failing, passing, Fit(height))
    assert len(lines) == height - 1
    rows = sum(line[:1] in {"✗", "✓"} for line in lines)
    assert lines[-3].startswith(f"and {failing + passing - rows} more: ")


@pytest.mark.parametrize(
    ("passing", "fit", "rows"), [(300, Fit(None), 10), (300, None, 300), (0, Fit(None), 0)]
)
def test_a_pipe_gets_all_the_trouble(passing, fit, rows):
    lines = shown(100, passing, fit)
    assert (lines.count("↳ Chase it."), sum(line.startswith("✓") for line in lines)) == (100, rows)


def test_columns_line_up_whatever_their_script_or_colour():
    rows = [("注文", "a"), (click.style("abc", fg="red"), "b"), ("e\u0301", "c"), ("x" * 57, "d")]
    assert list(map(click.unstyle, table_lines(rows))) == [
        "注文  a",
        "abc   b",
        "e\u0301     c",
        "x" * 57 + "  d",
    ]


@pytest.mark.wider
def test_older_data_is_marked_on_each_pass_and_explained_once(new_project):
    project = new_project()
    project.table("raw.countries", "ts timestamp", [ago(days=365)])
    project.source("raw", countries=on_ts("countries", "400d"))
    project.model("dimension", reading("raw.countries"))
    project.model("first", reading("raw.countries"), fresh("first", "2h"))
    project.model("second", reading("dimension"), fresh("second", "3h"))
    project.dbt("run")
    assert " ".join(project.shelflife("status").stdout.split()) == (
        "STATUS CHECK AGE LIMIT LEFT REASON ✓ pass first 0s 2h 2h older data"
        " Its data from raw.countries is 365d old, within its own limit of 400d."
        " ✓ pass second 0s 3h 3h older data"
        f" ✓ pass raw.countries: countries 365d 400d 35d 3 pass at {NOW} UTC"
    )
