{# For each table, the statement that deletes what is older than <cutoff> and no longer needed. #}
{% macro pruning_statements() %}
    {% set cutoff, statements = shelflife.time("<cutoff>"), {} %}
    {% set is_old_attempt = "coalesce(built_at, attempted_at, run_started_at) < " ~ cutoff %}
    {% for name, is_old in {
        "observations": "observed_at < " ~ cutoff,
        "incidents": "ended_at < " ~ cutoff,
        "trigger_runs": "finished_at < " ~ cutoff,
        "silences": "ends_at < " ~ cutoff,
        "builds": is_old_attempt ~ " and not " ~ shelflife.is_last_attempt() | trim,
        "earlier_builds": is_old_attempt,
    }.items() %}
        {% do statements.update({name: "delete from " ~ shelflife.state_relation(name) ~ " where " ~ is_old}) %}
    {% endfor %}
    {{ return(statements) }}
{% endmacro %}


{# Whether a row of `builds` is its relation's last attempt with that outcome. Verdicts still read those. #}
{% macro is_last_attempt() %}
    exists (
        select 1
        from
            (
                select
                    relation_key as last_key,
                    invocation_id as last_run,
                    row_number() over (
                        partition by relation_key, outcome
                        order by attempted_at desc nulls last, built_at desc
                    ) as place
                from {{ shelflife.state_relation("builds") }}
            ) as attempts
        where place = 1 and last_key = relation_key and last_run = invocation_id
    )
{% endmacro %}
