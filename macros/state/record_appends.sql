{#
    A run that is killed records no build, though a model may have written its rows. One that only
    appends would then be built again too soon, and double them. So such a model gets a row with the
    outcome `started` as the run begins, which goes once its attempt is on record.
#}
{% macro record_appends() %}
    {% set nodes, rows = shelflife.outline().nodes, [] %}
    {% for id in shelflife.to_be_built() if nodes[id]["config"]["materialized"] == "incremental" %}
        {% set node = nodes[id] %}
        {% if (node["config"]["meta"] or {}).get("shelflife") and shelflife.loading_of(node) == "append" %}
            {% do rows.append({"asset_id": id, "relation_key": shelflife.locate(node["relation_name"])["key"]}) %}
        {% endif %}
    {% endfor %}
    {% if not rows %} {{ return(none) }} {% endif %}

    {% do shelflife.ensure_state() %}
    {% do shelflife.write_and_commit(
        shelflife.insert_into("builds", ["asset_id", "relation_key", "outcome", "invocation_id", "run_started_at"])
        ~ " select asset_id, relation_key, 'started', " ~ shelflife.literal(invocation_id) ~ ", "
        ~ shelflife.from_epoch_micros(shelflife.warehouse_times([run_started_at])[0])
        ~ " from (" ~ shelflife.rows(rows, {"asset_id": "varchar", "relation_key": "varchar"}) ~ ") as appends"
    ) %}
    {% do shelflife.memory("appends").update(are_started=true) %}
{% endmacro %}


{% macro forget_appends() %}
    {% do shelflife.alter(
        "delete from " ~ shelflife.state_relation("builds")
        ~ " where outcome = 'started' and invocation_id = " ~ shelflife.literal(invocation_id)
    ) %}
{% endmacro %}
