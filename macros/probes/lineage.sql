{#
    The lineage clock: sums up each check's holdings as one reading, for the verdict to judge.

    `builds` is a select of `own_builds`, and `held` one of `judged_holding_columns`. A table's own
    build is one more holding. `holding_deadlines` says when each is late, by `rules` and `sightings`.

    A holding `outlasts_limit` if it gets older than the check's limit before it is late. It counts
    toward the check's age only within that limit, or once it is late. Times are microseconds.
#}
{% macro lineage_probe(builds, held, rules, sightings, now) %}
    {% set cutoff = shelflife.cutoff(shelflife.micros(now)) %}
    {% set columns, of_own_build = shelflife.judged_holding_columns(), {
        "check_id": "check_id", "kind": "'own'", "as_of": "built_at", "counts_from": "built_at", "arrived_at": "built_at",
        "own_seconds": "0", "own_rule": "''", "path_seconds": "0", "path_rules": "''",
    } %}
    {% set limit_words %}
        case
            when path_aged_at > {{ cutoff }}
            then case when path_rules in ('', ',') then 'the limit of ' || {{ shelflife.in_words("path_seconds") }} else 'the limit' end
                || ' of the reference data that it came through'
            when own_rule = '' then 'its own limit of ' || {{ shelflife.in_words("own_seconds") }}
            else 'its own schedule or calendar'
        end
    {% endset %}

    {% set select %}
        with
            own_builds as ({{ builds }}),

            check_holdings as (
                select with_own.*, fail_seconds, fail_rule, warn_seconds, warn_rule
                from (
                    select {{ columns | join(", ") }} from ({{ held }}) as held
                    union all
                    select
                        {% for name, type in columns.items() %}
                            {{ shelflife.cast_as(of_own_build.get(name, "null"), type) }}{{ "," if not loop.last }}
                        {% endfor %}
                    from (
                        select check_id, {{ shelflife.micros("newest_utc") }} as built_at
                        from own_builds
                        where is_table and newest_utc is not null
                    ) as built
                ) as with_own
                join own_builds on with_own.check_id = own_builds.check_id
            ),

            {{ shelflife.holding_deadlines("check_holdings", ["fail", "warn"], rules, sightings, now) }},

            classified as (
                select
                    *,
                    problem is null and kind != 'no_new_rows' as has_age,
                    warn_late_at > greatest(warn_at, {{ cutoff }}) as outlasts_limit,
                    warn_at > {{ cutoff }} as is_within_limit,
                    problem is null and kind in ('source', 'model', 'refresh')
                    and fail_at <= {{ cutoff }} and fail_late_at > {{ cutoff }} as is_older,
                    case
                        when kind = 'no_new_rows' then -1
                        when problem is not null then 3
                        when fail_late_at <= {{ cutoff }} then 2
                        when warn_late_at <= {{ cutoff }} then 1
                        else 0
                    end as severity
                from dated
            ),

            {# The message names the most severe holding or, if none is late, the next to fail. A tie goes to the table's own build. #}
            ranked as (
                select
                    *,
                    row_number() over (
                        partition by check_id
                        order by
                            severity desc,
                            case when severity = 0 then fail_late_at end,
                            kind = 'own' desc,
                            case when problem is null then as_of end,
                            kind = 'build',
                            input_name,
                            via_name
                    ) = 1 as is_named,
                    row_number() over (
                        partition by check_id, is_older order by as_of, input_name, via_name, path_seconds
                    ) = 1 as is_oldest
                from classified
            ),

            summary as (
                select
                    check_id as summary_id,
                    min(case when has_age and not outlasts_limit then as_of end) as held_at,
                    min(case when has_age and outlasts_limit and is_within_limit then as_of end) as slow_at,
                    min(case when has_age and outlasts_limit and is_within_limit then warn_at end) as slow_until,
                    {{ shelflife.min_by("as_of", "case when has_age then fail_late_at end") }} as due_at,
                    min(case when has_age then fail_late_at end) as due_by,
                    {{ shelflife.min_by("as_of", "case when has_age then warn_late_at end") }} as warn_from,
                    min(case when has_age then warn_late_at end) as warn_by,
                    {{ shelflife.min_by("as_of", "case when kind = 'no_new_rows' then fail_late_at end") }} as stuck_at,
                    min(case when kind = 'no_new_rows' then fail_late_at end) as stuck_by,
                    {{ shelflife.min_by("input_name", "case when kind = 'no_new_rows' then fail_late_at end") }} as stuck_input,
                    max(case when has_age and kind != 'unchecked' then arrived_at end) as arrived_at,
                    max(case when is_named and kind != 'no_new_rows' then input_name end) as held_input,
                    max(case when is_named and kind != 'no_new_rows' then via_name end) as held_via,
                    max(case when is_named then problem end) as held_problem,
                    max(case when is_older and is_oldest then as_of end) as older_at,
                    max(case when is_older and is_oldest then input_name || coalesce(' through ' || via_name, '') end)
                    as older_input,
                    max(case when is_older and is_oldest then {{ limit_words }} end) as older_limit,
                    min(case when kind = 'unchecked' then input_name end) as unmeasured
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
            note
            {% for name, type in shelflife.columns("readings", ["lineage"]).items() %}
                {% set value = shelflife.from_epoch_micros(name) if type == "datetime" else name %}
                , {{ "coalesce(" ~ value ~ ", " ~ now ~ ")" if name == "held_at" else value }} as {{ name }}
            {% endfor %}
        from own_builds
        left join summary on check_id = summary_id
    {% endset %}
    {% set of_build = ["check_id", "newest_utc", "problem", "detail", "note"] %}
    {{ return({
        "columns": of_build + shelflife.columns("readings", ["lineage"]) | list,
        "sql": "select * from (\n" ~ shelflife.tidy(select) ~ "\n) as lineage",
    }) }}
{% endmacro %}


{# A select of these checks' `own_limits`, beside the readings of the probes of their own builds. #}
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
