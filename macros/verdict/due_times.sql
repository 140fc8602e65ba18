{#
    The CTE `due`: for each reading, the first scheduled time after its last update, plus grace.
    With the feature `updates`, a reading may ask for the second scheduled time instead.

    Readings that arrived in the same hour under the same schedule share one search. It narrows
    from days to hours to minutes, keeping a few candidates at each step.

    Across a clock change it follows Debian's cron: a job at a fixed time runs once, right after
    a gap if its time was skipped, and a job with a wildcard follows the clock.
#}
{% macro due_times(timed, features) %}
    {% set calendar = "calendar" in features %}
    {% set day_matches = shelflife.is_listed("extract(day from due_date)", "cron_days") %}
    {% set weekday_matches = shelflife.is_listed(shelflife.iso_weekday("due_date"), "cron_weekdays") %}
    {% set midnight = shelflife.cast_as("due_date", "datetime") %}
    {% set candidate = shelflife.add_seconds("first_instant", "cast(repeats.value as int)") %}
    {% set rules = (
        shelflife.columns("rules", ["zone", "schedule"]) | select("ne", "grace_seconds") | list
        + (["calendar", "calendar_zone", "calendar_days", "calendar_holidays"] if calendar else [])
    ) | join(", ") %}

    arrivals as (
        select
            check_id,
            group_key,
            grace_seconds,
            {{ rules }},
            {{ "updates" if "updates" in features else "1 as updates" }},
            {{ shelflife.arrival(features) }} as arrived_at
        from {{ timed }}
        where schedule is not null and aged_from is not null and not coalesce(is_future, false)
    ),
    local_arrivals as (
        select
            *,
            {{ shelflife.start_of("hour", shelflife.utc_to_local("arrived_at", "timezone")) }}
            as arrived_hour
        from arrivals
    ),
    seekers as (
        select *, dense_rank() over (order by arrived_hour, updates, {{ rules }}) as search_id
        from local_arrivals
    ),
    searches as (
        select distinct
            search_id,
            arrived_hour,
            updates,
            {% if calendar %}
                {{ shelflife.time_of_day("first") }} as first_time,
                {{ shelflife.time_of_day("last") }} as last_time,
            {% endif %}
            {{ rules }}
        from seekers
    ),
    dates as (
        select
            searches.*,
            {{ shelflife.add_days("cast(arrived_hour as date)", "cast(offsets.value as int)") }}
            as due_date
        from searches {{ shelflife.each_number(0, "cron_horizon_days * updates", "offsets") }}
    ),
    due_dates as (
        select
            search_id as dated_id,
            due_date,
            row_number() over (partition by search_id order by due_date) as nth_date
        from dates
        where
            {{ shelflife.is_listed("extract(month from due_date)", "cron_months") }}
            and case
                when cron_either_day
                then {{ day_matches }} or {{ weekday_matches }}
                else {{ day_matches }} and {{ weekday_matches }}
            end
            {% if calendar %}
                and {{ shelflife.has_due_time(midnight, "first_time", "last_time") }}
            {% endif %}
    ),
    first_dates as (
        select searches.*, due_date
        from searches
        join due_dates on search_id = dated_id
        where nth_date <= 3
    ),
    hours as (
        select
            first_dates.*,
            {{ shelflife.add_seconds(midnight, "3600 * cast(listed.value as int)") }} as due_hour
        from first_dates {{ shelflife.each_item("cron_hours", "listed") }}
    ),
    due_hours as (
        select *, row_number() over (partition by search_id order by due_hour) as nth_hour
        from hours
        where
            due_hour > {{ shelflife.add_seconds("arrived_hour", -7200) }}
            {% if calendar %}
                and {{ shelflife.has_due_time("due_hour", "mod(first_time, 3600)", "mod(last_time, 3600)") }}
            {% endif %}
    ),
    minutes as (
        select
            due_hours.*,
            {{ shelflife.add_seconds("due_hour", "60 * cast(listed.value as int)") }} as due_locally
        from due_hours {{ shelflife.each_item("cron_minutes", "listed") }}
        where nth_hour <= 6
    ),
    instants as (
        select *, {{ shelflife.first_instant("due_locally", "timezone") }} as first_instant
        from minutes
        {% if calendar %} where {{ shelflife.is_due_day("due_locally") }} {% endif %}
    ),
    scheduled as (
        select distinct search_id as scheduled_id, {{ candidate }} as scheduled_at
        from instants {{ shelflife.each_item("'0,1800,3600'", "repeats") }}
        where
            case
                when cron_fixed_time
                then cast(repeats.value as int) = 0
                else {{ shelflife.utc_to_local(candidate, "timezone") }} = due_locally
            end
    ),
    deadlines as (
        select distinct
            check_id,
            group_key,
            updates,
            {{ shelflife.add_seconds("scheduled_at", "grace_seconds") }} as deadline
        from seekers
        join scheduled on search_id = scheduled_id and scheduled_at > arrived_at
    ),
    due as (
        select check_id as due_check_id, group_key as due_group_key, deadline as next_due_at
        from
            (
                select
                    *, row_number() over (partition by check_id, group_key order by deadline) as nth
                from deadlines
            ) as ranked
        where nth = updates
    )
{% endmacro %}


{# When the last update arrived, which is what a schedule is about. #}
{% macro arrival(features) %}
    case
        {% if "dlt" in features %}
            when clock = 'dlt'
            then coalesce(inserted_at, last_load_at, {{ shelflife.time("1970-01-01") }})
        {% endif %}
        {% if "lineage" in features %} when clock = 'lineage' then newest_at {% endif %}
        {# A date ages from the next midnight, but its update arrived before that. #}
        when newest_at < aged_from
        then {{ shelflife.add_seconds("aged_from", -1) }}
        else aged_from
    end
{% endmacro %}


{# Whether a wall-clock time of the schedule falls on a working day, in the calendar's own zone. #}
{% macro is_due_day(time) %}
    {% set there = shelflife.utc_to_local(
        shelflife.local_to_utc(time, "timezone"), "calendar_zone"
    ) %}
    {% set date = "cast(case when calendar_zone = timezone then " ~ time ~ " else " ~ there ~ " end as date)" %}
    {{ return("(calendar is null or " ~ shelflife.is_working_day(date) ~ ")") }}
{% endmacro %}


{# Whether a day or an hour has a time on a working day. Its first and last differ only if the two zones do. #}
{% macro has_due_time(start, first, last) %}
    {{ return(
        "(" ~ shelflife.is_due_day(shelflife.add_seconds(start, first)) ~ " or calendar_zone != timezone and "
        ~ shelflife.is_due_day(shelflife.add_seconds(start, last)) ~ ")"
    ) }}
{% endmacro %}


{# The seconds from midnight to a day's first or last scheduled time. #}
{% macro time_of_day(which) %}
    {% set item = "cast(regexp_replace({}, '" ~ (",.*" if which == "first" else ".*,") ~ "', '') as int)" %}
    {{ return("3600 * " ~ item.format("cron_hours") ~ " + 60 * " ~ item.format("cron_minutes")) }}
{% endmacro %}
