{#
    Run the calling block, and carry on if it raises: a hook that fails would stop a user's build.
    Prints "failed" if it raised, and otherwise nothing.

    Every catch is logged with its `purpose`, and the test suite fails on one that a test did not
    expect. `quietly` keeps the line to dbt's log file, for a caller that has another way to go on.
    The runner, which sets SHELFLIFE_SPACER, keeps no such file, so it is told of every catch.
    Neither dbt shows the error itself to Jinja.

    Jinja has no `try`, but each dbt has one undocumented test that forgives any error. On a dbt
    with neither, the block still runs, and its error goes through.
#}
{% macro attempt(purpose, hint="If the warehouse refused, dbt's log file says why.", quietly=false) %}
    {% set block, begun, ended = caller, [], [] %}

    {# dbt v2's `has_method` calls the method, and expects it to raise. #}
    {% if "has_method" is test %}
        {% set holder = {} %}
        {% call holder.update() %}
            {% do begun.append(true) %} {% do ended.append(block()) %}
            {% do exceptions.raise_compiler_error("the block has ended") %}
        {% endcall %}
        {% do holder is has_method("caller") %}
    {% endif %}

    {# dbt v1's `sequence` takes a loop's length, which runs its filter on the items that are left. #}
    {% for is_turn in (false, true) if not is_turn or not begun and ended.append(block()) %}
        {% do loop is sequence %}
    {% endfor %}

    {% if not ended %}
        {% do log("Shelflife could not " ~ purpose ~ ". " ~ hint, info=not quietly or execute and env_var("SHELFLIFE_SPACER", "") != "") %}
    {% endif %}
    {{ return("" if ended else "failed") }}
{% endmacro %}
