{#
    Work out what these tables hold, and add them to `tables` as {id: {built_at, holdings}}.

    `building` is {id: {started_at, built_at}} for what this run builds: those read their parents.
    Any other table has the holdings that were stored. `readings` are reused and added to.
#}
{% macro compute_holdings(ids, building, tables, readings, defers=true) %}
    {% set lineage = shelflife.lineage_to_compute(ids, building, tables, defers) %}
    {% do shelflife.take_readings(lineage, building, readings) %}
    {% set nodes, incremental = shelflife.outline().nodes, [] %}
    {% for id in lineage if id in building and id not in tables and nodes[id]["config"]["materialized"] == "incremental" %}
        {% do incremental.append(id) %}
    {% endfor %}
    {% set marks = shelflife.high_water_marks(incremental, readings) if incremental else {} %}
    {% do shelflife.propagate(lineage, building, tables, readings, marks) %}
{% endmacro %}


{# The ancestry of these, back to tables whose holdings are already in `tables`, or are stored and current. #}
{% macro lineage_to_compute(ids, building, tables, defers=true) %}
    {% set deferring = building if defers else none %}
    {% set near = shelflife.ancestry(ids, building, tables, deferring) %}
    {% set outdated = shelflife.outdated_tables(near, building, tables) %}
    {% if not outdated %} {{ return(near) }} {% endif %}

    {# One query finds all that are outdated further back, in place of a query for each level. #}
    {% set far = shelflife.ancestry(outdated, none, tables, deferring) %}
    {% set outdated = dict.fromkeys(shelflife.outdated_tables(far, building, tables)) %}
    {{ return(shelflife.ancestry(ids, dict(building, **outdated), tables, deferring)) }}
{% endmacro %}


{# The other tables in a lineage whose stored holdings are missing, or predate an edit that may change them. #}
{% macro outdated_tables(lineage, building, tables) %}
    {% set ids = shelflife.tables_among(lineage | reject("in", building) | reject("in", tables) | list) %}
    {% set stored, outdated = shelflife.stored_holdings(ids), [] %}
    {% for id in ids if not stored[id]["is_current"] %} {% do outdated.append(id) %} {% endfor %}
    {{ return(outdated) }}
{% endmacro %}


{#
    Carry holdings down a lineage, parents first. Each asset takes what is `incoming` from its parents,
    holds some of that, and has what is `outgoing` for its readers. Returns what each holds, by id.
#}
{% macro propagate(lineage, building, tables, readings, marks={}) %}
    {% set assets, nodes, held, outgoing = shelflife.lineage_assets(), shelflife.outline().nodes, {}, {} %}
    {% for id, parents in lineage.items() %}
        {% set asset, incoming, out = assets[id], [], outgoing.setdefault(id, []) %}
        {% for parent in parents %} {% do incoming.extend(outgoing[parent]) %} {% endfor %}
        {% do asset.update(named_tables=shelflife.named_as_built(nodes[id])) if id in building %}
        {% for origin in (shelflife.named_table_origins(asset) if asset["named_tables"] else []) %}
            {% do incoming.append(shelflife.new_holding(origin)) %}
        {% endfor %}

        {% if asset["kind"] == "table" %}
            {% if id not in tables and id in building %}
                {% set build = dict(building[id]) %}
                {% do build.update(holdings=shelflife.as_read(shelflife.decisive(incoming), build["started_at"])) %}
                {% do shelflife.note_progress(asset, build, marks[id]) if id in marks %}
                {% do tables.update({id: build}) %}
            {% elif id not in tables %}
                {% set stored = shelflife.stored_holdings([id])[id] %}
                {% do tables.update({id: stored if stored["is_current"] else shelflife.assumed_table(asset, stored, incoming)}) %}
            {% endif %}
            {% do held.update({id: tables[id]["holdings"]}) %}
            {% do out.extend(
                shelflife.unbuilt_table_holdings(asset, held[id]) if tables[id]["built_at"] is none
                else shelflife.passed_on(asset, held[id], tables[id]["built_at"])
            ) %}
        {% elif asset["kind"] not in ("source", "seed") %}
            {% set refresh = asset["kind"] == "dynamic_table" and shelflife.refresh_of(asset) %}
            {% do incoming.append(shelflife.new_holding(refresh.origin, readings[refresh.check.check_id])) if refresh %}
            {% do held.update({id: shelflife.decisive(incoming)}) %}
            {% do out.extend(shelflife.passed_on(asset, held[id])) %}
        {% endif %}

        {% for origin in asset["origins"] %}
            {% set reading = {} if origin["kind"] == "unchecked" else readings[asset["measured_checks"][origin["origin"]]["check_id"]] %}
            {% if origin.get("is_draft") and reading.get("problem") %}
                {% do out.append(shelflife.new_holding(dict(origin, kind="unchecked"))) %} {% continue %}
            {% endif %}
            {# `unmeasured_inputs` is the build clock on another team's table. Its `unbuilt_kind` reports that already. #}
            {% do out.append(shelflife.new_holding(origin, reading)) if reading.get("problem") != "unmeasured_inputs" %}
        {% endfor %}
    {% endfor %}
    {{ return(held) }}
{% endmacro %}


{#
    An outdated table. It keeps the holdings that were stored, under today's limits, and is assumed to
    be no fresher than what is `incoming` now, unless its code has gained an input since it was built.
    If it was never built, it gets one holding, which only shows that something behind it can age.
#}
{% macro assumed_table(asset, stored, incoming) %}
    {% if stored["built_at"] is none %}
        {{ return(dict(stored, holdings=incoming[:1])) }}
    {% endif %}

    {% set holdings, assumed = shelflife.under_current_limits(stored["holdings"]), [] %}
    {% set node, reads = shelflife.outline().nodes[asset["asset_id"]], shelflife.recorded_definitions().get(asset["relation_key"], {}).get("reads") %}
    {% set has_new_input = stored["holdings"] and reads and shelflife.nodes_read(node) | reject("in", fromjson(reads)) | list %}
    {% set known_origins = holdings | map(attribute="origin") | list %}
    {# That an input has moved on, or cannot be read today, says nothing of a build that read it. #}
    {% for holding in ([] if has_new_input else incoming) if not (
        stored["holdings"] and (holding["problem"] or holding["kind"] == "no_new_rows")
        or holding["origin"] in known_origins and holding["as_of"] > stored["built_at"]
    ) %}
        {% do assumed.append(holding) %}
    {% endfor %}
    {% do holdings.extend(shelflife.as_read(shelflife.decisive(assumed), stored["built_at"])) %}
    {{ return(dict(stored, holdings=shelflife.decisive(holdings))) }}
{% endmacro %}


{# What the readers of a table with no recorded build get in place of its holdings. #}
{% macro unbuilt_table_holdings(asset, holdings) %}
    {% set origin = shelflife.new_origin(asset, asset["unbuilt_kind"], asset["asset_id"]) %}
    {{ return(
        [shelflife.new_holding(origin)] if origin["kind"] == "unchecked"
        else [shelflife.new_holding(origin, {"problem": "never_built"})] if origin["kind"] == "build" and holdings
        else []
    ) }}
{% endmacro %}
