"""Note how far each slow source has got, so that the verdict knows how long new data has waited."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from ..verdicts import Verdict
from ..warehouse.measuring import as_inputs
from .store import History

_EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001 - like every time here, it is UTC with no zone


def note_sightings(history: History, verdicts: Iterable[Verdict]) -> None:
    """Call it outside a transaction: dbt's hooks update these rows without the ledger's lock."""
    sightings = history.plan.sightings
    slow = [verdict for verdict in verdicts if verdict.check.check_id in sightings.checks]
    seen_at = {verdict.check.check_id: verdict.checked_at for verdict in slow}
    seen = [
        {
            "seen_origin": id_,
            "seen_newest": _micros(row["newest_at"] or _EPOCH),
            "seen_at": _micros(seen_at[id_]),
        }
        for id_, row in as_inputs(slow).items()
        if row["known_as_of"]
    ]
    for statement in history.plan.statements(sightings.update, seen):
        history.write(statement)


def _micros(time: datetime) -> int:
    return (time - _EPOCH) // timedelta(microseconds=1)
