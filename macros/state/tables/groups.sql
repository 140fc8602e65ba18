{# The groups that the runner has seen with rows, and their newest values, so that one that goes is noticed. #}
{% macro group_tables() %}
    {{ return({
        "groups": {
            2: {
                "check_id": "varchar",
                "group_set": "varchar",
                "group_key": "varchar",
                "newest_utc": "datetime",
                "newest_local": "datetime",
                "newest_day": "date",
            },
        },
    }) }}
{% endmacro %}
