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
    {% do adapter.execute(shelflife.one_at_a_time(statement)) %}
{% endmacro %}


{# A statement that makes one of our views, or replaces it and leaves whatever reads it in place. #}
{% macro replace_view(relation, select) %}
    {{ return(adapter.dispatch("replace_view", "shelflife")(relation, select)) }}
{% endmacro %}

{% macro default__replace_view(relation, select) %}
    {{ return("create or replace view " ~ relation ~ " as\n" ~ select) }}
{% endmacro %}


{# A statement that waits only briefly for a table that is locked. #}
{% macro with_time_limits(statement) %}
    {{ return(adapter.dispatch("with_time_limits", "shelflife")(statement)) }}
{% endmacro %}

{% macro default__with_time_limits(statement) %} {{ return(statement) }} {% endmacro %}


{# A select over many tables that gives up soon, on a warehouse that would read them one by one. #}
{% macro briefly(select) %}
    {{ return(adapter.dispatch("briefly", "shelflife")(select)) }}
{% endmacro %}

{% macro default__briefly(select) %} {{ return(select) }} {% endmacro %}


{# A statement that waits for the like from another job, where the two would otherwise clash. #}
{% macro one_at_a_time(statement) %}
    {{ return(adapter.dispatch("one_at_a_time", "shelflife")(statement)) }}
{% endmacro %}

{% macro default__one_at_a_time(statement) %} {{ return(statement) }} {% endmacro %}


{% macro create_schema_statement(home) %}
    {{ return(adapter.dispatch("create_schema_statement", "shelflife")(home)) }}
{% endmacro %}

{% macro default__create_schema_statement(home) %}
    {{ return("create schema if not exists " ~ home.render()) }}
{% endmacro %}


{# Why the warehouse would reject a select, or none. Jinja cannot catch an error, so SQL does. #}
{% macro query_error(select) %}
    {{ return(adapter.dispatch("query_error", "shelflife")(select)) }}
{% endmacro %}

{% macro default__query_error(select) %} {% do shelflife.default__abilities() %} {% endmacro %}


{# A statement that fails with this message. #}
{% macro failing_statement(message) %}
    {{ return(adapter.dispatch("failing_statement", "shelflife")(shelflife.literal(message))) }}
{% endmacro %}

{% macro default__failing_statement(literal) %}
    {{ return("select error(" ~ literal ~ ")") }}
{% endmacro %}


{# A select that fails only if the warehouse can run nothing. #}
{% macro needs_warehouse() %}
    {{ return(adapter.dispatch("needs_warehouse", "shelflife")()) }}
{% endmacro %}

{% macro default__needs_warehouse() %} {{ return("select 1") }} {% endmacro %}


{# Ends a select whose columns are used many times, so that no expression is copied into each use. #}
{% macro computed_once() %}
    {{ return(adapter.dispatch("computed_once", "shelflife")()) }}
{% endmacro %}

{% macro default__computed_once() %} {{ return("") }} {% endmacro %}


{# SQL without the blank lines that Jinja leaves. #}
{% macro tidy(sql) %} {{ return(modules.re.sub("\\n\\s*\\n", "\n", sql) | trim) }} {% endmacro %}
