"""How one attempt at a trigger's action ended."""

from typing import Literal

from msgspec import Struct


class Result(Struct, frozen=True):
    outcome: Literal["succeeded", "failed", "interrupted", "held"]  # held: it gave way to a dbt run
    detail: str
