"""Fit the drafts on the lineage clock to the checks and the builds behind them.

The drafts count as checks, since they are meant to be saved together.
"""

from collections.abc import Iterator, Mapping, Sequence
from math import inf
from zoneinfo import ZoneInfo

from msgspec import Struct
from msgspec.structs import replace

from ...pipeline.planning.checks import Check
from ...shared.durations import in_words
from .cadence import DAY, PLACEHOLDER, Limit, Trail, roughly, rounded_up
from .candidates import Omission
from .graph import Graph
from .promises import Promise, promise_of, promises
from .proposals import Proposal, Waiver
from .routes import Pace, Route, find_routes, pace_of

_REFERENCE_WAIT = 3 * DAY  # a table that is built more often is never drafted as reference data
_FAR_OFTENER = 4


class Flow(Struct, frozen=True):
    """How data will flow once the drafts are saved. Each mapping is by id."""

    graph: Graph
    paces: Mapping[str, Pace]  # of the tables
    routes: Mapping[str, Sequence[Route]]
    references: Mapping[str, int]  # the limit of each model that is reference data


def follow_lineage(
    proposals: Sequence[Proposal],
    checks: Sequence[Check],
    graph: Graph,
    builds: Mapping[str, Trail],
    zone: ZoneInfo,
) -> tuple[list[Proposal], list[Omission], Flow]:
    measures = _measures(proposals, checks)
    limits = promises(checks) | {
        p.asset_id: p.promise for p in proposals if p.candidate.test == "dynamic_table_fresh"
    }
    paces = {
        id_: pace_of(asset.label, builds.get(id_), limits.get(id_), zone)
        for id_, asset in graph.assets.items()
        if asset.keeps_rows
    }
    declared = {check.asset_id: _seconds(check) for check in checks if check.reference_data}
    flow = Flow(graph, paces, find_routes(graph, measures, paces, declared), declared)

    if drafted := _reference_data(proposals, checks, flow):
        flow = replace(flow, routes=find_routes(graph, measures, paces, declared | drafted))
        drafted = _with_time_for_readers(drafted, flow)
        flow = replace(flow, references=declared | drafted)

    drafts = [_fitted(p, flow) if p.follows_lineage else p for p in proposals]
    kept = [
        _as_reference(draft, drafted[draft.asset_id], flow) if draft.asset_id in drafted else draft
        for draft in drafts
        if isinstance(draft, Proposal)
    ]
    return kept, [draft for draft in drafts if isinstance(draft, Omission)], flow


def _seconds(check: Check) -> int:
    """A schedule is taken to be a daily one."""
    limit = None if check.rules.get("schedule") else check.rules.get("warn_after_seconds")
    return check.max_staleness_seconds or limit or PLACEHOLDER


def _measures(proposals: Sequence[Proposal], checks: Sequence[Check]) -> dict[str, list[Promise]]:
    found = {p.asset_id: [p.promise] for p in proposals if not p.follows_lineage}
    for check in checks:
        if check.clock != "lineage":
            found.setdefault(check.asset_id, []).append(promise_of(check, _seconds(check)))
    return found


def _reference_data(
    proposals: Sequence[Proposal], checks: Sequence[Check], flow: Flow
) -> dict[str, int]:
    """The drafts of tables that are seldom built, on a regular schedule, under faster ones.

    Reference data loosens every check that reads it. So where one of those is declared, the
    choice is left to the user.
    """
    waits = {
        p.asset_id: pace.wait
        for p in proposals
        if p.follows_lineage and (pace := flow.paces.get(p.asset_id))
    }
    fastest = flow.graph.least_downstream(waits)
    declared = flow.graph.upstream_of(c.asset_id for c in checks if c.clock == "lineage")
    return {
        p.asset_id: p.limit.seconds
        for p in proposals
        if (pace := flow.paces.get(p.asset_id)) and pace.builds and flow.routes[p.asset_id]
        if max(_REFERENCE_WAIT, _FAR_OFTENER * fastest[p.asset_id]) <= pace.wait
        if p.asset_id not in declared
    }


def _with_time_for_readers(drafted: Mapping[str, int], flow: Flow) -> dict[str, int]:
    """Readers go by the limit of reference data, so it must last until they are built too."""
    limits = dict(drafted)
    for routes in flow.routes.values():
        for route in routes:
            id_, reader = route.reference or "", route.last
            if id_ in limits and reader and _FAR_OFTENER * reader.wait <= flow.paces[id_].wait:
                limits[id_] = max(limits[id_], rounded_up(route.peak * 1.1))
    return limits


