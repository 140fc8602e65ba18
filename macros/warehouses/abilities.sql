{# What the warehouse has, and its limits. Each warehouse says only where it differs from these. #}
{% macro abilities() %}
    {% set known = shelflife.memory().abilities %}
    {% if not known %}
        {% do known.update({
            "types": {},
            "stored_text": none,
            "quote": '"',
            "unquoted_case": "lower",
            "ignores_case": false,
            "escapes_with_backslash": false,
            "longest_name": 255,
            "cuts_long_names": false,
            "longest_statement": 1000000,
            "probe_batch_bytes": 700000,
            "limits_listings": false,
            "own_tables": [],
            "last_altered": none,
            "dynamic_tables": none,
            "refreshes_materialized_views": false,
            "rebuilds_drop_views": false,
            "reports_rows_written": true,
            "bills_time_awake": false,
            "admits_one_process": false,
            "drops_only_empty_schemas": false,
        }) %}
        {% do known.update(adapter.dispatch("shelflife_abilities", "shelflife")()) %}
    {% endif %}
    {{ return(known) }}
{% endmacro %}


{% macro default__shelflife_abilities() %}
    {% do shelflife.refuse(
        "target " ~ target.name,
        "Shelflife runs on DuckDB, PostgreSQL and Snowflake, not on " ~ target.type ~ ".",
    ) %}
{% endmacro %}
