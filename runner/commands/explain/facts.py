"""One verdict, from its declaration to how it stands against each limit."""

import json
import re
from collections.abc import Iterator

import click

from ...pipeline.causes import causes_in_words
from ...pipeline.output.status_table import blame_remarks, root_causes_remark
from ...pipeline.planning.checks import Check
from ...pipeline.planning.plan import Plan
from ...pipeline.verdicts import Verdict
from ...shared.console import printable
from ...shared.durations import in_words
from .case import Case
from .layout import Fact, in_group, joined, status_mark, utc, wrapped

_MOST_BLIND_SPOTS = 3


def headline(case: Case) -> list[str]:
    verdict, finding = case.verdict, case.finding
    name = case.exposure.exposure.label if case.exposure else case.groups[0].check.title
    reason = f"  ({verdict.reason.replace('_', ' ')})" if verdict and verdict.reason else ""
    message = in_group(verdict.group_key if verdict else None, finding.message)
    remarks = [message, *_blame(case), *_looser_on_the_way(case), *_blind_spots(case)]
    return [
        f"{status_mark(finding.status)} {click.style(printable(name), bold=True)}{reason}",
        *(line for remark in remarks for line in wrapped(remark, " " * 8)),
    ]


def _blame(case: Case) -> Iterator[str]:
    if case.verdict:
        yield from blame_remarks(case.verdict)
    elif case.causes:
        yield root_causes_remark(case.causes, case.advice)


def _looser_on_the_way(case: Case) -> Iterator[str]:
    """A model that passes its own check, though the data waited in it for too long."""
    verdict = case.verdict
    if not verdict or (verdict.reason, verdict.next_step) != ("stale_input", "rebuild"):
        return
    limit, via = verdict.check.max_staleness_seconds, verdict.reading.get("held_via")
    for passing in (v.check for v in case.upstream if v.status == "pass"):
        its = passing.max_staleness_seconds or 0
        is_looser = limit is not None and its > limit
        if passing.asset_name == via and is_looser and not case.is_reference(passing.asset_id):
            yield (
                f"↳ {via} passes its own limit of {in_words(its)}, but that does not loosen this"
                " one. If it is built seldom on purpose, give its check `reference_data: true`."
            )
            return


def _blind_spots(case: Case) -> Iterator[str]:
    for cause, sources in list(case.blind_spots.items())[:_MOST_BLIND_SPOTS]:
        verb = "has" if len(sources) == 1 else "have"
        yield (
            f"↳ {cause} is only the furthest cause that is known:"
            f" behind it, {causes_in_words(sources)} {verb} no check."
        )


def exposure(case: Case) -> Iterator[Fact]:
    if case.exposure is None:
        return
    about = case.exposure.exposure
    yield "Name", about.exposure_name
    yield "Type", about.exposure_type
    yield "Owner", about.exposure_owner
    yield "Address", about.exposure_url
    if not case.exposure.has_limit:
        yield "Limit", "none of its own, so it has the worst status of its inputs"


def declaration(check: Check, plan: Plan) -> Iterator[Fact]:
    yield "Declared in", check.path
    yield "Description", check.description and " ".join(check.description.split())
    yield "Owner", check.asset_kind != "exposure" and check.owner
    yield "Runbook", check.runbook
    yield "Relation", check.relation
    yield "Clock", plan.clocks[check.clock].on(check)
    if check.draft:
        yield "Draft", "yes, so a broken limit only warns. Delete `draft: true` to confirm it"
    elif check.rules.get("severity") == "warn":
        yield "Severity", "warn, so a broken limit only warns"
    if check.reference_data:
        yield "Reference data", "yes: what reads it accepts this limit for all that is behind it"


def measured(verdict: Verdict) -> Iterator[Fact]:
    reading, zone = verdict.reading.get, verdict.check.rules.get("timezone")
    if local := reading("newest_local"):
        yield "Newest value", f"{str(local).partition('.')[0]} with no zone, read as {zone}"
    if day := reading("newest_day"):
        yield "Newest date", f"{day}, which covers its whole day in {zone}"
    if verdict.newest_at is None:
        yield "Sample value", reading("sample_text")
    if verdict.check.clock == "lineage" and verdict.check.asset_kind == "table":
        yield "Last built", utc(verdict.newest_at)
    yield "Last new rows" if verdict.stuck_input else "Last updated", utc(verdict.last_updated_at)
    if older := verdict.older_data:
        yield "Older data", f"{utc(older.as_of)}, from {older.way}"
    if reading("load_id"):
        yield "Table loaded", f"{utc(reading('inserted_at'))}, load {reading('load_id')}"
    if verdict.check.column_name and verdict.source_timestamp:
        yield "Rows it brought", f"{utc(verdict.source_timestamp)} at the newest"
    yield "Incomplete load", reading("incomplete_load_id")
    yield "Pipeline loaded", utc(reading("last_load_at"))
    yield "Scheduling", joined(reading("scheduling_state"), reading("suspension_reason"))
    yield "Last refresh", joined(reading("last_refresh_state"), reading("last_refresh_message"))
    yield "Now", utc(verdict.checked_at)


