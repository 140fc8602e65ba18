"""Snowflake SQL in, DuckDB SQL out. sqlglot does most of it; `REWRITES` has what it leaves."""

from sqlglot import ErrorLevel, exp

from integration_tests.standin.errors import SnowflakeError
from integration_tests.standin.grammar import EMULATED

TOO_MUCH_DATA = (
    "Information schema query returned too much data. "
    "Please repeat query with more selective predicates."
)


def to_duckdb(statement):
    """DuckDB's SQL for a parsed statement, which is used up."""
    if isinstance(statement, exp.Insert) and statement.args.pop("overwrite", False):
        return f"delete from {statement.find(exp.Table).sql('duckdb')}; {to_duckdb(statement)}"
    for node in reversed([node for node in statement.walk() if type(node) in REWRITES]):
        parent, key, index = node.parent, node.arg_key, node.index
        if (rewritten := REWRITES[type(node)](node)) is not None:
            parent.set(key, rewritten, index)
    return statement.sql("duckdb", copy=False, comments=False, unsupported_level=ErrorLevel.IGNORE)


def call(name, *arguments):
    return exp.Anonymous(this=exp.var(name), expressions=list(arguments))


def subquery(sql, node):
    """DuckDB's `sql` as a table, under the alias and with the joins of the `node` it replaces."""
    alias = node.args.get("alias")
    name = exp.TableAlias(this=alias.this) if alias and alias.this else None
    return exp.Subquery(this=exp.var(sql), alias=name, joins=node.args.get("joins"))


def named_arguments(function):
    arguments = (node for node in function.iter_expressions() if isinstance(node, exp.Kwarg))
    return {argument.name.lower(): argument.expression for argument in arguments}


def emulated_function(node):
    name, arguments = node.name.upper(), node.expressions
    if name.startswith("REGEXP_"):
        arguments[0] = uncollated(arguments[0], node)
    last = arguments[-1] if name.startswith(("TO_", "TRY_TO_")) else None
    if last and last.is_string and last.name.upper() == "AUTO":
        arguments = arguments[:-1]
    return call(f'standin.functions."{name}"', *arguments) if name in EMULATED else None


def uncollated(text, node):
    """The argument of a function that refuses collated text."""
    return call("standin.functions.uncollated", text) if node.meta.get("may_be_collated") else text


def refuse_collated(node):
    if not isinstance(node, exp.Trim) or (node.expression and not node.expression.name.isspace()):
        node.set("this", uncollated(node.this, node))


def collate(node):
    plain = call("standin.functions.without_collation", node.this)
    if not ignores_case(node.expression.name):
        return plain
    return exp.Paren(this=exp.var(f"{plain.sql('duckdb')} collate nocase"))


def column_collation(node):
    return exp.Var(this="collate nocase" if ignores_case(node.this.name) else "")


def ignores_case(collation):
    return not {"ci", "upper", "lower"}.isdisjoint(collation.lower().split("-"))


def listagg(node):
    """A list of nothing is empty, not null."""
    if isinstance(node.parent, exp.Window):
        return None
    node.set("separator", node.args.get("separator") or exp.Literal.string(""))
    return call("coalesce", node, exp.Literal.string(""))


def by_extreme(node):
    """max_by and min_by give the value in the chosen row, even a null."""
    name = "arg_max_null" if isinstance(node, exp.ArgMax) else "arg_min_null"
    return None if node.args.get("count") else call(name, node.this, node.expression)


def to_date(node):
    """sqlglot takes AUTO for a pattern."""
    if node.text("format").upper() == "AUTO":
        node.set("format", None)


def try_cast(node):
    node.set("this", call("standin.functions.try_cast_takes_only_text", node.this))


def data_type(node):
    kind = exp.DataType.Type
    if node.this == kind.INT and isinstance(node.parent.parent, exp.Add | exp.Sub):
        return None  # DuckDB adds only a 32-bit number to a date
    is_whole = node.this == kind.DECIMAL and [p.name for p in node.expressions] == ["38", "0"]
    if is_whole or node.this in exp.DataType.INTEGER_TYPES:
        return exp.DataType(this=kind.BIGINT)
    if node.this in {kind.VARIANT, kind.OBJECT, kind.ARRAY}:
        return exp.DataType(this=kind.JSON)
    if node.this in exp.DataType.TEMPORAL_TYPES:
        node.set("expressions", None)
    return None


def cast(node):
    """A variant's text has no quotes, and a zoned value cast to a plain one keeps its wall time."""
    value, kind = node.this.unnest(), exp.DataType.Type
    is_path = isinstance(value, exp.Column | exp.JSONExtract | exp.Anonymous)
    if is_path and node.to.this in exp.DataType.TEXT_TYPES:
        return call("standin.functions.as_text", value)
    if node.to.this in {kind.TIMESTAMP, kind.TIMESTAMPNTZ, kind.DATE, kind.TIME}:
        if zone := value.meta.get("zone"):
            node.set("this", call("timezone", zone, value))
    elif value.is_string and node.to.this in {kind.TIMESTAMPTZ, kind.TIMESTAMPLTZ}:
        node.set("this", call("standin.functions.iso", value))
    return None


