"""Hand a plan to other runners, through the warehouse.

A plan is SQL that the runner will run, and others may be able to write where it is kept. So one is
used only if it is signed with the digest of this very project and login, and nothing in it says
which file or login to use. A DuckDB file has no credential to sign with, so there a plan from
another runner is confined: its SQL can do only what any writer of that file can.
"""

import hmac

import msgspec
from msgspec.structs import replace

from ...shared.console import warn_once
from ...shared.errors import ShelflifeError
from ...shared.redaction import known_secrets
from ..dbt.executable import Dbt
from ..dbt.project import Project
from ..history.runner_files import RunnerFiles, found_files
from ..history.store import History
from ..warehouse.connection import QueryError
from ..warehouse.drivers import is_embedded
from ..warehouse.duckdb_file import is_locked
from .cache import Notes, Reply, Signature
from .origin import Origin, read_origin
from .reply import CompileError
from .sealing import seal, unseal


def shareable_origin(project: Project, dbt: Dbt) -> Origin | None:
    try:
        origin = read_origin(project, dbt)
    except (ShelflifeError, OSError):
        return None  # the compile reads the same files, and reports what is wrong
    return origin if can_share(origin) else None


def can_share(origin: Origin) -> bool:
    target = origin.target
    return bool(target.duckdb_file) if is_embedded(target.adapter) else origin.has_credential


def store_plan(history: History, body: bytes, notes: Notes) -> None:
    reply = msgspec.json.decode(body, type=Reply[msgspec.Raw])
    sealed = seal(_portable(reply), reply.inputs.dotenv)
    if notes.signature and not (reply.holds_credential or known_secrets().are_in(sealed.decode())):
        files = RunnerFiles(history.session, history.plan.state.tables["runner_files"].relation)
        files.write(notes.signature.name, msgspec.json.encode(notes) + b"\n" + sealed)


def fetch_plan(
    project: Project, origin: Origin, dbt: Dbt, timeout: float
) -> tuple[bytes, Notes] | None:
    """A `Reply` as JSON, as if dbt had given it here."""
    target = replace(origin.target, is_confined=not origin.has_credential)
    dotenv = origin.inputs.dotenv
    try:
        with found_files(project, target, dotenv, timeout, read_only=True) as files:
            first_line, _, sealed = (files.read(origin.name) or b"").partition(b"\n")
        notes, portable = msgspec.json.decode(first_line, type=Notes), unseal(sealed, dotenv)
    except (ShelflifeError, msgspec.DecodeError) as error:
        if is_locked(error):  # or dbt would wait for the file all over again
            raise CompileError(str(error), target) from None
        if isinstance(error, QueryError):
            warn_once(f"Cannot read the plan that another runner stored: {error}")
        return None  # otherwise none is stored, or the login failed, which the tick reports
    if notes.signature != _signature(origin, portable, dbt):
        return None
    printed, remarks = msgspec.json.decode(portable, type=tuple[msgspec.Raw, tuple[str, ...]])
    reply = Reply(printed, target=target, inputs=origin.inputs, remarks=remarks)
    return msgspec.json.encode(reply), replace(notes, is_shared=True)


def sign_plan(origin: Origin, body: bytes, dbt: Dbt) -> Signature:
    return _signature(origin, _portable(msgspec.json.decode(body, type=Reply[msgspec.Raw])), dbt)


def _signature(origin: Origin, portable: bytes, dbt: Dbt) -> Signature:
    key = origin.digest + dbt.release().encode()
    return Signature(origin.name, hmac.digest(key, portable, "sha256").hex())


def _portable(reply: Reply[msgspec.Raw]) -> bytes:
    return msgspec.json.encode((reply.printed, reply.remarks))
