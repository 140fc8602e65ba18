"""The Shelflife runner. SQL decides what is fresh; this carries the verdicts and acts on them.

The names below are the Python API, and nothing else is public. Both the `api` and the `commands`,
which `main` assembles, call the `pipeline`. All use what is in `shared`.
"""

from .api import checks, run_key, status
from .api.results import Check, Verdict
from .shared.errors import NothingSelectedError, ShelflifeError

__all__ = [
    "Check",
    "NothingSelectedError",
    "ShelflifeError",
    "Verdict",
    "checks",
    "run_key",
    "status",
]
