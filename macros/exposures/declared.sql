{#
    An exposure as a node that data flows into, like a view over what it depends on.
    Silences and causes go by an asset's name, so one that is among the models' `names` gets a prefix.
#}
{% macro exposure_node(exposure, names) %}
    {% set config = exposure.get("config") or {} %}
    {% set meta = dict(exposure.get("meta") or {}, **(config.get("meta") or {})) %}
    {{ return({
        "unique_id": exposure.unique_id,
        "resource_type": "exposure",
        "package_name": exposure.package_name,
        "name": ("exposure:" if exposure.name in names else "") ~ exposure.name,
        "fqn": exposure.fqn,
        "depends_on": {"nodes": shelflife.behind_metrics(exposure.depends_on.nodes)},
        "database": none,
        "schema": none,
        "alias": exposure.name,
        "relation_name": none,
        "original_file_path": exposure.original_file_path,
        "tags": ((exposure.get("tags") or []) + (config.get("tags") or [])) | unique(case_sensitive=true) | sort,
        "config": {"materialized": "exposure", "meta": meta},
        "unrendered_config": {},
        "label": exposure.get("label") or exposure.name,
        "type": exposure.type,
        "url": exposure.get("url") or none,
        "owner": shelflife.owner_in_words(meta.get("owner") or exposure.get("owner")),
    }) }}
{% endmacro %}


{# These ids, with the models that a metric or a semantic model reads in its place. #}
{% macro behind_metrics(ids) %}
    {% set found = [] %}
    {% for id in ids %}
        {% set between = (
            graph.get("metrics", {}).get(id) if id.startswith("metric.")
            else graph.get("semantic_models", {}).get(id) if id.startswith("semantic_model.")
            else none
        ) %}
        {% do found.extend(shelflife.behind_metrics(between.depends_on.nodes) if between else [id]) %}
    {% endfor %}
    {{ return(found | unique(case_sensitive=true) | sort) }}
{% endmacro %}


{# What keeps a declaration from being a check on this exposure, or none. #}
{% macro refusal_on_exposure(declared, exposure, where) %}
    {% if declared.get("column_name") or declared.get("group_by") or declared.get("clock") == "build" or where %}
        {{ return(
            "an exposure has no rows and no build of its own, so give it only a limit,"
            " and check columns on the models that it reads"
        ) }}
    {% elif not shelflife.parents_of(exposure) %}
        {{ return("the exposure reads none of the project's models or sources, so list them in its depends_on") }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}
