"""A verdict as the Python API gives it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """One check, or one group of it: a row of the view freshness_status. Times are aware."""

    check_id: str
    check_name: str
    group_key: str | None
    asset_id: str
    """dbt's unique id."""
    asset_name: str
    clock: str
    status: Literal["pass", "warn", "fail", "error"]
    reason: str | None
    message: str
    next_step: Literal["mend_build", "rebuild", "mend_source", "mend_check"] | None
    root_cause: str | None
    root_causes: tuple[str, ...]
    last_updated_at: datetime | None
    staleness_seconds: int | None
    working_seconds: int | None
    max_staleness_seconds: int | None
    warn_after_seconds: int | None
    stale_at: datetime | None
    next_due_at: datetime | None
    checked_at: datetime
    owner: str | None
    runbook: str | None
    tags: tuple[str, ...]
    path: str
    description: str | None

    @property
    def is_violation(self) -> bool:
        """Whether it is `fail` or `error`. A warning is no violation."""
        return self.status in {"fail", "error"}
