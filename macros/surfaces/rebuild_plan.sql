{#
    What the runner needs, beside the verdicts, to decide a rebuild. None if there is no model.

    `selectors` has the models whose bare name would select others too. `timeless` are the sources
    that opt out. Building one of `replaced` drops the views over it, `stored_views` included.
#}
{% macro rebuild_plan(assets) %}
    {% set nodes, steps = shelflife.outline().nodes, shelflife.steps() %}
    {% set models, timeless, databases = [], [], {} %}
    {% for id, asset in assets.items() %}
        {% if asset["relation_key"] %}
            {% set place = shelflife.locate(steps[id]["relation"]) %}
            {% do databases.setdefault(place["database"], {}).update({place["schema"]: place}) %}
            {% do models.append(nodes[id]) %}
        {% elif asset["kind"] == "source" and not steps[id]["origins"] %}
            {% do timeless.append(id) %}
        {% endif %}
    {% endfor %}
    {% if not models %} {{ return(none) }} {% endif %}

    {% set listings = [] %}
    {% for database, schemas in databases.items() %}
        {% do listings.append(
            "select " ~ shelflife.catalog_key() ~ " as relation_key from " ~ shelflife.tables_in(database)
            ~ " as listed where " ~ shelflife.catalog_filter(schemas.values() | list)
        ) %}
    {% endfor %}
    {% set dropping = models if shelflife.abilities().rebuilds_drop_views else [] %}
    {{ return({
        "selectors": shelflife.exact_selectors(models),
        "timeless": timeless,
        "replaced": dropping | selectattr("config.materialized", "eq", "table") | map(attribute="unique_id") | list,
        "stored_views": dropping | selectattr("config.materialized", "eq", "materialized_view") | map(attribute="unique_id") | list,
        "listings": listings,
        "records": shelflife.tidy(shelflife.build_records()),
        "holds": shelflife.tidy(shelflife.recorded_holds()),
        "last_tick": "select max(observed_at) as observed_at from (" ~ shelflife.stored("latest") ~ ") as latest",
    }) }}
{% endmacro %}


{# By id. dbt takes a bare name for a package, a top folder, every version or a file too. #}
{% macro exact_selectors(models) %}
    {% set meanings, selectors = {"shelflife": 1}, {} %}
    {% for node in shelflife.outline().nodes.values() if node["resource_type"] not in ("source", "exposure") %}
        {% do meanings.update({node["name"]: meanings.get(node["name"], 0) + 1}) %}
        {% for folder in node["fqn"][:-1][:2] %} {% do meanings.update({folder: 2}) %} {% endfor %}
    {% endfor %}
    {% for node in models if meanings[node["name"]] > 1 or not shelflife.whole_match("\\w+", node["name"]) %}
        {% set file = node["original_file_path"].replace("\\", "/").split("/")[-1] %}
        {% set selector = "fqn:" ~ shelflife.asset_name(node) ~ ",package:" ~ node["package_name"] ~ ",file:" ~ file %}
        {% do selectors.update({node["unique_id"]: selector.replace(" ", "?")}) %}
    {% endfor %}
    {{ return(selectors) }}
{% endmacro %}


{# For each relation: its last build, its failures since one went well, and how long the last five took. #}
{% macro build_records() %}
    with
        runs as (
            select
                relation_key,
                max(attempted_at) as attempted_at,
                max(ended_at) as ended_at,
                {{ shelflife.on_any_row("outcome = 'success'") }} as is_built,
                {{ shelflife.on_any_row("outcome = 'error'") }} as has_failed,
                max(build_seconds) as build_seconds,
                max(startup_seconds) as startup_seconds
            from ({{ shelflife.stored("builds") }}) as builds
            where attempted_at is not null
            group by relation_key, invocation_id
        ),

        ranked as (
            select
                *,
                max(case when is_built and not has_failed then attempted_at end) over (
                    partition by relation_key
                ) as went_well_at,
                row_number() over (
                    partition by relation_key, build_seconds is null order by attempted_at desc
                ) as recency
            from runs
        ),

        {% set is_failing = "has_failed and coalesce(attempted_at > went_well_at, true)" %}
        records as (
            select
                relation_key,
                max(attempted_at) as attempted_at,
                count(case when {{ is_failing }} then 1 end) as failures,
                max(case when {{ is_failing }} then ended_at end) as failed_at,
                {{ shelflife.on_any_row(is_failing ~ " and is_built") }} as failed_a_test,
                max(case when recency <= 5 then build_seconds end) as slowest,
                min(case when recency <= 5 then build_seconds end) as quickest,
                max(case when recency = 1 then startup_seconds end) as startup
            from ranked
            group by relation_key
        )

    select built_key, built_at, is_emptied, records.*
    from ({{ shelflife.last_builds(shelflife.stored("builds")) }}) as builds
    left join records on built_key = relation_key
{% endmacro %}


{# What each table's last build read. Limits that were stored under other declarations excuse nothing. #}
{% macro recorded_holds() %}
    {% set is_current = "digest = '" ~ shelflife.outline().digest ~ "'" %}
    select
        relation_key,
        kind,
        input_id,
        origin,
        {{ is_current }} as is_current,
        case when problem is null then as_of end as as_of,
        case
            when problem is null and {{ is_current }}
            then
                {{ shelflife.greatest(["as_of + path_seconds * 1000000", "counts_from + own_seconds * 1000000"]) }}
        end as excused_until
    from ({{ shelflife.stored("holdings") }}) as holdings
    join
        ({{ shelflife.last_builds(shelflife.stored("builds")) }}) as builds
        on relation_key = built_key
        and invocation_id = built_by
    where built_at is not null
{% endmacro %}
