{#
    A model waits for a load that has locked its input, so reading that input and the tests among the
    models wait 10 minutes too. Anything else waits 5 seconds, and 250 ms after a first timeout, while
    the locked table is searched for. JIT is off, since compiling a verdict takes far longer than
    running it.
#}
{% macro postgres__shelflife_with_time_limits(statement) %}
    {% set is_among_models = shelflife.memory().to_be_built.get("ids") and (
        model.resource_type == "test" or shelflife.memory().reading_inputs
    ) %}
    {% set wait = "250ms" if shelflife.memory().lock_timeouts else "10min" if is_among_models else "5s" %}
    {{ return(shelflife.postgres__shelflife_as_dbts_role(
        "set local lock_timeout = '" ~ wait ~ "'; set jit = off; " ~ statement
    )) }}
{% endmacro %}


{# Committing first gives the select a transaction of its own, so its time limit and locks end with it. #}
{% macro postgres__shelflife_briefly(select) %}
    {{ return("commit; " ~ shelflife.postgres__shelflife_as_dbts_role("set local statement_timeout = '1s'; " ~ select)) }}
{% endmacro %}


{# dbt rolls back its `set role` before the hooks. `local` leaves the user's own hooks running as the login. #}
{% macro postgres__shelflife_as_dbts_role(statement) %}
    {{ return("set local role " ~ target.role ~ "; " ~ statement if target.get("role") else statement) }}
{% endmacro %}


{#
    If two sessions create or replace the same thing at once, one fails, so they take an advisory lock.
    The timeout stops a reader's open transaction on a view from blocking a job for ever.
#}
{% macro postgres__shelflife_one_at_a_time(statement) %}
    {{ return(
        "select pg_advisory_xact_lock(hashtext('shelflife')); set local lock_timeout = '15s'; " ~ statement
    ) }}
{% endmacro %}


{% macro postgres__shelflife_create_schema_statement(home) %}
    {{ return("create schema if not exists " ~ home.include(database=false).render()) }}
{% endmacro %}


{# A block can catch an error but return nothing, so it leaves the error in a setting. #}
{% macro postgres__shelflife_query_error(select) %}
    {% set block %}
        begin
            execute {{ shelflife.literal("select 1 from (" ~ select ~ ") as asked limit 0") }};
            perform set_config('shelflife.error', '', false);
        exception
            when lock_not_available then perform set_config('shelflife.error', 'it is locked', false);
            when others then perform set_config('shelflife.error', sqlerrm, false);
        end
    {% endset %}
    {% set statements = "do " ~ shelflife.literal(block) ~ "; select current_setting('shelflife.error')" %}
    {% set error = shelflife.query(statements)[0][0] %}
    {% do shelflife.memory().lock_timeouts.update({"was_held_up": true} if error == "it is locked" else {}) %}
    {{ return(error or none) }}
{% endmacro %}


{% macro postgres__shelflife_failing_statement(literal) %}
    {{ return("do $$ begin raise exception using message = " ~ literal ~ "; end $$") }}
{% endmacro %}
