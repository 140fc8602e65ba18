"""Which batches a microbatch model must load. Left to itself, dbt loads only the last few."""

from datetime import UTC, datetime

from ..planning.rebuilds import BatchSettings, BatchSize

LONGEST_BATCH = {"hour": 3600.0, "day": 86400.0, "month": 31 * 86400.0, "year": 366 * 86400.0}


def resume_from(batches: BatchSettings, loaded_until: float) -> float:
    """The last batch that was built, less the model's lookback, and never before its `begin`."""
    start = batch_start(loaded_until, batches.size, -batches.lookback)
    return max(start, batch_start(batches.begin, batches.size))


def first_late_batch(batches: BatchSettings, newest_event: float, oldest_input: float) -> float:
    """A source that was stalled may since have sent rows for batches from `oldest_input` on.

    Only the empty batches are loaded again, since the source may have deleted the others' rows.
    """
    first_empty = batch_start(newest_event, batches.size, 1)
    return max(first_empty, batch_start(max(oldest_input, batches.begin), batches.size))


def batch_start(time: float, size: BatchSize, later: int = 0) -> float:
    """The start of the batch that holds this time, or of the one that is `later` batches on."""
    if size in {"hour", "day"}:
        return (time // LONGEST_BATCH[size] + later) * LONGEST_BATCH[size]
    at = datetime.fromtimestamp(time, UTC)
    months = (at.year + later) * 12 if size == "year" else at.year * 12 + at.month - 1 + later
    return datetime(months // 12, months % 12 + 1, 1, tzinfo=UTC).timestamp()
