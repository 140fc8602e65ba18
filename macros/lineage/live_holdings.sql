{# What lateness reads of a holding. `newest_now` is its origin's newest value now, and `arrived_at` when it last changed here. #}
{% macro judged_holding_columns() %}
    {% set texts = ["check_id", "kind", "origin", "input_name", "via_name", "problem", "own_rule", "path_rules"] %}
    {% set numbers = ["as_of", "counts_from", "newest", "newest_now", "arrived_at", "own_seconds", "path_seconds"] %}
    {{ return(dict(dict.fromkeys(texts, "varchar"), **dict.fromkeys(numbers, "bigint"))) }}
{% endmacro %}


{#
    A select of what each check holds at the moment that it is asked. It is `propagate` for the views
    and the runner, which have no Jinja at hand. The arguments are selects: of the rows of `check_paths`,
    of the verdicts on its inputs, and of the tables' holdings.
#}
{% macro live_holdings(paths, path_ends, inputs, holdings, now) %}
    {% set now, no_text = shelflife.micros(now), shelflife.cast_as("null", "varchar") %}
    {% set is_built_elsewhere = "built_at is null and path_ends.kind != 'build'" %}
    {% set is_unchecked = "(kind = 'unchecked' or is_draft and (input_check is null or problem is not null))" %}
    {% set is_stored = "built_at is not null and holdings.kind is not null" %}
    with
        paths as ({{ paths }}),

        input_times as ({{ shelflife.input_times(inputs) }}),

        path_ends as (
            select
                listed.*,
                coalesce(built_by, '') as built_by,
                {{ shelflife.micros("built_at") }} as built_at
            from ({{ path_ends }}) as listed
            left join
                ({{ shelflife.last_builds(shelflife.stored("builds")) }}) as builds
                on relation_key = built_key
        ),

        {# The holdings at each end: first those of origins, as measured now, then those that tables stored. #}
        outgoing as (
            select
                lineage_position,
                end_type,
                case when {{ is_unchecked }} then 'unchecked' else kind end as kind,
                origin,
                input_name,
                {{ no_text }} as via_name,
                {{ no_text }} as via_if_read_now,
                case
                    when {{ is_unchecked }}
                    then null
                    when input_check is null
                    then 'query_failed'
                    else problem
                end as problem,
                case when {{ is_unchecked }} then {{ now }} else as_of end as as_of,
                case when {{ is_unchecked }} then {{ now }} else counts_from end as counts_from,
                newest_now as newest,
                nullif(newest_now, 0) as arrived_at,
                own_seconds,
                own_rule,
                0 as path_seconds,
                '' as path_rules
            from path_ends
            left join input_times on origin = input_check
            where
                (end_type != 'holdings' and problem is distinct from 'unmeasured_inputs')
                or ({{ is_built_elsewhere }} and kind = 'unchecked')

            union all

            select
                lineage_position,
                end_type,
                case when {{ is_stored }} then holdings.kind else 'build' end,
                holdings.origin,
                case when {{ is_stored }} then holdings.input_name else path_ends.input_name end,
                case when {{ is_stored }} then via_name end,
                case
                    when {{ is_stored }}
                    then {{ shelflife.via_as_read_sql("path_ends.input_name", now) }}
                end,
                case
                    when {{ is_stored }}
                    then problem
                    when built_at is null
                    then 'never_built'
                    else 'unrecorded'
                end,
                least(as_of, built_at),
                case when as_of > built_at then built_at else counts_from end,
                newest,
                built_at,
                holdings.own_seconds,
                holdings.own_rule,
                path_seconds,
                path_rules
            from path_ends
            left join
                ({{ holdings }}) as holdings
                on path_ends.relation_key = holdings.relation_key
                and built_by = invocation_id
            where
                end_type = 'holdings'
                and holdings.kind is distinct from 'none'
                and not ({{ is_built_elsewhere }})
        ),

        {# Checks with the same spans share the work. A span of one position needs no range join. #}
        spans as ({{ shelflife.upstream_spans("paths", "end_type, upstream") }}),

        incoming as (
            select upstream, outgoing.*
            from spans
            join
                outgoing on spans.end_type = outgoing.end_type and lineage_position = first_position
            union all
            select upstream, outgoing.*
            from spans
            join
                outgoing
                on spans.end_type = outgoing.end_type
                and lineage_position > first_position
                and lineage_position <= last_position
            where first_position < last_position
        ),

        decisive as ({{ shelflife.decisive_sql("incoming", "upstream, end_type") }})

    select
        check_id,
        kind,
        origin,
        input_name,
        case
            when is_table
            then decisive.via_name
            when decisive.end_type = 'holdings'
            then via_if_read_now
            when input_name != paths.via_name
            then paths.via_name
        end as via_name,
        problem,
        as_of,
        counts_from,
        newest,
        newest_now,
        last_arrived_at as arrived_at,
        own_seconds,
        own_rule,
        {{ shelflife.through_limits_sql("decisive", "paths") }}
    from decisive
    left join
        (select input_check, newest_now from input_times where problem is null) as present
        on origin = input_check
    join paths on paths.end_type = decisive.end_type and paths.upstream = decisive.upstream
{% endmacro %}
