"""The part of the plan that the macro `shelflife.runs_plan` writes."""

from msgspec import Struct


class RunLease(Struct, frozen=True):
    """When a dbt run is taken for dead. See macros/state/run_leases.sql."""

    unseen_seconds: int
    looks: int
    pause: float


class RunsPlan(Struct, frozen=True):
    lease: RunLease
    any_open: str  # finds a row if any run has started and not ended
    look: str  # those runs, each with its `life`, such as alive, unseen or dead
    look_blind: str  # the same, without asking the warehouse for signs of life
    held: str  # the reason of each rebuild that gave way to another run
    renew: str  # the lease of the run <id>
    forget: str  # the run <id>
