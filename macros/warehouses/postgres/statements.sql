{#
    A model waits for a load that has locked its input. So do the reading of that input and the
    tests among the models, or the load would fail a build that it only used to delay.
    Once a table has stayed locked, finding out which it is must not wait as long at every step.
    Compiling a verdict to machine code takes far longer than running it.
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


{# After the commit, its limit and its locks end with it. #}
{% macro postgres__shelflife_briefly(select) %}
    {{ return("commit; " ~ shelflife.postgres__shelflife_as_dbts_role("set local statement_timeout = '1s'; " ~ select)) }}
{% endmacro %}


{# dbt rolls its `set role` back before the hooks. The user's own hooks go on as the login. #}
{% macro postgres__shelflife_as_dbts_role(statement) %}
    {{ return("set local role " ~ target.role ~ "; " ~ statement if target.get("role") else statement) }}
{% endmacro %}


{#
    Two sessions that create or replace the same thing at once make one of them fail.
    A reader's open transaction on a view must not hold a job up for good.
#}
{% macro postgres__shelflife_one_at_a_time(statement) %}
    {{ return(
        "select pg_advisory_xact_lock(hashtext('shelflife')); set local lock_timeout = '15s'; " ~ statement
    ) }}
{% endmacro %}


{# It is not dropped, since views may read it. #}
{% macro postgres__shelflife_copy_table(original, copy) %}
    {{ return(
        "create table if not exists {1} (like {0}); delete from {1}; insert into {1} select * from {0}".format(original, copy)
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


{# The planner merges no select that has an offset into the one around it. #}
{% macro postgres__shelflife_computed_once() %} {{ return("offset 0") }} {% endmacro %}


{% macro postgres__shelflife_failing_statement(literal) %}
    {{ return("do $$ begin raise exception using message = " ~ literal ~ "; end $$") }}
{% endmacro %}
