{# The alerts that each channel is owed, which runner is sending them, and the silences. #}
{% macro alert_tables() %}
    {{ return({
        "notices": {
            1: {
                "check_id": "varchar",
                "group_key": "varchar",
                "notice_id": "varchar",
                "channel": "varchar",
                "name": "varchar",
                "asset_name": "varchar",
                "cause": "varchar",
                "started_at": "datetime",
                "ended_at": "datetime",
                "outcome": "varchar",
                "is_muted": "boolean",
                "page": "varchar",
                "told_status": "varchar",
                "told_at": "datetime",
            },
            2: {
                "stands_for_cause": "boolean",
                "told_steps": "varchar",
                "changed_at": "datetime",
                "is_flapping": "boolean",
                "is_end_told": "boolean",
            },
        },
        "channel_claims": {
            1: {"channel": "varchar", "claimed_by": "varchar", "expires_at": "datetime"},
            2: {"revision": "varchar", "unsent": "varchar", "unsent_at": "datetime"},
        },
        "silences": {
            1: {
                "check_id": "varchar",
                "check_name": "varchar",
                "asset_name": "varchar",
                "reason": "varchar",
                "started_at": "datetime",
                "ends_at": "datetime",
            },
        },
    }) }}
{% endmacro %}
