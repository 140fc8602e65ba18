{#
    A run that is killed records no build, though its models may have written rows. So each asset gets a
    `started` row as the run begins, which is deleted once its attempt is recorded. A leftover row lets
    a verdict name the run, and stops a rebuild from running an append-only model twice.
#}
{% macro record_starts() %}
    {% set nodes, rows = shelflife.outline().nodes, [] %}
    {% for id in shelflife.to_be_built() if nodes[id]["relation_name"] %}
        {% do rows.append({"asset_id": id, "relation_key": shelflife.locate(nodes[id]["relation_name"])["key"]}) %}
    {% endfor %}

    {% do shelflife.ensure_state() %}
    {% set started = shelflife.warehouse_times([run_started_at])[0] %}
    {% set time = modules.datetime.datetime.fromtimestamp(started | int // 1000000, modules.pytz.utc) %}
    {% set values = {
        "asset_id": "asset_id",
        "relation_key": "relation_key",
        "outcome": "'started'",
        "invocation_id": shelflife.literal(invocation_id),
        "run_started_at": shelflife.from_epoch_micros(started),
        "message": shelflife.literal("the dbt run that started at " ~ time.strftime("%Y-%m-%d %H:%M") ~ " UTC"),
    } %}
    {% for some in rows | batch(2000) %}
        {% do shelflife.write_and_commit(
            shelflife.insert_into("builds", values | list) ~ " select " ~ values.values() | join(", ")
            ~ " from (" ~ shelflife.rows(some, {"asset_id": "varchar", "relation_key": "varchar"}) ~ ") as starts"
        ) %}
    {% endfor %}
{% endmacro %}


{% macro forget_starts() %}
    {% do shelflife.alter(
        "delete from " ~ shelflife.state_relation("builds")
        ~ " where outcome = 'started' and invocation_id = " ~ shelflife.literal(invocation_id)
    ) %}
{% endmacro %}
