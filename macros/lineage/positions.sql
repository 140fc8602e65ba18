{#
    SQL cannot follow the graph's edges: Snowflake's recursive queries multiply at each diamond. So each
    asset gets a number, and lists its ancestors as a few spans of numbers, which SQL joins with `between`.

        raw.orders ──► stg_orders ───────┐
        raw.countries ──► dim_countries ─┴─► fct_orders      (dim_countries is reference data, 8 days)

                       pass 1: position   pass 2: height   pass 3: upstream, as first-last-path_seconds
        fct_orders     0                  0                4-4-691200,1-3-0
        stg_orders     1                  1                2-2-0
        raw.orders     2                  2
        dim_countries  3                  1                4-4-691200
        raw.countries  4                  2

    Returns the rows of every model, exposure and source that is read, by id, and a list of the exposures.
#}
{% macro asset_positions() %}
    {% set known = shelflife.memory().positions %}
    {% if known %} {{ return((known.rows, known.exposures)) }} {% endif %}

    {% set nodes = shelflife.outline().nodes %}
    {% set assets, parents = shelflife.lineage_assets(nodes), {} %}
    {% for id in nodes if assets[id]["kind"] != "source" %}
        {% do parents.update({id: assets[id]["parents"]}) %}
    {% endfor %}
    {% for some in parents.values() | list %}
        {% for id in some if id not in parents %} {% do parents.update({id: []}) %} {% endfor %}
    {% endfor %}

    {# Pass 1. An asset's position is its index in an order that keeps ancestors side by side. #}
    {% set order = shelflife.children_first(parents) %}

    {# Pass 2, children first. Its height is the length of the longest path down from it. #}
    {% set heights = dict.fromkeys(parents, 0) %}
    {% for id in order %}
        {% for parent in parents[id] if heights[parent] <= heights[id] %}
            {% do heights.update({parent: heights[id] + 1}) %}
        {% endfor %}
    {% endfor %}

    {#
        Pass 3, parents first. It inherits the paths to all that is behind it, whether any of that is a
        table (`reads_tables`), and the tightest limit among the sources there (`feed_seconds`).
    #}
    {% set rows, for_readers, any_path, forever = {}, {}, shelflife.new_path("asset", 0), shelflife.unknown_age() %}
    {% for position in range(order | length - 1, -1, -1) %}
        {% set id, inherited, paths, upstream = order[position], [], [], [] %}
        {% set asset = assets[id] %}
        {% for parent in asset["parents"] %}
            {% do inherited.append(for_readers[parent]) %} {% do paths.extend(for_readers[parent]["paths"]) %}
        {% endfor %}

        {# Blame reads these spans, and it knows no rules. So only the tightest limit in seconds counts. #}
        {% set limits = [(asset["reference_limits"] | map("first") | min, "")] if asset["reference_limits"] else none %}
        {% set paths = shelflife.merge_paths(shelflife.through_limits(paths, limits, id) if limits else paths) if paths else [] %}
        {% for path in paths %}
            {% for first, last in path["spans"] %}
                {% do upstream.append(first ~ "-" ~ last ~ "-" ~ path["path_seconds"]) %}
            {% endfor %}
        {% endfor %}
        {% set feeds = inherited | map(attribute="feed_seconds") | reject("none") | list %}
        {% set row = {
            "placed_id": id,
            "placed_name": asset["name"],
            "kind": asset["kind"],
            "relation_key": asset["relation_key"],
            "parents": asset["parents"],
            "lineage_position": position,
            "height": heights[id],
            "upstream": upstream | join(",") or none,
            "feed_seconds": feeds | min if feeds else none,
            "reads_tables": true in inherited | map(attribute="reads_tables"),
        } %}
        {% set never_ages = asset["kind"] in ("source", "seed") and not asset["origins"] %}
        {% do rows.update({id: dict(row, never_ages=true) if never_ages else row}) %}

        {% set own_feeds = asset["measured_checks"].values() | map(attribute="max_staleness_seconds", default=0) | list %}
        {% do for_readers.update({id: {
            "paths": paths + [dict(any_path, spans=[(position, position)], path_seconds=forever if never_ages else 0)],
            "feed_seconds": own_feeds | min if own_feeds and asset["kind"] == "source" else row["feed_seconds"],
            "reads_tables": row["reads_tables"] or asset["kind"] == "table",
        } }) %}
    {% endfor %}

    {% set exposures = [] %}
    {% for id in shelflife.outline().exposures %}
        {% set node, spans = nodes[id], for_readers[id]["paths"] | map(attribute="spans") | sum(start=[]) %}
        {% do exposures.append({
            "exposure_id": id,
            "exposure_name": node["alias"],
            "label": node["label"],
            "exposure_type": node["type"],
            "exposure_owner": node["owner"],
            "exposure_url": node["url"],
            "parents": parents[id],
            "upstream": shelflife.merge_spans(spans) | map("join", "-") | join(","),
        }) %}
    {% endfor %}
    {% do known.update(rows=rows, exposures=exposures) %}
    {{ return((rows, exposures)) }}
{% endmacro %}


{# The columns of those rows that blame reads. #}
{% macro asset_columns() %}
    {{ return({
        "placed_id": "varchar",
        "placed_name": "varchar",
        "relation_key": "varchar",
        "lineage_position": "bigint",
        "height": "bigint",
        "upstream": "varchar",
        "feed_seconds": "bigint",
        "reads_tables": "boolean",
    }) }}
{% endmacro %}


{# Pairs of (first, last), sorted, and joined where they touch. #}
{% macro merge_spans(spans) %}
    {% set merged = [] %}
    {% for first, last in spans | sort(case_sensitive=true) %}
        {% set previous_first, previous_last = merged[-1] if merged else (none, none) %}
        {% if not merged or first > previous_last + 1 %} {% do merged.append((first, last)) %}
        {% elif last > previous_last %}
            {% do merged.pop() %} {% do merged.append((previous_first, last)) %}
        {% endif %}
    {% endfor %}
    {{ return(merged) }}
{% endmacro %}


{# A select of the `keys` of a relation, with a row for each span in its `upstream`. #}
{% macro upstream_spans(relation, keys) %}
    {% set span = shelflife.cast_as("listed_span.value", "varchar") %}
    select
        {{ keys }},
        cast({{ shelflife.nth_part(span, "-", 1) }} as int) as first_position,
        cast({{ shelflife.nth_part(span, "-", 2) }} as int) as last_position,
        cast({{ shelflife.nth_part(span, "-", 3) }} as bigint) as path_seconds
    from
        (
            select distinct {{ keys }}, upstream as spanned
            from {{ relation }}
            where upstream is not null
        ) as downstream
        {{ shelflife.each_item("spanned", "listed_span") }}
{% endmacro %}
