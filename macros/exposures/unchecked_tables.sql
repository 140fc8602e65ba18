{#
    The CTEs that give `exposure_status` a finding for each unchecked table on the way to an input.

    A fresh input says nothing of a table that has stopped taking its data. Nobody has promised
    anything of that table, so it only warns: if it was last built longer ago than an input's limit,
    or from data that was already past it, or has taken no new rows for as long. The hooks record
    what a table read only if they follow the lineage; without that its data `may_be_older` than its build.
#}
{% macro unchecked_tables(now) %}
    {# Each check's limit in seconds. For a calendar or schedule, that is the time from its last update until it is stale. #}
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
            spans.dependency_position as fed_position,
            min(allowed_seconds) as limit_seconds,
            max(case when allowed_kind != 'source' then allowed_seconds end) as model_seconds
        from ({{ shelflife.upstream_spans("dependencies", "dependency_position") }}) as spans
        join
            (
                select dependency_position as input_position, allowed_seconds, allowed_kind
                from dependencies
                join allowances on dependency_id = allowed_asset
            ) as inputs
            on input_position between first_position and last_position
        group by spans.dependency_position
    ),

    built_tables as (
        select
            dependency_position,
            dependency_name,
            dependency_key,
            limit_seconds,
            model_seconds,
            built_at,
            built_by,
            build_error
        from dependencies
        join fed_tables on dependency_position = fed_position
        left join
            ({{ shelflife.last_builds(shelflife.stored("builds")) }}) as builds
            on dependency_key = built_key
    ),

    {#
        These tables have no limit, so each holding is held to one from its origin or its path. Slow data
        behind a checked model stays out of the age, since that check judges it. Calendars and schedules are ignored.
    #}
    table_holdings as (
        select
            dependency_position,
            kind,
            input_name,
            problem,
            as_of,
            as_of as counts_from,
            own_seconds,
            path_seconds,
            {{ shelflife.greatest([
                "model_seconds", "case when kind = 'no_new_rows' then limit_seconds else allowed_seconds end", "0"
            ]) }}
            as borrowed_seconds,
            {{ shelflife.micros("built_at") }} as built_at,
            kind != 'no_new_rows' and coalesce(own_seconds <= model_seconds, true) as is_counted,
            kind not in ('unchecked', 'no_new_rows')
            and path_rules = ''
            and (own_rule = '' or allowed_seconds is not null) as can_be_late
        from built_tables
        join
            ({{ shelflife.stored("holdings") }}) as holdings
            on dependency_key = relation_key
            and built_by = invocation_id
        left join allowances on origin = allowed_check and own_rule != ''
    ),

    {{ shelflife.holding_deadlines("table_holdings", ["borrowed"], [], none, now) }},

    {% set was_late = "(problem is not null or can_be_late and borrowed_late_at <= " ~ shelflife.cutoff("built_at") ~ ")" %}
    {% set is_stuck = "(kind = 'no_new_rows' and borrowed_late_at <= " ~ shelflife.cutoff(shelflife.micros(now)) ~ ")" %}
    held as (
        select
            dependency_position as holder_position,
            min(case when {{ was_late }} then input_name end) as late_input,
            min(case when {{ is_stuck }} then input_name end) as stuck_input,
            min(
                case
                    when problem is null and ({{ was_late }} or {{ is_stuck }} or is_counted)
                    then {{ shelflife.from_epoch_micros("as_of") }}
                end
            ) as held_at,
            {{ shelflife.on_any_row("problem is not null") }} as is_unknown
        from dated
        group by dependency_position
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
        left join held on dependency_position = holder_position
    ),

    {% set is_late = "build_age > limit_seconds or late_input is not null or stuck_input is not null" %}
    unchecked_tables as (
        select
            dependency_position,
            case
                when built_at is null then 'unchecked' when {{ is_late }} then 'warn' else 'pass'
            end as status,
            as_of,
            greatest(0, {{ shelflife.seconds_between("as_of", now) }}) as age,
            dependency_name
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
            case when built_at is not null and ({{ is_late }}) then dependency_name end as causes,
            holder_position is null as may_be_older
        from aged_tables
    )
{% endmacro %}
