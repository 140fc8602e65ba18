{# Each trigger's position, every attempt that it has made, and the channels that were told that it is broken. #}
{% macro trigger_tables() %}
    {{ return({
        "cursors": {
            1: {
                "trigger_name": "varchar",
                "handled": "varchar",
                "pending": "varchar",
                "run_key": "varchar",
                "attempt": "bigint",
                "not_before": "datetime",
                "claimed_by": "varchar",
            },
            2: {"stalls": "varchar", "failures": "bigint", "last_failure": "varchar"},
        },
        "trigger_runs": {
            1: {
                "trigger_name": "varchar",
                "run_key": "varchar",
                "attempt": "bigint",
                "started_at": "datetime",
                "finished_at": "datetime",
                "outcome": "varchar",
                "detail": "varchar",
            },
        },
        "alarms": {
            2: {
                "channel": "varchar",
                "subject": "varchar",
                "all_clear": "varchar",
                "started_at": "datetime",
                "is_told": "boolean",
                "claimed_until": "datetime",
            },
        },
    }) }}
{% endmacro %}
