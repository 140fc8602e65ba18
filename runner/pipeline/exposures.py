"""Each exposure's status, which SQL works out from the verdicts upstream of it."""

from collections.abc import Iterable
from datetime import datetime
from math import inf
from typing import Literal

from msgspec import Struct

from .causes import listed_causes
from .planning.lineage import Exposure
from .sensor import Measurement
from .verdicts import SEVERITY, Status, Verdict

_WORST_FIRST = ("error", "fail", "warn", "unchecked", "pass")
_COLUMNS = (  # those of `shelflife.input_verdict_columns`
    "check_id",
    "asset_id",
    "group_key",
    "status",
    "reason",
    "message",
    "root_causes",
    "last_updated_at",
    "staleness_seconds",
    "stale_at",
    "max_staleness_seconds",
    "warn_after_seconds",
    "asset_name",
    "asset_kind",
)


class ExposureStatus(Struct, frozen=True):
    """A row of freshness_exposure_status."""

    exposure: Exposure
    status: Status | Literal["unchecked"]
    message: str
    root_causes: str | None
    last_updated_at: datetime | None  # of the data that decides the status
    staleness_seconds: int | None
    may_be_older: bool
    has_limit: bool
    checked_inputs: int
    unchecked_inputs: int

    @property
    def owner(self) -> str | None:
        return self.exposure.exposure_owner

    @property
    def causes(self) -> list[str]:
        return listed_causes(None, self.root_causes)


def exposure_statuses(measurement: Measurement) -> list[ExposureStatus]:
    """Worst first. A check that the measurement left out counts as unchecked."""
    plan = measurement.plan
    if plan.exposure_status is None:
        return []
    exposures = {exposure.exposure_id: exposure for exposure in plan.exposures}
    behind = plan.ancestors(exposures)
    verdicts = _worst_groups(v for v in measurement.verdicts if v.check.asset_id in behind)
    rows = [
        {name: verdict.column(name) for name in _COLUMNS}
        | {
            "older_at": verdict.reading.get("older_at"),
            "lineage_position": plan.assets[verdict.check.asset_id].lineage_position,
        }
        for verdict in verdicts
    ]
    found = measurement.connection.query(plan.statement(plan.exposure_status, rows))
    statuses = [ExposureStatus(exposures[row.pop("exposure_id")], **row) for row in found]
    return sorted(statuses, key=lambda s: (_WORST_FIRST.index(s.status), s.exposure.label.lower()))


def _worst_groups(verdicts: Iterable[Verdict]) -> Iterable[Verdict]:
    """Of each check, the group that the SQL would pick, so that the statement stays small."""

    def worst_first(verdict: Verdict) -> tuple[int, float, str]:
        age = None if verdict.reason == "future_timestamp" else verdict.staleness_seconds
        unknown = -inf if verdict.status == "pass" else inf
        return (
            -SEVERITY[verdict.status],
            -(unknown if age is None else age),
            verdict.group_key or "",
        )

    return {v.check.check_id: v for v in sorted(verdicts, key=worst_first, reverse=True)}.values()
