{#
    A select of (invocation_id, is_alive) for the open runs: whether the warehouse is working for
    that run now. It is null, or the run is left out, where this role could not see that.
    When in doubt, a session is the run's: to take a live run for dead could double rows.
#}
{% macro signs_of_life() %}
    {{ return(adapter.dispatch("shelflife_signs_of_life", "shelflife")()) }}
{% endmacro %}

{% macro default__shelflife_signs_of_life() %}
    {{ return("select '' as invocation_id, false as is_alive") }}
{% endmacro %}


{# A select of the sessions that are waiting for a rebuild. Such a session is no sign of life for any other run. #}
{% macro waiting_sessions() %}
    {{ return("select distinct session_id from (" ~ shelflife.open_runs() ~ ") as runs where state = 'waiting'") }}
{% endmacro %}


{#
    Whether dbt's comment on a statement names a model, seed or snapshot that is not among a run's
    `assets`, or a run-operation, such as the one that compiles the runner's plan.
#}
{% macro is_for_another_run(statement, assets) %}
    {% set id = "split_part(split_part(" ~ statement ~ ", '\"node_id\": \"', 2), '\"', 1)" %}
    (
        {{ shelflife.contains(statement, shelflife.literal('"connection_name": "macro_')) }}
        or split_part({{ id }}, '.', 1) in ('model', 'seed', 'snapshot')
        and split_part({{ id }}, '.', 2) != 'shelflife'
        and {{ shelflife.contains(statement, id ~ " || '\"'") }}
        and not {{ shelflife.contains(assets, id ~ " || '\"'") }}
    )
{% endmacro %}


{# Run a write that other sessions must see at once, though an earlier hook left a transaction open. #}
{% macro write_and_commit(statement) %}
    {% do adapter.execute(shelflife.with_time_limits(statement) ~ shelflife.abilities().then_commit) %}
{% endmacro %}


{# After a statement has raised, PostgreSQL refuses every other until its transaction is ended. #}
{% macro end_failed_transaction() %}
    {% do adapter.execute(shelflife.abilities().then_commit.lstrip("; ")) if shelflife.abilities().then_commit %}
{% endmacro %}


{# A statement that takes so many seconds, since Jinja cannot sleep. #}
{% macro sleep_statement(seconds) %}
    {{ return(adapter.dispatch("shelflife_sleep_statement", "shelflife")(seconds)) }}
{% endmacro %}

{% macro default__shelflife_sleep_statement(seconds) %}
    {% do shelflife.default__shelflife_abilities() %}
{% endmacro %}
