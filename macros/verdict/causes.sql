{# What blame reads of a verdict, its asset's place and last build. A failed build has no status. #}
{% macro suspect_columns() %}
    {{ return({
        "check_id": "varchar",
        "group_key": "varchar",
        "asset_name": "varchar",
        "asset_kind": "varchar",
        "clock": "varchar",
        "status": "varchar",
        "reason": "varchar",
        "staleness_seconds": "bigint",
        "counted_seconds": "bigint",
        "max_staleness_seconds": "bigint",
        "stale_at": "datetime",
        "pipeline": "varchar",
        "lineage_position": "bigint",
        "height": "bigint",
        "upstream": "varchar",
        "feed_seconds": "bigint",
        "reads_tables": "boolean",
        "built_at": "datetime",
        "build_error": "varchar",
    }) }}
{% endmacro %}


{% macro cause_columns() %}
    {{ return({
        "cause_position": "bigint",
        "cause_height": "bigint",
        "cause": "varchar",
        "cause_age": "bigint",
        "cause_step": "varchar",
        "cause_error": "varchar",
        "is_named": "boolean",
    }) }}
{% endmacro %}


{# The dlt pipeline that a suspect waits for, as a cause. #}
{% macro dead_pipeline() %}
    case
        when reason in ('no_recent_load', 'incomplete_load') and status = 'fail'
        then 'dlt:' || pipeline
    end
{% endmacro %}


{# For ranking causes: an unknown age counts as older than any known one. #}
{% macro unknown_age() %} {{ return(10 ** 12) }} {% endmacro %}


{#
    A suspect's next step if nothing upstream were wrong.

    A check on a column cannot tell whether newer rows are waiting upstream. They are taken to be if a
    source behind it has a limit at least as tight, or if it has not been built since it went stale.
#}
{% macro own_step() %}
    case
        when reason = 'missing_relation' and asset_kind != 'source' and built_at is null
        then 'rebuild'
        when status = 'error'
        then 'mend_check'
        when reason in ('refresh_failed', 'suspended_by_errors')
        then 'mend_build'
        when clock = 'build' or reason = 'never_built'
        then 'rebuild'
        when reason = 'future_timestamp' or clock = 'dynamic_table'
        then 'mend_source'
        when asset_kind != 'table' and not coalesce(reads_tables, false)
        then 'mend_source'
        when clock = 'lineage'
        then 'rebuild'
        when feed_seconds <= coalesce(max_staleness_seconds, feed_seconds)
        then 'rebuild'
        when built_at is null or built_at < stale_at
        then 'rebuild'
        else 'mend_source'
    end
{% endmacro %}


{#
    A select of the possible root causes: failed builds, and violations with no trouble upstream. A
    source that is past its limit but only warns is included with `is_named` false: a rebuild may still
    wait for it. `troubled` is a select of the lineage_position of every violation and failed build.
#}
{% macro causes(suspects, troubled, now) %}
    with
        candidates as (
            select
                lineage_position,
                height,
                upstream,
                coalesce({{ shelflife.dead_pipeline() }}, asset_name) as cause,
                case
                    when status is null
                    then {{ shelflife.seconds_between("built_at", now) }}
                    when counted_seconds is not null and status != 'error'
                    then staleness_seconds
                end as age,
                case
                    when status is null then 'mend_build' else {{ shelflife.own_step() }}
                end as step,
                case when status is null then build_error end as build_error,
                status is distinct from 'warn' as is_named
            from ({{ suspects }}) as suspects
            where
                height > 0
                and (
                    status is null
                    or status in ('fail', 'error')
                    or status = 'warn'
                    and asset_kind = 'source'
                    and coalesce(stale_at <= {{ now }}, true)
                )
        ),

        spans as ({{ shelflife.upstream_spans("candidates", "lineage_position") }}),

        {# Count the troubles in each span as the difference of a running sum at its two ends, to avoid a range join. #}
        counts as (
            select effect, side * sum(troubles) over (order by at_position) as troubles
            from
                (
                    select
                        lineage_position as at_position,
                        1 as troubles,
                        cast(null as bigint) as effect,
                        0 as side
                    from ({{ troubled }}) as troubled
                    union all
                    select first_position - 1, 0, lineage_position, -1
                    from spans
                    union all
                    select last_position, 0, lineage_position, 1
                    from spans
                ) as marks
        ),

        explained as (select effect from counts group by effect having sum(troubles) > 0)

    select
        lineage_position as cause_position,
        height as cause_height,
        cause,
        max(coalesce(age, {{ shelflife.unknown_age() }})) as cause_age,
        step as cause_step,
        build_error as cause_error,
        is_named
    from candidates
    left join explained on lineage_position = effect
    where effect is null or build_error is not null
    group by lineage_position, height, cause, step, build_error, is_named
{% endmacro %}
