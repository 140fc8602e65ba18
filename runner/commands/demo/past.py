"""A simulated past for the example: the warehouse as it would have stood at earlier moments."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import duckdb
from msgspec import Struct

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
LENGTH, STEP = 21 * DAY, 6 * HOUR


class Job(Struct, frozen=True):
    """Something that runs regularly, but for its outages. Times count back from the present."""

    every: timedelta
    outages: tuple[tuple[timedelta, timedelta], ...] = ()  # how long ago each began, and its length

    def is_down(self, ago: timedelta) -> bool:
        return any(began - length <= ago < began for began, length in self.outages)

    def last_success(self, ago: timedelta) -> timedelta:
        run = ago + -ago % self.every
        while self.is_down(run):
            run += self.every
        return run


# The webshop's credentials expire over a night. The carrier's API repeats itself for two days, as
# it is doing again now. A bad row breaks the revenue rollup twice, and the second time is not over.
_WEBSHOP = Job(50 * MINUTE, outages=((16 * DAY + 3 * HOUR, 17 * HOUR),))
_CARRIER = Job(55 * MINUTE)
_CARRIER_API = Job(55 * MINUTE, outages=((11 * DAY, 44 * HOUR),))
_BANK = Job(23 * HOUR)
_LIFETIME_VALUE = Job(55 * MINUTE)
_ROLLUP = Job(55 * MINUTE, outages=((6 * DAY + 2 * HOUR, 10 * HOUR), (7 * HOUR, 7 * HOUR)))

_BUILDS, _HOLDINGS = (f"analytics.shelflife__simulated_shop__{t}" for t in ("builds", "holdings"))
_ARRIVALS = (
    ("webshop.orders", "ordered_at", _WEBSHOP),
    ("analytics.fct_orders", "ordered_at", _WEBSHOP),
    ("analytics.dim_customers", "signed_up_at", _WEBSHOP),
    ("carrier.scans", "scanned_at", _CARRIER_API),
    ("analytics.fct_deliveries", "scanned_at", _CARRIER_API),
    ("analytics.fct_payouts", "paid_at", _BANK),
)
_STAMPS = (
    ("webshop._dlt_loads", "inserted_at", _WEBSHOP),
    ("carrier._dlt_loads", "inserted_at", _CARRIER),
    ("bank._dlt_loads", "inserted_at", _BANK),
    (_BUILDS, "built_at", _ROLLUP),
)
_REFRESHES = (("customer_lifetime_value", _LIFETIME_VALUE), ("daily_revenue_rollup", _ROLLUP))


def replay(file: Path, now: datetime) -> Iterator[datetime]:
    """Yield each past moment with the warehouse wound back to it, then restore the present.

    The dynamic tables are left as the last moment had them, waiting for a refresh.
    """
    tables = [table for table, _, _ in (*_ARRIVALS, *_STAMPS)] + [_HOLDINGS]
    with duckdb.connect(str(file)) as warehouse:
        warehouse.execute("set timezone = 'UTC'")
        for table in tables:
            warehouse.execute(f'create temporary table "present {table}" as from {table}')
        for steps in range(LENGTH // STEP, 0, -1):
            warehouse.execute(f"begin; {'; '.join(_wind_back(now, steps * STEP))}; commit")
            yield now - steps * STEP
        for table in tables:
            warehouse.execute(f'truncate {table}; insert into {table} from "present {table}"')


def _wind_back(now: datetime, ago: timedelta) -> Iterator[str]:
    def last_success(job: Job) -> str:
        return f"'{now - job.last_success(ago)}'"

    for table, column, job in _ARRIVALS:
        yield f"truncate {table}"
        yield f'insert into {table} from "present {table}" where {column} <= {last_success(job)}'
    for table, column, job in _STAMPS:
        yield f"update {table} set {column} = {last_success(job)}"
    # delivery_rates is built after each of the carrier's loads, from the scans that were there.
    is_rates = "relation_key like '%.delivery_rates'"
    scans = "(select epoch_us(max(scanned_at)) from carrier.scans)"
    yield f"update {_BUILDS} set built_at = {last_success(_CARRIER)} where {is_rates}"
    yield f"update {_HOLDINGS} set as_of = {scans}, counts_from = {scans} where {is_rates}"
    for name, job in _REFRESHES:
        state, error = (
            ("FAILED", "'Division by zero'") if job.is_down(ago) else ("SUCCEEDED", "null")
        )
        yield f"""
            update simulated.dynamic_tables
            set latest_data_timestamp = {last_success(job)},
                last_completed_refresh_state = '{state}',
                last_completed_refresh_state_message = {error}
            where name = '{name}'
        """
