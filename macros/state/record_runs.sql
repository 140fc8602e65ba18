{# Record that this run has started, and what it means to build. #}
{% macro take_lease() %}
    {% set nodes, rows = shelflife.outline().nodes, [] %}
    {% for ids in shelflife.to_be_built() | batch(2000) %}
        {% set assets = {} %}
        {% for id in ids if nodes[id]["relation_name"] %}
            {% do assets.update({id: shelflife.locate(nodes[id]["relation_name"])["key"]}) %}
        {% endfor %}
        {% do rows.append(assets) if assets %}
    {% endfor %}
    {% if not rows %} {{ return(none) }} {% endif %}

    {% do shelflife.ensure_state() %}
    {% set now, login = shelflife.now(for_storage=true), shelflife.abilities().login %}
    {% for assets in rows %}
        {% set values = {
            "invocation_id": shelflife.literal(invocation_id),
            "assets": shelflife.literal(tojson(assets)),
            "is_rebuild": "true" if shelflife.is_rebuild() else "false",
            "state": "'building'",
            "started_at": now,
            "seen_at": now,
            "recorded_at": shelflife.utc_now(),
        } %}
        {% do values.update(login) %}
        {% do shelflife.write_and_commit(
            shelflife.insert_into("dbt_runs", values | list) ~ " select " ~ values.values() | join(", ")
        ) %}
        {% do shelflife.memory().leased_models.update(assets) %}
    {% endfor %}
{% endmacro %}


{# Whether Shelflife asked for this run. #}
{% macro is_rebuild() %} {{ return(env_var("SHELFLIFE_SELECT", "") != "") }} {% endmacro %}


{# Renew this run's own lease, and say what it is doing. #}
{% macro record_state(state, reason=none) %}
    {% do shelflife.write_and_commit(
        "update " ~ shelflife.state_relation("dbt_runs")
        ~ " set state = '" ~ state ~ "', reason = " ~ (shelflife.literal(reason) if reason else "null")
        ~ ", seen_at = " ~ shelflife.now(for_storage=true)
        ~ " where invocation_id = " ~ shelflife.literal(invocation_id)
    ) %}
{% endmacro %}


{# End this run. Where no runner clears away the runs that were killed, they go after a week. #}
{% macro record_end() %}
    {% call shelflife.attempt("record that this run has ended") %}
        {% do shelflife.write_and_commit(
            shelflife.forget_run(invocation_id)
            ~ " or seen_at < " ~ shelflife.add_seconds(shelflife.now(for_storage=true), -7 * 86400)
        ) %}
    {% endcall %}
    {% do shelflife.memory().leased_models.clear() %}
{% endmacro %}
