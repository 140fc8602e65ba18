"""Turn the evidence on a table into a check, with the reasons for it."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

from msgspec import Struct
from msgspec.structs import replace

from ...pipeline.planning.checks import Check
from ...shared.durations import in_words
from .cadence import (
    DAY,
    ENOUGH_UPDATES,
    MINUTE,
    PLACEHOLDER,
    Limit,
    Trail,
    estimate,
    holds_a_weekend,
    with_margin,
)
from .candidates import Candidate, Omission
from .catalog import Column
from .columns import is_load_time, shortlist
from .evidence import Evidence
from .graph import Graph
from .inventory import Asset
from .promises import Promise, feeds, promises
from .trials import Judge, Trial

_LONGEST_LAG = 2 * DAY  # rows that arrive older than this may mean a stall, so are not allowed for
_LONGEST_BUILD = 15 * MINUTE  # from a model's current_timestamp to the record of its build


class Proposal(Struct, frozen=True):
    candidate: Candidate
    limit: Limit
    notes: tuple[str, ...]
    column: Column | None = None
    clock: str | None = None  # where it must be named
    last_updated_at: datetime | None = None
    is_reference: bool = False
    rests_for: float = 0  # the longest that its column normally stands still
    is_late: bool = False  # it would warn at once
    without_column: "Proposal | None" = None  # for a table that has loads or builds to go by

    @property
    def named_column(self) -> Column | None:
        return None if self.candidate.has_own_clock else self.column

    @property
    def asset_id(self) -> str:
        return self.candidate.asset_id

    @property
    def promise(self) -> Promise:
        return Promise(self.candidate.label, self.limit.seconds, self.limit.on_weekdays)

    @property
    def follows_lineage(self) -> bool:
        return self.candidate.is_derived and not (self.column or self.clock)


class Waiver(Struct, frozen=True):
    """A `meta.shelflife` that turns off a warning, at the price of what it might have shown."""

    asset: Asset
    value: Literal[False] | dict[str, object]
    note: str  # for the comment beside it
    summary: str  # for the output


def propose_all(
    evidence: Sequence[Evidence], graph: Graph, checks: Sequence[Check], zone: ZoneInfo
) -> tuple[list[Proposal], list[Omission]]:
    drafts = [propose(each, zone) for each in evidence]
    proposals = [draft for draft in drafts if isinstance(draft, Proposal)]
    promised = promises(checks) | {
        proposal.asset_id: proposal.promise
        for proposal in proposals
        if not (proposal.follows_lineage or _is_placeholder_on_a_model(proposal))
    }
    fed_by = feeds(graph, promised)
    return (
        [_no_tighter_than(fed_by, proposal) for proposal in proposals],
        [draft for draft in drafts if isinstance(draft, Omission)],
    )


def with_expected_warnings(
    proposals: Sequence[Proposal], judge: Judge, now: datetime
) -> list[Proposal]:
    """Add a note to each draft that would warn at once."""
    trials = {
        n: Trial(
            now,
            proposal.last_updated_at,
            max_staleness_seconds=proposal.limit.seconds,
            calendar="weekdays" if proposal.limit.on_weekdays else None,
        )
        for n, proposal in enumerate(proposals)
        if proposal.last_updated_at
    }
    notes = {
        n: (f"It was last updated {in_words(finding.seconds or 0)} ago: expect a warning.",)
        for n, finding in judge.findings(trials).items()
        if finding.reason == "too_old"
    }
    return [
        replace(p, notes=p.notes + notes[n], is_late=True) if n in notes else p
        for n, p in enumerate(proposals)
    ]


def propose(evidence: Evidence, zone: ZoneInfo) -> Proposal | Omission:
    candidate = evidence.candidate
    if evidence.failure:
        return Omission(candidate.label, f"It cannot be read ({evidence.failure})")
    if candidate.test == "dynamic_table_fresh":
        return _by_target_lag(candidate)

    on_column = _by_column(evidence, evidence.column, zone) if evidence.column else None
    if candidate.names_its_loads or candidate.is_built:
        return _by_column_or_arrival(evidence, on_column, zone)
    if on_column and _is_at_rest(evidence, on_column.limit):
        why = "It seldom changes, and has not for over a year. Check it only if that is a stall"
        return Omission(candidate.label, why, candidate.asset_id)
    return on_column or _without_evidence(evidence)


def _by_column_or_arrival(
    evidence: Evidence, on_column: Proposal | None, zone: ZoneInfo
) -> Proposal:
    on_arrival = _by_arrival(evidence, zone)
    if not on_column:
        return on_arrival
    if flaw := _flaw(evidence, on_column, on_arrival.limit, zone):
        return replace(on_arrival, notes=(*on_arrival.notes, flaw))
    return replace(on_column, rests_for=_usual_rest(evidence, zone), without_column=on_arrival)


def _usual_rest(evidence: Evidence, zone: ZoneInfo) -> float:
    """Zero if the column has now stood still for longer, which may be a stall."""
    limit = estimate([evidence.values] if evidence.values else [], zone)
    return limit.usual_age if evidence.lag.counted(limit.on_weekdays) <= limit.seconds else 0


def _is_at_rest(evidence: Evidence, limit: Limit) -> bool:
    """Such as a list of stores when none has opened lately, on which a check would only nag."""
    is_slow = evidence.values is not None and evidence.values.is_slow
    return is_slow and evidence.lag.seconds > max(limit.seconds, 365 * DAY)


def _without_evidence(evidence: Evidence) -> Proposal | Omission:
    """No column gave a time, and the table has no loads or builds that renew it."""
    candidate, ahead = evidence.candidate, tuple(_columns_ahead(evidence))
    if candidate.has_own_clock:
        note = "Placeholder: nothing shows how often it changes."
        return Proposal(candidate, Limit(), (note, *ahead))
    if candidate.is_derived:
        return Proposal(candidate, Limit(), ahead)
    typed = (c for c in shortlist(candidate) if c.kind not in {"number", "text"})
    if empty := next((column for column in typed if column not in evidence.newest), None):
        note = f"Placeholder: {empty.name} has no value yet, so this warns until it has."
        return Proposal(candidate, Limit(), (note, *ahead), empty)
    but = ", except with values in the future" if ahead else ""
    return Omission(
        candidate.label, f"No column tells when it was last updated{but}", candidate.asset_id
    )


def _by_target_lag(candidate: Candidate) -> Proposal:
    table = candidate.table
    if table.target_lag:
        limit = Limit(with_margin(table.target_lag), is_placeholder=False)
        return Proposal(candidate, limit, (f"Its target lag is {in_words(table.target_lag)}.",))
    why = "it has no target lag of its own" if table.is_dynamic else "this role cannot monitor it"
    return Proposal(candidate, Limit(), (f"Placeholder: {why}.",))


def _by_arrival(evidence: Evidence, zone: ZoneInfo) -> Proposal:
    """A check with no column, by the rhythm of its builds or its loads."""
    arrivals = evidence.arrivals
    trails = [arrivals] if arrivals else []
    limit = estimate(trails, zone)
    if arrivals:
        notes = list(_reasons_for(limit, trails, zone))
    elif evidence.candidate.is_built:
        notes = ["Placeholder: no build is recorded, so it warns until the next."]
    else:
        notes = ["Placeholder: it holds no rows of a completed load."]
    notes += _columns_ahead(evidence)
    last = arrivals.last if arrivals else None
    return Proposal(evidence.candidate, limit, tuple(notes), last_updated_at=last)


def _by_column(evidence: Evidence, column: Column, zone: ZoneInfo) -> Proposal:
    """The data ages while the source is quiet, and while new rows wait for a load or a build."""
    arrivals, lag, doubt = evidence.arrivals, evidence.lag, None
    if evidence.deliveries and evidence.deliveries.updates >= ENOUGH_UPDATES:
        trails = [evidence.deliveries]
        limit = estimate(trails, zone)
    else:
        trails = list(filter(None, [arrivals, evidence.values]))
        is_own_record = is_load_time(column) and not arrivals
        is_lag_usual = not is_own_record and lag.seconds <= _LONGEST_LAG
        limit = estimate(trails, zone, lag if is_lag_usual else None)
        if not (arrivals or is_own_record or limit.is_placeholder):
            limit, doubt = limit.as_placeholder(), "nothing records when its rows arrive"
    notes = (*_reasons_for(limit, trails, zone, doubt), *_columns_ahead(evidence))
    return Proposal(
        evidence.candidate, limit, notes, column, last_updated_at=evidence.newest[column].at
    )


def _flaw(evidence: Evidence, proposal: Proposal, other: Limit, zone: ZoneInfo) -> str | None:
    """Why the column makes a worse clock than the table's loads or builds, if it does."""
    if not (column := proposal.column):
        return None
    lag = evidence.lag.seconds
    builds, values = evidence.builds, evidence.values
    if builds and values and values.updates <= builds.updates and lag < _LONGEST_BUILD:
        return f"{column.name} only times the build."
    was_steady = values and not estimate([values], zone).is_placeholder
    if lag > (30 * DAY if was_steady else _LONGEST_LAG) and lag > other.seconds:
        return f"{column.name} stops at {evidence.newest[column].at:%Y-%m-%d}."
    if evidence.candidate.is_incremental:
        return None  # only a column shows whether its builds bring it any rows
    if proposal.limit.seconds > max(4 * other.seconds, 4 * DAY):
        return f"{column.name} moves so seldom that it would need {proposal.limit}."
    return None


