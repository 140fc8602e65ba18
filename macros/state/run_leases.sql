{#
    A dbt run cannot renew its lease while it builds, so any other process that sees it alive does.

    A run is dead after `seconds` with no sign of life, or `unseen_seconds` if the observer may not see
    its sessions. dbt has no session between two nodes, so that is checked `looks` times, `pause`
    seconds apart.
#}
{% macro run_lease() %}
    {{ return({"seconds": 210, "unseen_seconds": 6 * 3600, "looks": 10, "pause": 0.3}) }}
{% endmacro %}


{# A select of the runs that are building, or about to. #}
{% macro open_runs() %}
    {{ return("select * from (" ~ shelflife.stored("dbt_runs") ~ ") as recorded where state != 'held'") }}
{% endmacro %}


{#
    Each open run with its `life`: alive, quiet (for less than its lease), unseen or dead.
    `signs` is a select like `signs_of_life`. A lease from a clock that was set back lapses too.
#}
{% macro runs_with_life(signs, now) %}
    {% set lease = shelflife.run_lease() %}
    {% set silence = "abs(" ~ shelflife.seconds_between("runs.seen_at", now) ~ ")" %}
    select
        runs.invocation_id,
        runs.assets,
        runs.started_at,
        runs.seen_at,
        case
            when signs.is_alive
            then 'alive'
            when signs.is_alive is null and {{ silence }} < {{ lease["unseen_seconds"] }}
            then 'unseen'
            when {{ silence }} < {{ lease["seconds"] }}
            then 'quiet'
            else 'dead'
        end as life
    from ({{ shelflife.open_runs() }}) as runs
    left join ({{ signs }}) as signs on runs.invocation_id = signs.invocation_id
{% endmacro %}


{% macro renew_run(id, now) %}
    {{ return(
        "update " ~ shelflife.state_relation("dbt_runs") ~ " set seen_at = " ~ now
        ~ " where invocation_id = " ~ shelflife.literal(id)
    ) }}
{% endmacro %}


{% macro forget_run(id) %}
    {{ return(
        "delete from " ~ shelflife.state_relation("dbt_runs") ~ " where invocation_id = " ~ shelflife.literal(id)
    ) }}
{% endmacro %}


{# What the runner needs to follow dbt's runs. None where no run can overlap with it. #}
{% macro runs_plan(slots) %}
    {% if shelflife.abilities().admits_one_process %} {{ return(none) }} {% endif %}
    {{ return({
        "lease": shelflife.run_lease(),
        "any_open": "select 1 as found from (" ~ shelflife.open_runs() ~ ") as runs limit 1",
        "look": shelflife.tidy(shelflife.runs_with_life(shelflife.signs_of_life(), slots.now)),
        "look_blind": shelflife.tidy(shelflife.runs_with_life(shelflife.default__shelflife_signs_of_life(), slots.now)),
        "held": "select reason from (" ~ shelflife.stored("dbt_runs") ~ ") as runs where state = 'held'",
        "renew": shelflife.renew_run("<id>", slots.now),
        "forget": shelflife.forget_run("<id>"),
    }) }}
{% endmacro %}
