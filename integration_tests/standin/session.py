"""One login: its statements, its transaction, and the table locks that the transaction holds."""

import re
import threading
from collections import defaultdict
from dataclasses import dataclass
from itertools import count

import duckdb
from sqlglot import exp
from sqlglot.errors import SqlglotError

from integration_tests.standin import dialect, grammar
from integration_tests.standin.conditions import Conditions, Views
from integration_tests.standin.errors import CASE_MARK, SnowflakeError, missing
from integration_tests.standin.history import QueryHistory

SESSION_ZONE = "America/Los_Angeles"  # Snowflake's default, and far enough from UTC to show
LOCK_TIMEOUT_SECONDS = 120
MAX_STATEMENT_BYTES = 1_000_000

TRY_BLOCK = re.compile(
    r"\s*begin\s+(?P<statement>.*);\s*return null;"
    r"\s*exception\s+when other then\s+return sqlerrm;\s*end;?\s*",
    re.IGNORECASE | re.DOTALL,
)
RAISE_BLOCK = re.compile(
    r"declare (?P<name>\w+) exception \(-20\d{3}, '(?P<message>.*)'\); begin raise (?P=name); end"
)
SET_COLLATION = re.compile(
    r"\s*database (?P<database>\w+) set default_ddl_collation = '(?P<collation>[\w-]*)'",
    re.IGNORECASE,
)
NO_FUNCTIONS = "select '' catalog_name, '' schema_name, '' \"name\", '' is_builtin where false"


@dataclass(frozen=True)
class Result:
    columns: list[tuple[str, str]]  # name and DuckDB type
    rows: list[tuple]
    is_dml: bool = False


DONE = Result([("status", "VARCHAR")], [("Statement executed successfully.",)])


class Account:
    """What sessions share: the data, the locks and the conditions."""

    def __init__(self):
        self.duckdb = duckdb.connect(config={"lambda_syntax": "enable_single_arrow", "threads": 1})
        self.duckdb.execute(grammar.ACCOUNT_SQL)
        self.table_locks = defaultdict(threading.Lock)
        self.catalog_lock = threading.Lock()
        self.conditions = defaultdict(Conditions)
        self.views = Views()
        self.histories = defaultdict(QueryHistory)
        self.session_ids = count(1)