def _reasons_for(
    limit: Limit, trails: Sequence[Trail], zone: ZoneInfo, doubt: str | None = None
) -> Iterator[str]:
    seen = "; ".join(map(str, trails)) or "no evidence"
    if doubt:
        yield f"Placeholder: {doubt}."
    is_thin = limit.is_placeholder and not doubt
    yield f"Placeholder, from {seen}." if is_thin else f"Evidence: {seen}."
    if not limit.is_placeholder or limit.seconds > PLACEHOLDER:
        yield f"Its age normally peaks at {in_words(limit.usual_age)}."
    if limit.on_weekdays:
        yield "It rests at weekends."
    elif not limit.is_placeholder and not any(holds_a_weekend(t, zone) for t in trails):
        yield "If it rests at weekends, add `calendar: weekdays`."
    for outage in limit.outages:
        wait = f"{in_words(outage.age.seconds)} from {outage.since:%Y-%m-%d %H:%M} UTC"
        yield f"This limit would have caught the wait of {wait}."


def _columns_ahead(evidence: Evidence) -> Iterator[str]:
    for column, newest in evidence.newest.items():
        if newest.is_future:
            yield f"{column.name} holds values in the future."


def _is_placeholder_on_a_model(proposal: Proposal) -> bool:
    asset = proposal.candidate.asset
    return bool(asset and asset.parents and proposal.column and proposal.limit.is_placeholder)


def _no_tighter_than(fed_by: dict[str, Promise], proposal: Proposal) -> Proposal:
    """A placeholder on a model's column must allow what the model's feed is allowed."""
    asset, limit = proposal.candidate.asset, proposal.limit
    feed = fed_by.get(asset.id) if asset and _is_placeholder_on_a_model(proposal) else None
    if not feed or (feed.seconds <= limit.seconds and feed.on_weekdays <= limit.on_weekdays):
        return proposal
    seconds, on_weekdays = max(feed.seconds, limit.seconds), feed.on_weekdays or limit.on_weekdays
    note = f"It allows no less than {feed.asset_name}."
    limit = replace(limit, seconds=seconds, on_weekdays=on_weekdays)
    return replace(proposal, limit=limit, notes=(*proposal.notes, note))
