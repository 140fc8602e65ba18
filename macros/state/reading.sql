{# A select of a stored table as this release knows it. What an older format lacks is null or empty. #}
{% macro stored(name, home=none) %}
    {% set home = home or shelflife.state_home() %}
    {% set format, present = shelflife.stored_format(home), [] %}
    {% for version, added in shelflife.table_formats()[name].items() if version <= format %}
        {% do present.extend(added) %}
    {% endfor %}
    {{ return(
        "select " ~ shelflife.padded(shelflife.state_tables()[name], present)
        ~ (" from " ~ shelflife.state_relation(name, home) if present else " from (select 1 as id) as no_rows where false")
    ) }}
{% endmacro %}


{# The same, with the rows of the environment that this run defers to. #}
{% macro stored_here_or_deferred(name) %}
    {% set there = shelflife.state_home(deferred=true) if shelflife.defers() else none %}
    {{ return(shelflife.stored(name) ~ ("\nunion all " ~ shelflife.stored(name, there) if there else "")) }}
{% endmacro %}


{#
    For each relation in a select of builds: the build that made what is there now, dbt's error if the
    last attempt that ran failed, and a description of any later run that has not ended. A row with no
    attempted_at is older than any that has one.
#}
{% macro last_builds(builds) %}
    {% set replaced = "case when outcome in ('success', 'empty') then attempted_at end" %}
    {% set ran = "case when outcome != 'skipped' then attempted_at end" %}
    select
        relation_key as built_key,
        case
            when coalesce({{ shelflife.max_by("outcome", replaced) }}, 'success') = 'success'
            then coalesce({{ shelflife.max_by("built_at", replaced) }}, max(built_at))
        end as built_at,
        coalesce(
            {{ shelflife.max_by("invocation_id", replaced) }},
            {{ shelflife.max_by("invocation_id", "built_at") }},
            ''
        ) as built_by,
        {{ shelflife.max_by("outcome", replaced) }} = 'empty' as is_emptied,
        case
            when {{ shelflife.max_by("outcome", ran) }} = 'error'
            then {{ shelflife.max_by("message", ran) }}
        end as build_error,
        case
            when
                max(case when outcome = 'started' then run_started_at end)
                > coalesce(max(coalesce(ended_at, built_at)), {{ shelflife.time("1970-01-01") }})
            then max(case when outcome = 'started' then message end)
        end as unended_run
    from ({{ builds }}) as builds
    group by relation_key
{% endmacro %}
