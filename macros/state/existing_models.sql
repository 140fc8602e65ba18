{#
    Before the first model, note which of this run's materialized views and incremental models are there
    already, and which of its views take the place of a table whose definition is not recorded.
#}
{% macro note_existing_models() %}
    {% set nodes, existing = shelflife.outline().nodes, shelflife.memory().existing_models %}
    {% for id in shelflife.to_be_built() if (
        nodes[id]["config"]["materialized"] in ("materialized_view", "incremental")
        or nodes[id]["config"]["materialized"] == "view"
        and not shelflife.recorded_definitions().get(shelflife.locate(nodes[id]["relation_name"])["key"], {}).get("kind")
    ) %}
        {% set relation = adapter.get_relation(nodes[id]["database"], nodes[id]["schema"], nodes[id]["alias"]) %}
        {% do existing.update({id: true} if relation and not relation.is_view else {}) %}
    {% endfor %}
{% endmacro %}


{#
    If a materialized view's indexes have changed, dbt reports success without refreshing it. Its
    message shows that, but a new view's also says `CREATE INDEX`, so the view must have existed.
#}
{% macro was_not_refreshed(result) %}
    {{ return(
        result.node.unique_id in shelflife.memory().existing_models
        and (result.message or "").startswith(("skip ", "CREATE INDEX", "DROP INDEX"))
    ) }}
{% endmacro %}
