{#
    What `shelflife report` and `shelflife explain` read from the history, by name. The runner fills
    in each <blank>. Some tables are read with `*`, because an older format has fewer columns.
#}
{% macro history_queries() %}
    {% set observations, incidents = shelflife.state_relation("observations"), shelflife.state_relation("incidents") %}
    {% set since, until = shelflife.time("<since>"), shelflife.time("<until>") %}
    {% set attainment = shelflife.state_home().render() ~ ".freshness_attainment" %}
    {{ return({
        "ledger": "select * from " ~ shelflife.state_relation("ledger"),
        "ticks": shelflife.ticks_between(observations, since, until) | trim,
        "timelines": shelflife.timelines(observations, since, until) | trim,
        "latest_incidents": shelflife.latest_incidents(incidents, since, until) | trim,
        "attainment": shelflife.attainment_between(attainment, since, until) | trim,
        "incidents_since": "select * from " ~ incidents ~ " where ended_at is null or ended_at > " ~ since,
    }) }}
{% endmacro %}


{% macro ticks_between(observations, since, until) %}
    {% set gap = shelflife.seconds_between("previous_at", "observed_at") %}
    select
        min(observed_at) as first_at,
        count(distinct tick) as ticks,
        max(
            case when {{ gap }} <= {{ shelflife.longest_pause() }} then {{ gap }} end
        ) as longest_pause
    from {{ observations }}
    where observed_at between {{ since }} and {{ until }}
{% endmacro %}


{# The worst that was seen of each check in each slot of time. The first slot begins at <start>. #}
{% macro timelines(observations, since, until) %}
    {% set micros = shelflife.micros_between(shelflife.time("<start>"), "observed_at") %}
    select
        check_id,
        cast(floor({{ micros }} / ({{ "<slot_seconds>" }} * 1e6)) as int) as position,
        max(
            case
                status when 'pass' then 0 when 'warn' then 1 when 'fail' then 2 when 'error' then 3
            end
        ) as severity,
        max(coalesce(working_seconds, staleness_seconds)) as age,
        min(max_staleness_seconds) as max_age
    from {{ observations }}
    where observed_at between {{ since }} and {{ until }}
    group by 1, 2
    order by 1, 2
{% endmacro %}


{# At most <per_check> incidents of each check, open ones first and then the last to end. #}
{% macro latest_incidents(incidents, since, until) %}
    with
        ranked as (
            select
                *,
                count(*) over (partition by check_id) as out_of,
                row_number() over (
                    partition by check_id order by ended_at desc nulls first, started_at, group_key
                ) as recency
            from {{ incidents }}
            where started_at <= {{ until }} and (ended_at is null or ended_at >= {{ since }})
        )

    select *
    from ranked
    where recency <= {{ "<per_check>" }}
    order by recency
{% endmacro %}


{# From the public view, so that the report and a BI tool cannot disagree. #}
{% macro attainment_between(attainment, since, until) %}
    select check_id, day, met_seconds, missed_seconds
    from {{ attainment }}
    where day between cast({{ since }} as date) and cast({{ until }} as date)
{% endmacro %}
