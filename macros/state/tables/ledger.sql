{# One row, which every writer of the history locks first. #}
{% macro ledger_tables() %}
    {{ return({
        "ledger": {
            1: {
                "format_version": "bigint",
                "tick": "bigint",
                "checks_digest": "varchar",
                "views_digest": "varchar",
            },
            2: {"environment": "varchar"},
            3: {
                "simulated_until": "datetime",
                "groups_digest": "varchar",
                "ticked_at": "datetime",
                "long_gap_seconds": "bigint",
                "long_gap_at": "datetime",
            },
            4: {"reformed_by": "varchar"},
        },
    }) }}
{% endmacro %}
