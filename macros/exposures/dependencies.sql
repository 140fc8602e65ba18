{#
    A dependency is an asset that bears on an exposure's status. Its role is one of:

    own                 the exposure itself, if it has a check
    checked, unchecked  an input. The walk back from an exposure ends at each checked asset
    table               an unchecked table between an input and the exposure

    A view is left out, since it holds its inputs as they are now, unless its SQL reads a table with
    no ref() or source(). `named_table` is the first such table of an unchecked model.
#}
{% macro dependency_columns() %}
    {{ return({
        "dependency_position": "bigint",
        "dependency_id": "varchar",
        "dependency_name": "varchar",
        "dependency_role": "varchar",
        "dependency_checks": "bigint",
        "dependency_key": "varchar",
        "named_table": "varchar",
        "upstream": "varchar",
    }) }}
{% endmacro %}


{#
    Returns (dependencies, exposures). In both, `upstream` has the spans of the positions that can be
    got to through unchecked models alone. An exposure's `behind` has all that it depends on.
#}
{% macro exposure_dependencies(positions, exposures) %}
    {% set found, walked = dict.fromkeys(exposures | map(attribute="exposure_id") | list), [] %}
    {% for row in positions.values() | sort(attribute="lineage_position") %}
        {% if row["placed_id"] not in found %} {% continue %} {% endif %}
        {% set checks = shelflife.checks_of(row["placed_id"]) | length %}
        {% set parents = row["parents"] if row["kind"] == "exposure" or not checks else [] %}
        {% do found.update(dict.fromkeys(parents)) %} {% do walked.append((row["placed_id"], checks, parents)) %}
    {% endfor %}

    {% set assets, spans, dependencies = shelflife.lineage_assets(), {}, [] %}
    {% for id, checks, parents in walked | reverse %}
        {% set asset, kind, position = assets[id], positions[id]["kind"], positions[id]["lineage_position"] %}
        {% set near = [(position, position)] %}
        {% for parent in parents %} {% do near.extend(spans[parent]) %} {% endfor %}
        {% do spans.update({id: shelflife.merge_spans(near) if parents else near}) %}

        {# A dynamic table may have stopped refreshing, and only a check would tell. #}
        {% set role = (
            ("own" if kind == "exposure" else "checked") if checks
            else "table" if kind == "table"
            else "unchecked" if kind == "dynamic_table" or kind == "source" and asset["origins"] or asset["named_tables"]
            else none
        ) %}
        {% do dependencies.append({
            "dependency_position": position,
            "dependency_id": id,
            "dependency_name": asset["name"],
            "dependency_role": role,
            "dependency_checks": checks,
            "dependency_key": asset["relation_key"] if role == "table" else none,
            "named_table": shelflife.named_table_origins(asset)[0]["input_name"] if asset["named_tables"] and not checks else none,
            "upstream": spans[id] | map("join", "-") | join(",") if role == "table" else none,
        }) if role %}
    {% endfor %}

    {% set rows = [] %}
    {% for exposure in exposures %}
        {% do rows.append(dict(
            exposure, behind=exposure["upstream"], upstream=spans[exposure["exposure_id"]] | map("join", "-") | join(",")
        )) %}
    {% endfor %}
    {{ return((dependencies, rows)) }}
{% endmacro %}
