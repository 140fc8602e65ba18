{#
    Before the first model, note which of this run's materialized views and incremental models are there
    already, and which of its views take the place of a table whose form is not recorded.
#}
{% macro note_existing_models() %}
    {% set nodes, existing = shelflife.outline().nodes, shelflife.memory().existing_models %}
    {% for id in shelflife.to_be_built() if (
        nodes[id]["config"]["materialized"] in ("materialized_view", "incremental")
        or nodes[id]["config"]["materialized"] == "view"
        and not shelflife.recorded_forms().get(shelflife.locate(nodes[id]["relation_name"])["key"], {}).get("kind")
    ) %}
        {% set relation = adapter.get_relation(nodes[id]["database"], nodes[id]["schema"], nodes[id]["alias"]) %}
        {% do existing.update({id: true} if relation and not relation.is_view else {}) %}
    {% endfor %}
{% endmacro %}


{#
    When the indexes of a materialized view have changed, dbt alters or ignores them, refreshes nothing,
    and reports success. Its message tells, but creating the view also ends in `CREATE INDEX`.
#}
{% macro was_not_refreshed(result) %}
    {{ return(
        result.node.unique_id in shelflife.memory().existing_models
        and (result.message or "").startswith(("skip ", "CREATE INDEX", "DROP INDEX"))
    ) }}
{% endmacro %}
