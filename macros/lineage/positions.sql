{# What blame needs to know of an asset's place in the lineage. #}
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


{#
    Every model and exposure and what they read, by id, with its `parents`; and the exposures' labels.

    SQL cannot follow these edges: Snowflake's recursive queries multiply at each diamond. So the
    assets are also numbered in an order that keeps ancestors side by side, and an asset's
    `upstream` is a few spans of those numbers, like "3-9-3600,12-12-0". The third number is the
    span's excuse: how old its data may be, in seconds, by the reference data on the way to the asset.

    `height` is the longest path down from an asset, and `feed_seconds` the tightest limit among
    the sources behind it.
#}
{% macro place_assets() %}
    {% set placed = shelflife.memory().places %}
    {% if placed %} {{ return((placed.assets, placed.exposures)) }} {% endif %}

    {% set nodes = shelflife.outline().nodes %}
    {% set steps, parents = shelflife.steps(nodes), {} %}
    {% for id in nodes if steps[id]["kind"] != "source" %}
        {% do parents.update({id: steps[id]["parents"]}) %}
    {% endfor %}
    {% for some in parents.values() | list %}
        {% for id in some if id not in parents %} {% do parents.update({id: []}) %} {% endfor %}
    {% endfor %}

    {% set order, heights = shelflife.children_first(parents), dict.fromkeys(parents, 0) %}
    {% for id in order %}
        {% for parent in parents[id] if heights[parent] <= heights[id] %}
            {% do heights.update({parent: heights[id] + 1}) %}
        {% endfor %}
    {% endfor %}

    {# What each asset's readers inherit: ({excuse: spans}, feed_seconds, reads_tables). #}
    {% set assets, passed, forever = {}, {}, shelflife.unknown_age() %}
    {% for position in range(order | length - 1, -1, -1) %}
        {% set step, arriving, inherited = steps[order[position]], [], {} %}
        {% for parent in step["parents"] %} {% do arriving.append(passed[parent]) %} {% endfor %}

        {% set limit = step["limits"] | map("first") | min if step["limits"] else 0 %}
        {% for behind, _, _ in arriving %}
            {% for excuse, spans in behind.items() %}
                {% do inherited.setdefault(excuse if excuse > limit else limit, []).extend(spans) %}
            {% endfor %}
        {% endfor %}

        {% set behind, upstream = shelflife.merged(inherited), [] %}
        {% for excuse, spans in behind.items() %}
            {% for first, last in spans %}
                {% do upstream.append(first ~ "-" ~ last ~ "-" ~ excuse) %}
            {% endfor %}
        {% endfor %}
        {% set feeds = arriving | map(attribute=1) | reject("none") | list %}
        {% set feed = feeds | min if feeds else none %}
        {% set reads_tables = true in arriving | map("last") %}
        {% do assets.update({step["id"]: {
            "placed_id": step["id"],
            "placed_name": step["name"],
            "kind": step["kind"],
            "relation_key": step["relation_key"],
            "parents": step["parents"],
            "lineage_position": position,
            "height": heights[step["id"]],
            "upstream": upstream | join(",") or none,
            "feed_seconds": feed,
            "reads_tables": reads_tables,
        } }) %}

        {% set ages = step["kind"] not in ("source", "seed") or step["origins"] %}
        {% do assets[step["id"]].update(never_ages=true) if not ages %}
        {% do behind.setdefault(0 if ages else forever, []).append((position, position)) %}
        {% set own = step["measured"].values() | map(attribute="max_staleness_seconds", default=0) | list if step["kind"] == "source" %}
        {% do passed.update({step["id"]: (
            behind,
            own | min if own else feed,
            reads_tables or step["kind"] == "table",
        )}) %}
    {% endfor %}

    {% set reached = [] %}
    {% for id in shelflife.outline().exposures %}
        {% set exposure, spans = nodes[id], passed[id][0].values() | sum(start=[]) %}
        {% do reached.append({
            "exposure_id": id,
            "exposure_name": exposure["alias"],
            "label": exposure["label"],
            "exposure_type": exposure["type"],
            "exposure_owner": exposure["owner"],
            "exposure_url": exposure["url"],
            "parents": parents[id],
            "upstream": shelflife.merged({0: spans})[0] | map("join", "-") | join(","),
        }) %}
    {% endfor %}
    {% do placed.update(assets=assets, exposures=reached) %}
    {{ return((assets, reached)) }}
{% endmacro %}


{# A dict of lists of spans, with each list as short as it can be. #}
{% macro merged(lists) %}
    {% set shortened = {} %}
    {% for key, spans in lists.items() %}
        {% set merged = shortened.setdefault(key, []) %}
        {% for first, last in spans | sort(case_sensitive=true) %}
            {% if not merged or first > merged[-1][1] + 1 %} {% do merged.append((first, last)) %}
            {% elif last > merged[-1][1] %} {% do merged.append((merged.pop()[0], last)) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(shortened) }}
{% endmacro %}


{# A select of the `keys` of a relation, with a row for each span in its `upstream`. #}
{% macro upstream_spans(relation, keys) %}
    select
        {{ keys }},
        cast(split_part(cast(listed_span.value as varchar), '-', 1) as int) as first_position,
        cast(split_part(cast(listed_span.value as varchar), '-', 2) as int) as last_position,
        cast(
            nullif(split_part(cast(listed_span.value as varchar), '-', 3), '') as bigint
        ) as excuse_seconds
    from
        (
            select distinct {{ keys }}, upstream as spanned
            from {{ relation }}
            where upstream is not null
        ) as downstream,
        {{ shelflife.each_item("spanned", "listed_span") }}
{% endmacro %}