def convert_timezone(node):
    source, target, value = (node.args.get(k) for k in ("source_tz", "target_tz", "timestamp"))
    if source:
        naive = exp.Cast(this=value, to=exp.DataType.build("timestampntz"))
        return call("timezone", target, call("timezone", source, naive))
    instant = exp.Cast(this=value, to=exp.DataType.build("timestamptz"))
    instant.meta["zone"] = target
    return instant


def keep_dates(node):
    """Adding days to a date, or truncating one, gives a date."""
    if node.text("unit").upper() in {"DAY", "WEEK", "MONTH", "YEAR"} and not node.this.is_string:
        return call("cast_to_type", node, node.this.copy())
    return None


def element(node):
    return call("json_extract", call("to_json", node.this), *node.expressions)


def object_construct(node):
    """Snowflake leaves out the keys whose value is null, as a merge patch does."""
    return call("json_merge_patch", exp.Literal.string("{}"), call("to_json", node))


def flatten(node):
    arguments = named_arguments(node.this)
    array = arguments.get("input", node.this.this)
    items = array.sql("duckdb")
    if not isinstance(array, exp.Split | exp.GenerateSeries):
        items = f"to_json({items})::json[]"
    if arguments.get("outer") == exp.true():
        items = f"coalesce(nullif({items}, []), [null])"
    columns = 'unnest(items) as "VALUE", generate_subscripts(items, 1) - 1 as "INDEX"'
    unfilled = 'null as "SEQ", null as "KEY", null as "PATH", null as "THIS"'
    return subquery(f"select {columns}, {unfilled} from (select {items} as items)", node)


def table_function(node):
    function = node.this
    if isinstance(function, exp.Explode):
        return flatten(node)
    if isinstance(function, exp.Dot) and function.name.upper() == "DYNAMIC_TABLES":
        return dynamic_tables(node)
    if isinstance(function, exp.Dot) and function.name.upper() == "QUERY_HISTORY":
        return query_history(node)
    return None


def dynamic_tables(node):
    """Lists the whole account, whichever database is asked, and is cut before any `where`."""
    return subquery(f"select * from standin.public.dynamic_tables limit {result_limit(node)}", node)


def query_history(node):
    """Those that still run come first. The session has filled the table: see history.py."""
    order = "execution_status = 'RUNNING' desc, end_time desc"
    sql = f"select * from temp.query_history order by {order} limit {result_limit(node)}"
    return subquery(sql, node)


def result_limit(node):
    arguments = named_arguments(node.this.expression)
    limit = int(arguments.pop("result_limit", exp.Literal.number(100)).name)
    if arguments or not 1 <= limit <= 10_000:
        raise SnowflakeError(f"{node.this.name}() takes only result_limit, from 1 to 10000, here.")
    return limit


def information_schema(node):
    if node.db != "INFORMATION_SCHEMA":
        return None
    database = f"'{node.catalog}'" if node.catalog else "current_database()"
    if not node.alias:
        node.set("alias", exp.TableAlias(this=node.this))
    listing = f'select * from standin.metadata."{node.name}"({database})'
    if (most := node.meta.get("most_listed")) is not None:
        filters = " and ".join(["true", *name_filters(node.parent_select)])
        guard = f"case when count(*) over () > {most} then error('{TOO_MUCH_DATA}') else true end"
        listing += f" where {filters} qualify {guard}"
        listing = f"with listed as materialized ({listing}) select * from listed"
    return subquery(listing, node)


def name_filters(select):
    """The conditions that narrow a listing before it is made: bare names against constants."""
    where = select.args.get("where")
    condition = where.this.unnest() if where else exp.true()
    for part in condition.flatten() if isinstance(condition, exp.And) else [condition]:
        if isinstance(part, exp.EQ | exp.In | exp.Like):
            column, *values = part.iter_expressions()
            is_name = isinstance(column, exp.Column) and column.name in {
                "TABLE_SCHEMA",
                "TABLE_NAME",
            }
            if is_name and all(value.is_string for value in values):
                yield part.sql("duckdb")


def values(node):
    if not node.alias_column_names and not isinstance(node.parent, exp.Insert):
        names = [f"COLUMN{n + 1}" for n in range(len(node.expressions[0].expressions))]
        exp.alias_(node, node.alias or "VALUES", table=names, quoted=True, copy=False)


def temporary(node):
    """DuckDB's temporary tables cannot live in a schema, so these are ordinary ones."""
    node.pop()


REWRITES = {
    exp.Anonymous: emulated_function,
    exp.ArgMax: by_extreme,
    exp.ArgMin: by_extreme,
    exp.Bracket: element,
    exp.Cast: cast,
    exp.Collate: collate,
    exp.CollateColumnConstraint: column_collation,
    exp.ConvertTimezone: convert_timezone,
    exp.CurrentUser: lambda _: call("getvariable", exp.Literal.string("user_name")),
    exp.DataType: data_type,
    exp.DateAdd: keep_dates,
    exp.GroupConcat: listagg,
    exp.Lateral: table_function,
    exp.RegexpCount: refuse_collated,
    exp.RegexpInstr: refuse_collated,
    exp.RegexpLike: refuse_collated,
    exp.RegexpReplace: refuse_collated,
    exp.Struct: object_construct,
    exp.Table: information_schema,
    exp.TableFromRows: table_function,
    exp.TemporaryProperty: temporary,
    exp.TimestampTrunc: keep_dates,
    exp.Trim: refuse_collated,
    exp.TryCast: try_cast,
    exp.TsOrDsToDate: to_date,
    exp.Values: values,
}
