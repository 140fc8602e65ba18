{% macro snowflake__shelflife_column_types(select) %}
    {% set columns = adapter.get_column_schema_from_query(select) %}
    {# dbt v2 gives times with and without a zone one name, so there the warehouse is asked. #}
    {% if not shelflife.is_dbt_v1() %}
        {{ return(shelflife.types_by_query(select, columns)) }}
    {% endif %}
    {% set types, names = {}, {"FIXED": "NUMBER", "REAL": "FLOAT", "TEXT": "VARCHAR"} %}
    {% for column in columns %}
        {% do types.update({column.name: names.get(column.dtype, column.dtype)}) %}
    {% endfor %}
    {{ return(types) }}
{% endmacro %}


{# A quoted name keeps its case unless QUOTED_IDENTIFIERS_IGNORE_CASE is set. #}
{% macro snowflake__shelflife_quotes_keep_case() %}
    {% if not execute or flags.INTROSPECT is false %} {{ return(true) }} {% endif %}
    {% set known = shelflife.memory().quoted_case %}
    {% if not known %}
        {% do known.update(keep_case="a" in shelflife.column_types('select 1 as "a"')) %}
    {% endif %}
    {{ return(known.keep_case) }}
{% endmacro %}


{% macro snowflake__shelflife_query_error(select) %}
    {{ return(shelflife.snowflake__error_of("select 1 from (" ~ select ~ ") limit 0")) }}
{% endmacro %}


{# A scripting block runs the statement, and returns the error that it catches, or none. #}
{% macro snowflake__error_of(statement) %}
    {% set block = (
        "begin execute immediate " ~ shelflife.literal(statement) ~ "; return null;"
        " exception when other then return sqlerrm; end"
    ) %}
    {{ return(shelflife.query("execute immediate " ~ shelflife.literal(block))[0][0]) }}
{% endmacro %}


{% macro snowflake__shelflife_failing_statement(literal) %}
    {% set block = "declare stale exception (-20001, " ~ literal ~ "); begin raise stale; end" %}
    {{ return("execute immediate " ~ shelflife.literal(block)) }}
{% endmacro %}
