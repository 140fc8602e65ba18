"""Declared limits that look wrong, given their inputs' limits or their own history."""

from collections.abc import Iterator, Mapping, Sequence
from zoneinfo import ZoneInfo

from ...pipeline.planning.checks import Check
from ...shared.durations import in_words
from .cadence import estimate
from .evidence import TrackRecord
from .inventory import Inventory
from .lineage import Flow
from .promises import Promise, feeds, promises


def review(
    checks: Sequence[Check],
    inventory: Inventory,
    flow: Flow,
    records: Mapping[object, TrackRecord],
    zone: ZoneInfo,
) -> list[str]:
    fed_by = feeds(flow.graph, promises(checks))
    return [
        f"{check.check_name} ({check.path}) allows {in_words(limit)}, but {concern}"
        for check in checks
        if (limit := check.max_staleness_seconds) and inventory.selects(check.asset_id)
        for concern in (
            *(
                _against_the_models_behind(check, limit, flow)
                if check.clock == "lineage"
                else _against_its_feed(check, limit, fed_by.get(check.asset_id))
            ),
            *_against_its_record(check, limit, records.get(check.check_id), zone),
        )
    ]


def _against_the_models_behind(check: Check, limit: int, flow: Flow) -> Iterator[str]:
    """On the lineage clock a slow source does no harm, but a table that is seldom built does."""
    own = flow.paces.get(check.asset_id)
    slow = [
        route.slowest
        for route in flow.routes.get(check.asset_id, ())
        if route.slowest and route.slowest != own and route.slowest.allows > limit
        if route.slowest.allows > flow.references.get(route.reference or "", 0)
    ]
    if slowest := max(slow, key=lambda pace: pace.allows, default=None):
        yield (
            f"{slowest.name}, behind it, {slowest.in_words}. Build that more often, or loosen this"
            " limit. If it is slow on purpose, give its check `reference_data: true`."
        )


def _against_its_feed(check: Check, limit: int, feed: Promise | None) -> Iterator[str]:
    if feed is None or feed.seconds <= limit:
        return
    fact = f"{feed.asset_name}, its freshest checked input, may be {in_words(feed.seconds)} old"
    if check.clock in {"build", "dynamic_table"}:
        yield f"{fact}, so a pass does not mean that the data is that fresh."
    else:
        yield f"{fact}. Tighten that limit, or loosen this one."


def _against_its_record(
    check: Check, limit: int, record: TrackRecord | None, zone: ZoneInfo
) -> Iterator[str]:
    calendar = check.rules.get("calendar")
    if record is None or calendar not in {None, "weekdays"}:
        return
    fitting = estimate([record.trail], zone)
    if fitting.is_placeholder or (calendar and not fitting.on_weekdays):
        return
    peak = f"its age normally peaks at {in_words(fitting.usual_age)}"
    advice = f"Evidence: {record.trail}. Try {fitting}."
    if record.recoveries >= 2 and fitting.usual_age > limit:
        yield f"{peak}, and it has failed {record.recoveries} times. {advice}"
    elif record.recoveries >= 2 and fitting.on_weekdays and not calendar:
        yield f"it rests at weekends, and has failed {record.recoveries} times. {advice}"
    elif limit > 4 * fitting.seconds:
        yield f"{peak}, so a stall would long go unseen. {advice}"
