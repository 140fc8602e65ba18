{% macro duckdb__shelflife_clock_seconds_between(earlier, later) %}
    {{ return("datediff('second', " ~ earlier ~ ", " ~ later ~ ")") }}
{% endmacro %}


{% macro duckdb__shelflife_try_parse(text, kind) %}
    {{ return(
        shelflife.zoned_to_utc("try_cast(" ~ text ~ " as timestamptz)") if kind == "zoned"
        else "try_strptime(" ~ text ~ ", '%Y%m%d')::date" if kind == "compact_date"
        else "try_cast(" ~ text ~ " as " ~ kind ~ ")"
    ) }}
{% endmacro %}


{# The JSON is read as a column. As a constant it would be parsed by the planner, which then copies every value. #}
{% macro duckdb__shelflife_rows_from_json(json_literal, columns) %}
    {# Not tojson, which sorts the keys on dbt v2. #}
    {% set fields = columns.items() | map("join", '": "') | join('", "') %}
    {{ return(
        "select unnest(from_json(json_rows, '[{\"" ~ fields ~ "\"}]'), recursive := true)"
        ~ " from (select " ~ json_literal ~ " as json_rows) as sent_json"
    ) }}
{% endmacro %}


{% macro duckdb__shelflife_sleep_statement(seconds) %}
    {{ return("select sleep_ms(" ~ (seconds * 1000) | int ~ ")") }}
{% endmacro %}
