"""Keep a claim for as long as its action runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event

from ...shared.background import in_background
from ...shared.errors import as_shelflife_error
from ..history.store import History
from ..planning.cache import Compiled
from ..sensor import Sensor
from .claim_locks import holding
from .claims import Claim, renew_claim

RENEW_EVERY_SECONDS = 60.0


@contextmanager
def renewing(
    claim: Claim, sensor: Sensor, compiled: Compiled, log_error: Callable[[str], None]
) -> Iterator[None]:
    """A renewal that fails goes to `log_error`, and the action goes on."""
    has_ended = Event()

    def renew() -> bool:
        # It does not queue behind a tick, since a slow one could outlast the claim.
        with sensor.connect(compiled, in_turn=False) as connection:
            history = History(connection, compiled.plan)
            with history.transaction() as ledger:
                return renew_claim(history, claim, ledger.now)

    def renew_until_the_end() -> None:
        while not has_ended.wait(RENEW_EVERY_SECONDS):
            try:
                # The claim is also gone if the run has just stored its outcome.
                if not renew() and not has_ended.wait(RENEW_EVERY_SECONDS):
                    log_error(f"Run {claim.attempt.run_key} lost its claim, and may run twice.")
                    return
            except Exception as failure:  # noqa: BLE001 - nobody else sees this thread's errors
                why = as_shelflife_error(failure)
                log_error(f"The claim on run {claim.attempt.run_key} was not renewed: {why}")

    with holding(claim.id, claim.duckdb_file):
        if not claim.duckdb_file:
            in_background(renew_until_the_end)
        try:
            yield
        finally:
            has_ended.set()