def _as_reference(proposal: Proposal, seconds: int, flow: Flow) -> Proposal:
    note = (
        f"It is built every {roughly(flow.paces[proposal.asset_id].wait)}, far less often than its"
        " readers. If that is not on purpose, delete `reference_data`."
    )
    limit = replace(proposal.limit, seconds=max(seconds, proposal.limit.seconds))
    return replace(proposal, limit=limit, is_reference=True, notes=(*proposal.notes, note))


def _fitted(proposal: Proposal, flow: Flow) -> Proposal | Omission:
    routes, limit = flow.routes[proposal.asset_id], proposal.limit
    if not routes:
        why = "Nothing behind it is measured"
        return proposal if proposal.candidate.is_built else Omission(proposal.candidate.label, why)

    notes = list(proposal.notes)
    if not proposal.candidate.is_built:
        feed = min((route.feed for route in routes), key=lambda feed: feed.seconds)
        limit = Limit(feed.seconds, feed.on_weekdays, is_placeholder=False)
    if proposal.candidate.is_incremental and not proposal.rests_for:
        notes.append("If it often takes no new rows, add `allow_no_new_rows: true`.")

    binding = [r for r in routes if r.peak > flow.references.get(r.reference or "", -1)]
    longest = max(binding, key=lambda route: route.needs, default=None)
    if longest and longest.needs > limit.seconds:
        notes.append(_why_longer(longest, flow.paces.get(proposal.asset_id), flow))
        is_guess = longest.is_guess
        limit = replace(
            limit, seconds=longest.needs, is_placeholder=limit.is_placeholder or is_guess
        )
    elif not proposal.candidate.is_built:
        notes.append(f"It allows no less than {feed.asset_name}.")
    if not limit.on_weekdays and any(route.needs_weekdays for route in binding):
        notes.append("What it reads rests at weekends.")
        limit = replace(limit, on_weekdays=True)
    return replace(proposal, limit=limit, notes=tuple(notes))


def _why_longer(route: Route, own: Pace | None, flow: Flow) -> str:
    slowest, feed = route.slowest, route.feed
    if route.reference and slowest and slowest != own:
        return (
            f"The {in_words(flow.references[route.reference])} of"
            f" {flow.graph.assets[route.reference].label}, which is reference data, leave too"
            " little time for the builds on the way."
        )
    if slowest and own and slowest.allows > 1.5 * own.wait:
        return (
            f"{slowest.name}, behind it, {slowest.in_words}. With `reference_data: true` on its"
            " check, a tighter limit will do here."
        )
    if route.outlasts_its_feed:
        return f"It adds the {in_words(feed.seconds)} of {feed.asset_name}."
    if slowest and slowest != own and slowest.wait >= route.waited:
        return f"{slowest.name}, behind it, {slowest.in_words}."
    return "The waits for the builds behind it add up."


def resting_models(
    proposals: Sequence[Proposal], checks: Sequence[Check], flow: Flow
) -> Iterator[Waiver]:
    """Incremental models with a column that shows that `no_new_rows` would be a false alarm."""
    limits = promises([check for check in checks if check.clock == "lineage"])
    limits |= {p.asset_id: p.promise for p in proposals if p.follows_lineage}
    tightest = flow.graph.least_downstream({id_: it.seconds for id_, it in limits.items()})
    for proposal in proposals:
        asset, id_, rest = proposal.candidate.asset, proposal.asset_id, proposal.rests_for
        if not (asset and asset.takes_settings and proposal.candidate.is_incremental):
            continue
        inputs_move = any(route.feed.seconds < rest for route in flow.routes[id_])
        limit = min(tightest[id_], proposal.limit.seconds if proposal.follows_lineage else inf)
        if inputs_move and rest > max(limit, 2 * flow.paces[id_].wait):
            note = f"It normally goes {roughly(rest)} with no newer row while its inputs move."
            how_long = proposal.limit if proposal.column else "any time"
            summary = f"{asset.label} may go {how_long} with no new rows, unseen by its readers."
            yield Waiver(asset, {"allow_no_new_rows": True}, note, summary)
