{#
    `dbt retry` on v1 runs no hook by itself: it passes over every result whose id starts with
    `operation.`, and stops if nothing else is left. So where the last hook has checks to judge, its
    result is filed under a test, which a retry does run. That run then has a last hook too.

    The test's file is empty, so that no other command selects it. dbt v2 needs none of this: when a
    hook fails it marks every node as failed.
#}
{% macro let_retry_judge() %}
    {% set manifest = shelflife.manifest() if execute and flags.WHICH in ("build", "test") else none %}
    {% set test_id = shelflife.folder_test_id() ~ "_at_end" %}
    {% if not manifest or test_id not in manifest.nodes %} {{ return("") }} {% endif %}

    {% call shelflife.attempt("prepare its folder checks for `dbt retry`") %}
        {% if shelflife.is_retry() %}
            {% set test = manifest.nodes[test_id] %}
            {% do shelflife.memory("replaced nodes").update({test_id: test}) %}
            {% do manifest.nodes.update({test_id: test.from_dict(
                dict(test.to_dict(), raw_code="{{ shelflife.retry_last_hook() }}")
            )}) %}
        {% endif %}
        {% if shelflife.has_folder_checks() and (
            shelflife.is_retry() or shelflife.checks_for_last_hook(dict.fromkeys(shelflife.to_be_built()))
        ) %}
            {% set hook = manifest.nodes["operation.shelflife.shelflife-on-run-end-1"] %}
            {% do shelflife.memory("replaced nodes").update({hook.unique_id: hook}) %}
            {% do manifest.nodes.update({hook.unique_id: hook.from_dict(dict(hook.to_dict(), unique_id=test_id))}) %}
        {% endif %}
    {% endcall %}
    {{ return("") }}
{% endmacro %}


{# dbt has listed its last hooks by now, and has yet to write manifest.json. #}
{% macro restore_last_hook() %}
    {% set replaced = shelflife.memory("replaced nodes") %}
    {% do shelflife.manifest().nodes.update(replaced) if replaced %}
    {{ return("") }}
{% endmacro %}


{# The SQL of that test in a retry. It leaves the checks to the last hook, which runs after the models. #}
{% macro retry_last_hook() %}
    {% do shelflife.memory("retry").update(has_last_hook=true) %}
    {{ return(shelflife.no_outcomes("the last hook judges the folder checks again")) }}
{% endmacro %}


{% macro retries_last_hook() %}
    {{ return("has_last_hook" in shelflife.memory("retry")) }}
{% endmacro %}
