{# The keys of `meta.shelflife` that are about how a model is built. They need no limit beside them. #}
{% macro setting_keys() %} {{ return(["rebuild_every", "allow_no_new_rows"]) }} {% endmacro %}


{# Those settings, as {rebuild_every, allow_no_new_rows}. The first is seconds, "due" or none. #}
{% macro model_settings(asset, slips) %}
    {% set meta = (asset["config"].get("meta") or {}).get("shelflife") %}
    {% set given = shelflife.with_inherited(meta, asset) if meta is mapping else {} %}
    {% set every, allows, own = given.get("rebuild_every"), given.get("allow_no_new_rows"), [] %}
    {% set pace = (
        none if every is none
        else "due" if every | string | trim | lower == "due"
        else shelflife.duration(every, own, "rebuild_every")
    ) %}
    {% do slips.extend([own[0].rstrip(".") ~ ", or `rebuild_every: due`."] if own else []) %}
    {{ return({
        "rebuild_every": none if own else pace,
        "allow_no_new_rows": allows is not none and shelflife.yes_or_no(allows, slips, "allow_no_new_rows"),
    }) }}
{% endmacro %}


{# Whether a `meta.shelflife` has such settings and nothing else. #}
{% macro has_only_settings(given) %}
    {{ return(given is mapping and given | length > 0 and not given | reject("in", shelflife.setting_keys()) | list) }}
{% endmacro %}
