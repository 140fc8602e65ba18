"""The verdicts on sources as dbt's `sources.json`, which `source_status:fresher+` reads."""

from collections.abc import Sequence
from datetime import UTC, datetime
from math import ceil
from pathlib import Path
from uuid import uuid4

import msgspec

from ...shared.files import replace_file
from ...shared.grouping import grouped
from ...shared.redaction import redact
from ..verdicts import Verdict, worst_first

_SCHEMA = "https://schemas.getdbt.com/dbt/sources/v3.json"
_NEVER = datetime(1, 1, 1, tzinfo=UTC)  # dbt's time for a table with no rows


def write_sources(path: Path, verdicts: Sequence[Verdict], dbt_version: str) -> None:
    """Replace the file in one step. Raises OSError."""
    on_sources = (verdict for verdict in verdicts if verdict.check.asset_kind == "source")
    by_source = grouped(on_sources, lambda verdict: verdict.check.asset_id)
    is_v1 = dbt_version.startswith("1.")
    document = {
        "metadata": {
            "dbt_schema_version": _SCHEMA,
            "dbt_version": dbt_version,
            "generated_at": datetime.now(UTC),
            "invocation_id": uuid4(),
            "env": {},
        },
        "results": [_result(by_source[source], is_v1=is_v1) for source in sorted(by_source)],
        "elapsed_time": 0.0,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, msgspec.json.encode(document))


def _result(verdicts: Sequence[Verdict], *, is_v1: bool) -> dict[str, object]:
    """One source: the worst status of its checks and groups, and the newest of their times.

    dbt v2 reads no runtime error, and statuses only with a capital.
    """
    worst = min(verdicts, key=worst_first)
    # A time in the future would keep dbt from seeing any later load as fresher.
    unknown = [it for it in verdicts if it.status == "error" or it.reason == "future_timestamp"]
    # `last_updated_at` follows the clock while a date lasts, which dbt would take for new data.
    times = [it.newest_at for it in verdicts if it.newest_at and it not in unknown]
    if is_v1 and unknown and not times:
        error = redact(unknown[0].message)
        return {"unique_id": worst.check.asset_id, "status": "runtime error", "error": error}

    loaded_at = max(times).replace(tzinfo=UTC) if times else _NEVER
    now = worst.checked_at.replace(tzinfo=UTC)
    status = "error" if worst.is_violation else worst.status
    return {
        "unique_id": worst.check.asset_id,
        "status": status if is_v1 else status.title(),
        "max_loaded_at": loaded_at,
        "snapshotted_at": now,
        "max_loaded_at_time_ago_in_s": (now - loaded_at).total_seconds(),
        "criteria": {
            "warn_after": _limit(worst.check.rules.get("warn_after_seconds")),
            "error_after": _limit(worst.check.max_staleness_seconds),
        },
        "adapter_response": {},
        "timing": [],
        "thread_id": "shelflife",
        "execution_time": 0.0,
    }


def _limit(seconds: int | None) -> dict[str, object]:
    """In the largest of dbt's periods that divides it. dbt has none under a minute."""
    if seconds is None:
        return {"count": None, "period": None}
    for period, length in (("day", 86400), ("hour", 3600)):
        if seconds % length == 0:
            return {"count": seconds // length, "period": period}
    return {"count": ceil(seconds / 60), "period": "minute"}
