"""How one attempt at a trigger's action ended."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Result:
    outcome: Literal["succeeded", "failed", "interrupted"]
    detail: str
