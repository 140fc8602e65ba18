{#
    Run the calling block on batches of items. It prints an error, or nothing. A batch that fails is
    halved until the item at fault stands alone, and that goes into `faults` with its error.
#}
{% macro in_halves(items, size, faults) %}
    {% set pending = items | batch(size) | map("list") | reverse | list %}
    {% for _ in [none] * (2 * items | length) %}
        {% if not pending %} {% break %} {% endif %}
        {% set some = pending.pop() %}
        {% set error = caller(some) | trim %}
        {% do shelflife.end_failed_transaction() if error == "failed" %}
        {% if error and some | length == 1 %} {% do faults.append((some[0], error)) %}
        {% elif error %} {% do pending.extend(some | slice(2) | map("list") | reverse) %}
        {% endif %}
    {% endfor %}
    {{ return("") }}
{% endmacro %}
