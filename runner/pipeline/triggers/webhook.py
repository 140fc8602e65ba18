"""Send a trigger's webhook. Its URL may hold a secret, so no result repeats it."""

from collections.abc import Mapping

from ..config.settings import Trigger
from .result import Result

Fields = Mapping[str, object]
"""What the receiver is told of a run. Each is text or a list of texts, and one is `run_key`."""


def post(trigger: Trigger, fields: Fields) -> Result:
    import requests

    try:
        with requests.post(
            trigger.arguments[0].reveal(),
            json=dict(fields),
            headers={"Idempotency-Key": str(fields["run_key"])},
            timeout=trigger.timeout.total_seconds() + 1,
            allow_redirects=False,  # one would turn the POST into a GET that starts nothing
            stream=True,
        ) as response:
            status = response.status_code
    except (requests.RequestException, ValueError) as error:
        return Result("failed", type(error).__name__)
    return Result("succeeded" if 200 <= status < 300 else "failed", f"HTTP {status}")
