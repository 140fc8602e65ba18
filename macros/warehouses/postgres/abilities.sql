{# `offset 0` keeps the planner from merging a select into the one around it. #}
{% macro postgres__shelflife_abilities() %}
    {{ return({
        "types": {"varchar": "text", "datetime": "timestamp", "double": "double precision"},
        "longest_name": 63,
        "cuts_long_names": true,
        "longest_statement": 100000000,
        "probe_batch_bytes": 60000,
        "computed_once": "offset 0",
        "then_commit": "; commit",
        "login": {
            "user_name": "session_user",
            "application": "current_setting('application_name')",
            "session_id": "cast(pg_backend_pid() as text)",
        },
        "own_tables": ["view_key"],
        "rebuilds_drop_views": true,
        "drops_only_empty_schemas": true,
        "type_kinds": {
            "zoned": "timestamp with time zone",
            "naive": "timestamp without time zone",
            "date": "date",
            "number": "smallint|integer|bigint|numeric|real|double precision",
            "text": "text|character.*",
        },
    }) }}
{% endmacro %}
