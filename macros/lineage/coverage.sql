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
    {% set project, steps = shelflife.read_project(), shelflife.steps() %}
    {% set placed, exposures = shelflife.place_assets() %}
    {% set checked, readers = {}, [] %}
    {% for check in project.checks %}
        {% do checked.update({check["asset_id"]: true}) %}
        {% do readers.append(placed[check["asset_id"]]) if check["asset_id"] in placed %}
    {% endfor %}
    {% set checks, reached = shelflife.count_readers(readers), shelflife.count_readers(exposures) %}

    {% set rows = [] %}
    {% for id, node in project.assets.items() if node["resource_type"] != "seed" and "refusal" not in node %}
        {% set position = placed[id]["lineage_position"] if id in placed else none %}
        {% set is_relied_on = id in checked or checks.get(position) or reached.get(position) %}
        {% do rows.extend([{
            "asset_name": steps[id]["name"],
            "is_checked": id in checked,
            "dependent_checks": checks.get(position, 0),
            "dependent_exposures": reached.get(position, 0),
            "resource_type": node["resource_type"],
            "is_opted_out": id not in checked and shelflife.opts_out(node),
            "asset_id": id,
        }] if is_relied_on or node["package_name"] == project_name else []) %}
    {% endfor %}
    {{ return(rows) }}
{% endmacro %}


{# By position, how many of these rows have it `upstream`. A running count spares a walk for each. #}
{% macro count_readers(readers) %}
    {% set changes = {} %}
    {% for reader in readers if reader["upstream"] %}
        {% set spans = [] %}
        {% for span in reader["upstream"].split(",") %}
            {% set ends = span.split("-") %} {% do spans.append((ends[0] | int, ends[1] | int)) %}
        {% endfor %}
        {% for first, last in shelflife.merged({0: spans})[0] %}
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
    {% do shelflife.memory().code_alone.update(is_enough=true) %}
    {% set selected, rows = shelflife.runner_selection(), shelflife.coverage_rows() %}
    {% set rows = rows if selected is none else rows | selectattr("asset_id", "in", dict.fromkeys(selected)) | list %}
    {% do shelflife.print_for_runner({"assets": rows}) %}
{% endmacro %}
