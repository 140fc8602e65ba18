{#
    The lineage clock: the readings of checks from what they hold.

    `builds` is a select of the checks' `own_limits` beside their build probe's reading, `held` one
    of `held_columns`, and `rules` those of any limits in working time or on a schedule.

    Held data is excused for as long as it is within any limit that it came from or through. Data
    that is excused for longer than the check's own limit is slow: it counts only within that limit,
    or once its excuse has run out. Times are microseconds until the last select.
#}
{% macro lineage_probe(builds, held, rules, now) %}
    {% set second = 1000000 %}
    {% set past = "(" ~ shelflife.micros(now) ~ " - " ~ second ~ ")" %}

    {% set excuses = shelflife.plain_excuses() %}
    {% do excuses.extend(["own_deadline.deadline", "path_deadline.deadline"] if rules else []) %}
    {% set is_read, is_measured = "problem is null", "kind in ('source', 'model')" %}

    {% set select %}
        with
            own_builds as ({{ builds }}),

            holds as (
                select holds.*, fail_seconds, fail_rule, warn_seconds, warn_rule
                from (
                    select {{ shelflife.held_columns() | join(", ") }} from ({{ held }}) as held
                    union all
                    select
                        check_id, 'own', null, null, null, built_at, built_at, built_at,
                        0, '', 0, ''
                    from (
                        select check_id, {{ shelflife.micros("newest_utc") }} as built_at
                        from own_builds
                        where is_table and newest_utc is not null
                    ) as built
                ) as holds
                join own_builds on holds.check_id = own_builds.check_id
            ),

            {% if rules %} {{ shelflife.rule_deadlines("holds", rules, now) }}, {% endif %}

            dated as (
                select
                    holds.*,
                    {% for limit in ("fail", "warn") %}
                        {% set plain = "as_of + " ~ limit ~ "_seconds * " ~ second %}
                        {% if rules %} coalesce({{ limit }}_deadline.deadline, {{ plain }})
                        {% else %} {{ plain }}
                        {% endif %} as {{ limit }}_at,
                    {% endfor %}
                    {{ shelflife.greatest(excuses) }} as excused_until
                from holds
                {% if rules %} {{ shelflife.join_deadlines() }} {% endif %}
            ),

            weighed as (
                select
                    *,
                    greatest(excused_until, fail_at) as fails_at,
                    excused_until > greatest(warn_at, {{ past }}) as is_slow,
                    warn_at > {{ past }} as is_young,
                    case
                        when problem is not null then 3
                        when greatest(excused_until, fail_at) <= {{ past }} then 2
                        when greatest(excused_until, warn_at) <= {{ past }} then 1
                        else 0
                    end as lateness
                from dated
            ),

            {# The message names the latest hold, or else the next to fail. Its own build wins. #}
            ranked as (
                select
                    *,
                    row_number() over (
                        partition by check_id
                        order by
                            lateness desc,
                            case when lateness = 0 then fails_at end,
                            kind = 'own' desc,
                            case when problem is null then as_of end,
                            kind = 'build',
                            input_name,
                            via_name
                    ) = 1 as is_named
                from weighed
            ),

            summary as (
                select
                    check_id as summary_id,
                    min(case when {{ is_read }} and not is_slow then as_of end) as held_at,
                    min(case when {{ is_read }} and is_slow and is_young then as_of end) as slow_at,
                    min(case when {{ is_read }} and is_slow and is_young then warn_at end)
                    as slow_until,
                    {{ shelflife.min_by("as_of", "case when " ~ is_read ~ " then fails_at end") }} as due_at,
                    min(case when {{ is_read }} then fails_at end) as due_by,
                    max(case when {{ is_read }} and kind != 'unchecked' then arrived_at end)
                    as arrived_at,
                    max(case when is_named then input_name end) as held_input,
                    max(case when is_named then via_name end) as held_via,
                    max(case when is_named then problem end) as held_problem,
                    count(case when {{ is_measured }} then 1 end) as measured,
                    count(case when {{ is_measured }} and is_slow and not is_young then 1 end)
                    as left_out,
                    count(case when kind = 'unchecked' then 1 end) as unchecked
                from ranked
                group by check_id
            )

        select
            check_id,
            case
                when is_table or newest_utc is null then newest_utc
                else coalesce({{ shelflife.from_epoch_micros("arrived_at") }}, newest_utc)
            end as newest_utc,
            problem,
            detail,
            note,
            coalesce({{ shelflife.from_epoch_micros("held_at") }}, {{ now }}) as held_at,
            {% for time in ("slow_at", "slow_until", "due_at", "due_by") %}
                {{ shelflife.from_epoch_micros(time) }} as {{ time }},
            {% endfor %}
            held_input,
            held_via,
            held_problem,
            case
                when measured > 0 and left_out = measured then 'slow_inputs'
                when measured = 0 and unchecked > 0 then 'unmeasured_inputs'
            end as inputs_are
        from own_builds
        left join summary on check_id = summary_id
    {% endset %}
    {% set of_build = ["check_id", "newest_utc", "problem", "detail", "note"] %}
    {{ return({
        "columns": of_build + shelflife.columns("readings", ["lineage"]) | list,
        "sql": "select * from (\n" ~ shelflife.tidy(select) ~ "\n) as lineage",
    }) }}
{% endmacro %}


{# Until when a hold is within the limits that it came through, and from, if they are plain seconds. #}
{% macro plain_excuses() %}
    {{ return(["as_of + path_seconds * 1000000", "counts_from + own_seconds * 1000000"]) }}
{% endmacro %}


{# The first argument of `lineage_probe`, from these checks and the probes of their own builds. #}
{% macro own_builds(checks, probes) %}
    {% set limits = shelflife.rows(shelflife.own_limits(checks), {
        "check_id": "varchar",
        "is_table": "boolean",
        "fail_seconds": "bigint",
        "fail_rule": "varchar",
        "warn_seconds": "bigint",
        "warn_rule": "varchar",
    }) %}
    {% set columns = dict.fromkeys(["check_id", "problem", "detail", "note"], "varchar") %}
    {% do columns.update(newest_utc="datetime") %}

    select limits.*, newest_utc, problem, detail, note
    from ({{ limits }}) as limits
    join
        (
            {% for probe in probes %}
                {{ "union all" if not loop.first }}
                select {{ shelflife.padded(columns, probe.columns) }}
                from ({{ probe.sql }}) as probe
            {% endfor %}
        ) as readings
        on limits.check_id = readings.check_id
{% endmacro %}
