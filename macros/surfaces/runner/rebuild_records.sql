{# For each relation: its last build, its failures since one went well, and how long the last five took. #}
{% macro build_records() %}
    with
        runs as (
            select
                relation_key,
                max(attempted_at) as attempted_at,
                max(ended_at) as ended_at,
                max(case when outcome = 'success' then run_started_at end) as started_at,
                max(case when outcome = 'success' then batches_until end) as batches_until,
                min(case when outcome = 'error' then batches_from end) as failed_batches_from,
                {{ shelflife.on_any_row("outcome = 'success'") }} as is_built,
                {{ shelflife.on_any_row("outcome = 'error'") }} as has_failed,
                max(build_seconds) as build_seconds,
                max(startup_seconds) as startup_seconds
            from ({{ shelflife.stored("builds") }}) as builds
            where attempted_at is not null
            group by relation_key, invocation_id
        ),

        ranked as (
            select
                *,
                max(case when is_built and not has_failed then attempted_at end) over (
                    partition by relation_key
                ) as went_well_at,
                row_number() over (
                    partition by relation_key, build_seconds is null order by attempted_at desc
                ) as recency
            from runs
        ),

        {% set is_failing = "has_failed and coalesce(attempted_at > went_well_at, true)" %}
        records as (
            select
                relation_key,
                max(attempted_at) as attempted_at,
                {{ shelflife.max_by("started_at", "case when is_built then attempted_at end") }}
                as started_at,
                {{ shelflife.max_by("batches_until", "case when is_built then attempted_at end") }}
                as batches_until,
                min(failed_batches_from) as failed_batches_from,
                count(case when {{ is_failing }} then 1 end) as failures,
                max(case when {{ is_failing }} then ended_at end) as failed_at,
                {{ shelflife.on_any_row(is_failing ~ " and is_built") }} as failed_a_test,
                max(case when recency <= 5 then build_seconds end) as slowest,
                min(case when recency <= 5 then build_seconds end) as quickest,
                max(case when recency = 1 then startup_seconds end) as startup
            from ranked
            group by relation_key
        ),

        {# A run that failed, or never ended, may still have written its rows. #}
        doubts as (
            select relation_key as doubted_key, max(run_started_at) as maybe_built_at
            from ({{ shelflife.stored("builds") }}) as builds
            where outcome in ('started', 'error')
            group by relation_key
        )

    select built_key, built_at, is_emptied, maybe_built_at, records.*
    from ({{ shelflife.last_builds(shelflife.stored("builds")) }}) as builds
    left join records on built_key = relation_key
    left join doubts on built_key = doubted_key
{% endmacro %}


{# What each table's last build read. Holdings that were stored before an edit come with limits of zero. #}
{% macro recorded_holdings(assumed) %}
    {% set columns = "relation_key, invocation_id, kind, input_id, origin, as_of, counts_from, newest, problem" %}
    {% set key = "origin || ' ' || {} || ' ' || {} || ' ' || {} || own_rule || ' ' || {} || path_rules".format(
        shelflife.cast_as("as_of", "varchar"), shelflife.cast_as("coalesce(newest, 0)", "varchar"),
        shelflife.cast_as("own_seconds", "varchar"), shelflife.cast_as("path_seconds", "varchar"),
    ) %}
    with
        present_holdings as (
            select {{ columns }}, own_seconds, own_rule, path_seconds, path_rules
            from ({{ shelflife.holdings_with(assumed, assumed) }}) as holdings
        ),

        all_holdings as (
            select *
            from present_holdings
            union all
            select {{ columns }}, 0, '', 0, ''
            from ({{ shelflife.stored("holdings") }}) as holdings
            where
                not exists (
                    select 1
                    from present_holdings
                    where
                        present_holdings.relation_key = holdings.relation_key
                        and present_holdings.invocation_id = holdings.invocation_id
                )
        )

    select all_holdings.*, case when problem is null then {{ key }} end as holding_key
    from all_holdings
    join
        ({{ shelflife.last_builds(shelflife.stored("builds")) }}) as builds
        on relation_key = built_key
        and invocation_id = built_by
    where built_at is not null
{% endmacro %}


{# For each origin, the newest value that a dbt run has read and that it has not left behind, and when. #}
{% macro first_reads() %}
    select
        sighted_origin as origin,
        max(sighted_newest) as newest,
        {{ shelflife.max_by("first_read_at", "sighted_newest") }} as first_read_at
    from ({{ shelflife.stored("sightings") }}) as sightings
    where moved_at is null
    group by sighted_origin
{% endmacro %}


{#
    The stretches of time that each microbatch model's runs have skipped in the last month, as when a
    plain `dbt build` follows a pause. What lies before its first recorded build is not known.
#}
{% macro batch_gaps(now) %}
    select relation_key, loaded_until as gap_from, batches_from as gap_until
    from
        (
            select
                relation_key,
                batches_from,
                max(batches_until) over (
                    partition by relation_key
                    order by batches_from
                    rows between unbounded preceding and 1 preceding
                ) as loaded_until,
                min(case when outcome = 'success' then batches_until end) over (
                    partition by relation_key
                ) as known_from
            from ({{ shelflife.stored("builds") }}) as builds
            where batches_until is not null
        ) as runs
    where
        batches_from > loaded_until
        and loaded_until >= known_from
        and loaded_until > {{ shelflife.micros(shelflife.add_seconds(now, -31 * 86400)) }}
    order by relation_key, gap_from
{% endmacro %}
