{#
    dbt's nodes as the lineage sees them, by id: these, and any that were asked for before.
    An id that starts with "deferred " is that node in the environment deferred to.

    kind, parents     as of its last build, unless this run builds it. A table's parents are always
                      those of the code, since its holdings say what its last build read
    named_tables      what its SQL reads with no ref() or source()
    measured_checks   its checks on any clock but lineage, by check_id
    origins           one for each of those checks, or an `unchecked` one for a source that has none
    reference_limits  the limits of its checks that have reference_data
    unbuilt_kind      what its readers hold if it is a table with no recorded build: `build`, of unknown
                      age. Another team may build a package's table, so that gives `unchecked`, or
                      `none` if it opts out or is measured

    A macro call costs as much as ten lines of Jinja, so macros in this folder take many assets at once.
#}
{% macro lineage_assets(ids=(), from_code_only=false) %}
    {% set assets, nodes = shelflife.memory().lineage_assets, shelflife.outline().nodes %}
    {% set new = ids | reject("in", assets) | list %}
    {% if not new %} {{ return(assets) }} {% endif %}

    {% set has_warehouse = flags.INTROSPECT is not false and not from_code_only %}
    {% set definitions = shelflife.recorded_definitions() if has_warehouse else {} %}
    {% set pending, has_foreign = shelflife.yet_to_be_built(), shelflife.outline().foreign %}
    {% for id in new if id not in assets %}
        {% set is_deferred = id.startswith("deferred ") %}
        {% set asset_id = id.replace("deferred ", "", 1) if is_deferred else id %}
        {% set node = nodes[asset_id] %}
        {% set kind_in_code = shelflife.asset_kind(node) %}
        {% set relation = (is_deferred and graph.nodes[node["unique_id"]]["defer_relation"] or node)["relation_name"] %}
        {% set key = shelflife.locate(relation)["key"] if relation and kind_in_code != "source" else none %}

        {% set goes_by_last_build = has_warehouse and key and id not in pending and kind_in_code != "seed" %}
        {% set recorded = definitions.get(key, {}) if goes_by_last_build else {} %}
        {% set kind = recorded.get("kind") or (
            shelflife.kind_in_warehouse(node) if goes_by_last_build and not is_deferred else kind_in_code
        ) %}
        {% set reads, is_unbuilt_table = recorded.get("reads"), goes_by_last_build and kind == "table" and not recorded %}
        {% set parents, named_tables = (
            ([], []) if kind in ("source", "seed")
            else shelflife.inputs_as_built(node, fromjson(reads)) if reads and kind != "table"
            else (node["depends_on"]["nodes"], shelflife.named_tables_among(fromjson(reads), node) if '"named ' in reads else []) if reads
            else (node["depends_on"]["nodes"], shelflife.named_tables(node) if has_warehouse and not is_unbuilt_table else [])
        ) %}
        {% set parents = parents | select("in", nodes) | sort %}
        {% set parents = shelflife.with_sources_for_foreign(parents) if has_foreign else parents %}

        {% set asset = {
            "id": id,
            "asset_id": asset_id,
            "name": shelflife.asset_name(node),
            "kind": kind,
            "relation": relation,
            "relation_key": key,
            "parents": shelflife.deferred_ids(parents) if is_deferred else parents,
            "named_tables": named_tables,
            "measured_checks": {},
            "origins": [],
            "reference_limits": [],
        } %}
        {% set never_ages = kind == "seed" or kind == "source" and shelflife.opts_out(node) %}
        {% set checks = [] if never_ages else shelflife.checks_of(asset_id) %}
        {% do shelflife.add_checks_to(asset, checks) if checks %}
        {% if kind == "source" and not (asset["origins"] or never_ages) %}
            {% do asset["origins"].append(shelflife.new_origin(asset, "unchecked", asset_id)) %}
        {% endif %}
        {% do asset.update(unbuilt_kind=(
            "build" if node["package_name"] == project_name
            else "none" if shelflife.opts_out(node) or asset["measured_checks"].values() | rejectattr("clock", "eq", "build") | list
            else "unchecked"
        )) %}
        {% do assets.update({id: asset}) %}
    {% endfor %}
    {{ return(assets) }}
{% endmacro %}


{#
    Fill in an asset's measured_checks, origins and reference_limits. A draft may be on the wrong column,
    so on a model it is no origin. On a source it is one while it can be measured, and is otherwise `unchecked`.
#}
{% macro add_checks_to(asset, checks) %}
    {% set is_deferred = asset["id"] != asset["asset_id"] %}
    {% for check in checks %}
        {% do check.update(asset_kind=asset["kind"]) if not is_deferred %}
        {% do asset["reference_limits"].append(shelflife.fail_limit(check)) if check.get("reference_data") %}
        {% if check["clock"] != "lineage" %}
            {% set id, kind = check["check_id"], "source" if asset["kind"] == "source" else "model" %}
            {% set origin = shelflife.new_origin(asset, kind, id, shelflife.fail_limit(check)) %}
            {% if not check.get("draft") %} {% do asset["origins"].append(origin) %}
            {% elif kind == "source" %}
                {% do asset["origins"].append(dict(origin, is_draft=true)) %}
            {% endif %}
            {% do asset["measured_checks"].update({id: (
                dict(check, check_id="deferred " ~ id, relation=asset["relation"]) if is_deferred and asset["relation"] else check
            )}) %}
        {% endif %}
    {% endfor %}
{% endmacro %}


{% macro lineage_asset(id) %} {{ return(shelflife.lineage_assets([id])[id]) }} {% endmacro %}


{% macro tables_among(ids) %}
    {% set assets, tables = shelflife.lineage_assets(ids), [] %}
    {% for id in ids if assets[id]["kind"] == "table" %} {% do tables.append(id) %} {% endfor %}
    {{ return(tables) }}
{% endmacro %}


{# A model of another project can be given no check and no meta here. So a source on its table stands for it. #}
{% macro with_sources_for_foreign(ids) %}
    {% set outline, found = shelflife.outline(), [] %}
    {% for id in ids %}
        {% do found.append(shelflife.ids_by_key()[shelflife.node_key(outline.nodes[id])] if id in outline.foreign else id) %}
    {% endfor %}
    {{ return(found | unique(case_sensitive=true) | sort) }}
{% endmacro %}


{# Whether a source or model has `meta: {shelflife: false}`. #}
{% macro opts_out(node) %}
    {% set meta = dict(node.get("source_meta") or {}, **(node["config"].get("meta") or {})) %}
    {% set given = meta.get("shelflife") %}
    {{ return(given is false or given is mapping and given.get("enabled") is false) }}
{% endmacro %}
