{#
    Run the calling block, and carry on if it raises. Then it prints "failed", and logs `purpose`, if
    given, as something that Shelflife could not do.

    Jinja has no `try`, but each engine has one test that forgives any error. On an engine with
    neither, the block still runs, and its error goes through.
#}
{% macro attempt(purpose=none, hint=none) %}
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

    {% if purpose and not ended %}
        {% do log("Shelflife could not " ~ purpose ~ ". " ~ (hint or "If the warehouse refused, dbt's log file says why."), info=true) %}
    {% endif %}
    {{ return("" if ended else "failed") }}
{% endmacro %}
