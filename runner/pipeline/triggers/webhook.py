"""Send a trigger's webhook. The request may hold secrets and the answer may echo them, so a result
gives only the status.
"""

from ..config.request import Fields
from ..config.settings import Trigger
from .claims import Result


def post(trigger: Trigger, fields: Fields) -> Result:
    import requests

    request = trigger.request
    headers = {"Idempotency-Key": str(fields["run_key"])} | request.headers_for(fields)
    has_own_login = "authorization" in map(str.lower, headers)
    try:
        with requests.post(
            trigger.arguments[0].reveal(),
            json=request.body_for(fields),
            headers={name: value.encode() for name, value in headers.items()},
            auth=(lambda sent: sent) if has_own_login else None,  # or ~/.netrc would replace it
            timeout=trigger.timeout.total_seconds() + 1,
            allow_redirects=False,  # one would turn the POST into a GET that starts nothing
            stream=True,
        ) as response:
            status = response.status_code
    except (requests.RequestException, ValueError) as error:
        return Result("failed", type(error).__name__)
    if status == request.already_started:
        return Result("succeeded", f"HTTP {status}, already started")
    return Result("succeeded" if 200 <= status < 300 else "failed", f"HTTP {status}")
