"""SIGTERM and Ctrl-C raise `KeyboardInterrupt`, but wait for work that must not be cut short.

Only the main thread is ever interrupted. The others ask `is_stopping`.
"""

import signal
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from threading import current_thread, main_thread
from typing import NoReturn

from msgspec import Struct

_LONGEST_WAIT_SECONDS = 5  # `docker stop` kills after ten


class _Stop(Struct):
    must_wait: bool = False
    is_asked: bool = False
    was_raised: bool = False


_stop = _Stop()


def stop_on_signals() -> None:
    signal.signal(signal.SIGTERM, _ask)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # as a shell sets it for a job with `&`
        signal.signal(signal.SIGINT, _ask)


def is_stopping() -> bool:
    return _stop.is_asked


def uninterrupted() -> AbstractContextManager[None]:
    """A stop waits for this block's end, or for an `interruptible` one within it.

    It waits only a few seconds, and not past a second Ctrl-C.
    """
    return _block(must_wait=True)


def interruptible() -> AbstractContextManager[None]:
    """For work that can be dropped at any point."""
    return _block(must_wait=False)


@contextmanager
def _block(*, must_wait: bool) -> Iterator[None]:
    stop = _stop if current_thread() is main_thread() else _Stop()
    before = stop.must_wait
    try:
        stop.must_wait = must_wait
        if not stop.is_asked:
            yield
    finally:
        stop.must_wait = before
        if stop.is_asked:  # raise it again, as a library may have swallowed the first
            _raise()


def _ask(signal_number: int, _frame: object) -> None:
    is_repeat, _stop.is_asked = _stop.is_asked, True
    if not _stop.must_wait or (is_repeat and signal_number == signal.SIGINT):
        _raise()
    if not is_repeat and hasattr(signal, "alarm"):  # Windows has none
        signal.signal(signal.SIGALRM, lambda *_: _stop.was_raised or _raise())
        signal.alarm(_LONGEST_WAIT_SECONDS)


def _raise() -> NoReturn:
    _stop.was_raised = True
    raise KeyboardInterrupt
