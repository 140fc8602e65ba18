{#
    dbt opens a session for each node, so a run's are those of its user and application. The
    runner's have another application name. Of another role's session, only those two can be read.
    A pooler keeps a session that dbt has left, so one that has long been idle does not count.
#}
{% macro postgres__shelflife_signs_of_life() %}
    {% set lately = shelflife.add_seconds(shelflife.utc_now(), -shelflife.run_lease()["seconds"]) %}
    {% set session = "cast(activity.pid as text)" %}
    {% set changed_at = shelflife.zoned_to_utc("activity.state_change") %}
    select runs.invocation_id, count(activity.pid) > 0 as is_alive
    from ({{ shelflife.open_runs() }}) as runs
    left join
        pg_stat_activity as activity
        on activity.datname = current_database()
        and activity.usename = runs.user_name
        and activity.application_name = runs.application
        and activity.pid != pg_backend_pid()
        and (
            {{ session }} = runs.session_id
            or {{ session }} not in ({{ shelflife.waiting_sessions() }})
        )
        and (
            activity.state_change is null
            or {{ changed_at }} >= runs.recorded_at
            and (activity.state != 'idle' or {{ changed_at }} > {{ lately }})
            and not {{ shelflife.is_for_another_run("activity.query", "runs.assets") }}
        )
    group by runs.invocation_id
{% endmacro %}


{% macro postgres__shelflife_sleep_statement(seconds) %}
    {{ return("select pg_sleep(" ~ seconds ~ ")") }}
{% endmacro %}