def against_the_limits(verdict: Verdict) -> Iterator[Fact]:
    rules, age = verdict.check.rules, verdict.staleness_seconds
    if verdict.reason == "future_timestamp":
        yield "Age", f"unknown: the newest value is ahead of now, at {utc(verdict.newest_at)}"
    elif age is not None and (stuck := verdict.stuck_input):
        yield "Age", f"{in_words(age)}, from the last build that brought {stuck} newer rows"
    elif age is not None and verdict.reason == "unmeasured_inputs":
        yield "Age", f"unknown: {in_words(age)} by what is measured, but not all of it is"
    elif age is not None:
        yield "Age", f"{in_words(age)}, from the last update to now"
    if (working := verdict.working_seconds) is not None:
        yield "Working time", f"{in_words(working)} of that, on the calendar {rules['calendar']}"
    yield _against(verdict.check, "warn_after", verdict.warn_after_margin)
    yield _against(verdict.check, "max_staleness", verdict.max_staleness_margin)
    if verdict.stuck_input:
        yield "Only a warning", "there may be no rows to take. A check on its column would fail"
    if older := verdict.older_data:
        yield "Older data", f"within {older.limit}, so it does not count toward that age"
    yield from _against_dlt_limits(verdict)
    if schedule := rules.get("schedule"):
        grace = in_words(rules["grace_seconds"])
        yield "schedule", f"{schedule} in {rules['timezone']}, with a grace of {grace}"
        yield "Update due by", utc(verdict.next_due_at)
    if verdict.stale_at:
        label = "Stale since" if verdict.stale_at < verdict.checked_at else "Stale after"
        yield label, utc(verdict.stale_at)


def _against_dlt_limits(verdict: Verdict) -> Iterator[Fact]:
    check, load_age, lag = verdict.check, verdict.load_age_seconds, verdict.source_lag_seconds
    if load_age is not None:
        yield "Load age", f"{in_words(load_age)}, from the pipeline's last load to now"
    yield _against(check, "max_load_age", verdict.max_load_age_margin)
    if lag is not None:
        yield "Source lag", f"{in_words(lag)}, from the last load's newest row to its arrival"
    yield _against(check, "max_source_lag", verdict.max_source_lag_margin)
    yield "Pipeline alone", verdict.pipeline_status
    yield "Data alone", verdict.data_status


def _against(check: Check, argument: str, margin: int | None) -> Fact:
    limit = check.rules.get(f"{argument}_seconds")
    if limit is None or margin is None:
        return argument, None if limit is None else in_words(limit)
    side = "over" if margin < 0 else "to spare"
    return argument, f"{in_words(limit)}: {in_words(abs(margin))} {side}"


def probe(check: Check, plan: Plan) -> list[str]:
    if (sql := probe_sql(check, plan)) is None:
        return []
    lines = ["\t".join(map(printable, line.split("\t"))) for line in re.split("\r?\n", f"{sql};")]
    return [click.style("-- The probe, ready to paste", bold=True), *lines]


def probe_sql(check: Check, plan: Plan) -> str | None:
    probe = next(probe for probe in plan.probes if check.check_id in probe.checks)
    if set(plan.shapes[probe.shape].columns) == {"check_id", "problem", "detail"}:
        return None  # nothing could be measured, and this select only restates why
    if probe.inputs is not None:
        return None  # it reads no table of the user's

    quotes = plan.abilities.json_quotes

    def own_row(listing: re.Match[str]) -> str:
        rows = [row for row in json.loads(listing[0]) if row["check_id"] == check.check_id]
        return json.dumps(rows).replace(quotes.closing[0], quotes.escape)

    sql = re.sub(r"(?m)('[^']*')|^ {8}", r"\1", plan.union([probe]))  # less the indent of its macro
    if len(probe.checks) > 1:  # one probe serves a whole database, from a list of its checks
        opening, closing = re.escape(quotes.opening), re.escape(quotes.closing)
        sql = re.sub(rf"(?s)(?<={opening})\[.*?\](?={closing})", own_row, sql, count=1)
    return sql
