{#
    The dbt runs that have started and not ended. A run of very many models has several rows.

    `assets` is JSON: the relation key of each asset that it means to build, by id. `state` is
    building, waiting (for a rebuild), or held: a rebuild that built nothing, for the `reason`.
    `seen_at` is when it last showed life. That and `started_at` follow shelflife_now, as claims do,
    while `recorded_at` is by the running clock. The last three say how its start hook was logged in.
#}
{% macro run_tables() %}
    {{ return({
        "dbt_runs": {
            4: {
                "invocation_id": "varchar",
                "assets": "varchar",
                "is_rebuild": "boolean",
                "state": "varchar",
                "reason": "varchar",
                "started_at": "datetime",
                "seen_at": "datetime",
                "recorded_at": "datetime",
                "user_name": "varchar",
                "application": "varchar",
                "session_id": "varchar",
            },
        },
    }) }}
{% endmacro %}
