"""The ways in which an account can differ from a new one, and what each makes a statement do."""

import re
from dataclasses import dataclass, field

from sqlglot import exp

from integration_tests.standin.errors import SnowflakeError, missing

MOST_NESTED_VIEWS = 20


@dataclass
class Conditions:
    """What holds for the sessions that log in to one database. A test sets these as it goes."""

    # `alter database ... set default_ddl_collation`, which can only ignore case here.
    collation: str = ""
    # QUOTED_IDENTIFIERS_IGNORE_CASE.
    ignores_quoted_case: bool = False
    # A resource monitor has suspended the warehouse.
    is_out_of_credit: bool = False
    # The most rows that a view of information_schema gives, after its filters on bare names.
    most_listed: int | None = None
    # Tables, as SCHEMA.NAME, that only a secondary role can read. `create` uses the primary role.
    secondary_only: set[str] = field(default_factory=set)
    # The role has `monitor` on the warehouse, so the query history lists other users' queries too.
    monitors_warehouse: bool = False
    # A regular expression. The compiler refuses each statement that has a match.
    refused: str | None = None
    # A CTE may hold another table of its name. Snowflake has taken that for recursion.
    takes_repeated_names: bool = False

    def check_names(self, statement):
        for cte in () if self.takes_repeated_names else statement.find_all(exp.CTE):
            if any(alias.name == cte.alias for alias in cte.this.find_all(exp.TableAlias)):
                fault = f"CTE '{cte.alias}' holds another '{cte.alias}'."
                raise SnowflakeError(f"SQL compilation error:\n{fault}")

    def check_compiler(self, sql):
        if self.refused and re.search(self.refused, sql, re.IGNORECASE | re.DOTALL):
            raise SnowflakeError("SQL compilation error:\nUnsupported feature.", "000002", "0A000")

    def check_warehouse(self, statement):
        """A select of constants needs no warehouse, and neither does most DDL."""
        if not self.is_out_of_credit:
            return
        is_ctas = isinstance(statement, exp.Create) and statement.kind == "TABLE"
        work = statement.expression if is_ctas else statement
        is_query = isinstance(work, exp.Query) and work.find(exp.Table, exp.TableFromRows)
        if is_query or isinstance(work, exp.DML):
            raise SnowflakeError(
                "Warehouse 'STANDIN' cannot be resumed because resource monitor 'MONTHLY' "
                "has exceeded its quota.",
                "090073",
                "22000",
            )

    def check_primary_role(self, sources):
        for database, schema, name in sources:
            if f"{schema}.{name}" in self.secondary_only:
                raise missing("Object", f"{database}.{schema}.{name}")

    def apply(self, statement):
        """Notes on the nodes what dialect.py must do differently for them."""
        if self.collation:
            self.collate_new_columns(statement)
            for node in statement.find_all(exp.Func):
                node.meta["may_be_collated"] = True
        if self.most_listed is not None:
            for table in statement.find_all(exp.Table):
                table.meta["most_listed"] = self.most_listed

    def collate_new_columns(self, statement):
        for column in statement.find_all(exp.ColumnDef):
            is_text = column.kind and column.kind.this in exp.DataType.TEXT_TYPES
            if is_text and not column.find(exp.CollateColumnConstraint):
                collation = exp.CollateColumnConstraint(this=exp.Literal.string(self.collation))
                column.append("constraints", exp.ColumnConstraint(kind=collation))


class Views(dict):
    """What each view reads, by full name. A name that is no longer a view's has None."""

    def check_depth(self, sources):
        for _ in range(MOST_NESTED_VIEWS):
            views = [self[name] for name in sources if self.get(name) is not None]
            if not views:
                return
            sources = set().union(*views)
        raise SnowflakeError(
            f"SQL compilation error:\nViews are nested more than {MOST_NESTED_VIEWS} levels deep."
        )
