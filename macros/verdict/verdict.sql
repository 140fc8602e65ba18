{#
    Judge readings against their rules: the one place where freshness is decided.

    `subjects` is a select with the rules and readings columns of `features`. The result is its
    rows with the findings added. A stored reading has an observed_at and ages from there.
    Unless it is `explained` there is no message, which takes longer to plan than all the rest.
#}
{% macro verdict(subjects, features, now, explained=true) %}
    {% if not execute %} {{ return("") }} {% endif %}
    {% set known, key = shelflife.memory().verdicts, [features | join(" "), now, explained] | join(",") %}
    {% if key not in known %}
        {% do known.update({key: shelflife.verdict_over("<subjects>", features, now, explained)}) %}
    {% endif %}
    {{ return(known[key].replace("<subjects>", subjects)) }}
{% endmacro %}


{% macro verdict_over(subjects, features, now, explained) %}
    {% set dlt, dynamic_table = "dlt" in features, "dynamic_table" in features %}
    {% set lineage = "lineage" in features %}
    {% set schedule, calendar = "schedule" in features, "calendar" in features %}

    {% set findings, once = shelflife.findings(features), shelflife.abilities().computed_once %}

    {# Each age that counts toward a limit, as (from, to). #}
    {% set ages = {"age": ("aged_from", "checked_at")} %}
    {% if dlt %}
        {% do ages.update(
            load_age=("last_load_at", "checked_at"),
            source_lag=("source_covered_until", "inserted_at"),
        ) %}
    {% endif %}

    {# A reading on the lineage clock may hold a verdict itself, and Snowflake can take a repeated name for recursion. #}
    {% set first = "lineage_subjects" if lineage else "subjects" %}
    with
        {{ first }} as (
            select
                *,
                {% if dlt %} {{ shelflife.wall_span("loaded") }}, {% endif %}
                {{ shelflife.wall_span("newest") }}
            from ({{ subjects }}) as given
        ),

        spanned as (
            select
                *,
                {% if dlt %} {{ shelflife.span("loaded", "zone" in features) }}, {% endif %}
                {{ shelflife.span("newest", "zone" in features) }}
            from {{ first }} {{ once }}
        ),

        timed as (
            select
                *,
                {{ now }} as checked_at,
                {{ shelflife.bounded("newest_from") }} as newest_at,
                {% if dlt %}
                    {{ shelflife.bounded("loaded_from") }} as source_timestamp,
                    {{ shelflife.bounded("loaded_until") }} as source_covered_until,
                {% endif %}
                {# With allow_empty, an empty table counts as updated when it was observed. #}
                coalesce(
                    {% if lineage %}{{ shelflife.oldest_held(now) }}, {% endif %}
                    {{ shelflife.bounded("newest_until") }},
                    case when allow_empty then coalesce(observed_at, {{ now }}) end
                ) as aged_from,
                newest_from
                > {{ shelflife.add_seconds("coalesce(observed_at, " ~ now ~ ")", 300) }}
                as is_future
            from spanned {{ once }}
        ),

        {% if schedule %} {{ shelflife.due_times("timed", features) }}, {% endif %}
        {% if calendar %} {{ shelflife.shifts("timed", ages) }}, {% endif %}

        aged as (
            select
                timed.*,
                {% if schedule %} next_due_at, {% endif %}
                {% for name, (since, until) in ages.items() %}
                    {% set plain = "greatest(0, " ~ shelflife.seconds_between(since, until) ~ ")" %}
                    case when {{ since }} is not null then {{ plain }} end as plain_{{ name }},
                    case
                        when {{ since }} is null
                        then null
                        {% if calendar %}
                            when timed.calendar is not null
                            then
                                greatest(
                                    0,
                                    {{ shelflife.worked_until(until) }}
                                    - {{ shelflife.worked_until(since) }}
                                )
                        {% endif %}
                        else {{ plain }}
                    end as {{ name }}{{ "," if calendar or not loop.last }}
                {% endfor %}
                {% if calendar %}
                    {{ shelflife.worked_until("aged_from") }}
                    + max_staleness_seconds as age_runs_out,
                    {{ shelflife.worked_until("aged_from") }}
                    + warn_after_seconds as warning_runs_out
                    {% if dlt %}
                        ,
                        {{ shelflife.worked_until("last_load_at") }}
                        + max_load_age_seconds as load_age_runs_out
                    {% endif %}
                {% endif %}
            from timed
            {% if schedule %}
                left join
                    due
                    on check_id = due_check_id
                    and {{ shelflife.is_same("group_key", "due_group_key") }}
            {% endif %}
                {% if calendar %} {{ shelflife.join_shifts("timed", ages) }} {% endif %} {{ once }}
        ),

        {# The first line that holds wins: what cannot be measured, then failures, then warnings. #}
        found as (
            select
                *,
                case
                    when problem is not null
                    then problem
                    when not type_holds
                    then 'type_changed'
                    when newest_at is null and sample_text is not null
                    then
                        'unreadable'
                        {% if dynamic_table %} {{ shelflife.dynamic_table_findings() }} {% endif %}
                    when is_future
                    then 'future_timestamp'
                    {% if dlt %}
                        when
                            incomplete_load_id is not null
                            and (
                                newest_at is null
                                or age > max_staleness_seconds
                                or load_age > max_load_age_seconds
                            )
                        then 'incomplete_load'
                    {% endif %}
                    when newest_at is null and clock in ('build', 'lineage')
                    then case when detail is null then 'never_built' else 'unrecorded_build' end
                    when age is null
                    then 'no_data'
                    {% if lineage %}
                        when held_problem = 'unrecorded'
                        then 'unrecorded_input'
                        when held_problem is not null
                        then 'unknown_input'
                    {% endif %}
                    {% if dlt %}
                        when load_age is null and max_load_age_seconds is not null
                        then 'no_load'
                        when load_age > max_load_age_seconds
                        then 'load_too_old'
                        when clock = 'dlt' and age > max_staleness_seconds
                        then
                            case
                                when load_age <= max_staleness_seconds
                                then 'source_stalled'
                                else 'no_recent_load'
                            end
                    {% endif %}
                    {% if schedule %}
                        when
                            schedule is not null
                            and next_due_at is null
                            and max_staleness_seconds is null
                        then 'never_due'
                        when checked_at > next_due_at and max_staleness_seconds is null
                        then 'overdue'
                    {% endif %}
                    {% if lineage %}
                        when clock = 'lineage' then {{ shelflife.lineage_finding(schedule) }}
                    {% endif %}
                    when age > max_staleness_seconds
                    then 'too_old'
                    {% if dlt %}
                        when source_lag > max_source_lag_seconds then 'source_lagging'
                    {% endif %}
                    {% if schedule %} when checked_at > next_due_at then 'warn_overdue' {% endif %}
                    {% if dlt %}
                        when clock = 'dlt' and age > warn_after_seconds
                        then
                            case
                                when incomplete_load_id is not null
                                then 'warn_incomplete_load'
                                when load_age <= warn_after_seconds
                                then 'warn_source_stalled'
                                else 'warn_no_recent_load'
                            end
                    {% endif %}
                    when age > warn_after_seconds
                    then 'warn_too_old'
                    {% if dlt %}
                        {# A backfill looks the same as a lagging source, so this only warns. #}
                        when max_source_lag_seconds is null and source_lag > max_staleness_seconds
                        then 'may_be_lagging'
                    {% endif %}
                    when newest_at is null
                    then 'empty'
                    else 'fresh'
                end as finding
            from aged {{ once }}
        ),

        graded as (
            select
                *,
                {{ shelflife.of_finding(findings, 0) }} as grade,
                case
                    when newest_at is null
                    then null
                    {% if lineage %}
                        when clock = 'lineage'
                        then case when held_problem is null then aged_from end
                    {% endif %}
                    when newest_at < aged_from
                    then greatest(newest_at, least(aged_from, checked_at))
                    else newest_at
                end as last_updated_at
            from found
        )

    select
        graded.*,
        case when severity = 'warn' and grade = 'fail' then 'warn' else grade end as status,
        {{ shelflife.of_finding(findings, 1) }} as reason,
        {% if explained %} {{ shelflife.message(findings, features) }} as message, {% endif %}
        case when last_updated_at is not null then plain_age end as staleness_seconds,
        case when last_updated_at is not null and not is_future then age end as counted_seconds,
        {% if calendar %}
            case
                when last_updated_at is not null and graded.calendar is not null then age
            end as working_seconds,
        {% endif %}
        {% if dlt %} {{ shelflife.dlt_clocks() }}, {% endif %}
        {# What a model that reads this asset now would hold. #}
        case
            when grade != 'error' and problem is null and not coalesce(is_future, false)
            then case when aged_from > checked_at then checked_at else aged_from end
        end as known_as_of,
        {% if schedule %}
            case
                when schedule is not null and max_staleness_seconds is null
                then {{ shelflife.arrival(features) }}
                else aged_from
            end
        {% else %} aged_from
        {% endif %} as limit_runs_from,
        case when not is_future then {{ shelflife.warns_at(features) }} end as warns_at,
        case when not is_future then {{ shelflife.stale_at(features) }} end as stale_at
    from
        {% if explained %} ({{ shelflife.with_phrases("graded", findings, features) }}) as graded
        {% else %} graded
        {% endif %}
        {% if calendar %}
            {{ shelflife.join_closing_shifts("graded", ["age", "warning"] + (["load_age"] if dlt else [])) }}
        {% endif %}
{% endmacro %}


{# What is found of a check on the lineage clock that could be measured. Its holdings have given the deadlines. #}
{% macro lineage_finding(has_schedules) %}
    case
        when {{ shelflife.is_past("due_by", "checked_at") }}
        then case when held_input is null then 'too_old' else 'stale_input' end
        when {{ shelflife.is_past("stuck_by", "checked_at") }}
        then 'no_new_rows'
        {% if has_schedules %} when checked_at > next_due_at then 'warn_overdue' {% endif %}
        when {{ shelflife.is_past("warn_by", "checked_at") }}
        then case when held_input is null then 'warn_too_old' else 'warn_stale_input' end
        when unmeasured is not null
        then 'unmeasured_inputs'
        when older_at is not null
        then 'older_but_allowed'
        else 'fresh'
    end
{% endmacro %}


{#
    On the lineage clock, the time of the oldest data that counts toward the age. Null on any other. A
    stored reading is judged later than it was taken, so which data counts depends on `now`.
#}
{% macro oldest_held(now) %}
    {% set has_failed = shelflife.is_past("due_by", now) %}
    {{ return(shelflife.least([
        "held_at",
        "case when not " ~ shelflife.is_past("slow_until", now) ~ " then slow_at end",
        "case when " ~ shelflife.is_past("warn_by", now) ~ " then warn_from end",
        "case when " ~ has_failed ~ " then due_at when " ~ shelflife.is_past("stuck_by", now) ~ " then stuck_at end",
    ])) }}
{% endmacro %}
