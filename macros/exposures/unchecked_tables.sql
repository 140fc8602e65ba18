{#
    The CTEs that give `exposure_status` a finding for each unchecked table on the way to an input.

    A fresh input says nothing of a table that has stopped taking its data. Nobody has promised
    anything of that table, so it only warns: if it was last built longer ago than an input's limit,
    or from data that was already past it, or has taken no new rows for as long. The hooks record
    what a table read only if they follow the lineage; without that its data `may_be_older` than its build.
#}
{% macro tables_between(now) %}
    {% set held_at = shelflife.from_epoch_micros("as_of") %}
    {% set excuse = shelflife.greatest(["path_seconds", "own_seconds", "allowed_seconds", "model_seconds"]) %}

    {# The time from an update to going stale serves for calendars and schedules too. #}
    allowances as (
        select
            check_id as allowed_check,
            asset_id as allowed_asset,
            asset_kind as allowed_kind,
            min(
                coalesce(
                    {{ shelflife.greatest([
                        "max_staleness_seconds", shelflife.seconds_between("last_updated_at", "stale_at")
                    ]) }},
                    warn_after_seconds
                )
            ) as allowed_seconds
        from verdicts
        group by check_id, asset_id, asset_kind
    ),

    fed_tables as (
        select
            spans.stop_position as fed_position,
            min(allowed_seconds) as limit_seconds,
            max(case when allowed_kind != 'source' then allowed_seconds end) as model_seconds
        from ({{ shelflife.upstream_spans("stops", "stop_position") }}) as spans
        join
            (
                select stop_position as input_position, allowed_seconds, allowed_kind
                from stops
                join allowances on stop_id = allowed_asset
            ) as inputs
            on input_position between first_position and last_position
        group by spans.stop_position
    ),

    built_tables as (
        select
            stop_position,
            stop_name,
            stop_key,
            limit_seconds,
            model_seconds,
            built_at,
            built_by,
            build_error
        from stops
        join fed_tables on stop_position = fed_position
        left join
            ({{ shelflife.last_builds(shelflife.stored("builds")) }}) as builds
            on stop_key = built_key
    ),

    {# Slow data behind a checked model stays out of the age, and is that model's to answer for. #}
    held as (
        select
            stop_position as holder_position,
            min(case when is_late then input_name end) as late_input,
            min(case when is_stuck then input_name end) as stuck_input,
            min(case when is_late or is_stuck or is_counted then held_at end) as held_at,
            {{ shelflife.on_any_row("problem is not null") }} as is_unknown
        from
            (
                select
                    stop_position,
                    input_name,
                    problem,
                    case when problem is null then {{ held_at }} end as held_at,
                    kind != 'no_new_rows'
                    and coalesce(own_seconds <= model_seconds, true) as is_counted,
                    kind = 'no_new_rows'
                    and {{ shelflife.seconds_between(held_at, now) }}
                    > {{ shelflife.greatest(["limit_seconds", "model_seconds", "path_seconds"]) }}
                    as is_stuck,
                    problem is not null
                    or kind not in ('unchecked', 'no_new_rows')
                    and path_rules = ''
                    and (own_rule = '' or allowed_seconds is not null)
                    and {{ shelflife.seconds_between(held_at, "built_at") }}
                    > {{ excuse }} as is_late
                from built_tables
                join
                    ({{ shelflife.stored("holdings") }}) as holdings
                    on stop_key = relation_key
                    and built_by = invocation_id
                left join allowances on origin = allowed_check and own_rule != ''
            ) as holds
        group by stop_position
    ),

    aged_tables as (
        select
            *,
            {{ shelflife.seconds_between("built_at", now) }} as build_age,
            case
                when built_at is not null and not coalesce(is_unknown, false)
                then {{ shelflife.least(["built_at", "held_at"]) }}
            end as as_of
        from built_tables
        left join held on stop_position = holder_position
    ),

    {% set is_late = "build_age > limit_seconds or late_input is not null or stuck_input is not null" %}
    tables_between as (
        select
            stop_position,
            case
                when built_at is null then 'unchecked' when {{ is_late }} then 'warn' else 'pass'
            end as status,
            as_of,
            greatest(0, {{ shelflife.seconds_between("as_of", now) }}) as age,
            stop_name
            || ' has no check, and '
            || case
                when built_at is null
                then 'no recorded build.'
                when build_age > limit_seconds
                then
                    'was last built '
                    || {{ shelflife.in_words("build_age") }}
                    || ' ago, over the limit of what it reads.'
                when late_input is not null
                then 'was last built while ' || late_input || ' was not fresh.'
                else
                    'no build has brought '
                    || stuck_input
                    || ' newer rows, though its inputs have moved.'
            end
            || case
                when build_error is null then '' else ' Its latest build failed.'
            end as finding,
            case when built_at is not null and ({{ is_late }}) then stop_name end as causes,
            holder_position is null as may_be_older
        from aged_tables
    )
{% endmacro %}
