{#
    dbt v1's manifest, which holds what `graph` leaves out, or none on dbt v2. It is not documented,
    so only this folder reads it.
#}
{% macro manifest() %} {{ return(builtins.ref.manifest or none) }} {% endmacro %}


{% macro is_dbt_v1() %} {{ return(shelflife.manifest() is not none) }} {% endmacro %}


{# dbt v1 lists each hook that is enabled as a node, under an id that it does not document. #}
{% macro are_hooks_disabled() %}
    {{ return(shelflife.is_dbt_v1() and "operation.shelflife.shelflife-on-run-end-0" not in graph.nodes) }}
{% endmacro %}


{# dbt v2 keeps a group's own fields one level down. #}
{% macro owner_of_group(group) %}
    {{ return(group.get("__group_attr__", group).owner) }}
{% endmacro %}


{# Whether source() may give another place than `graph` does: the project overrides it, or we cannot tell. #}
{% macro may_override_source() %}
    {% set manifest = shelflife.manifest() %}
    {{ return(not manifest or "macro." ~ project_name ~ ".source" in manifest.macros) }}
{% endmacro %}


{# The `sql` that this run compiled for a model, and the ids of the `ephemeral` models in it. None on dbt v2. #}
{% macro compiled_model(id) %}
    {% set node = shelflife.manifest().nodes[id] if shelflife.is_dbt_v1() else none %}
    {% if not (node and node.compiled_code) %} {{ return(none) }} {% endif %}
    {{ return({"sql": node.compiled_code, "ephemeral": node.extra_ctes | map(attribute="id") | list}) }}
{% endmacro %}


{#
    The code of the macros that a model calls and `callers` names, and of those that they call.
    dbt's own are left out. dbt v2 shows none.
#}
{% macro code_of_macros(node, callers) %}
    {% set manifest, called, texts = shelflife.manifest(), [], [] %}
    {% for id in (node["depends_on"]["macros"] if manifest else []) if id.split(".")[-1] in callers %}
        {% do called.append(id) %}
    {% endfor %}
    {% for id in called if id in manifest.macros and not id.startswith("macro.dbt.") %}
        {% do texts.append(shelflife.without_comments(manifest.macros[id].macro_sql)) %}
        {% do called.extend(manifest.macros[id].depends_on.macros | reject("in", called) | list) %}
    {% endfor %}
    {{ return(texts) }}
{% endmacro %}
