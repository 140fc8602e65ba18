{# What a runner keeps under target/, for those that start without it. See runner_files.py. #}
{% macro runner_tables() %}
    {{ return({
        "runner_files": {
            3: {"name": "varchar", "part": "bigint", "content": "varchar", "written_at": "bigint"},
        },
    }) }}
{% endmacro %}
