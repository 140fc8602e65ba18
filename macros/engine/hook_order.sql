{#
    dbt v1 runs the root project's on-run-end hooks first, and skips the rest once one fails. If there
    are other hooks, the one that records the builds is listed as the project's first.
#}
{% macro record_first() %}
    {% set manifest, ours = shelflife.manifest(), "operation.shelflife.shelflife-on-run-end-" %}
    {% for id in (manifest.nodes | list if manifest else [])
        if id[:10] == "operation." and "-on-run-end-" in id and not id.startswith(ours) %}
        {% set hook = manifest.nodes[ours ~ 0] %}
        {% set moved = hook.from_dict(dict(hook.to_dict(), package_name=project_name, index=-1)) %}
        {{ return(manifest.nodes.update({hook.unique_id: moved})) }}
    {% endfor %}
{% endmacro %}
