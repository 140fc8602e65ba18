"""Fixtures for every test. harness/__init__.py shows them in use."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from integration_tests.harness import Project, catches, dbt_server, engine, postgres_server
from integration_tests.harness.telemetry import NO_TELEMETRY
from integration_tests.harness.verdicts import Verdicts
from integration_tests.harness.warehouses import DuckDB, Postgres, Snowflake, account_login


def pytest_addoption(parser):
    parser.addoption(
        "--snowflake-account",
        action="store_true",
        help="use the account in the SNOWFLAKE_* variables in place of the stand-in",
    )
    parser.addoption("--dbt", metavar="PROGRAM", help="run this dbt in place of the installed one")


def pytest_configure(config):
    """The developer's own dbt settings must not steer a test to their project or warehouse."""
    for name in list(os.environ):
        if name.startswith(("DBT_", "SHELFLIFE_")) and not name.startswith("DBT_ENV_SECRET_"):
            del os.environ[name]
    os.environ.update(NO_TELEMETRY, DBT_USE_COLORS="false")
    if program := config.getoption("--dbt"):
        version = subprocess.run([program, "--version"], capture_output=True, text=True, check=True)
        engine.is_v2 = " 2." in version.stdout
    if config.getoption("--snowflake-account"):
        try:
            account_login()
        except LookupError as error:
            raise pytest.UsageError(str(error)) from None


def pytest_runtest_setup(item):
    if engine.is_v2 and (marker := item.get_closest_marker("v1")):
        pytest.skip(marker.args[0])


@pytest.fixture(autouse=True)
def no_unexpected_catch(request):
    """`attempt` forgives our own bugs too. Mark the module for what its shared fixtures catch."""
    yield
    expected = [purpose for mark in request.node.iter_markers("catches") for purpose in mark.args]
    if unexpected := catches.take_unexpected(expected):
        pytest.fail(f"Unexpected catches: {unexpected}", pytrace=False)


@pytest.fixture(scope="session")
def programs(pytestconfig):
    """Puts this environment's `shelflife`, and a quick way into its `dbt`, first on PATH."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(Path(sys.executable).parent), os.pathsep)
        patch.setenv("COLUMNS", "110")
        if other := pytestconfig.getoption("--dbt"):
            patch.setenv("PATH", str(Path(other).absolute().parent), os.pathsep)
            yield
            return
        with dbt_server.serving() as folder:
            patch.setenv("PATH", str(folder), os.pathsep)
            yield


@pytest.fixture(scope="session")
def postgres():
    """The login of a running PostgreSQL server."""
    if not postgres_server.programs_folder():
        pytest.skip("needs PostgreSQL's initdb, from a package such as Debian's postgresql")
    with postgres_server.running() as login:
        yield login


@pytest.fixture(scope="session")
def standin(pytestconfig):
    """The running Snowflake stand-in. Tests that use it are skipped on a real account."""
    if pytestconfig.getoption("--snowflake-account"):
        pytest.skip("needs the stand-in")
    from integration_tests.standin import StandIn

    with StandIn() as server:
        yield server


@pytest.fixture(
    scope="module",
    params=[
        "duckdb",
        pytest.param("postgres", marks=pytest.mark.postgres),
        pytest.param("snowflake", marks=pytest.mark.snowflake),
    ],
)
def warehouse(request):
    """Each warehouse's name in turn, to give to `new_project`."""
    return request.param


@pytest.fixture(
    scope="module", params=["duckdb", pytest.param("postgres", marks=pytest.mark.postgres)]
)
def real_warehouse(request):
    """The same without Snowflake, for what the stand-in is too slow for or cannot show."""
    return request.param


@pytest.fixture(scope="module")
def new_project(request, tmp_path_factory, programs):  # noqa: ARG001
    """`new_project(warehouse)` makes an empty `Project`, on DuckDB if no warehouse is named."""

    def snowflake_login():
        if request.config.getoption("--snowflake-account"):
            return account_login()
        return request.getfixturevalue("standin").login

    def make(warehouse="duckdb"):
        folder = tmp_path_factory.mktemp(warehouse)
        database = {
            "duckdb": lambda: DuckDB(folder),
            "postgres": lambda: Postgres(request.getfixturevalue("postgres")),
            "snowflake": lambda: Snowflake(snowflake_login()),
        }[warehouse]()
        request.addfinalizer(database.close)
        return Project(folder, database)

    return make


@pytest.fixture(scope="module")
def verdicts(project):
    """What `dbt test`, the view and the runner each say of the module's `project`."""
    return Verdicts.of(project)
