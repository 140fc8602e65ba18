{#
    Print what `shelflife suggest` needs beside the plan: the project's assets, where the warehouse
    lists its tables, how it spells names, and the queries that gather evidence.
#}
{% macro inventory() %}
    {% set selected = shelflife.runner_selection() %}
    {% set assets, files, paused = [], [], shelflife.with_disabled_tests() %}
    {% set home = shelflife.locate(api.Relation.create(database=target.database, schema=target.schema)) %}
    {% set databases = {home.database_name: home.database} %}
    {% for id, asset in shelflife.outline().nodes.items() if asset["resource_type"] != "function" %}
        {% set is_file = asset.relation_name and not shelflife.is_named(asset.relation_name) %}
        {% set place = shelflife.locate(asset.relation_name) if asset.relation_name and not is_file else none %}
        {% set kind = shelflife.asset_kind(asset) %}
        {% set opts_out = kind == "source" and shelflife.opts_out(asset) %}
        {% set meta = (asset.config.get("meta") or {}).get("shelflife", {}) %}
        {% set patch = (asset.get("patch_path") or "").rpartition("://") %}
        {% set packages = [asset.package_name, patch[0]] | reject("in", ["", project_name]) | list %}
        {% do databases.update({place.database_name: place.database} if place else {}) %}
        {% do assets.append({
            "id": id,
            "name": asset.alias if kind == "exposure" else asset.name,
            "fqn": asset.get("fqn") or [],
            "source_name": asset.get("source_name"),
            "version": asset.get("version"),
            "materialized": asset.config.get("materialized"),
            "key": asset.relation_name if is_file else place and place.key,
            "parents": asset.get("depends_on", {}).get("nodes", []),
            "yaml_path": (
                asset.original_file_path if asset.original_file_path.endswith((".yml", ".yaml"))
                else patch[2]
            ),
            "path": asset.original_file_path,
            "package": packages[0] if packages else none,
            "loaded_at": asset.get("loaded_at_query") or asset.get("loaded_at_field"),
            "is_wanted": (
                asset.package_name != "shelflife"
                and meta is mapping
                and meta.get("enabled") is not false
                and not opts_out
            ),
            "never_ages": opts_out or asset.resource_type == "seed",
            "is_input": kind == "source",
            "keeps_rows": kind in ("table", "dynamic_table"),
            "named_tables": [] if kind in ("source", "seed", "exposure") else shelflife.named_tables(asset) or shelflife.named_in_last_build(asset, place),
            "has_disabled_test": [asset.get("source_name"), asset.name] | select | join(".") in paused,
            "has_test": shelflife.outline().tests.get(id, []) | length > 0,
            "has_meta": "shelflife" in (asset.config.get("meta") or {}),
            "inherits_clock": (
                meta is mapping and meta | length > 0 and meta.get("enabled") is not false
                and not (meta.get("clock") or meta.get("column_name"))
            ),
            "takes_settings": (
                not packages
                and asset.original_file_path | length > 0
                and "shelflife" not in (asset.config.get("meta") or {})
                and not shelflife.checks_of(id) | rejectattr("test_id") | list
            ),
        }) %}
        {% if is_file and not packages and assets[-1].is_wanted and not shelflife.checks_of(id) and (selected is none or id in selected) %}
            {% do files.append(shelflife.file_columns(asset.relation_name)) %}
        {% endif %}
    {% endfor %}

    {% set listings = [] %}
    {% for name, database in databases.items() %}
        {% do listings.append({
            "name": name,
            "columns": (
                "select " ~ shelflife.catalog_key() ~ " as relation_key,"
                " table_catalog, table_schema, table_name, column_name, data_type"
                " from " ~ shelflife.columns_in(database) ~ " as listed"
                ~ " where " ~ shelflife.folded("table_catalog") ~ " = " ~ shelflife.literal(name)
            ),
            "schemas": (
                "select schema_name from " ~ database ~ ".information_schema.schemata"
                if shelflife.abilities()["limits_listings"] else none
            ),
            "dynamic_tables": shelflife.dynamic_tables(database),
        }) %}
    {% endfor %}

    {% set slips = [] %}
    {% set zone = shelflife.time_zone(shelflife.setting("timezone"), slips) %}
    {% if slips %} {% do shelflife.refuse("var shelflife_timezone", slips[0]) %} {% endif %}
    {% set warehouse = shelflife.abilities() %}
    {% do shelflife.print_for_runner({
        "assets": assets,
        "selected": selected,
        "databases": listings,
        "files": files,
        "abilities": warehouse,
        "timezone": zone,
        "unquoted_case": "any" if warehouse["ignores_case"] else warehouse["unquoted_case"],
        "queries": shelflife.suggest_queries(zone),
    }) %}
{% endmacro %}


{# The tables that a macro named in the last build. None if the model has a new input, which may be one of them. #}
{% macro named_in_last_build(asset, place) %}
    {% set reads = shelflife.recorded_definitions().get(place and place.key, {}).get("reads") or "" %}
    {% if '"named ' not in reads or shelflife.nodes_read(asset) | reject("in", fromjson(reads)) | list %}
        {{ return([]) }}
    {% endif %}
    {{ return(shelflife.named_tables_among(fromjson(reads), asset)) }}
{% endmacro %}


{# A source that is a file or a function call is in no listing, so it is asked for its columns. #}
{% macro file_columns(relation) %}
    {% set select = "select * from " ~ relation ~ " limit 0" %}
    {% set error = shelflife.query_error(select) %}
    {{ return({"relation": relation, "types": {} if error else shelflife.column_types(select), "error": error}) }}
{% endmacro %}
