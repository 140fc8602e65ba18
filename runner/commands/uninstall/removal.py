"""Carry out what the macro `shelflife.uninstall` prints."""

from pathlib import Path

import click
from msgspec import Struct

from ...pipeline.dbt.artifacts import PARSE
from ...pipeline.history.last_seen import LastSeen
from ...pipeline.planning.cache import Reply
from ...pipeline.planning.compiler import run_macro
from ...pipeline.planning.reply import read_reply
from ...pipeline.sensor import Sensor
from ...pipeline.warehouse.connection import QueryError, Session, connect
from ...shared.console import printable, say
from ...shared.errors import ShelflifeError


class _Schema(Struct, frozen=True):
    name: str
    drop: str | None  # a statement that fails unless it is empty, where the warehouse has one


class _Removal(Struct, frozen=True):
    made: dict[str, list[str]]  # names by kind
    statements: list[str]
    in_the_way: list[str]  # views of the user's that read ours
    history_elsewhere: str | None  # its schema, if the project now names another
    left_in: list[str]  # the schemas that a history has moved out of
    own_schema: _Schema | None


def remove(sensor: Sensor, *, for_real: bool) -> None:
    reply = read_reply(run_macro(sensor.project, "uninstall", sensor.lock_timeout), Reply[_Removal])
    removal, target = reply.printed, reply.target
    lines = [f"{kind} {name}" for kind, names in sorted(removal.made.items()) for name in names]
    for line in lines:
        click.echo(printable(line))
    if removal.in_the_way:
        raise ShelflifeError(
            f"These views of yours read them: {', '.join(removal.in_the_way)}."
            " Drop those first. Nothing was dropped."
        )
    if removal.history_elsewhere:
        say(f"The history is in {removal.history_elsewhere}, and stays there.")
    for schema in removal.left_in:
        say(f"{schema} has the views and tables from before a history moved. Drop those yourself.")
    if not lines:
        say(f"There is nothing to drop on the target {target.name}.")
    elif not for_real:
        say(f"Add --yes to drop these {len(lines)} from the target {target.name}, history and all.")
    else:
        dotenv = reply.inputs.dotenv
        with connect(sensor.project, target, dotenv, sensor.timeout, read_only=False) as connection:
            session = connection.session()
            for statement in removal.statements:
                session.query(statement)
            if removal.own_schema:
                say(_drop_schema(session, removal.own_schema))
        say(f"Dropped these {len(lines)}. While the package is installed, dbt makes them anew.")
    if for_real:
        LastSeen(sensor.project, target).forget()
        # dbt would go on calling the package's hooks from its saved parse.
        Path(sensor.project.target_path, PARSE).unlink(missing_ok=True)


def _drop_schema(session: Session, schema: _Schema) -> str:
    """Returns what became of it."""
    if schema.drop is None:
        return f"The schema {schema.name} stays. Drop it yourself if nothing else is in it."
    try:
        session.query(schema.drop)
    except QueryError as error:
        return f"The schema {schema.name} stays: {error}"
    return f"Dropped the schema {schema.name}, which held nothing else."
