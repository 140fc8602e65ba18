{#
    Where SQL finds what each of these checks holds, at the moment that it is asked.

    A table holds what its last build recorded. Anything else holds what it reads: the tables and
    origins behind it, through other views. Those are its `suppliers`, and the rows of `reach`
    name them as spans of positions, with the limits on the way. `inputs` must be measured first.
#}
{% macro reach(checks, assets) %}
    {% set lineage = shelflife.ancestry(checks | map(attribute="asset_id") | list, []) %}
    {% set steps, read, suppliers, inputs, tables = shelflife.steps(), {}, [], [], [] %}
    {% for parents in lineage.values() if parents %}
        {% do read.update(dict.fromkeys(parents)) %}
    {% endfor %}

    {# Each is {(part, path_seconds, path_rules): spans}, by id. #}
    {% set own, inside, passed = {}, {}, {} %}
    {% for id, parents in lineage.items() %}
        {% set step, position = steps[id], assets[id]["lineage_position"] %}
        {% set here = [(position, position)] %}
        {% set supplier = {"lineage_position": position, "relation_key": step["relation_key"]} %}
        {% set refresh = step["kind"] == "dynamic_table" and shelflife.refresh_of(step) %}

        {% if id in read and step["origins"] %}
            {% do own.update({id: {("origin", 0, ""): here} }) %}
            {% do inputs.extend(step["measured"].values()) %}
            {% for origin in step["origins"] %}
                {% do suppliers.append(dict(origin, part="origin", **supplier)) %}
            {% endfor %}
        {% endif %}
        {% if step["kind"] == "table" %}
            {% do inside.update({id: {("holdings", 0, ""): here} }) %}
            {% do tables.append(id) %}
            {% do suppliers.append(dict(
                supplier, part="holdings", input_name=step["name"], kind=step["if_unbuilt"], own_seconds=0, own_rule=""
            )) %}
        {% elif refresh or step["unmeasured"] %}
            {% do inside.update({id: {("inner", 0, ""): here} }) %}
            {% do inputs.extend([refresh.check] if refresh else []) %}
            {% for origin in ([refresh.origin] if refresh else []) + shelflife.named_origins(step) %}
                {% do suppliers.append(dict(origin, part="inner", **supplier)) %}
            {% endfor %}
        {% endif %}

        {% if id in read and step["kind"] not in ("source", "seed") %}
            {% set all = [inside.get(id)] %}
            {% for parent in parents %}
                {% do all.extend([own.get(parent), passed.get(parent)]) %}
            {% endfor %}
            {% do passed.update({id: shelflife.joined_reach(all, step["limits"])}) %}
        {% endif %}
    {% endfor %}

    {% set rows = [] %}
    {% for check in checks %}
        {% set id = check["asset_id"] %}
        {% set direct, by_via = [inside.get(id)], [] %}
        {% for parent in lineage[id] %}
            {% do direct.append(own.get(parent)) %}
            {% if steps[parent]["kind"] == "table" %} {% do direct.append(passed.get(parent)) %}
            {% else %} {% do by_via.append((steps[parent]["name"], passed.get(parent))) %}
            {% endif %}
        {% endfor %}
        {% set direct = shelflife.joined_reach(direct, []) if lineage[id] else direct[0] %}
        {% for via, reach in by_via + [(none, direct)] if reach %}
            {% for (part, seconds, rules), spans in reach.items() %}
                {% do rows.append({
                    "check_id": check["check_id"],
                    "part": part,
                    "path_seconds": seconds,
                    "path_rules": rules,
                    "via_name": via,
                    "is_own": check["asset_kind"] == "table",
                    "upstream": spans | map("join", "-") | join(","),
                }) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {{ return({"reach": rows, "suppliers": suppliers, "inputs": inputs, "tables": tables}) }}
{% endmacro %}


{# Several reaches as one, after a step with these limits. #}
{% macro joined_reach(reaches, limits) %}
    {% set joined = {} %}
    {% for reach in reaches if reach %}
        {% for (part, seconds, rules), spans in reach.items() %}
            {% for limit, rule in limits or [(0, "")] %}
                {% set path_rules = shelflife.with_rule(rules, rule) if rule else rules %}
                {% set key = (part, [seconds, limit] | max, path_rules) %}
                {% do joined.setdefault(key, []).extend(spans) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {{ return(shelflife.merged(joined)) }}
{% endmacro %}


{% macro reach_columns() %}
    {{ return({
        "check_id": "varchar",
        "part": "varchar",
        "path_seconds": "bigint",
        "path_rules": "varchar",
        "via_name": "varchar",
        "is_own": "boolean",
        "upstream": "varchar",
    }) }}
{% endmacro %}


{% macro supplier_columns() %}
    {{ return({
        "lineage_position": "bigint",
        "part": "varchar",
        "relation_key": "varchar",
        "kind": "varchar",
        "input_name": "varchar",
        "origin": "varchar",
        "own_seconds": "bigint",
        "own_rule": "varchar",
    }) }}
{% endmacro %}
