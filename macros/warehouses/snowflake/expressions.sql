{% macro snowflake__shelflife_try_parse(text, kind) %}
    {{ return(
        shelflife.zoned_to_utc("try_to_timestamp_tz(" ~ text ~ ", 'AUTO')") if kind == "zoned"
        else "try_to_date(" ~ text ~ ", 'YYYYMMDD')" if kind == "compact_date"
        else "try_cast(" ~ text ~ " as " ~ kind ~ ")"
    ) }}
{% endmacro %}


{% macro snowflake__shelflife_rows_from_json(json_literal, columns) %}
    {% set fields = [] %}
    {% for name, type in columns.items() %}
        {% do fields.append("value:" ~ name ~ "::" ~ type ~ " as " ~ name) %}
    {% endfor %}
    {{ return(
        "select " ~ fields | join(", ")
        ~ " from table(flatten(input => parse_json(" ~ json_literal ~ ")))"
    ) }}
{% endmacro %}
