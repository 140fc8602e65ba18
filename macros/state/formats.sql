{# The format that this release stores. Raise it to change a table that anyone may have stored. #}
{% macro format_version() %} {{ return(4) }} {% endmacro %}


{#
    Every stored table, with the columns that each format added to it.
    None is a dbt model, so no --full-refresh or +materialized reaches it.
#}
{% macro table_formats() %}
    {% set tables = {} %}
    {% for some in (
        shelflife.ledger_tables(),
        shelflife.build_tables(),
        shelflife.run_tables(),
        shelflife.check_tables(),
        shelflife.history_tables(),
        shelflife.group_tables(),
        shelflife.trigger_tables(),
        shelflife.alert_tables(),
        shelflife.runner_tables(),
    ) %}
        {% do tables.update(some) %}
    {% endfor %}
    {{ return(tables) }}
{% endmacro %}


{# The columns of each table in the present format. #}
{% macro state_tables() %}
    {% set tables = {} %}
    {% for name, formats in shelflife.table_formats().items() %}
        {% for added in formats.values() %}
            {% do tables.setdefault(name, {}).update(added) %}
        {% endfor %}
    {% endfor %}
    {{ return(tables) }}
{% endmacro %}
