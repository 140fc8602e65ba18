{#
    These steps and those that they read, as {id: parents}, each after its parents.

    The walk ends at sources and seeds, and at tables that are `settled` or, if `opened`
    is given, not in it. With `building`, the ids that this run builds, it follows --defer.
#}
{% macro ancestry(ids, opened=none, settled={}, building=none) %}
    {% set defers = building is not none and shelflife.defers() %}
    {% set steps, parents = shelflife.steps(ids), {} %}

    {# A level at a time. Each node can be met here, and once more where it is deferred. #}
    {% set level = ids | list + [] %}
    {% for _ in [none] * (2 * shelflife.outline().nodes | length) %}
        {% if not level %} {% break %} {% endif %}
        {% set met = level + [] %}
        {% do level.clear() %}
        {% for id in met %}
            {% if id in parents %} {% continue %} {% endif %}
            {% set step = steps[id] if id in steps else shelflife.step(id) %}
            {% set is_closed = step["kind"] == "table" and (
                id in settled or opened is not none and id not in opened
            ) %}
            {% set read = [] if is_closed else step["parents"] %}
            {% set read = shelflife.all_as_resolved(read, building) if defers else read %}
            {% do parents.update({id: read}) %} {% do level.extend(read) %}
        {% endfor %}
    {% endfor %}

    {% set ordered = {} %}
    {% for id in shelflife.children_first(parents) | reverse %}
        {% do ordered.update({id: parents[id]}) %}
    {% endfor %}
    {{ return(ordered) }}
{% endmacro %}


{#
    The keys of {id: parents}, each after all of its children.
    It goes depth first, so that ancestors stay side by side.
#}
{% macro children_first(parents) %}
    {% set waiting, order = {}, [] %}
    {% for some in parents.values() %}
        {% for parent in some %}
            {% do waiting.update({parent: waiting[parent] + 1 if parent in waiting else 1}) %}
        {% endfor %}
    {% endfor %}
    {% set ready = parents | reject("in", waiting) | list %}
    {% for _ in parents %}
        {% if not ready %} {% break %} {% endif %}
        {% do order.append(ready.pop()) %}
        {% for parent in parents[order[-1]] %}
            {% if waiting[parent] == 1 %} {% do ready.append(parent) %}
            {% else %} {% do waiting.update({parent: waiting[parent] - 1}) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(order) }}
{% endmacro %}
