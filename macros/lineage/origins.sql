{#
    An origin is where the age of some data starts. `origin` is its id, and `kind` one of:

    source, model  a measured check on such an asset
    refresh        the last refresh of a dynamic table
    unchecked      an input that nothing measures, which counts as fresh when it is read
    build          a table with no recorded build, whose data is of unknown age
    no_new_rows    the last build that brought an incremental model newer rows
#}
{% macro new_origin(asset, kind, id, limit=none) %}
    {% set seconds, rule = limit or (0, "") %}
    {{ return({
        "input_id": asset["asset_id"],
        "input_name": asset["name"],
        "kind": kind,
        "origin": id,
        "own_seconds": seconds,
        "own_rule": rule,
    }) }}
{% endmacro %}


{% macro named_table_origins(asset) %}
    {% set origins = [] %}
    {% for name in asset["named_tables"] %}
        {% set origin = shelflife.new_origin(asset, "unchecked", "named " ~ name) %}
        {% do origins.append(dict(origin, input_name=name ~ " in the SQL of " ~ asset["name"])) %}
    {% endfor %}
    {{ return(origins) }}
{% endmacro %}


{#
    A dynamic table holds its inputs as of its last refresh, so that is measured even where no check
    asks for it. Returns {origin, check}, or none if there is nothing in it that could age.
    The refresh's limit is the tightest among the table's own checks and the origins behind it.
#}
{% macro refresh_of(asset) %}
    {% set assets, limits, id = shelflife.lineage_assets(), [], asset.asset_id ~ ":refresh" %}
    {% for check in shelflife.checks_of(asset.asset_id) if check["clock"] == "lineage" %}
        {% do limits.append(shelflife.new_origin(asset, "refresh", id, shelflife.fail_limit(check))) %}
    {% endfor %}
    {% for other in shelflife.ancestry(asset.parents) %}
        {% do limits.extend(assets[other]["origins"]) %}
    {% endfor %}
    {% if not limits %} {{ return(none) }} {% endif %}

    {% set declared = {"test": "dynamic_table_fresh", "label": "refresh", "timezone": "UTC"} %}
    {% set check = shelflife.check(declared, shelflife.outline().nodes[asset.asset_id], {}) %}
    {% set tightest = limits | min(attribute="own_seconds") %}
    {{ return({
        "origin": shelflife.new_origin(asset, "refresh", id, (tightest["own_seconds"], tightest["own_rule"])),
        "check": dict(check, check_id=asset.id ~ ":refresh", relation=asset.relation, is_implied=true),
    }) }}
{% endmacro %}


{# An asset's `origins`, and that of its refresh if it is a dynamic table. #}
{% macro origins_with_refresh(asset) %}
    {% set refresh = asset["kind"] == "dynamic_table" and shelflife.refresh_of(asset) %}
    {{ return(asset["origins"] + ([refresh.origin] if refresh else [])) }}
{% endmacro %}
