{#
    The CTE `shifts`: each calendar's working stretches in UTC, with the working seconds that came
    before each. The working time between two instants is then the difference of two look-ups.
    It reaches back ten years at most, which is past every limit.
#}
{% macro shifts(timed, ages) %}
    {% set first_day = "-least(greatest(" ~ shelflife.days_between("since", "today") ~ ", 0), 3700 + days_ahead) - 3" %}
    calendars as (
        select
            calendar,
            calendar_zone,
            calendar_days,
            calendar_opens,
            calendar_closes,
            calendar_holidays,
            cast(max(checked_at) as date) as today,
            cast(min({{ shelflife.least(shelflife.instants(ages)) }}) as date) as since,
            max(calendar_horizon_days) as days_ahead
        from {{ timed }}
        where calendar is not null
        group by 1, 2, 3, 4, 5, 6
    ),
    calendar_dates as (
        select
            calendars.*,
            {{ shelflife.add_days("today", "cast(offsets.value as int)") }} as calendar_date
        from calendars {{ shelflife.each_number(first_day, "days_ahead + 3", "offsets") }}
    ),
    local_shifts as (
        select
            calendar,
            calendar_zone,
            {{ shelflife.add_seconds(shelflife.cast_as("calendar_date", "datetime"), "calendar_opens") }}
            as opens_locally,
            {{ shelflife.add_seconds(shelflife.cast_as("calendar_date", "datetime"), "calendar_closes") }}
            as closes_locally
        from calendar_dates
        where {{ shelflife.is_working_day("calendar_date") }}
    ),
    utc_shifts as (
        select
            calendar as shift_calendar,
            calendar_zone as shift_zone,
            {{ shelflife.first_instant("opens_locally", "calendar_zone") }} as opens_at,
            {{ shelflife.first_instant("closes_locally", "calendar_zone") }} as closes_at
        from local_shifts
    ),
    shifts as (
        {% set length = shelflife.seconds_between("opens_at", "closes_at") %}
        select
            shift_calendar,
            shift_zone,
            opens_at,
            {{ length }} as shift_seconds,
            cast(
                sum({{ length }}) over (partition by shift_calendar, shift_zone order by opens_at)
                - {{ length }} as bigint
            ) as worked_before,
            coalesce(
                lead(opens_at) over (partition by shift_calendar, shift_zone order by opens_at),
                {{ shelflife.time("9999-12-31") }}
            ) as next_opens_at
        from utc_shifts
    )
{% endmacro %}


{# The columns at which the ages start and end, each once. #}
{% macro instants(ages) %}
    {{ return(ages.values() | map("list") | sum(start=[]) | unique | list) }}
{% endmacro %}


{% macro is_working_day(date) %}
    {% set number = "extract(year from {0}) * 10000 + extract(month from {0}) * 100 + extract(day from {0})".format(date) %}
    {{ return(
        shelflife.is_listed(shelflife.iso_weekday(date), "calendar_days")
        ~ " and not " ~ shelflife.is_listed(number, "calendar_holidays")
    ) }}
{% endmacro %}


{# For each instant, the last shift that opened by then. #}
{% macro join_shifts(timed, ages) %}
    {% for instant in shelflife.instants(ages) %}
        {% set shift = instant ~ "_shift" %}
        left join
            shifts as {{ shift }}
            on {{ timed }}.calendar = {{ shift }}.shift_calendar
            and {{ timed }}.calendar_zone = {{ shift }}.shift_zone
            and {{ instant }} >= {{ shift }}.opens_at
            and {{ instant }} < {{ shift }}.next_opens_at
    {% endfor %}
{% endmacro %}


{# The working seconds from the first shift to an instant. #}
{% macro worked_until(instant) %}
    {% set shift = instant ~ "_shift" %}
    {{ return(
        "coalesce(" ~ shift ~ ".worked_before + least(" ~ shift ~ ".shift_seconds, "
        ~ shelflife.seconds_between(shift ~ ".opens_at", instant) ~ "), 0)"
    ) }}
{% endmacro %}


{# For each age, the shift during which it passes its limit. #}
{% macro join_closing_shifts(found, ages) %}
    {% for age in ages %}
        {% set shift = age ~ "_shift" %}
        left join
            shifts as {{ shift }}
            on {{ found }}.calendar = {{ shift }}.shift_calendar
            and {{ found }}.calendar_zone = {{ shift }}.shift_zone
            and {{ age }}_runs_out >= {{ shift }}.worked_before
            and {{ age }}_runs_out < {{ shift }}.worked_before + {{ shift }}.shift_seconds
    {% endfor %}
{% endmacro %}


{# The instant at which an age passes its limit, within the shift from `join_closing_shifts`. #}
{% macro runs_out_at(age) %}
    {{ return(shelflife.add_seconds(
        age ~ "_shift.opens_at", age ~ "_runs_out - " ~ age ~ "_shift.worked_before"
    )) }}
{% endmacro %}
