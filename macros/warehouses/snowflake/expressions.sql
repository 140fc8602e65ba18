{% macro snowflake__shelflife_plain_text(value) %}
    {{ return("collate((" ~ value ~ ")::varchar, '')") }}
{% endmacro %}


{% macro snowflake__shelflife_try_parse(text, kind) %}
    {{ return(
        shelflife.zoned_to_utc("try_to_timestamp_tz(" ~ text ~ ", 'AUTO')") if kind == "zoned"
        else "try_to_date(" ~ text ~ ", 'YYYYMMDD')" if kind == "compact_date"
        else "try_cast(" ~ text ~ " as " ~ kind ~ ")"
    ) }}
{% endmacro %}


{% macro snowflake__shelflife_json_text(object, key) %}
    {{ return(object ~ ":" ~ key ~ "::varchar") }}
{% endmacro %}


{% macro snowflake__shelflife_greatest(values) %}
    {{ return("greatest_ignore_nulls(" ~ values | join(", ") ~ ")") }}
{% endmacro %}


{% macro snowflake__shelflife_least(values) %}
    {{ return("least_ignore_nulls(" ~ values | join(", ") ~ ")") }}
{% endmacro %}


{% macro snowflake__type_of(value) %}
    {{ return("regexp_substr(system$typeof(" ~ value ~ "), '[A-Z_]+')") }}
{% endmacro %}


{% macro snowflake__shelflife_has_type(value, type) %}
    {{ return(shelflife.snowflake__type_of(value) ~ " in (" ~ shelflife.literal(type) ~ ", 'NULL')") }}
{% endmacro %}


{% macro snowflake__shelflife_sorted_list(text) %}
    {{ return("nullif(listagg(distinct " ~ text ~ ", ',') within group (order by " ~ text ~ "), '')") }}
{% endmacro %}


{% macro snowflake__shelflife_each_number(first, stop, alias) %}
    {{ return(", lateral flatten(input => array_generate_range(" ~ first ~ ", " ~ stop ~ ")) as " ~ alias) }}
{% endmacro %}


{% macro snowflake__shelflife_each_item(text, alias) %}
    {{ return(", lateral flatten(input => split(" ~ text ~ ", ',')) as " ~ alias) }}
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
