"""A check and a verdict, as the Python API gives them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Check:
    """One promise about one asset, as it is declared."""

    check_id: str
    """It stays the same when a limit is edited."""
    check_name: str
    asset_id: str
    """dbt's unique id."""
    asset_name: str
    clock: str
    max_staleness_seconds: int | None
    warn_after_seconds: int | None
    owner: str | None
    runbook: str | None
    tags: tuple[str, ...]
    path: str
    description: str | None


@dataclass(frozen=True, kw_only=True)
class Verdict(Check):
    """A measured check, or one group of it: a row of the view freshness_status. Times are aware."""

    group_key: str | None
    status: Literal["pass", "warn", "fail", "error"]
    reason: str | None
    message: str
    next_step: Literal["mend_build", "rebuild", "mend_source", "mend_check"] | None
    root_cause: str | None
    root_causes: tuple[str, ...]
    last_updated_at: datetime | None
    staleness_seconds: int | None
    working_seconds: int | None
    stale_at: datetime | None
    next_due_at: datetime | None
    checked_at: datetime

    @property
    def is_violation(self) -> bool:
        """Whether it is `fail` or `error`. A warning is no violation."""
        return self.status in {"fail", "error"}
