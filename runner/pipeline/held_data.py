"""Read what the SQL found among the data that a check on the lineage clock holds."""

from datetime import datetime

from msgspec import Struct

from .verdicts import Verdict


class OlderData(Struct, frozen=True):
    """Data that is older than the check's limit, and that another limit allows."""

    way: str  # its source, as "raw.countries" or "raw.countries through dim_countries"
    as_of: datetime
    limit: str  # in words, as "its own limit of 400d"


def older_data(verdict: Verdict) -> OlderData | None:
    reading = verdict.reading
    if verdict.status != "pass" or not reading.get("older_at"):
        return None
    as_of = datetime.fromisoformat(str(reading["older_at"]))
    return OlderData(reading["older_input"], as_of, reading["older_limit"])


def stuck_input(verdict: Verdict) -> str | None:
    """The incremental model that gives it the reason `no_new_rows`. It may be its own asset."""
    return verdict.reading["stuck_input"] if verdict.reason == "no_new_rows" else None
