{# Run a statement and return its rows. #}
{% macro query(statement) %}
    {% set rows = [] %}
    {% for row in adapter.execute(shelflife.with_time_limits(statement), fetch=true)[1].rows %}
        {% do rows.append(row.values() | list) %}
    {% endfor %}
    {{ return(rows) }}
{% endmacro %}


{# Run a statement that changes our tables or views. #}
{% macro alter(statement) %}
    {% do adapter.execute(shelflife.as_dbts_role(shelflife.one_at_a_time(statement))) %}
{% endmacro %}


{# A statement that runs as the role that builds the models, where dbt gives its hooks another. #}
{% macro as_dbts_role(statement) %}
    {{ return(adapter.dispatch("shelflife_as_dbts_role", "shelflife")(statement)) }}
{% endmacro %}

{% macro default__shelflife_as_dbts_role(statement) %} {{ return(statement) }} {% endmacro %}


{# A statement that makes one of our views, or replaces it and leaves whatever reads it in place. #}
{% macro replace_view(relation, select) %}
    {{ return(adapter.dispatch("shelflife_replace_view", "shelflife")(relation, select)) }}
{% endmacro %}

{% macro default__shelflife_replace_view(relation, select) %}
    {{ return("create or replace view " ~ relation ~ " as\n" ~ select) }}
{% endmacro %}


{# A statement that gives a table the rows of another in place of its own, and makes it if need be. #}
{% macro copy_table(original, copy) %}
    {{ return(shelflife.dialect().copy_table.format(original, copy)) }}
{% endmacro %}


{# A statement that deletes the rows of a table, `stored`, that match some row of a select, `given`. #}
{% macro delete_matching(table, select, condition) %}
    {{ return(shelflife.dialect().delete_matching.format(table, select, condition)) }}
{% endmacro %}


{# A statement that makes `assignments` in the rows of a table that match a row of a select. Leave columns unqualified. #}
{% macro update_matching(table, select, condition, assignments) %}
    {{ return(shelflife.dialect().update_matching.format(table, select, condition, assignments)) }}
{% endmacro %}


{# A statement that waits only briefly for a table that is locked. #}
{% macro with_time_limits(statement) %}
    {{ return(adapter.dispatch("shelflife_with_time_limits", "shelflife")(statement)) }}
{% endmacro %}

{% macro default__shelflife_with_time_limits(statement) %} {{ return(statement) }} {% endmacro %}


{# A select over many tables with a short time limit, on a warehouse that would read them one by one. #}
{% macro briefly(select) %}
    {{ return(adapter.dispatch("shelflife_briefly", "shelflife")(select)) }}
{% endmacro %}

{% macro default__shelflife_briefly(select) %} {{ return(select) }} {% endmacro %}


{# A statement that takes a lock first, on a warehouse where two jobs that run it at once would conflict. #}
{% macro one_at_a_time(statement) %}
    {{ return(adapter.dispatch("shelflife_one_at_a_time", "shelflife")(statement)) }}
{% endmacro %}

{% macro default__shelflife_one_at_a_time(statement) %} {{ return(statement) }} {% endmacro %}


{% macro create_schema_statement(home) %}
    {{ return(adapter.dispatch("shelflife_create_schema_statement", "shelflife")(home)) }}
{% endmacro %}

{% macro default__shelflife_create_schema_statement(home) %}
    {{ return("create schema if not exists " ~ home.render()) }}
{% endmacro %}


{# Why the warehouse would reject a select, or none. Jinja cannot catch an error, so SQL does. #}
{% macro query_error(select) %}
    {{ return(adapter.dispatch("shelflife_query_error", "shelflife")(select)) }}
{% endmacro %}

{% macro default__shelflife_query_error(select) %}
    {% do shelflife.default__shelflife_abilities() %}
{% endmacro %}


{# A statement that fails with this message. #}
{% macro failing_statement(message) %}
    {{ return(adapter.dispatch("shelflife_failing_statement", "shelflife")(shelflife.literal(message))) }}
{% endmacro %}

{% macro default__shelflife_failing_statement(literal) %}
    {{ return("select error(" ~ literal ~ ")") }}
{% endmacro %}


{# SQL without the blank lines that Jinja leaves. #}
{% macro tidy(sql) %} {{ return(modules.re.sub("\\n\\s*\\n", "\n", sql) | trim) }} {% endmacro %}
