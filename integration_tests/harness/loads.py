"""Real dlt pipelines that load DuckDB or PostgreSQL at times of the test's choosing."""

import shutil
from contextlib import closing, contextmanager
from datetime import datetime
from unittest.mock import patch

import dlt
import duckdb
import pytest
from dlt.destinations.job_client_impl import SqlJobClientBase
from dlt.pipeline.exceptions import PipelineStepFailed

SNOWFLAKE_TYPES = {"TIMESTAMP WITH TIME ZONE": "timestamp_ltz"}


@contextmanager
def loader_clock(time):
    """dlt stamps a load with `time`, in UTC, as its inserted_at."""
    with patch("dlt.destinations.job_client_impl.datetime") as clock:
        clock.now.return_value = datetime.fromisoformat(f"{time}+00:00")
        yield


def source(name, **tables):
    """A dlt source with a resource for each table."""
    resources = [dlt.resource(rows, name=table) for table, rows in tables.items()]
    return dlt.source(lambda: resources, name=name)()


class Dataset:
    """The schema `name` in the DuckDB file `path`."""

    def __init__(self, path, name):
        self.path, self.name = path, name

    def destination(self):
        return dlt.destinations.duckdb(str(self.path))

    def pipeline(self, name="shop", machine="main"):
        """Pipelines of one name on different machines share nothing but the destination."""
        return dlt.pipeline(
            name,
            pipelines_dir=str(self.path.parent / "pipelines" / self.name / machine),
            destination=self.destination(),
            dataset_name=self.name,
        )

    def load(self, at, rows, table="events", pipeline="shop", **hints):
        """Runs a pipeline whose one resource yields `rows`, and returns the ids of its loads."""
        resource = dlt.resource(rows, name=table, **hints)
        with loader_clock(at):
            return self.pipeline(pipeline).run(resource).loads_ids

    def run(self, at, pipeline, data, machine="main", *, keeps_state=True):
        """Runs a pipeline on any sources and resources."""
        running = self.pipeline(pipeline, machine)
        running.config.restore_from_destination = keeps_state
        with loader_clock(at):
            running.run(data)

    def crash(self, at, rows, **hints):
        """Runs the pipeline, which dies after writing its rows and before recording the load."""
        with (
            patch.object(SqlJobClientBase, "complete_load", side_effect=ConnectionError),
            pytest.raises(PipelineStepFailed),
        ):
            self.load(at, rows, **hints)
        self.pipeline().abort_packages()

    def sql(self, statement):
        with duckdb.connect(self.path) as connection:
            return connection.execute(f"use {self.name}; {statement}").fetchall()


class PostgresDataset(Dataset):
    """The schema `name` in a project's database. `login` changes who loads it."""

    def __init__(self, project, name, **login):
        super().__init__(project.path / "dlt", name)
        self.warehouse, self.login = project.warehouse, project.warehouse.login | login

    def destination(self):
        url = "postgresql://{user}:{password}@{host}:{port}/".format(**self.login)
        return dlt.destinations.postgres(url + self.warehouse.database)

    def sql(self, statement):
        with closing(self.warehouse.connect()) as connection, connection.cursor() as cursor:
            cursor.execute(f"set search_path = {self.name}; {statement}")
            return cursor.fetchall() if cursor.description else []


@contextmanager
def dataset_in(project, name):
    """What is loaded in the block is in the project's warehouse after it, whichever that is."""
    if project.warehouse.name == "postgres":
        yield PostgresDataset(project, name)
    elif project.warehouse.name == "duckdb":
        yield Dataset(project.warehouse.path, name)
    else:
        yield (dataset := Dataset(project.path / "loaded.duckdb", name))
        copy_loads(dataset.path, project)


def copy_loads(path, project):
    """Fills an empty warehouse from a DuckDB file. On Snowflake names are unquoted, like dlt's."""
    if project.warehouse.name == "duckdb":
        shutil.copy(path, project.warehouse.path)
        return
    renamed = SNOWFLAKE_TYPES if project.warehouse.name == "snowflake" else {}
    with duckdb.connect(path, read_only=True) as connection:
        for _, schema, table, names, types, _ in connection.execute("show all tables").fetchall():
            kinds = [renamed.get(kind, kind) for kind in types]
            columns = ", ".join(map(" ".join, zip(names, kinds, strict=True)))
            rows = connection.execute(f"from {schema}.{table}").fetchall()
            project.table(f"{schema}.{table}", columns, rows)