class Session:
    def __init__(self, account, user, database, schema):
        self.account, self.user, self.id = account, user.upper(), next(account.session_ids)
        self.database, self.schema = database.upper(), schema.upper()
        self.conditions = account.conditions[self.database]
        self.duckdb = account.duckdb.cursor()
        self.duckdb.execute(f"set timezone = '{SESSION_ZONE}'; set ieee_floating_point_ops = false")
        self.duckdb.execute("set variable user_name = ?", [self.user])
        self.duckdb.execute(f"set variable session_id = {self.id}")
        self.history = account.histories[self.database]
        self.turn = threading.Lock()  # Snowflake takes a session's statements side by side
        self.in_transaction = False
        self.writes = []
        self.locks = set()
        if self.database in self.databases():
            schema = self.schema if self.has_schema(self.database, self.schema) else "main"
            self.duckdb.execute(f'use "{self.database}"."{schema}"')

    def execute(self, sql):
        """The `Result` of one statement, or a `SnowflakeError`."""
        if len(sql.encode()) > MAX_STATEMENT_BYTES:
            raise SnowflakeError("The statement is over 1 MB.")
        self.conditions.check_compiler(sql)
        try:
            statement = grammar.parse(sql, ignores_quoted_case=self.conditions.ignores_quoted_case)
            self.conditions.check_names(statement)
            self.conditions.check_warehouse(statement)
            return self.dispatch(statement)
        except duckdb.CatalogException as error:
            message = str(error).splitlines()[0]
            if absent := re.search(r'with name "?(.+?)"? does not exist', message):
                raise missing("Object", absent[1]) from error
            raise SnowflakeError(f"SQL compilation error:\n{message}", "002003", "42S02") from error
        except (duckdb.Error, SqlglotError) as error:
            raise SnowflakeError(str(error).partition("\n\nLINE")[0]) from error

    def dispatch(self, statement):
        match statement:
            case exp.Transaction():
                self.in_transaction = True
            case exp.Commit() | exp.Rollback():
                self.end_transaction(statement.key)
            case exp.Use() if statement.text("kind").upper() == "WAREHOUSE":
                pass
            case exp.Use(this=schema):
                self.duckdb.execute(f"use {schema.sql('duckdb')}")
            case exp.Create() | exp.Drop() | exp.Alter() | exp.Comment():
                self.define(statement)
            case exp.Insert() | exp.Update() | exp.Delete() | exp.Merge() | exp.TruncateTable():
                return self.write(statement)
            case exp.Command() if statement.name.lower() == "execute":
                return self.execute_immediate(statement.text("expression"))
            case exp.Command() if change := SET_COLLATION.fullmatch(statement.text("expression")):
                self.account.conditions[change["database"].upper()].collation = change["collation"]
            case exp.Show() | exp.Describe() | exp.Command():
                return self.query(self.metadata_sql(statement))
            case _:
                return self.query(self.translate(statement))
        return DONE

    def translate(self, statement):
        """An absent database is an error even where only its information_schema is read."""
        for name in statement.find_all(exp.Identifier):
            if name.name == "INFORMATION_SCHEMA":
                database = name.parent.text("catalog" if name.arg_key == "db" else "this")
                if name.arg_key != "this" and database and database not in self.databases():
                    raise missing("Database", database, "02000")
        if any(it.name.upper() == "QUERY_HISTORY" for it in statement.find_all(exp.Anonymous)):
            self.history.load(
                self.duckdb, None if self.conditions.monitors_warehouse else self.user
            )
        self.conditions.apply(statement)
        return dialect.to_duckdb(statement)

    def query(self, sql):
        try:
            cursor = self.duckdb.execute(sql)
            columns = [(c[0].replace(CASE_MARK, ""), str(c[1])) for c in cursor.description]
            return Result(columns, cursor.fetchall())
        except duckdb.Error:
            if self.writes:  # DuckDB gives up the transaction; Snowflake, only the statement
                self.duckdb.execute("; ".join(["rollback", *self.writes]))
            raise

    def define(self, statement):
        """DDL commits the open transaction, and is one of its own."""
        self.end_transaction("commit")
        kind, views = statement.text("kind").upper(), {}
        if kind == "DATABASE":
            name = statement.find(exp.Identifier).name
            sql = f"attach if not exists ':memory:' as \"{name}\""
            if isinstance(statement, exp.Drop):
                sql = f'use memory; detach database if exists "{name}"'
        elif kind == "SESSION":
            return
        else:
            views = self.views_after(statement)
            sql = self.listing_sql(statement) + self.translate(statement)
        with self.account.catalog_lock:
            self.duckdb.execute(sql)
            self.account.views.update(views)

    def views_after(self, statement):
        """What a statement changes of `Account.views`, if it may create what it does."""
        if isinstance(statement, exp.Alter | exp.Comment) or statement.kind not in {
            "TABLE",
            "VIEW",
        }:
            return {}
        query = statement.args.get("expression")
        sources = {self.full_name(table) for table in query.find_all(exp.Table)} if query else set()
        self.conditions.check_primary_role(sources)
        is_view = query and statement.kind == "VIEW"
        if is_view:
            self.account.views.check_depth(sources)
        return {self.full_name(statement.find(exp.Table)): sources if is_view else None}

    def listing_sql(self, statement):
        """A new dynamic table is a plain table here, listed as having just refreshed."""
        if not statement.find(exp.DynamicProperty):
            return ""
        database, schema, name = self.full_name(statement.find(exp.Table))
        return f"""
            delete from standin.public.dynamic_tables
            where (database_name, schema_name, name) = ('{database}', '{schema}', '{name}');
            insert into standin.public.dynamic_tables by name
            select '{database}' as database_name, '{schema}' as schema_name, '{name}' as name,
                '{{"state": "ACTIVE"}}' as scheduling_state, now() as latest_data_timestamp,
                'SUCCEEDED' as last_completed_refresh_state;"""

    def write(self, statement):
        """Every write but an insert waits for its table's lock, and holds it until the commit.

        DuckDB's transaction begins only after the wait, so that it sees what the last holder wrote.
        """
        try:
            if not isinstance(statement, exp.Insert):
                self.lock(statement.find(exp.Table))
            sql = self.translate(statement)
            if not self.writes:
                self.duckdb.begin()
                self.writes.append("begin")
            counts = self.query(sql).rows
            self.writes.append(sql)
            verb = {"insert": "inserted", "delete": "deleted"}.get(statement.key, "updated")
            return Result([(f"number of rows {verb}", "BIGINT")], counts, is_dml=True)
        finally:
            if not self.in_transaction:
                self.end_transaction("commit")

    def lock(self, table):
        lock = self.account.table_locks[self.full_name(table)]
        if lock not in self.locks:
            if not lock.acquire(timeout=LOCK_TIMEOUT_SECONDS):
                raise SnowflakeError(f"Timed out waiting for {table.name}.", "000625", "57014")
            self.locks.add(lock)

    def end_transaction(self, verb):
        try:
            if self.writes:
                self.duckdb.execute(verb)
        finally:
            self.in_transaction, self.writes = False, []
            while self.locks:
                self.locks.pop().release()

    def execute_immediate(self, command):
        """Runs a statement, or a Scripting block known here: one that raises, or one that tries."""
        text = grammar.parse(re.sub(r"(?i)^\s*immediate", "select", command)).expressions[0].name
        if block := RAISE_BLOCK.fullmatch(text):
            message = f"Uncaught exception of type '{block['name'].upper()}' : {block['message']}"
            raise SnowflakeError(message, "-20001", "P0001")
        if not (block := TRY_BLOCK.fullmatch(text)):
            return self.execute(text)
        try:
            self.execute(block["statement"])
            message = None
        except SnowflakeError as error:
            message = str(error)
        return Result([("anonymous block", "VARCHAR")], [(message,)])

    def metadata_sql(self, statement):
        """Answers the `show` and `describe` statements that dbt-snowflake sends."""
        if isinstance(statement, exp.Describe):
            return f"""
                select standin.functions.unmarked(column_name) as name,
                    standin.functions.type_name(column_type) as type
                from (describe {statement.this.sql("duckdb", comments=False)})"""
        subject = statement.text("expression") or statement.name
        if "user functions" in subject.lower():
            return NO_FUNCTIONS
        scope = statement.args.get("scope")
        if subject == "SCHEMAS" and scope.name in self.databases():
            return f"select schema_name as name from standin.metadata.schemata('{scope.name}')"
        if subject == "OBJECTS" and self.has_schema(scope.db, scope.name):
            return f"""
                select table_catalog as database_name, table_schema as schema_name,
                    table_name as name, replace(table_type, 'BASE ', '') as kind,
                    'N' as is_dynamic, 'N' as is_iceberg
                from standin.metadata.tables('{scope.db}')
                where table_schema = standin.functions.unmarked('{scope.name}')"""
        if subject in {"SCHEMAS", "OBJECTS"}:
            message = "Object does not exist, or operation cannot be performed."
            raise SnowflakeError(f"SQL compilation error:\n{message}", "002043", "02000")
        raise SnowflakeError(f"The stand-in does not know: {statement.sql('snowflake')}")

    def full_name(self, table):
        return table.catalog or self.database, table.db or self.schema, table.name

    def databases(self):
        return {name for (name,) in self.duckdb.execute("show databases").fetchall()}

    def has_schema(self, database, schema):
        sql = "select 1 from duckdb_schemas() where database_name = ? and schema_name = ?"
        return bool(self.duckdb.execute(sql, [database, schema]).fetchall())
