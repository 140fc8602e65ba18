{# A list of dicts as a select. The runner writes the same literal, in planning/slots.py. #}
{% macro rows(dicts, columns) %}
    {# A row a line: Snowflake's connector splits statements in time that is quadratic in a line's length. #}
    {% set lines, quotes = [], shelflife.abilities().json_quotes %}
    {% for row in dicts %} {% do lines.append(tojson(row)) %} {% endfor %}
    {% set json = (lines | join(",\n")).replace(quotes["closing"][0], quotes["escape"]) %}
    {{ return(shelflife.rows_from_json(quotes["opening"] ~ "[" ~ json ~ "]" ~ quotes["closing"], columns)) }}
{% endmacro %}


{# A select of the rows in a JSON literal. `columns` maps names to types; an absent key is null. #}
{% macro rows_from_json(json_literal, columns) %}
    {{ return(adapter.dispatch("shelflife_rows_from_json", "shelflife")(json_literal, columns)) }}
{% endmacro %}

{% macro default__shelflife_rows_from_json(json_literal, columns) %}
    {% do shelflife.default__shelflife_abilities() %}
{% endmacro %}


{# A join that gives a row for each number from `first` up to but not including `stop`, as alias.value, of any type. #}
{% macro each_number(first, stop, alias) %}
    {{ return(shelflife.dialect().each_number.format(first, stop, alias)) }}
{% endmacro %}


{# A join that gives a row for each item of a comma-separated text, as alias.value, of any type. #}
{% macro each_item(text, alias) %}
    {{ return(shelflife.dialect().each_item.format(text, alias)) }}
{% endmacro %}
