{#
    Work out what these tables hold, and add them to `tables` as {built_at, holds}.

    `building` is {id: {started_at, built_at}} for what this run builds: those read their parents.
    Any other table holds what its last build recorded. `readings` are kept and added to.
#}
{% macro settle_tables(ids, building, tables, readings, defers=true) %}
    {% set lineage = shelflife.lineage_to_settle(ids, building, tables, defers) %}
    {% do shelflife.take_readings(lineage, building, readings) %}
    {% set nodes, incremental = shelflife.outline().nodes, [] %}
    {% for id in lineage if id in building and id not in tables and nodes[id]["config"]["materialized"] == "incremental" %}
        {% do incremental.append(id) %}
    {% endfor %}
    {% do shelflife.take_marks(incremental, readings) if incremental %}
    {% do shelflife.flow(lineage, building, tables, readings) %}
{% endmacro %}


{# The steps between these and the tables whose holds are known. #}
{% macro lineage_to_settle(ids, building, tables, defers=true) %}
    {% set deferring = building if defers else none %}
    {% set near = shelflife.ancestry(ids, building, tables, deferring) %}
    {% set unknown = shelflife.unknown_tables(near, building, tables) %}
    {% if not unknown %} {{ return(near) }} {% endif %}

    {% set far = shelflife.ancestry(unknown, none, tables, deferring) %}
    {% set opened = dict.fromkeys(shelflife.unknown_tables(far, building, tables)) %}
    {{ return(shelflife.ancestry(ids, dict(building, **opened), tables, deferring)) }}
{% endmacro %}


{# The tables in a lineage whose record does not say what they hold under today's declarations. #}
{% macro unknown_tables(lineage, building, tables) %}
    {% set others = lineage | reject("in", building) | reject("in", tables) | list %}
    {% set ids, unknown = shelflife.tables_among(others), [] %}
    {% set records = shelflife.records(ids) %}
    {% for id in ids if not records[id]["is_current"] %} {% do unknown.append(id) %} {% endfor %}
    {{ return(unknown) }}
{% endmacro %}


{# Carry holds down a lineage. Returns those in each step. #}
{% macro flow(lineage, building, tables, readings) %}
    {% set steps, records, marks = shelflife.steps(), shelflife.memory().records, shelflife.memory().marks %}
    {% set nodes, offers, inside = shelflife.outline().nodes, {}, {} %}
    {% for id, parents in lineage.items() %}
        {% set step, arriving, offer = steps[id], [], [] %}
        {% for parent in parents %} {% do arriving.extend(offers[parent]) %} {% endfor %}
        {% do step.update(unmeasured=shelflife.named_as_built(nodes[id])) if id in building %}
        {% if step["unmeasured"] %}
            {% do arriving.extend(shelflife.unmeasured_holds(shelflife.named_origins(step))) %}
        {% endif %}

        {% if step["kind"] == "table" %}
            {% if id in tables %}
            {% elif id in building %}
                {% set build = dict(building[id]) %}
                {% do build.update(holds=shelflife.as_read(shelflife.decisive(arriving), build["started_at"])) %}
                {% do shelflife.note_progress(step, build, marks[id]) if marks.get(id) %}
                {% do tables.update({id: build}) %}
            {% else %}
                {% do tables.update({id: shelflife.as_recorded(step, records[id], arriving)}) %}
            {% endif %}
            {% do inside.update({id: tables[id]["holds"]}) %}
            {% do offer.extend(shelflife.offer_of_table(step, tables[id])) %}
        {% elif step["kind"] not in ("source", "seed") %}
            {% set refresh = step["kind"] == "dynamic_table" and shelflife.refresh_of(step) %}
            {% do arriving.extend([shelflife.new_hold(refresh.origin, readings[refresh.check.check_id])] if refresh else []) %}
            {% do inside.update({id: shelflife.decisive(arriving)}) %}
            {% do offer.extend(shelflife.passed_on(step, inside[id])) %}
        {% endif %}

        {% for origin in step["origins"] %}
            {% set reading = origin["kind"] != "unchecked" and readings[step["measured"][origin["origin"]]["check_id"]] %}
            {# The build clock cannot read a table that another team builds. `if_unbuilt` stands for it. #}
            {% do offer.extend(
                shelflife.unmeasured_holds([origin]) if not reading
                else [] if reading.get("problem") == "unmeasured_inputs"
                else [shelflife.new_hold(origin, reading)]
            ) %}
        {% endfor %}
        {% do offers.update({id: offer}) %}
    {% endfor %}
    {{ return(inside) }}
{% endmacro %}


{#
    A table that this run does not build. Where its record is silent, or was made under other
    declarations, it is assumed to be no fresher than what is `arriving` from its inputs now,
    unless it is known to have read other inputs than those.
#}
{% macro as_recorded(step, record, arriving) %}
    {% if record["is_current"] %} {{ return(record) }}
    {% elif record["built_at"] is none %} {{ return(dict(record, holds=arriving[:1])) }}
    {% endif %}

    {% set holds, bounds = shelflife.under_present_limits(record["holds"]), [] %}
    {% set node, form = shelflife.outline().nodes[step["asset_id"]], shelflife.recorded_forms().get(step["relation_key"], {}) %}
    {% set is_rewired = record["holds"] and form.get("reads") and shelflife.nodes_read(node) | reject("in", fromjson(form["reads"])) | list %}
    {% set read = holds | map(attribute="origin") | list %}
    {# That an input has moved on, or cannot be read today, says nothing of a build that read it. #}
    {% for hold in ([] if is_rewired else arriving) if not (
        record["holds"] and (hold["problem"] or hold["kind"] == "no_new_rows")
        or hold["origin"] in read and hold["as_of"] > record["built_at"]
    ) %}
        {% do bounds.append(hold) %}
    {% endfor %}
    {% do holds.extend(shelflife.as_read(shelflife.decisive(bounds), record["built_at"])) %}
    {{ return(dict(record, holds=shelflife.decisive(holds))) }}
{% endmacro %}


{# What a table's readers get. With no recorded build, what it holds is of unknown age. #}
{% macro offer_of_table(step, table) %}
    {% if table["built_at"] is not none %}
        {{ return(shelflife.passed_on(step, table["holds"], table["built_at"])) }}
    {% endif %}
    {% set origin = {
        "kind": step["if_unbuilt"],
        "input_id": step["asset_id"],
        "input_name": step["name"],
        "origin": step["asset_id"],
        "own_seconds": 0,
        "own_rule": "",
    } %}
    {{ return(
        shelflife.unmeasured_holds([origin]) if origin["kind"] == "unchecked"
        else [shelflife.new_hold(origin, {"problem": "never_built"})] if origin["kind"] == "build" and table["holds"]
        else []
    ) }}
{% endmacro %}
