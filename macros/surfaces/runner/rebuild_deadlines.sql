{# By check on a model or an exposure: the limits by which it fails and warns, and whether it is reference data. #}
{% macro limits_by_check(checks) %}
    {% set limits, wanted = {}, checks | rejectattr("asset_kind", "eq", "source") | list %}
    {% for check, own in zip(wanted, shelflife.own_limits(wanted)) %}
        {% do limits.update({check["check_id"]: {
            "fail": own["fail_seconds"] ~ " " ~ own["fail_rule"],
            "warn": own["warn_seconds"] ~ " " ~ own["warn_rule"],
            "is_reference": check.get("reference_data", false),
        } }) %}
    {% endfor %}
    {{ return(limits) }}
{% endmacro %}


{#
    The deadlines that a rebuild goes by, from the SQL that judges the checks. There is a row for
    each of those limits and each `holding_key`, with when that data is older than the limit and when it is late.

    A key is that of a recorded holding; `built` or `rebuilt` and a relation, for its last build by
    anyone or by a rebuild; or `now` and an origin, for the newest data that a build would read.
    The verdicts on the origins go in the slot.

    A row allows for reference data between the origin and the table. That between the table and a
    check is added by `path_limits` in runner/pipeline/rebuilding/due_times.py, which picks a row.
#}
{% macro rebuild_deadlines(holdings, limits, slots) %}
    {% set distinct, origins = [], [] %}
    {% for key in (limits.values() | map(attribute="fail") | list + limits.values() | map(attribute="warn") | list) | unique %}
        {% do distinct.append({"limit_key": key, "due_seconds": key.split(" ")[0] | int, "due_rule": key.split(" ")[1]}) %}
    {% endfor %}
    {% for step in shelflife.lineage_assets().values() %}
        {% do origins.extend(step["origins"]) %}
    {% endfor %}
    {% set origin_columns = {"origin": "varchar", "kind": "varchar", "own_seconds": "bigint", "own_rule": "varchar"} %}
    {% set present = "greatest(as_of, least(newest_now, " ~ shelflife.micros(slots.now) ~ "))" %}

    with
        input_times as (
            select *
            from ({{ shelflife.input_times(shelflife.sent_inputs(slots)) }}) as times
            where problem is null
        ),

        attempts as ({{ shelflife.stored("builds") }}),

        own_builds as (
            select 'built ' || built_key as holding_key, {{ shelflife.micros("built_at") }} as as_of
            from ({{ shelflife.last_builds("select * from attempts") }}) as builds
            where built_at is not null
            union all
            select 'rebuilt ' || relation_key, {{ shelflife.micros("max(built_at)") }}
            from attempts
            where is_rebuild and progress is not null
            group by relation_key
        ),

        keyed as (
            select distinct
                holding_key,
                kind,
                origin,
                recorded.as_of,
                recorded.counts_from,
                newest,
                newest_now,
                own_seconds,
                own_rule,
                path_seconds,
                path_rules
            from ({{ holdings }}) as recorded
            left join input_times on origin = input_check
            where holding_key is not null
            union all
            select holding_key, 'own', null, as_of, as_of, null, null, 0, '', 0, ''
            from own_builds
            union all
            select
                'now ' || origin,
                kind,
                origin,
                {{ present }},
                greatest(counts_from, {{ present }}),
                newest_now,
                newest_now,
                own_seconds,
                own_rule,
                0,
                ''
            from ({{ shelflife.rows_of(origins, origin_columns) }}) as origins
            join input_times on origin = input_check
        ),

        limited_holdings as (
            select *, {{ shelflife.cast_as("null", "varchar") }} as problem
            from keyed
            cross join
                (
                    {{ shelflife.rows(distinct, {"limit_key": "varchar", "due_seconds": "bigint", "due_rule": "varchar"}) }}
                ) as limits
        ),

        {{ shelflife.holding_deadlines("limited_holdings", ["due"], shelflife.limit_rules(), shelflife.stored("sightings"), slots.now, assume_moved=true) }}

    select holding_key, limit_key, due_at as ages_at, due_late_at as late_at
    from dated
{% endmacro %}
