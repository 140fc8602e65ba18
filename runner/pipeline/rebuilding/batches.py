"""Which batches a microbatch model must load. Left to itself, dbt loads only the last few."""

from datetime import UTC, datetime

from ..planning.rebuilds import BatchSettings, BatchSize
from .facts import UNKNOWN

LONGEST_BATCH = {"hour": 3600.0, "day": 86400.0, "month": 31 * 86400.0, "year": 366 * 86400.0}


def first_to_load(
    batches: BatchSettings, loaded_until: float, newest_event: float, oldest_input: float
) -> float:
    """The last batch that was built, less the model's lookback, or else its `begin`.

    A source that was stalled may since have sent rows for earlier batches, from `oldest_input` on.
    Of those, only batches with no rows are loaded again: a source may have let the others' go.
    """
    last = loaded_until if loaded_until > UNKNOWN else newest_event
    if last == UNKNOWN:
        return batch_start(batches.begin, batches.size)
    starts = [batch_start(last, batches.size, -batches.lookback)]
    if UNKNOWN < oldest_input < starts[0]:
        first_empty = batch_start(max(newest_event, batches.begin - 1), batches.size, 1)
        starts.append(max(first_empty, batch_start(oldest_input, batches.size)))
    return max(min(starts), batch_start(batches.begin, batches.size))


def batch_start(time: float, size: BatchSize, later: int = 0) -> float:
    """Of the batch that holds this time, or of one so many after it."""
    if size in {"hour", "day"}:
        return (time // LONGEST_BATCH[size] + later) * LONGEST_BATCH[size]
    at = datetime.fromtimestamp(time, UTC)
    months = (at.year + later) * 12 if size == "year" else at.year * 12 + at.month - 1 + later
    return datetime(months // 12, months % 12 + 1, 1, tzinfo=UTC).timestamp()
