{#
    A select of the completed loads: load_id, inserted_at, pipeline, is_shared and is_home.

    dlt records a load's source and schema version, but its pipeline only if the load saved state, as a
    pipeline's first load does. So each pipeline "claims" the resources of its first load, and a later
    schema version belongs to the pipeline whose resources it contains. A version that several claim
    `is_shared`, and belongs to none. `is_home` says that the load's schema contains the table.
#}
{% macro dlt_loads(table) %}
    {% set dataset = table.dataset %}
    {% set name = modules.re.sub("[^a-z0-9_]", ".", table.place.name.lower()) %}
    {% set holds_table = shelflife.matches("lower(schema)", '.*"' ~ name ~ '":[{][^{}]*"columns":.*') %}
    select
        load_id,
        {{ shelflife.zoned_to_utc("min(logged.inserted_at)") }} as inserted_at,
        {% if dataset.versions %}
            coalesce(
                {% if dataset.states %}max(pipeline_name), {% endif %}
                max(case when claimants = 1 then claimant end),
                max(case when coalesce(claimants = 0 and holds_table, true) then schema_name end)
            ) as pipeline,
            {{ shelflife.on_any_row("claimants > 1") }} as is_shared,
            {{ shelflife.on_any_row("claimants < 2 and holds_table") }} as is_home
        {% else %} max(schema_name) as pipeline, false as is_shared, true as is_home
        {% endif %}
    from {{ dataset.loads }} as logged
    {% if dataset.versions %}
        {% if dataset.states %} left join {{ dataset.states }} on load_id = _dlt_load_id {% endif %}
        left join
            (
                select
                    version_hash as held_hash,
                    {% for pipeline, test in dataset.claims %}
                        case when {{ test }} then 1 else 0 end +
                    {% endfor %}
                    0 as claimants,
                    case
                        {% for pipeline, test in dataset.claims %}
                            when {{ test }} then {{ shelflife.literal(pipeline) }}
                        {% endfor %}
                        when false
                        then ''
                    end as claimant,
                    {# dlt compresses a schema that is too long for a statement. #}
                    substr(schema, 1, 1) != '{' or {{ holds_table }} as holds_table
                from
                    (
                        select
                            version_hash,
                            schema_name,
                            {{ shelflife.plain_text("schema") }} as schema
                        from {{ dataset.versions }}
                    ) as stored_versions
            ) as versions
            on schema_version_hash = held_hash
    {% endif %}
    {# Users who chain steps raise a load's status, or add a row for it. #}
    where status >= 0
    group by load_id
{% endmacro %}


{# Note on `dataset` its `claims`: pairs of a pipeline and SQL that is true of its schema's versions. #}
{% macro survey_pipelines(dataset, survey) %}
    {% set beginnings = shelflife.tidy(shelflife.dlt_beginnings(dataset)) %}
    {% set question %}
        select pipeline_name, source_name, definition
        from ({{ beginnings }}) as beginnings
        left join (
            select version_hash, max(schema) as definition from {{ dataset.versions }} group by version_hash
        ) as versions on version_hash = first_hash
        order by began_at
    {% endset %}
    {% if shelflife.query_error(question) %}
        {% do dataset.update(versions=none, states=none) %} {{ return(none) }}
    {% endif %}

    {% set found, sources = shelflife.query(question), {} %}
    {% for pipeline, source, definition in found %}
        {% set resources = modules.re.findall('"resource":"(?!_dlt)[^"]+"', definition or "") %}
        {% set pipelines = sources.setdefault(source, {}) %}
        {# An earlier pipeline whose resources contain these, or are among them, is this one before a rename. #}
        {% for earlier, claimed in pipelines.copy().items() if (
            not claimed | reject("in", resources) | list or (resources and not resources | reject("in", claimed) | list)
        ) %}
            {% do pipelines.pop(earlier) %}
        {% endfor %}
        {% do pipelines.update({pipeline: resources | unique(case_sensitive=true) | list}) %}
    {% endfor %}

    {% for source, pipelines in sources.items() %}
        {% set all = pipelines.values() | sum(start=[]) %}
        {% set is_alone = pipelines | length == 1 %}
        {% for pipeline, resources in pipelines.items() %}
            {% set signs = ["substr(schema, 1, 1) != '{'" if resources else "true"] if is_alone else [] %}
            {% for resource in (resources[:3] if is_alone else resources) if all.count(resource) == 1 %}
                {% do signs.append(shelflife.contains("schema", shelflife.literal(resource))) %}
            {% endfor %}
            {% do dataset.claims.append((
                pipeline,
                "schema_name = " ~ shelflife.literal(source) ~ " and (" ~ (signs | join(" or ") or "false") ~ ")",
            )) %}
        {% endfor %}
    {% endfor %}
    {% do survey.tripwires.append(
        "select 1 from (select count(*) as begun from (" ~ beginnings ~ ") as beginnings) as counted"
        ~ " where begun != " ~ found | length
    ) %}
{% endmacro %}


{# A select of each pipeline's first load from each source: pipeline_name, source_name, first_hash, began_at. #}
{% macro dlt_beginnings(dataset) %}
    with
        loads as (
            select
                load_id,
                schema_name as source_name,
                schema_version_hash as first_hash,
                pipeline_name as named,
                {{ shelflife.zoned_to_utc("inserted_at") }} as loaded_at,
                {{ shelflife.zoned_to_utc("created_at") }} as saved_at,
                load_id = min(load_id) over (partition by schema_name) as opens_source,
                load_id = min(load_id) over (partition by pipeline_name) as opens_pipeline,
                load_id = min(load_id) over (partition by schema_version_hash) as opens_version
            from {{ dataset.loads }}
            left join {{ dataset.states }} on load_id = _dlt_load_id
            where status >= 0
        )
    select
        max(saves.named) as pipeline_name,
        firsts.source_name,
        firsts.first_hash,
        max(saves.saved_at) as began_at
    from loads as firsts
    cross join loads as saves
    where
        saves.named is not null
        and (firsts.opens_version or firsts.opens_pipeline)
        and (firsts.opens_source or saves.opens_pipeline)
        and case
            when firsts.named is not null
            then saves.load_id = firsts.load_id
            {# A run of several sources saves its state with only one load, so the others are matched by time. #}
            else
                saves.saved_at
                >= {{ shelflife.from_epoch_micros(shelflife.try_parse("firsts.load_id", "double") ~ " * 1e6") }}
                and least(saves.saved_at, saves.loaded_at) <= firsts.loaded_at
        end
    group by firsts.load_id, firsts.source_name, firsts.first_hash
    having count(distinct saves.named) = 1
{% endmacro %}
