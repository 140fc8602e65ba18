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
            3: {"simulated_until": "datetime"},
        },
    }) }}
{% endmacro %}
