"""A user's dbt project in a temporary folder, with Shelflife installed."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import yaml

from integration_tests.harness import catches
from integration_tests.harness.runs import DbtRun, Run

ROOT = Path(__file__).parents[2]
NOW = "2026-03-11 12:00:00"  # a Wednesday, in UTC
TIMEOUT_SECONDS = 600
SCHEMA_AS_GIVEN = """{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ custom_schema_name or target.schema }}
{%- endmacro %}"""


class Project:
    """The dbt project `shop`. Models go to the schema `analytics`, and the clock stands at `NOW`.

    `warehouse` is a `DuckDB` or `Snowflake` of warehouses.py, and `env` is the environment of every
    command. Write SQL that both warehouses accept; `timestamp` is naive on both, `timestamptz` not.
    """

    def __init__(self, path, warehouse):
        self.path = path
        self.warehouse = warehouse
        self.env = dict(os.environ)
        self.settings = {"name": "shop", "profile": "shop", "vars": {}}
        self.set_vars(shelflife_now=NOW)
        self.set_target()
        self.install_package()
        self.log = catches.Log(path / "logs" / "dbt.log")

    def install_package(self):
        """Leaves what `dbt deps` would."""
        package = self.path / "dbt_packages" / "shelflife"
        for folder in ("macros", "models", "tests"):
            shutil.copytree(ROOT / folder, package / folder, dirs_exist_ok=True)
        shutil.copy(ROOT / "dbt_project.yml", package)
        self.write("packages.yml", {"packages": [{"local": str(ROOT)}]})

    # Files

    def write(self, name, content):
        """Writes a file of the project: text as it is, anything else as YAML."""
        if not isinstance(content, str):
            content = yaml.safe_dump(content, sort_keys=False, allow_unicode=True)
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")
        return path

    def configure(self, settings):
        """Sets top-level keys of dbt_project.yml."""
        self.settings |= settings
        self.write("dbt_project.yml", self.settings)

    def set_vars(self, **values):
        """Sets vars in dbt_project.yml. None unsets: `shelflife_now=None` gives the real clock."""
        merged = self.settings["vars"] | values
        self.configure({"vars": {k: v for k, v in merged.items() if v is not None}})

    def set_target(self, **settings):
        """Changes the profile's one target, `test`."""
        self.warehouse.target |= settings
        outputs = {"test": self.warehouse.target}
        self.write("profiles.yml", {"shop": {"target": "test", "outputs": outputs}})

    def model(self, name, sql, *tests, config=None, **properties):
        """Writes a model, a table unless `config` says otherwise. `name` may start with folders."""
        config = {"materialized": "table"} | (config or {})
        entry = {"name": Path(name).name, "config": config, "data_tests": list(tests), **properties}
        self.write(f"models/{name}.sql", sql)
        self.write(f"models/{name}.yml", {"models": [entry]})

    def source(self, name, properties=None, /, **tables):
        """Declares a source on the schema `name`. A table is a list of tests, or its properties."""
        entries = [
            {"name": table} | (entry if isinstance(entry, dict) else {"data_tests": entry})
            for table, entry in tables.items()
        ]
        source = {"name": name, **(properties or {}), "tables": entries}
        self.write(f"models/sources/{name}.yml", {"sources": [source]})

    # Data

    def sql(self, statement):
        """Runs one statement, in the schema `analytics`. Rows are dicts with lower-case keys."""
        return self.warehouse.execute(statement)

    def table(self, name, columns, rows=()):
        """Makes or replaces a table, and its schema: `table("raw.t", "id int, day date", rows)`."""
        self.sql(f"create schema if not exists {name.rpartition('.')[0] or 'analytics'}")
        self.sql(f"create or replace table {name} ({columns})")
        self.insert(name, rows)

    def insert(self, name, rows):
        """Adds rows: tuples, or bare values where there is one column."""
        tuples = [row if isinstance(row, tuple) else (row,) for row in rows]
        if values := ", ".join(f"({', '.join(map(self.literal, row))})" for row in tuples):
            self.sql(f"insert into {name} values {values}")

    def literal(self, value):
        if value is None:
            return "null"
        return str(value) if isinstance(value, int | float) else self.warehouse.quote(str(value))

    def add_database(self, name):
        """Makes a second database that dbt can reach, and returns its full name."""
        database = self.warehouse.add_database(name)
        self.set_target()
        return database

    # Commands

    def dbt(self, *arguments, check=True, env=None):
        """Runs dbt. Unless `check=False`, it must exit 0, which a failing test prevents."""
        results_path = self.path / "target" / "run_results.json"
        before = results_path.exists() and results_path.read_bytes()
        run = self.run("dbt", *arguments, env=env)
        assert run.code == 0 or not check, run.output
        after = results_path.exists() and results_path.read_bytes()
        entries = json.loads(after)["results"] if after and after != before else []
        results = {node_name(entry["unique_id"]): entry for entry in entries}
        return DbtRun(run.code, run.stdout, run.stderr, results)

    def shelflife(self, *arguments, env=None):
        """Runs the installed `shelflife` command to its end, whatever its exit code."""
        return self.run("shelflife", *arguments, env=env)

    def run(self, *command, env=None):
        """Runs any program in the project's folder; `env` adds to the environment."""
        with self.start(*command, env=env) as process:
            try:
                stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
            finally:
                process.kill()
        catches.note(stdout + stderr + self.log.read_new())
        return Run(process.returncode, stdout, stderr)

    def start(self, *command, env=None):
        """Starts a program, such as `start("shelflife", "watch")`. The caller ends it."""
        return subprocess.Popen(
            [str(word) for word in command],
            cwd=self.path,
            env=self.env | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )


def node_name(unique_id):
    """`test.shop.orders.1a2b3c` is `orders`; a source or a model's version keeps its last part."""
    kind, name = unique_id.partition(".")[0], unique_id.split(".", 2)[-1]
    return name.partition(".")[0] if kind == "test" else name
