"""Run work in a daemon thread. Unlike with an executor, work that hangs cannot block exit."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from functools import partial
from threading import Semaphore, Thread
from typing import TypeVar

S = TypeVar("S")
T = TypeVar("T")


def in_background(work: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:  # noqa: BLE001 - raised again by Future.result
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


def in_parallel(work: Callable[[S], T], items: Iterable[S], threads: int) -> list[T]:
    """The results, in order. Once one item has raised, no other is started."""
    free = Semaphore(threads)
    running: list[Future[T]] = []
    for item in items:
        free.acquire()
        if any(future.done() and future.exception() for future in running):
            break
        running.append(in_background(partial(work, item)))
        running[-1].add_done_callback(lambda _: free.release())
    wait(running)
    return [future.result() for future in running]
