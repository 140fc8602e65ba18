{# What the runner has seen: every tick, the last one with its readings, and the violations. #}
{% macro history_tables() %}
    {% set seen = {
        "check_id": "varchar",
        "group_key": "varchar",
        "tick": "bigint",
        "observed_at": "datetime",
        "status": "varchar",
        "reason": "varchar",
        "message": "varchar",
        "root_cause": "varchar",
        "last_updated_at": "datetime",
        "staleness_seconds": "bigint",
        "working_seconds": "bigint",
        "max_staleness_seconds": "bigint",
        "warn_after_seconds": "bigint",
        "max_load_age_seconds": "bigint",
        "max_source_lag_seconds": "bigint",
        "stale_at": "datetime",
        "next_due_at": "datetime",
        "last_load_at": "datetime",
        "source_lag_seconds": "bigint",
        "scheduling_state": "varchar",
    } %}
    {% set readings = {
        "newest_utc": "datetime",
        "newest_local": "datetime",
        "newest_day": "date",
        "sample_text": "varchar",
        "type_holds": "boolean",
        "problem": "varchar",
        "detail": "varchar",
        "note": "varchar",
        "load_id": "varchar",
        "inserted_at": "datetime",
        "loaded_utc": "datetime",
        "loaded_local": "datetime",
        "loaded_day": "date",
        "incomplete_load_id": "varchar",
        "suspension_reason": "varchar",
        "last_refresh_state": "varchar",
        "last_refresh_message": "varchar",
    } %}
    {% set held = {
        "held_at": "datetime",
        "slow_at": "datetime",
        "slow_until": "datetime",
        "due_at": "datetime",
        "due_by": "datetime",
        "held_input": "varchar",
        "held_via": "varchar",
        "held_problem": "varchar",
        "inputs_are": "varchar",
    } %}
    {% set weighed = {
        "warn_from": "datetime",
        "warn_by": "datetime",
        "stuck_at": "datetime",
        "stuck_by": "datetime",
        "stuck_input": "varchar",
        "older_at": "datetime",
        "older_input": "varchar",
        "older_limit": "varchar",
        "unmeasured": "varchar",
    } %}
    {% set blame = {"next_step": "varchar", "root_causes": "varchar"} %}
    {{ return({
        "observations": {
            1: dict(seen, previous_at="datetime", was_missed="boolean"),
            2: blame,
            3: {"previous_stale_at": "datetime"},
        },
        "latest": {
            1: dict(seen, **readings),
            2: dict(blame, pipeline="varchar", group_set="varchar", **held),
            4: weighed,
        },
        "incidents": {
            1: {
                "check_id": "varchar",
                "group_key": "varchar",
                "incident_id": "varchar",
                "started_at": "datetime",
                "ended_at": "datetime",
                "reason": "varchar",
                "root_cause": "varchar",
                "outcome": "varchar",
            },
            2: blame,
        },
    }) }}
{% endmacro %}
