{{ shelflife.public_view() }}
{% set observations = shelflife.state_relation("observations") %}
{% set now = shelflife.now(for_storage=true) %}

with
    {# The gaps between a check's ticks. Equal ones within a day are counted, not listed. #}
    gaps as (
        select
            check_id,
            was_missed as is_missed,
            {{ shelflife.clock_seconds_between("previous_at", "observed_at") }} as gap,
            {# The seconds until a check that had passed would have gone stale, if that was before the next tick. #}
            case
                when previous_stale_at < observed_at and not was_missed
                then {{ shelflife.seconds_between("previous_at", "previous_stale_at") }}
            end as safe_seconds,
            case
                when previous_at >= {{ shelflife.start_of("day", "observed_at") }}
                then {{ shelflife.start_of("day", "observed_at") }}
                else {{ shelflife.start_of("second", "previous_at") }}
            end as starts_at,
            count(*) as times
        from {{ observations }}
        where previous_at < observed_at and observed_at <= {{ now }}
        group by 1, 2, 3, 4, 5
    ),

    ranked_gaps as (
        select
            check_id,
            gap,
            sum(times) over (partition by check_id order by gap) * 2
            >= sum(times) over (partition by check_id) as is_median_or_more
        from gaps
    ),

    usual_gaps as (
        select check_id, min(gap) as usual_gap
        from ranked_gaps
        where is_median_or_more
        group by check_id
    ),

    last_ticks as (
        select
            check_id,
            coalesce(
                max(observed_at) = max(case when status in ('fail', 'error') then observed_at end),
                false
            ) as is_missed,
            {{ shelflife.start_of("second", "max(observed_at)") }} as starts_at
        from {{ observations }}
        where observed_at <= {{ now }}
        group by check_id
    ),

    {#
        An observation stands until the next, for at most two usual gaps or one pause.
        The last stands for one usual gap, and never past the present.
    #}
    stretches as (
        {% set pause = "least({}, coalesce(safe_seconds + {}, gap))".format(
            shelflife.longest_pause(), shelflife.tick_delay()
        ) %}
        select
            gaps.check_id,
            is_missed,
            times,
            starts_at,
            {{ shelflife.add_seconds("starts_at", "least(gap, greatest(2 * usual_gap, " ~ pause ~ "))") }}
            as known_until,
            {{ shelflife.add_seconds("starts_at", "gap") }} as ends_at
        from gaps
        join usual_gaps on gaps.check_id = usual_gaps.check_id

        union all

        {% set ends_at = "least(" ~ shelflife.add_seconds("starts_at", "usual_gap") ~ ", " ~ now ~ ")" %}
        select last_ticks.check_id, is_missed, 1, starts_at, {{ ends_at }}, {{ ends_at }}
        from last_ticks
        join usual_gaps on last_ticks.check_id = usual_gaps.check_id
    ),

    stretches_by_day as (
        {% set day = shelflife.add_days("cast(starts_at as date)", "cast(offsets.value as int)") %}
        select
            stretches.*,
            {{ shelflife.cast_as(day, "datetime") }} as day_starts_at,
            {{ shelflife.cast_as(shelflife.add_days(day, 1), "datetime") }} as day_ends_at
        from
            stretches
            {{ shelflife.each_number(0, shelflife.days_between("cast(starts_at as date)", "cast(ends_at as date)") ~ " + 1", "offsets") }}
    ),

    seconds_by_day as (
        select
            check_id,
            cast(day_starts_at as date) as day,
            is_missed,
            times * greatest(
                0,
                {{ shelflife.seconds_between("greatest(starts_at, day_starts_at)", "least(known_until, day_ends_at)") }}
            ) as known_seconds,
            times
            * {{ shelflife.seconds_between("greatest(starts_at, day_starts_at)", "least(ends_at, day_ends_at)") }}
            as seconds
        from stretches_by_day
        where day_starts_at < ends_at
    ),

    days as (
        select
            check_id,
            day,
            cast(sum(case when is_missed then 0 else known_seconds end) as bigint) as met_seconds,
            cast(
                sum(case when is_missed then known_seconds else 0 end) as bigint
            ) as missed_seconds,
            cast(sum(seconds - known_seconds) as bigint) as unknown_seconds
        from seconds_by_day
        group by check_id, day
    )

select
    day,
    days.check_id,
    check_name,
    asset_name,
    asset_id,
    owner,
    tags,
    met_seconds,
    missed_seconds,
    unknown_seconds,
    {{ shelflife.cast_as("met_seconds", "double") }}
    / nullif(met_seconds + missed_seconds, 0) as attainment
from days
join {{ shelflife.state_relation("checks") }} as checks on days.check_id = checks.check_id
