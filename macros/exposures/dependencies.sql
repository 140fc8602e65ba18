{#
    A stop is something that bears on an exposure's status. Its `role` is `own` for an exposure
    with a check, `checked` or `unchecked` for an input, and `table` for an unchecked table between
    an input and an exposure. A view is no stop, since it holds its inputs as they are now, unless
    its SQL names a table. `stop_unmeasured` is the first that an unchecked model names.
#}
{% macro stop_columns() %}
    {{ return({
        "stop_position": "bigint",
        "stop_id": "varchar",
        "stop_name": "varchar",
        "stop_role": "varchar",
        "stop_checks": "bigint",
        "stop_key": "varchar",
        "stop_unmeasured": "varchar",
        "upstream": "varchar",
    }) }}
{% endmacro %}


{#
    Returns (stops, exposures). In both, `upstream` has the positions that are reached through
    unchecked models alone, as spans. An exposure's `behind` has all that it depends on.
#}
{% macro find_stops(assets, exposures) %}
    {% if not exposures %} {{ return(([], [])) }} {% endif %}

    {% set reached, walked = dict.fromkeys(exposures | map(attribute="exposure_id") | list), [] %}
    {% for asset in assets.values() | sort(attribute="lineage_position") %}
        {% if asset["placed_id"] not in reached %} {% continue %} {% endif %}
        {% set checks = shelflife.checks_of(asset["placed_id"]) | length %}
        {% set parents = asset["parents"] if asset["kind"] == "exposure" or not checks else [] %}
        {% do reached.update(dict.fromkeys(parents)) %} {% do walked.append((asset, checks, parents)) %}
    {% endfor %}

    {% set steps, spans, stops = shelflife.steps(), {}, [] %}
    {% for asset, checks, parents in walked | reverse %}
        {% set id, kind, position = asset["placed_id"], asset["kind"], asset["lineage_position"] %}
        {% set near = [(position, position)] %}
        {% for parent in parents %} {% do near.extend(spans[parent]) %} {% endfor %}
        {% do spans.update({id: shelflife.merged({0: near})[0] if parents else near}) %}

        {# A dynamic table may have stopped refreshing, and only a check would tell. #}
        {% set role = (
            ("own" if kind == "exposure" else "checked") if checks
            else "table" if kind == "table"
            else "unchecked" if kind == "dynamic_table" or kind == "source" and steps[id]["origins"] or steps[id]["unmeasured"]
            else none
        ) %}
        {% do stops.append({
            "stop_position": position,
            "stop_id": id,
            "stop_name": asset["placed_name"],
            "stop_role": role,
            "stop_checks": checks,
            "stop_key": asset["relation_key"] if role == "table" else none,
            "stop_unmeasured": shelflife.named_origins(steps[id])[0]["input_name"] if steps[id]["unmeasured"] and not checks else none,
            "upstream": spans[id] | map("join", "-") | join(",") if role == "table" else none,
        }) if role %}
    {% endfor %}

    {% set rows = [] %}
    {% for exposure in exposures %}
        {% do rows.append(dict(
            exposure, behind=exposure["upstream"], upstream=spans[exposure["exposure_id"]] | map("join", "-") | join(",")
        )) %}
    {% endfor %}
    {{ return((stops, rows)) }}
{% endmacro %}
