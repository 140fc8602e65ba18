{# Facts and limits of the warehouse. Each gives only what differs from these. docs/architecture.md explains them. #}
{% macro abilities() %}
    {% set known = shelflife.memory().abilities if execute else {} %}
    {% if not known %}
        {% do known.update({
            "types": {},
            "stored_text": none,
            "quote": '"',
            "unquoted_case": "lower",
            "ignores_case": false,
            "escapes_with_backslash": false,
            "json_quotes": {"opening": "$$", "closing": "$$", "escape": "\\u0024"},
            "longest_name": 255,
            "cuts_long_names": false,
            "longest_statement": 1000000,
            "row_batch_bytes": 700000,
            "probe_batch_bytes": 700000,
            "limits_listings": false,
            "needs_warehouse": "select 1",
            "computed_once": "",
            "then_commit": "",
            "login": {},
            "own_tables": [],
            "session_config": none,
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


{# Other defaults call this too: dbt v1 will not parse a dispatch that has no macro for the adapter. #}
{% macro default__shelflife_abilities() %}
    {% do shelflife.refuse(
        "target " ~ target.name,
        "Shelflife runs on DuckDB, PostgreSQL and Snowflake, not on " ~ target.type ~ ".",
    ) %}
{% endmacro %}
