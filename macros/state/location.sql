{#
    The schema of the public views. With `deferred`, that of the environment deferred to, with the
    prefix of its tables as the identifier, or none.
#}
{% macro views_home(deferred=false) %}
    {% set view = graph.nodes.get("model.shelflife.freshness_status") if execute else none %}
    {% set home = (view or {}).get("defer_relation") if deferred else view or target %}
    {% if not home %} {{ return(none) }}
    {% elif view and not deferred and shelflife.is_redirected(view) %}
        {% set place = shelflife.locate(view.relation_name) %}
        {% set home = {"database": place.database_name, "schema": place.schema_name} %}
    {% endif %}
    {% set prefix = shelflife.prefix_for(home, is_ours=false) if deferred else none %}
    {{ return(api.Relation.create(database=home.database, schema=home.schema, identifier=prefix)) }}
{% endmacro %}


{#
    The schema of the stored tables and the internal views: that of the public views, unless those
    are another environment's. Whoever builds a public view, it reads what stands beside it.
#}
{% macro state_home(deferred=false) %}
    {% if deferred or not execute or (model or {}).get("resource_type") == "model" %}
        {{ return(shelflife.views_home(deferred)) }}
    {% endif %}
    {{ return(shelflife.environment().home) }}
{% endmacro %}


{# A table or internal view. The project's name keeps two projects in one schema apart. #}
{% macro state_relation(name, home=none) %}
    {% set home = home or shelflife.state_home() %}
    {{ return(home.without_identifier().render() ~ "." ~ (home.identifier or shelflife.state_prefix()) ~ name) }}
{% endmacro %}


{% macro state_prefix() %}
    {% set known = shelflife.memory().table_prefix %}
    {% if not known %}
        {% set view = graph.nodes.get("model.shelflife.freshness_status") if execute else none %}
        {% do known.update(prefix=shelflife.prefix_for(view, is_ours=true)) %}
    {% endif %}
    {{ return(known.prefix) }}
{% endmacro %}


{#
    Environments can share a schema and differ by alias. So where freshness_status has an alias,
    the prefix follows it, unless the history under the plain prefix is of these very models.
#}
{% macro prefix_for(view, is_ours) %}
    {% set plain = shelflife.prefix_of(project_name) %}
    {% if not view or view.alias | lower == "freshness_status" %} {{ return(plain) }} {% endif %}

    {% set own = shelflife.prefix_of(project_name ~ "_" ~ local_md5(view.alias)[:6]) %}
    {% set schema = api.Relation.create(database=view.database, schema=view.schema).render() %}
    {% set builds = "select * from " ~ schema ~ "." ~ plain ~ "builds" %}
    {% if shelflife.query_error(builds) or not shelflife.query_error("select * from " ~ schema ~ "." ~ own ~ "ledger") %}
        {{ return(own) }}
    {% endif %}
    {% for id, key in (shelflife.usual_relations(builds) if is_ours else []) %}
        {% if key != shelflife.locate(shelflife.outline().nodes[id].relation_name or key).key %}
            {{ return(own) }}
        {% endif %}
    {% endfor %}
    {{ return(plain) }}
{% endmacro %}


{# It leaves room for the longest name of ours, which has 21 letters. #}
{% macro prefix_of(name) %}
    {% set name, room = name | lower, shelflife.abilities().longest_name - 34 %}
    {{ return("shelflife__" ~ (name if name | length <= room else name[:room - 8] ~ local_md5(name)[:8]) ~ "__") }}
{% endmacro %}
