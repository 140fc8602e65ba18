{% macro dynamic_table_columns() %}
    {{ return({
        "database_name": "varchar",
        "schema_name": "varchar",
        "name": "varchar",
        "scheduling_state": "varchar",
        "suspension_reason": "varchar",
        "last_completed_refresh": "datetime",
        "last_refresh_state": "varchar",
        "last_refresh_message": "varchar",
        "target_lag_type": "varchar",
        "target_lag_seconds": "bigint",
        "listing_is_cut": "boolean",
        "checked_at": "datetime",
    }) }}
{% endmacro %}


{# A select for each of the project's databases that this role can list. #}
{% macro dynamic_table_parts(project, now) %}
    {% set databases, parts = {}, [] %}
    {% set examples = (
        project.assets.values()
        | selectattr("relation_name")
        | unique(attribute="database")
        | map(attribute="relation_name")
        | list
    ) %}
    {% for relation in examples + [shelflife.state_relation("ledger")] %}
        {% set place = shelflife.locate(relation) %}
        {% do databases.setdefault(place.database_name, place.database) %}
    {% endfor %}
    {% for _, database in databases | dictsort %}
        {% set listing = shelflife.dynamic_tables(database) %}
        {% if listing and not shelflife.query_error(listing) %}
            {% do parts.append(
                "select " ~ shelflife.dynamic_table_columns() | join(", ")
                ~ " from (select *, " ~ now ~ " as checked_at from (" ~ listing ~ ") as listing) as timed"
            ) %}
        {% endif %}
    {% endfor %}
    {{ return(parts) }}
{% endmacro %}
