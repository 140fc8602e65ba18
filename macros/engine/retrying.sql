{#
    `dbt retry` on v1 runs no hook by itself: it passes over every result whose id starts with
    `operation.`, and stops if nothing else is left. So where the last hook has checks to judge, its
    result is filed under a test, which a retry does run. That run then has a last hook too.

    While dbt parses, that test is left with no SQL: dbt selects no empty node, but still retries one.
    dbt v2 needs none of this: when a hook fails it marks every node as failed.
#}
{% macro let_retry_judge() %}
    {% set manifest, test_id = shelflife.manifest(), shelflife.folder_test_id() ~ "_at_end" %}
    {% if not manifest or test_id not in manifest.nodes %} {{ return("") }} {% endif %}

    {% if not execute %} {% do shelflife.replace_node(test_id, {"raw_code": ""}) %}
    {% elif flags.WHICH in ("build", "test") %}
        {% call shelflife.attempt("prepare its folder checks for `dbt retry`") %}
            {% if shelflife.is_retry() %}
                {% do shelflife.replace_node(test_id, {"raw_code": "{{ shelflife.retry_last_hook() }}"}) %}
            {% endif %}
            {% if shelflife.has_folder_checks() and (
                shelflife.is_retry() or shelflife.checks_for_last_hook(dict.fromkeys(shelflife.to_be_built()))
            ) %}
                {% do shelflife.replace_node("operation.shelflife.shelflife-on-run-end-1", {"unique_id": test_id}) %}
            {% endif %}
        {% endcall %}
    {% endif %}
    {{ return("") }}
{% endmacro %}


{# Jinja cannot set a node's fields, so a changed copy takes its place in dbt v1's manifest. #}
{% macro replace_node(id, changes) %}
    {% set nodes = shelflife.manifest().nodes %}
    {% do shelflife.memory().replaced_nodes.update({id: nodes[id]}) %}
    {% do nodes.update({id: nodes[id].from_dict(dict(nodes[id].to_dict(), **changes))}) %}
{% endmacro %}


{# dbt has listed its last hooks by now, and has yet to write manifest.json. #}
{% macro restore_last_hook() %}
    {% set replaced = shelflife.memory().replaced_nodes %}
    {% do shelflife.manifest().nodes.update(replaced) if replaced %}
    {{ return("") }}
{% endmacro %}


{# The SQL of that test in a retry. It leaves the checks to the last hook, which runs after the models. #}
{% macro retry_last_hook() %}
    {% do shelflife.memory().retry.update(has_last_hook=true) %}
    {{ return(shelflife.no_outcomes("the last hook judges the folder checks again")) }}
{% endmacro %}


{% macro retries_last_hook() %}
    {{ return("has_last_hook" in shelflife.memory().retry) }}
{% endmacro %}
