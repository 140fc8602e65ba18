{#
    A dict that lasts for this dbt invocation. `graph` is all that dbt's hooks and tests share.
    The few macros that are called for every node look there themselves first, to save this call.
#}
{% macro memory(name) %}
    {% if not execute %} {{ return({}) }} {% endif %}
    {{ return(graph.setdefault("shelflife", {}).setdefault(name ~ " " ~ invocation_id, {})) }}
{% endmacro %}
