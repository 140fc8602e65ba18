{% macro coverage_columns() %}
    {{ return({
        "asset_name": "varchar",
        "is_checked": "boolean",
        "dependent_checks": "bigint",
        "dependent_exposures": "bigint",
        "resource_type": "varchar",
        "is_opted_out": "boolean",
        "asset_id": "varchar",
    }) }}
{% endmacro %}


{# A row of those columns for every model, source and snapshot. A package's counts only if something here relies on it. #}
{% macro coverage_rows() %}
    {% set project, assets = shelflife.read_project(), shelflife.lineage_assets() %}
    {% set positions, exposures = shelflife.asset_positions() %}
    {% set checked, readers = {}, [] %}
    {% for check in project.checks %}
        {% do checked.update({check["asset_id"]: true}) %}
        {% do readers.append(positions[check["asset_id"]]) if check["asset_id"] in positions %}
    {% endfor %}
    {% set checks, exposure_counts = shelflife.count_readers(readers), shelflife.count_readers(exposures) %}

    {% set rows = [] %}
    {% for id, node in project.assets.items() if node["resource_type"] != "seed" and "refusal" not in node %}
        {% set position = positions[id]["lineage_position"] if id in positions else none %}
        {% set is_relied_on = id in checked or checks.get(position) or exposure_counts.get(position) %}
        {% do rows.extend([{
            "asset_name": assets[id]["name"],
            "is_checked": id in checked,
            "dependent_checks": checks.get(position, 0),
            "dependent_exposures": exposure_counts.get(position, 0),
            "resource_type": node["resource_type"],
            "is_opted_out": id not in checked and shelflife.opts_out(node),
            "asset_id": id,
        }] if is_relied_on or node["package_name"] == project_name else []) %}
    {% endfor %}
    {{ return(rows) }}
{% endmacro %}


{# By position, how many of these rows have it `upstream`. Each span adds 1 at its start and takes it off after its end. #}
{% macro count_readers(readers) %}
    {% set changes = {} %}
    {% for reader in readers if reader["upstream"] %}
        {% set spans = [] %}
        {% for span in reader["upstream"].split(",") %}
            {% do spans.append(span.split("-")[:2] | map("int") | list) %}
        {% endfor %}
        {% for first, last in shelflife.merge_spans(spans) %}
            {% do changes.update({first: changes.get(first, 0) + 1, last + 1: changes.get(last + 1, 0) - 1}) %}
        {% endfor %}
    {% endfor %}

    {% set counts = {} %}
    {% for position in range(changes | max if changes else 0) %}
        {% do counts.update({position: counts.get(position - 1, 0) + changes.get(position, 0)}) %}
    {% endfor %}
    {{ return(counts) }}
{% endmacro %}


{# Print the selected rows for `shelflife coverage`. It asks the warehouse nothing. #}
{% macro coverage() %}
    {% do shelflife.lineage_assets(shelflife.outline().nodes, from_code_only=true) %}
    {% set selected, rows = shelflife.runner_selection(), shelflife.coverage_rows() %}
    {% set rows = rows if selected is none else rows | selectattr("asset_id", "in", dict.fromkeys(selected)) | list %}
    {% do shelflife.print_for_runner({"assets": rows}) %}
{% endmacro %}
