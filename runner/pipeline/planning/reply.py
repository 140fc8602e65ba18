"""Reading a macro's reply, and what can go wrong in asking for it."""

from typing import TypeVar

import msgspec

from ...shared.errors import ShelflifeError
from ..dbt.project import Target

T = TypeVar("T")


class CompileError(ShelflifeError):
    """dbt could not compile. The target may be known all the same."""

    def __init__(self, message: str, target: Target | None = None) -> None:
        super().__init__(message)
        self.target = target


def different_releases(sign: object) -> ShelflifeError:
    return ShelflifeError(
        f"The dbt package and the runner are of different releases ({sign})."
        " Install the same release of both."
    )


def read_reply(reply: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(reply, type=kind)
    except msgspec.ValidationError as error:
        raise different_releases(error) from error
