"""What comes of asking dbt to run a macro of the package."""

from typing import TypeVar

import msgspec

from ...shared.errors import ShelflifeError
from ..dbt.project import Target
from .inputs import Inputs

T = TypeVar("T")


class Reply(msgspec.Struct, frozen=True):
    target: Target
    inputs: Inputs
    printed: msgspec.Raw
    remarks: tuple[str, ...]
    holds_credential: bool  # one that is written out in the profile, so cannot be sealed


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
