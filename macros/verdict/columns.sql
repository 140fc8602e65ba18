{#
    The columns that flow through the verdict, with their types, for the given features (all by
    default). `rules` come from a check, `readings` from a probe, `findings` from the verdict.
    `labels` come from a check too, but only describe it: the verdict passes them on.
#}
{% macro columns(part, features=none) %}
    {% set parts = {
        "rules": {
            "core": {
                "check_id": "varchar",
                "clock": "varchar",
                "severity": "varchar",
                "allow_empty": "boolean",
                "max_staleness_seconds": "bigint",
                "warn_after_seconds": "bigint",
            },
            "zone": {"timezone": "varchar"},
            "dlt": {"max_load_age_seconds": "bigint", "max_source_lag_seconds": "bigint"},
            "schedule": {
                "schedule": "varchar",
                "grace_seconds": "bigint",
                "cron_minutes": "varchar",
                "cron_hours": "varchar",
                "cron_days": "varchar",
                "cron_months": "varchar",
                "cron_weekdays": "varchar",
                "cron_either_day": "boolean",
                "cron_fixed_time": "boolean",
                "cron_horizon_days": "bigint",
            },
            "calendar": {
                "calendar": "varchar",
                "calendar_zone": "varchar",
                "calendar_days": "varchar",
                "calendar_opens": "bigint",
                "calendar_closes": "bigint",
                "calendar_holidays": "varchar",
                "calendar_horizon_days": "bigint",
            },
        },
        "readings": {
            "core": {
                "group_key": "varchar",
                "observed_at": "datetime",
                "newest_utc": "datetime",
                "newest_local": "datetime",
                "newest_day": "date",
                "sample_text": "varchar",
                "type_holds": "boolean",
                "problem": "varchar",
                "detail": "varchar",
                "note": "varchar",
            },
            "dlt": {
                "last_load_at": "datetime",
                "load_id": "varchar",
                "inserted_at": "datetime",
                "loaded_utc": "datetime",
                "loaded_local": "datetime",
                "loaded_day": "date",
                "incomplete_load_id": "varchar",
                "pipeline": "varchar",
            },
            "dynamic_table": {
                "scheduling_state": "varchar",
                "suspension_reason": "varchar",
                "last_refresh_state": "varchar",
                "last_refresh_message": "varchar",
            },
            "lineage": {
                "held_at": "datetime",
                "slow_at": "datetime",
                "slow_until": "datetime",
                "due_at": "datetime",
                "due_by": "datetime",
                "held_input": "varchar",
                "held_via": "varchar",
                "held_problem": "varchar",
                "warn_from": "datetime",
                "warn_by": "datetime",
                "stuck_at": "datetime",
                "stuck_by": "datetime",
                "stuck_input": "varchar",
                "older_at": "datetime",
                "older_input": "varchar",
                "older_limit": "varchar",
                "unmeasured": "varchar",
            },
        },
        "findings": {
            "core": {
                "status": "varchar",
                "reason": "varchar",
                "message": "varchar",
                "last_updated_at": "datetime",
                "newest_at": "datetime",
                "staleness_seconds": "bigint",
                "counted_seconds": "bigint",
                "known_as_of": "datetime",
                "limit_runs_from": "datetime",
                "warns_at": "datetime",
                "stale_at": "datetime",
                "checked_at": "datetime",
            },
            "dlt": {
                "source_timestamp": "datetime",
                "source_lag_seconds": "bigint",
                "load_age_seconds": "bigint",
                "pipeline_status": "varchar",
                "data_status": "varchar",
            },
            "schedule": {"next_due_at": "datetime"},
            "calendar": {"working_seconds": "bigint"},
        },
        "labels": {
            "core": {
                "check_name": "varchar",
                "asset_name": "varchar",
                "asset_id": "varchar",
                "asset_kind": "varchar",
                "owner": "varchar",
                "runbook": "varchar",
                "tags": "varchar",
                "path": "varchar",
                "description": "varchar",
            }
        },
    } %}
    {% set columns = {} %}
    {% for feature, some in parts[part].items() if features is none or feature in features %}
        {% do columns.update(some) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{# A select list of `wanted` columns, with typed nulls for those that are not `present`. #}
{% macro padded(wanted, present) %}
    {% set selected, types = [], shelflife.abilities().types %}
    {% for name, type in wanted.items() %}
        {% do selected.append(name if name in present else "cast(null as " ~ types.get(type, type) ~ ") as " ~ name) %}
    {% endfor %}
    {{ return(selected | join(", ")) }}
{% endmacro %}
