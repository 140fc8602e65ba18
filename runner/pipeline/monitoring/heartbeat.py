"""Tell an outside monitor that a tick has worked."""

import requests

from ...shared.background import in_background
from ..config.secret import Secret

TIME_LIMIT = 20.0  # seconds


def send_heartbeat(url: Secret) -> str | None:
    """Returns why it failed, or None."""
    address = url.reveal().strip()

    def call() -> int:
        with requests.get(address, timeout=TIME_LIMIT, stream=True) as response:
            return response.status_code

    try:
        status = in_background(call).result(TIME_LIMIT)
    except (OSError, ValueError) as error:  # its text would quote the URL
        return f"Not delivered: {type(error).__name__}."
    return None if 200 <= status < 300 else f"Not delivered: HTTP {status}."
