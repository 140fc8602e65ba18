{#
    These assets and all that they read, as {id: parents}, each after its parents.

    The walk never goes behind the tables in `not_behind`. If `only_behind` is given, it goes behind
    no other table. With `building`, the ids that this run builds, it follows --defer.
#}
{% macro ancestry(ids, only_behind=none, not_behind={}, building=none) %}
    {% set defers = building is not none and shelflife.defers() %}
    {% set assets, parents = shelflife.lineage_assets(ids), {} %}

    {# Jinja has no `while`. Each pass takes one level, and a node may be met twice: here and deferred. `+ []` copies a list. #}
    {% set next_level = ids | list + [] %}
    {% for _ in [none] * (2 * shelflife.outline().nodes | length) %}
        {% if not next_level %} {% break %} {% endif %}
        {% set level = next_level + [] %}
        {% do next_level.clear() %}
        {% for id in level %}
            {% if id in parents %} {% continue %} {% endif %}
            {% set asset = assets[id] if id in assets else shelflife.lineage_asset(id) %}
            {% set ends_walk = asset["kind"] == "table" and (
                id in not_behind or only_behind is not none and id not in only_behind
            ) %}
            {% set read = [] if ends_walk else asset["parents"] %}
            {% set read = shelflife.all_as_resolved(read, building) if defers else read %}
            {% do parents.update({id: read}) %} {% do next_level.extend(read) %}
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
    {% set children_left, order = {}, [] %}
    {% for some in parents.values() %}
        {% for parent in some %}
            {% do children_left.update({parent: children_left[parent] + 1 if parent in children_left else 1}) %}
        {% endfor %}
    {% endfor %}
    {% set ready = parents | reject("in", children_left) | list %}
    {% for _ in parents %}
        {% if not ready %} {% break %} {% endif %}
        {% do order.append(ready.pop()) %}
        {% for parent in parents[order[-1]] %}
            {% if children_left[parent] == 1 %} {% do ready.append(parent) %}
            {% else %} {% do children_left.update({parent: children_left[parent] - 1}) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(order) }}
{% endmacro %}


{# These ids and all that read them in a graph of {id: parents}, as the keys of a dict. #}
{% macro with_descendants(ids, parents) %}
    {% set found = dict.fromkeys(ids) %}
    {% for id in shelflife.children_first(parents) | reverse %}
        {% do found.setdefault(id, none) if parents[id] | select("in", found) | list %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}
