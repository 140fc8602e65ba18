{# A list of dicts as a select. No warehouse reads escapes between $$, and JSON can do without $. #}
{% macro rows(dicts, columns) %}
    {# A row a line: Snowflake's connector splits statements in time that is quadratic in a line's length. #}
    {% set lines = [] %}
    {% for row in dicts %} {% do lines.append(tojson(row)) %} {% endfor %}
    {{ return(shelflife.rows_from_json(
        "$$[" ~ (lines | join(",\n")).replace("$", "\\u0024") ~ "]$$", columns
    )) }}
{% endmacro %}


{# A select of the rows in a JSON literal. `columns` maps names to types; an absent key is null. #}
{% macro rows_from_json(json_literal, columns) %}
    {{ return(adapter.dispatch("shelflife_rows_from_json", "shelflife")(json_literal, columns)) }}
{% endmacro %}

{% macro default__shelflife_rows_from_json(json_literal, columns) %}
    {% do shelflife.default__shelflife_abilities() %}
{% endmacro %}


{# For a from clause: a row for each number from `first` up to but not including `stop`, as alias.value. #}
{% macro each_number(first, stop, alias) %}
    {{ return(adapter.dispatch("shelflife_each_number", "shelflife")(first, stop, alias)) }}
{% endmacro %}

{% macro default__shelflife_each_number(first, stop, alias) %}
    {{ return("generate_series(" ~ first ~ ", " ~ stop ~ " - 1) as " ~ alias ~ "(value)") }}
{% endmacro %}


{# For a from clause: a row for each item of a text with commas between, as alias.value. #}
{% macro each_item(text, alias) %}
    {{ return(adapter.dispatch("shelflife_each_item", "shelflife")(text, alias)) }}
{% endmacro %}

{% macro default__shelflife_each_item(text, alias) %}
    {{ return("unnest(string_to_array(" ~ text ~ ", ',')) as " ~ alias ~ "(value)") }}
{% endmacro %}
