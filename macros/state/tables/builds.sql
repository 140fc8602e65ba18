{#
    What dbt's runs leave behind: every attempt to build an asset, and what the last successful
    build of each table read. Attempts that no verdict needs any more are in `earlier_builds`.

    `built_at` is `ended_at` if the attempt succeeded. `attempted_at` is by the warehouse's running
    clock, whatever shelflife_now says, and puts the attempts in order. `build_seconds` is how long
    an ordinary build took with its tests, and `startup_seconds` how long dbt took to reach its first.

    `built_as` and `built_from` are explained in lineage/definitions.sql, and `progress` in
    lineage/new_rows.sql. A microbatch run loaded the time from `batches_from` to `batches_until`.
    lineage/sightings.sql says what a sighting is.
#}
{% macro build_tables() %}
    {% set attempts = {
        1: {
            "asset_id": "varchar",
            "relation_key": "varchar",
            "built_at": "datetime",
            "invocation_id": "varchar",
        },
        2: {
            "attempted_at": "datetime",
            "outcome": "varchar",
            "message": "varchar",
            "job": "varchar",
        },
        3: {"ended_at": "datetime", "build_seconds": "double", "startup_seconds": "double"},
        4: {
            "run_started_at": "datetime",
            "is_rebuild": "boolean",
            "built_as": "varchar",
            "built_from": "varchar",
            "progress": "varchar",
            "batches_from": "bigint",
            "batches_until": "bigint",
            "put_aside_by": "varchar",
        },
    } %}
    {% set earlier = {} %}
    {% for added in attempts.values() %} {% do earlier.update(added) %} {% endfor %}
    {{ return({
        "builds": attempts,
        "earlier_builds": {4: earlier},
        "holdings": {
            2: {
                "relation_key": "varchar",
                "invocation_id": "varchar",
                "digest": "varchar",
                "recorded_at": "datetime",
                "kind": "varchar",
                "input_id": "varchar",
                "input_name": "varchar",
                "origin": "varchar",
                "as_of": "bigint",
                "counts_from": "bigint",
                "problem": "varchar",
                "own_seconds": "bigint",
                "own_rule": "varchar",
                "path_seconds": "bigint",
                "path_rules": "varchar",
                "path_ids": "varchar",
                "via_id": "varchar",
                "via_name": "varchar",
                "waited": "bigint",
            },
            4: {"newest": "bigint"},
        },
        "sightings": {
            4: {
                "sighted_origin": "varchar",
                "sighted_newest": "bigint",
                "first_read_at": "bigint",
                "unmoved_at": "bigint",
                "moved_at": "bigint",
            },
        },
    }) }}
{% endmacro %}
