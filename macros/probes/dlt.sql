{# Where dlt's own tables would be, in the dataset of a place. #}
{% macro dlt_records(place) %}
    {{ return({
        "loads": place.schema ~ "._dlt_loads",
        "versions": place.schema ~ "._dlt_version",
        "states": place.schema ~ "._dlt_pipeline_state",
    }) }}
{% endmacro %}


{# Which of dlt's own tables exist in a place's schema, and the `claims` of `survey_pipelines`. Cached by schema. #}
{% macro survey_dataset(place, catalog, survey) %}
    {% set datasets = survey.setdefault("datasets", {}) %}
    {% if place.schema not in datasets %}
        {% set dataset = {"claims": []} %}
        {% for role, relation in shelflife.dlt_records(place).items() %}
            {% set record = shelflife.locate(relation) %}
            {% do dataset.update({role: relation}) if record.key in catalog else survey.absent.append(record) %}
        {% endfor %}
        {% if dataset.loads and dataset.versions and dataset.states %}
            {% do shelflife.survey_pipelines(dataset, survey) %}
        {% endif %}
        {% do datasets.update({place.schema: dataset}) %}
    {% endif %}
    {{ return(datasets[place.schema]) }}
{% endmacro %}


{# Note on `table` its dataset and whether its rows name their loads. Return a problem, or none. #}
{% macro survey_dlt(table, catalog, survey) %}
    {% set found = catalog[table.place.key] %}
    {% set dataset = shelflife.survey_dataset(table.place, catalog, survey) %}
    {% do table.update(dataset=dataset, has_load_id=found.has_load_id) %}
    {% if not found.has_load_id %}
        {% do survey.absent.append(dict(table.place, column="_dlt_load_id")) %}
    {% endif %}

    {% if not dataset.loads %}
        {{ return((
            "missing_relation",
            shelflife.dlt_records(table.place).loads ~ " does not exist, so this is no dlt dataset:"
            " use shelflife.fresh, or point the source at the dataset",
        )) }}
    {% elif not table.value and not found.has_load_id %}
        {{ return((
            "query_failed",
            "a nested dlt table does not say when it was loaded, so check its root table" if found.is_nested
            else "the table has no _dlt_load_id, so give the test a column_name",
        )) }}
    {% elif not found.has_load_id and (
        "max_source_lag_seconds" in table.check or "max_staleness_seconds" not in table.check
    ) %}
        {{ return((
            "query_failed",
            "the table has no _dlt_load_id, so nothing says when its rows arrived:"
            " go by max_staleness, with no max_source_lag",
        )) }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}


{#
    The dlt clock, in one scan of the table. It keeps three times apart: the pipeline's last load,
    the last completed load with rows here, and the newest value over all completed loads.
#}
{% macro dlt_probe(table) %}
    {% set check = table.check %}
    {% set measures = shelflife.newest(table.value, table.type) if table.value else {} %}
    {% set times = measures | select("ne", "sample_text") | list %}
    {% set group = "group_key, " if check.get("group_by") else "" %}
    {% set measured = (
        ["newest_utc"] if not table.value
        else measures | list + times | map("replace", "newest_", "loaded_") | list
    ) + ["type_holds", "load_id", "inserted_at", "incomplete_load_id"] %}
    {% set columns = measured + ["last_load_at", "pipeline", "note"] %}

    {% set per_group %}
        with
            loads as ({{ shelflife.dlt_loads(table) }}),
            rows_by_load as (
                select
                    {% if group %} {{ shelflife.group_key(check) }} as group_key, {% endif %}
                    {{ "_dlt_load_id" if table.has_load_id else shelflife.cast_as("null", "varchar") }} as row_load_id,
                    {% for name, measure in measures.items() %} {{ measure }} as {{ name }}, {% endfor %}
                    {{ shelflife.type_holds(table.value, table.type) if table.value else "true" }}
                    as type_holds
                from {{ table.rows }}
                group by 1{{ ", 2" if group }}
            ),
            {#
                A load's id is when it was extracted, so only inserted_at tells which load completed
                last. Rows with no load id count as complete: dlt was not set to add one when they were
                written.
            #}
            joined as (
                select
                    *,
                    load_id is not null or row_load_id is null as is_complete,
                    load_id is not null
                    and row_number() over ({{ "partition by group_key" if group }}
                        order by inserted_at desc nulls last, load_id desc) = 1 as is_latest
                from rows_by_load
                left join loads on row_load_id = load_id
            ),
            summary as (
                select
                    {{ group }}
                    {% for name in measures %} max(case when is_complete then {{ name }} end) as {{ name }},
                    {% else %} max(inserted_at) as newest_utc,
                    {% endfor %}
                    {% for name in times %}
                        max(case when is_latest then {{ name }} end)
                        as {{ name | replace("newest_", "loaded_") }},
                    {% endfor %}
                    not {{ shelflife.on_any_row("not type_holds") }} as type_holds,
                    max(case when is_latest then load_id end) as load_id,
                    max(inserted_at) as inserted_at,
                    case
                        when max(row_load_id) > coalesce(max(joined.load_id), '') then max(row_load_id)
                    end as incomplete_load_id,
                    max(case when is_latest then pipeline end) as filled_by
                from joined
                {{ "group by group_key" if group }}
            ),
            pipelines as (
                select
                    pipeline as pipeline_name,
                    max(inserted_at) as loaded_at,
                    max(case when is_home then inserted_at end) as home_at,
                    max(case when is_shared and pipeline is null then inserted_at end) as shared_at
                from loads
                group by pipeline
            ),
            {# If no row names a load, the pipeline is the last one whose schema had the table. #}
            dataset as (
                select {{ shelflife.max_by("pipeline_name", "home_at") }} as held_by, max(shared_at) as unclaimed_at from pipelines
            )
        select
            summary.*,
            {{ shelflife.greatest(["inserted_at", "loaded_at"]) }} as last_load_at,
            coalesce(filled_by, held_by) as pipeline,
            case
                when unclaimed_at > coalesce({{ shelflife.greatest(["inserted_at", "loaded_at"]) }}, {{ shelflife.time("0001-01-01") }})
                then
                    'later loads may be those of another pipeline with the same source name,'
                    || ' so give each source a name of its own'
                when load_id is null
                then 'no row names a completed load, so the load time is that of its pipeline'
            end as note
        from summary
        cross join dataset
        left join pipelines on coalesce(filled_by, held_by) = pipeline_name
    {% endset %}

    {% set probe = shelflife.grouped_probe(check, columns, per_group) if group else {
        "checks": [check.check_id],
        "columns": ["check_id"] + columns,
        "sql": (
            "select " ~ shelflife.literal(check.check_id) ~ " as check_id, " ~ columns | join(", ")
            ~ "\nfrom (\n" ~ shelflife.tidy(per_group) ~ "\n) as measured"
        ),
    } %}
    {{ return(shelflife.with_remarks(probe, table)) }}
{% endmacro %}
