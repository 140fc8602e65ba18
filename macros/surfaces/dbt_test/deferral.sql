{# Whether this run may take what it does not build from another environment. dbt v2 always may. #}
{% macro defers() %}
    {{ return(flags.WHICH != "run-operation" and invocation_args_dict.get("defer") or false) }}
{% endmacro %}


{# The id of the asset that dbt reads for a node: under --defer it may be another environment's. #}
{% macro as_resolved(id, building) %}
    {% if id in building or not shelflife.defers() %} {{ return(id) }} {% endif %}
    {# dbt v2 may add defer_relation after the outline was made. #}
    {% set node = graph.nodes.get(id) or {} %}
    {% set is_deferred = node.get("defer_relation") and (
        invocation_args_dict.get("favor_state")
        or shelflife.is_redirected(node)
        or not adapter.get_relation(node.database, node.schema, node.alias)
    ) %}
    {{ return("deferred " ~ id if is_deferred else id) }}
{% endmacro %}


{# Whether dbt v2 has deferred a node: it then changes its database, schema and alias, but not its relation_name. #}
{% macro is_redirected(node) %}
    {% set there = node.get("defer_relation") %}
    {{ return(there and there.relation_name != node.relation_name and (
        (there.database, there.schema, there.alias) == (node.database, node.schema, node.alias)
    )) }}
{% endmacro %}


{% macro all_as_resolved(ids, building) %}
    {% set resolved = [] %}
    {% for id in ids %} {% do resolved.append(shelflife.as_resolved(id, building)) %} {% endfor %}
    {{ return(resolved) }}
{% endmacro %}


{# The ids of these nodes in the environment deferred to, which has the same sources. #}
{% macro deferred_ids(ids) %}
    {% set deferred = [] %}
    {% for id in ids %}
        {% do deferred.append(id if id.startswith("source.") else "deferred " ~ id) %}
    {% endfor %}
    {{ return(deferred) }}
{% endmacro %}


{# Whether there is an environment deferred to, whose record of builds this role cannot read. #}
{% macro defers_blindly() %}
    {% if not shelflife.defers() %} {{ return(false) }} {% endif %}
    {% set home = shelflife.state_home(deferred=true) %}
    {{ return(not (home and shelflife.stored_format(home))) }}
{% endmacro %}
