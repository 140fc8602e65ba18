{#
    Nodes as the lineage clock sees them, by id: these, and any that were asked for before.

    A step's `origins` are the times that start with it: each of its `measured` checks, or the
    moment of reading for a source that nobody checks. It passes on what it reads too, under the
    `limits` of its checks that have reference_data. A table keeps that from build to build.

    Its `kind`, its `parents` and the names of the `unmeasured` tables that it reads besides are
    those of its last build, unless this run builds it. But a table's parents are those of the
    code, since what it read is in its holds.

    `if_unbuilt` is the kind of hold that a table with no recorded build gives its readers. Another
    team may build a package's, so that is then an input like a source.

    An id that starts with "deferred " is that node in the environment deferred to.

    A macro call costs as much as ten lines, so here and in the rest of this folder a macro takes
    many nodes at once where it can.
#}
{% macro steps(ids=()) %}
    {% set steps, nodes = shelflife.memory().steps, shelflife.outline().nodes %}
    {% set new = ids | reject("in", steps) | list %}
    {% if not new %} {{ return(steps) }} {% endif %}

    {% set has_warehouse = flags.INTROSPECT is not false and not shelflife.memory().code_alone %}
    {% set forms = shelflife.recorded_forms() if has_warehouse else {} %}
    {% set pending, has_foreign = shelflife.yet_to_be_built(), shelflife.outline().foreign %}
    {% for id in new if id not in steps %}
        {% set prefix, asset_id = ("deferred ", id[9:]) if id[:9] == "deferred " else ("", id) %}
        {% set node = nodes[asset_id] %}
        {% set kind_in_code, name = shelflife.asset_kind(node), shelflife.asset_name(node) %}
        {% set relation = (prefix and graph.nodes[node["unique_id"]]["defer_relation"] or node)["relation_name"] %}
        {% set key = shelflife.locate(relation)["key"] if relation and kind_in_code != "source" else none %}
        {% set stands = has_warehouse and key and id not in pending and kind_in_code != "seed" %}
        {% set recorded = forms.get(key, {}) if stands else {} %}
        {% set kind = recorded.get("kind") or (shelflife.standing_kind(node) if stands and not prefix else kind_in_code) %}
        {% set never_ages = kind == "seed" or kind == "source" and shelflife.opts_out(node) %}

        {% set start = {"input_id": asset_id, "input_name": name} %}
        {% set origins, measured, limits = [], {}, [] %}
        {% for check in ([] if never_ages else shelflife.checks_of(asset_id)) %}
            {% set check_id, is_measured = check["check_id"], check["clock"] != "lineage" %}
            {% set limit = shelflife.hard_limit(check) if is_measured or check.get("reference_data") %}
            {% do limits.extend([limit] if check.get("reference_data") else []) %}
            {% do check.update({} if prefix else {"asset_kind": kind}) %}
            {% if is_measured %}
                {% set there = dict(check, check_id=prefix ~ check_id, relation=relation) if prefix and relation %}
                {% do measured.update({check_id: there or check}) %}
                {% do origins.append(dict(
                    start,
                    kind="source" if kind == "source" else "model",
                    origin=check_id,
                    own_seconds=limit[0],
                    own_rule=limit[1],
                )) %}
            {% endif %}
        {% endfor %}
        {% if kind == "source" and not (origins or never_ages) %}
            {% do origins.append(
                dict(start, kind="unchecked", origin=asset_id, own_seconds=0, own_rule="")
            ) %}
        {% endif %}

        {% set reads, is_unbuilt_table = recorded.get("reads"), stands and kind == "table" and not recorded %}
        {% set parents, unmeasured = (
            ([], []) if kind in ("source", "seed")
            else shelflife.standing_inputs(node, fromjson(reads)) if reads and kind != "table"
            else (node["depends_on"]["nodes"], shelflife.names_among(fromjson(reads), node) if '"named ' in reads else []) if reads
            else (node["depends_on"]["nodes"], shelflife.named_tables(node) if has_warehouse and not is_unbuilt_table else [])
        ) %}
        {% set parents = parents | select("in", nodes) | sort %}
        {% set parents = shelflife.with_sources_for_foreign(parents) if has_foreign else parents %}
        {% do steps.update({id: {
            "id": id,
            "asset_id": asset_id,
            "name": name,
            "kind": kind,
            "relation": relation,
            "relation_key": key,
            "parents": shelflife.deferred_ids(parents) if prefix else parents,
            "unmeasured": unmeasured,
            "origins": origins,
            "measured": measured,
            "limits": limits,
            "if_unbuilt": (
                "build" if node["package_name"] == project_name
                else "none" if shelflife.opts_out(node) or measured.values() | rejectattr("clock", "eq", "build") | list
                else "unchecked"
            ),
        } }) %}
    {% endfor %}
    {{ return(steps) }}
{% endmacro %}


{# A model of another project can be given no check and no meta here. So a source on its table stands for it. #}
{% macro with_sources_for_foreign(ids) %}
    {% set outline, found = shelflife.outline(), [] %}
    {% for id in ids %}
        {% do found.append(shelflife.ids_by_key()[shelflife.key_of(outline.nodes[id])] if id in outline.foreign else id) %}
    {% endfor %}
    {{ return(found | unique(case_sensitive=true) | sort) }}
{% endmacro %}


{% macro step(id) %} {{ return(shelflife.steps([id])[id]) }} {% endmacro %}


{% macro tables_among(ids) %}
    {% set steps, tables = shelflife.steps(ids), [] %}
    {% for id in ids if steps[id]["kind"] == "table" %} {% do tables.append(id) %} {% endfor %}
    {{ return(tables) }}
{% endmacro %}


{# The origins of a step's `unmeasured` tables. #}
{% macro named_origins(step) %}
    {% set origins = [] %}
    {% for name in step["unmeasured"] %}
        {% do origins.append({
            "kind": "unchecked",
            "input_id": step["asset_id"],
            "input_name": name ~ " in the SQL of " ~ step["name"],
            "origin": "named " ~ name,
            "own_seconds": 0,
            "own_rule": "",
        }) %}
    {% endfor %}
    {{ return(origins) }}
{% endmacro %}


{% macro opts_out(source) %}
    {% set meta = dict(source.get("source_meta") or {}, **(source["config"].get("meta") or {})) %}
    {% set given = meta.get("shelflife") %}
    {{ return(given is false or given is mapping and given.get("enabled") is false) }}
{% endmacro %}


{#
    A dynamic table holds its inputs as of its last refresh, so that is read even where no check
    asks for it. Returns {origin, check}, or none if there is nothing in it that could age.
    The refresh may be as old as the tightest limit of the table's own, or of what is behind it.
#}
{% macro refresh_of(step) %}
    {% set steps, inputs = shelflife.steps(), [] %}
    {% for check in shelflife.checks_of(step.asset_id) if check["clock"] == "lineage" %}
        {% set limit = shelflife.hard_limit(check) %}
        {% do inputs.append({"own_seconds": limit[0], "own_rule": limit[1]}) %}
    {% endfor %}
    {% for id in shelflife.ancestry(step.parents) %}
        {% do inputs.extend(steps[id]["origins"]) %}
    {% endfor %}
    {% if not inputs %} {{ return(none) }} {% endif %}

    {% set check = shelflife.check(
        {"test": "dynamic_table_fresh", "label": "refresh", "timezone": "UTC"},
        shelflife.outline().nodes[step.asset_id],
        {},
    ) %}
    {% do check.update(check_id=step.id ~ ":refresh", relation=step.relation, is_implied=true) %}
    {% set origin = dict(
        inputs | min(attribute="own_seconds"),
        kind="refresh",
        input_id=step.asset_id,
        input_name=step.name,
        origin=step.asset_id ~ ":refresh",
    ) %}
    {{ return({"origin": origin, "check": check}) }}
{% endmacro %}
