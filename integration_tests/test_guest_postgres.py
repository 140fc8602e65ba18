"""Roles, owners, loads and variables, as PostgreSQL projects have them."""

import time
import uuid

import pytest

from integration_tests.harness import NOW, fresh
from integration_tests.harness.lineage import ago, assert_view, on_ts
from integration_tests.harness.shop import select_from
from integration_tests.harness.verdicts import DAY, HOUR, Verdicts, errors, fails, passes

pytestmark = [pytest.mark.postgres, pytest.mark.wider]

FRESH = {"orders": passes(HOUR), "mart": passes(HOUR)}


@pytest.fixture
def project(new_project):
    project = new_project("postgres")
    project.table("raw.orders", "ts timestamp", [ago(hours=1)])
    project.source("raw", orders=on_ts("orders"))
    project.model("mart", select_from("raw.orders"), fresh("mart", "26h"))
    return project


def new_role(project, options=""):
    name = f"role_{uuid.uuid4().hex[:8]}"
    project.sql(f"create role {name} {options}")
    return name


def builder(project, options=""):
    role = new_role(project, options)
    project.sql(f"grant create on database {project.warehouse.database} to {role}")
    project.sql(f"grant all on schema analytics, raw to {role}")
    project.sql(f"grant select on raw.orders to {role}")
    return role


def test_a_profile_with_a_role(project):
    role = builder(project)
    project.set_target(user=new_role(project, f"login noinherit in role {role}"), role=role)
    for _ in range(2):
        assert "could not" not in project.dbt("build").output
    Verdicts.of(project, build=False).assert_checks(FRESH)
    assert project.shelflife("check").code == 0
    owners = (
        "select distinct relowner::regrole::text as owner from pg_class where relname ~ '^shelf'"
    )
    assert project.sql(owners) == [{"owner": role}]


def test_a_post_hook_gives_each_model_to_a_shared_owner(project):
    owner = builder(project)
    project.set_target(user=builder(project, f"login in role {owner}"))
    project.configure({"models": {"+post-hook": "alter table {{ this }} owner to " + owner}})
    for _ in range(2):
        assert "could not" not in project.dbt("build").output
    assert_view(project, **FRESH)
    assert project.shelflife("check").code == 0
    views = project.sql("select viewname from pg_views where viewname ~ '^freshness_|_freshness$'")
    rows = {it["viewname"]: len(project.sql(f"select * from {it['viewname']}")) for it in views}
    assert (len(rows), rows["freshness_latest"]) == (11, 2)


@pytest.mark.parametrize("check", [{}, {"column_name": "ts"}], ids=["lineage", "column"])
def test_a_load_that_is_open_as_the_build_starts_only_delays_it(project, check):
    project.model("mart", select_from("raw.orders"), fresh("mart", "26h", **check))
    project.sql(f"update raw.orders set ts = '{ago(days=3)}'")
    load = f"truncate raw.orders; insert into raw.orders values ('{NOW}')"
    # Six seconds is longer than a hook waits for anything else.
    waiting = (
        "select 1 from pg_locks where relation = 'raw.orders'::regclass"
        " and waitstart < now() - interval '6 seconds'"
    )
    with project.warehouse.holding(load) as loader:
        build = project.start("dbt", "build")
        while build.poll() is None and not project.sql(waiting):
            time.sleep(0.1)
        loader.cursor().execute("commit")
    output, _ = build.communicate()
    assert (build.returncode, "could not" in output) == (0, False), output
    assert_view(project, orders=passes(0), mart=passes(0))


def test_citext_in_public_is_never_compared_as_text(project):
    project.sql("create extension citext schema public")
    project.table(
        "raw.orders", "ts timestamp, kind public.citext", [(NOW, "TEST"), (ago(days=1), "")]
    )
    real = fresh("orders", "6h", column_name="ts", config={"where": "kind != 'test'"})
    project.source("raw", orders=[real])
    project.dbt("run")
    assert_view(project, orders=fails("too_old", DAY))

    project.sql("grant create on schema public to public")
    project.dbt("run", "--select", "freshness_status")
    assert_view(project, orders=errors("query_failed", "revoke create on that schema"))


def test_the_runner_takes_libpqs_variables_from_the_dotenv_file(project):
    where = {"where": "current_setting('app.region', true) = 'eu'"}
    project.source("raw", orders=[fresh("orders", "6h", column_name="ts", config=where)])
    project.write(".env", 'PGOPTIONS="-c app.region=eu"\n')
    (row,) = project.shelflife("status", "--format", "json", "--select", "orders").json()
    assert row["message"] == "Last updated 1h ago."
