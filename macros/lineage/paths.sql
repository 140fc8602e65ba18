{#
    A path leads from an asset to some assets behind it, which it lists as `spans` of positions (see
    positions.sql). It has the limits of the reference data on the way, and what is read at its end:

    origins   the origins of the asset there
    holdings  the stored holdings of the table there
    inner     what a view there reads besides its parents: its named tables, or its refresh
    asset     nothing. Blame uses such paths to list all that is upstream
#}
{% macro new_path(end_type, position) %}
    {{ return({"end_type": end_type, "path_seconds": 0, "path_rules": "", "spans": [(position, position)]}) }}
{% endmacro %}


{# One path for each end_type and limits among these, with its spans sorted and joined where they touch. #}
{% macro merge_paths(paths) %}
    {% set alike, merged = {}, [] %}
    {% for path in paths %}
        {% do alike.setdefault((path["end_type"], path["path_seconds"], path["path_rules"]), []).extend(path["spans"]) %}
    {% endfor %}
    {% for (end_type, seconds, rules), spans in alike.items() %}
        {% set spans = shelflife.merge_spans(spans) if spans | length > 1 else spans %}
        {% do merged.append({"end_type": end_type, "path_seconds": seconds, "path_rules": rules, "spans": spans}) %}
    {% endfor %}
    {{ return(merged) }}
{% endmacro %}


{#
    The rows from which `live_holdings` finds what these checks hold. A table's path ends at itself.
    Any other asset's paths go through views to the nearest tables and origins.

    Returns the rows of `paths` and of `path_ends`, the checks that are their `inputs` and must be
    measured first, and the ids of the `tables` at which they end.
#}
{% macro check_paths(checks, positions) %}
    {% set lineage = shelflife.ancestry(checks | map(attribute="asset_id") | list, only_behind=[]) %}
    {% set assets, has_readers, ends, inputs, tables = shelflife.lineage_assets(), {}, [], [], [] %}
    {% for parents in lineage.values() if parents %}
        {% do has_readers.update(dict.fromkeys(parents)) %}
    {% endfor %}

    {# Lists of paths by id: to the asset's origins, to what it holds itself, and to all that it passes on. #}
    {% set to_origins, to_itself, passed_on = {}, {}, {} %}
    {% for id, parents in lineage.items() %}
        {% set asset, position = assets[id], positions[id]["lineage_position"] %}
        {% set here = {"lineage_position": position, "relation_key": asset["relation_key"]} %}
        {% set refresh = asset["kind"] == "dynamic_table" and shelflife.refresh_of(asset) %}

        {% if id in has_readers and asset["origins"] %}
            {% do to_origins.update({id: [shelflife.new_path("origins", position)]}) %}
            {% do inputs.extend(asset["measured_checks"].values()) %}
            {% for origin in asset["origins"] %}
                {% do ends.append(dict(origin, end_type="origins", **here)) %}
            {% endfor %}
        {% endif %}
        {% if asset["kind"] == "table" %}
            {% do to_itself.update({id: [shelflife.new_path("holdings", position)]}) %}
            {% do tables.append(id) %}
            {% do ends.append(dict(
                here, end_type="holdings", input_name=asset["name"], kind=asset["unbuilt_kind"], own_seconds=0, own_rule=""
            )) %}
        {% elif refresh or asset["named_tables"] %}
            {% do to_itself.update({id: [shelflife.new_path("inner", position)]}) %}
            {% do inputs.append(refresh.check) if refresh %}
            {% for origin in ([refresh.origin] if refresh else []) + shelflife.named_table_origins(asset) %}
                {% do ends.append(dict(origin, end_type="inner", **here)) %}
            {% endfor %}
        {% endif %}

        {% if id in has_readers and asset["kind"] not in ("source", "seed") %}
            {% set paths, limits = [] + to_itself.get(id, []), asset["reference_limits"] %}
            {% for parent in parents %}
                {% do paths.extend(to_origins.get(parent, []) + passed_on.get(parent, [])) %}
            {% endfor %}
            {% do passed_on.update({id: shelflife.merge_paths(shelflife.through_limits(paths, limits, id) if limits else paths)}) %}
        {% endif %}
    {% endfor %}

    {# Paths through a parent that is a view are kept apart, since a message may name that view. #}
    {% set rows = [] %}
    {% for check in checks %}
        {% set id = check["asset_id"] %}
        {% set direct, through_views = [] + to_itself.get(id, []), [] %}
        {% for parent in lineage[id] %}
            {% do direct.extend(to_origins.get(parent, [])) %}
            {% if assets[parent]["kind"] == "table" %} {% do direct.extend(passed_on[parent]) %}
            {% else %}
                {% do through_views.append((assets[parent]["name"], passed_on.get(parent, []))) %}
            {% endif %}
        {% endfor %}
        {% set direct = shelflife.merge_paths(direct) if lineage[id] else direct %}
        {% for via_name, paths in through_views + [(none, direct)] %}
            {% for path in paths %}
                {% do rows.append(dict(
                    path,
                    check_id=check["check_id"],
                    via_name=via_name,
                    is_table=check["asset_kind"] == "table",
                    upstream=path["spans"] | map("join", "-") | join(","),
                )) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {{ return({"paths": rows, "path_ends": ends, "inputs": inputs, "tables": tables}) }}
{% endmacro %}


{% macro path_columns() %}
    {% set columns = dict.fromkeys(["check_id", "end_type", "path_rules", "via_name", "upstream"], "varchar") %}
    {{ return(dict(columns, path_seconds="bigint", is_table="boolean")) }}
{% endmacro %}


{% macro path_end_columns() %}
    {% set columns = dict.fromkeys(["end_type", "relation_key", "kind", "input_name", "origin", "own_rule"], "varchar") %}
    {{ return(dict(columns, lineage_position="bigint", own_seconds="bigint", is_draft="boolean")) }}
{% endmacro %}
