{#
    Every verdict reads `builds`, so it must not grow with the history. Of each relation's attempts
    with one outcome the last 10 stay, and once there are over 20 the rest move to `earlier_builds`.
    They are marked first, so that another run's attempts cannot come between the copy and the
    delete. A run that is killed here leaves some in both tables, and loses none.
#}
{% macro put_builds_aside() %}
    {% set builds, run = shelflife.state_relation("builds"), shelflife.literal(invocation_id) %}
    {% set superseded = shelflife.tidy(shelflife.superseded_attempts(10)) %}
    {% if not shelflife.query("select 1 from (" ~ superseded ~ ") as superseded where place > 20 limit 1") %}
        {{ return(none) }}
    {% endif %}

    {% set columns = shelflife.state_tables().builds | list %}
    {% do shelflife.alter(shelflife.update_matching(
        builds, superseded, "relation_key = old_key and invocation_id = old_run", "put_aside_by = " ~ run
    )) %}
    {% do shelflife.alter(
        shelflife.insert_into("earlier_builds", columns) ~ " select " ~ columns | join(", ")
        ~ " from " ~ builds ~ " where put_aside_by = " ~ run
    ) %}
    {% do shelflife.alter("delete from " ~ builds ~ " where put_aside_by = " ~ run) %}
{% endmacro %}


{#
    A select of (old_key, old_run, place) for the runs that have none of a relation's `kept` last attempts.
    A microbatch model also keeps those that `batch_gaps` reads, and the start of any that failed.
#}
{% macro superseded_attempts(kept) %}
    {% set a_month_ago = shelflife.micros(shelflife.add_seconds(shelflife.now(for_storage=true), -32 * 86400)) %}
    select relation_key as old_key, invocation_id as old_run, min(place) as place
    from
        (
            select
                relation_key,
                invocation_id,
                case
                    when batches_from is null or batches_until < {{ a_month_ago }}
                    then
                        row_number() over (
                            partition by relation_key, outcome, is_rebuild
                            order by
                                attempted_at desc nulls last,
                                coalesce(built_at, run_started_at) desc
                        )
                    else 0
                end as place
            from {{ shelflife.state_relation("builds") }}
        ) as ranked
    group by relation_key, invocation_id
    having min(place) > {{ kept }}
{% endmacro %}
