{#
    A run is alive if its user has a query that is running, or ended in the last 20 seconds. The
    runner's queries end in a comment, and do not count. If the start hook's queries had dbt's comment,
    only queries with that comment count.

    Another user's queries are listed only for a role that may monitor their warehouse. So a run is
    known to be idle only if it is this user's, or if its start hook is listed. The comments are
    searched for as two joined strings, so that this select does not match itself.
#}
{% macro snowflake__shelflife_signs_of_life() %}
    {% set database = shelflife.locate(shelflife.state_relation("dbt_runs"))["database"] %}
    with
        runs as ({{ shelflife.open_runs() }}),

        queries as (
            select
                user_name,
                cast(session_id as varchar) as session_id,
                query_text,
                contains(query_text, '"app": ' || '"dbt"') as has_dbt_comment,
                {{ shelflife.zoned_to_utc("start_time") }} as started_at,
                lower(execution_status) in ('resuming_warehouse', 'running', 'queued', 'blocked')
                or {{ shelflife.zoned_to_utc("end_time") }}
                > {{ shelflife.add_seconds(shelflife.utc_now(), -20) }} as is_current
            from table({{ database }}.information_schema.query_history(result_limit => 10000))
            where not contains(query_text, 'shelflife ' || 'runner */')
        ),

        hooks as (
            select session_id, {{ shelflife.on_any_row("has_dbt_comment") }} as has_dbt_comment
            from queries
            group by session_id
        ),

        work as (
            select queries.*, waiting.session_id is not null as is_waiting
            from queries
            left join
                ({{ shelflife.waiting_sessions() }}) as waiting
                on queries.session_id = waiting.session_id
            where is_current and queries.session_id != current_session()
        )

        {% set is_its_own %}
        work.started_at >= runs.recorded_at
        and (work.session_id = runs.session_id or not work.is_waiting)
        and (work.has_dbt_comment or not coalesce(hooks.has_dbt_comment, false))
        and not {{ shelflife.is_for_another_run("work.query_text", "runs.assets") }}
        {% endset %}
    select
        runs.invocation_id,
        case
            when {{ shelflife.on_any_row(is_its_own) }}
            then true
            when
                {{ shelflife.on_any_row("runs.user_name = current_user() or hooks.session_id is not null") }}
            then false
        end as is_alive
    from runs
    left join hooks on runs.session_id = hooks.session_id
    left join work on runs.user_name = work.user_name
    group by runs.invocation_id
{% endmacro %}


{% macro snowflake__shelflife_sleep_statement(seconds) %}
    {{ return("select system$wait(" ~ (seconds * 1000) | int ~ ", 'MILLISECONDS')") }}
{% endmacro %}
