{#
    The code may have changed since a model was built. So each build records the model's definition:
    its `kind`, and what it `reads`, as {key: name}. A key is a `node_key`, or "named " and the name
    of a table that the SQL reads with no ref() or source().
#}
{% macro definition_in_code(node) %}
    {% set reads = shelflife.nodes_read(node) %}
    {% for name in shelflife.named_as_built(node) %}
        {% do reads.update({"named " ~ name: name}) %}
    {% endfor %}
    {# --sample writes the end of its window into a view, which then takes no more rows than a table does. #}
    {% set is_frozen = node["config"]["materialized"] == "view" and shelflife.time_options()["is_sample"] %}
    {{ return({"kind": "table" if is_frozen else shelflife.asset_kind(node), "reads": reads}) }}
{% endmacro %}


{# The `reads` that dbt knows of. An ephemeral model is part of its reader, so what it reads is listed in its place. #}
{% macro nodes_read(node) %}
    {% set nodes, reads, known = shelflife.outline().nodes, {}, shelflife.memory().reads_by_parent %}
    {% for id in node["depends_on"].get("nodes") or [] if id in nodes %}
        {% if id not in known %}
            {% do known.update({id: (
                shelflife.nodes_read(nodes[id]) if nodes[id]["config"]["materialized"] == "ephemeral"
                else {shelflife.node_key(nodes[id]): shelflife.asset_name(nodes[id])}
            )}) %}
        {% endif %}
        {% do reads.update(known[id]) %}
    {% endfor %}
    {{ return(reads) }}
{% endmacro %}


{# A digest of the node's relation, which a rename in YAML leaves alone. #}
{% macro node_key(node) %}
    {% set relation = node["relation_name"] %}
    {{ return(local_md5(relation.replace(shelflife.abilities().quote, "") | lower if relation else node["unique_id"])[:12]) }}
{% endmacro %}


{# By relation key: {kind, reads, progress} of its last build. The last two are JSON, and an older format has none. #}
{% macro recorded_definitions() %}
    {% set known = shelflife.memory().definitions %}
    {% if known %} {{ return(known["recorded"]) }} {% endif %}

    {% set definitions, replaced_at = {}, "case when outcome in ('success', 'empty') then attempted_at end" %}
    {% set select %}
        select
            relation_key,
            {% for column in ("built_as", "built_from", "progress") %}
                {{ shelflife.max_by("coalesce(" ~ column ~ ", '')", replaced_at) }} as {{ column }},
            {% endfor %}
            {{ shelflife.max_by("outcome", replaced_at) }} as last_outcome
        from ({{ shelflife.stored_here_or_deferred("builds") }}) as builds
        group by relation_key
    {% endset %}
    {% for key, kind, reads, progress, outcome in shelflife.query(select) %}
        {# A view that --empty left shows none of what it reads, like a table that was never built. #}
        {% do definitions.update({key: {"kind": "table" if outcome == "empty" else kind, "reads": reads, "progress": progress} }) %}
    {% endfor %}
    {% do known.update(recorded=definitions) %}
    {{ return(definitions) }}
{% endmacro %}


{# The kind of a model whose definition is not recorded. The warehouse tells whether a view is still a table. #}
{% macro kind_in_warehouse(node) %}
    {% set is_view = node["config"]["materialized"] == "view" %}
    {% set relation = is_view and adapter.get_relation(node["database"], node["schema"], node["alias"]) %}
    {{ return("table" if relation and relation.is_table else shelflife.asset_kind(node)) }}
{% endmacro %}


{# The names among some `reads` that were found in a model's SQL, unless it now opts out. #}
{% macro named_tables_among(reads, node) %}
    {% set names = [] %}
    {% for key, name in reads | dictsort if key.startswith("named ") %}
        {% do names.append(name) %}
    {% endfor %}
    {{ return([] if names and shelflife.opts_out(node) else names) }}
{% endmacro %}


{#
    (parents, names) for a view that was built with these `reads`: the nodes among them, and the names
    of the rest. A node that today's code puts downstream of the view would make a cycle, so it is only named.
#}
{% macro inputs_as_built(node, reads) %}
    {% set names, keys = shelflife.named_tables_among(reads, node), [] %}
    {% for key in reads | sort if not key.startswith("named ") %}
        {% do keys.append(key) %}
    {% endfor %}
    {% if keys == shelflife.nodes_read(node) | sort %}
        {{ return((node["depends_on"]["nodes"], names)) }}
    {% endif %}

    {% set ids, downstream, parents = shelflife.ids_by_key(), shelflife.with_descendants([node["unique_id"]], shelflife.all_parents()), [] %}
    {% for key in keys %}
        {% do parents.append(ids[key]) if key in ids and ids[key] not in downstream else names.append(reads[key]) %}
    {% endfor %}
    {{ return((parents, names)) }}
{% endmacro %}


{# Each node's id by its key. Where several share a table, the last with a check wins, or else the first, and sources come first. #}
{% macro ids_by_key() %}
    {% set ids = shelflife.memory().ids_by_key %}
    {% for id, node in ([] if ids else shelflife.outline().nodes.items()) %}
        {% set key = shelflife.node_key(node) %}
        {% do ids.update({key: id} if key not in ids or shelflife.checks_of(id) else {}) %}
    {% endfor %}
    {{ return(ids) }}
{% endmacro %}


{# Whether a model that has just been built is known to have had another definition before. #}
{% macro definition_changed(node, definition, recorded) %}
    {% if not recorded.get("kind") %}
        {{ return(
            node["config"]["materialized"] == "view" and node["unique_id"] in shelflife.memory().existing_models
            or shelflife.memory().named_by_jinja.get(node["unique_id"])
        ) }}
    {% endif %}
    {{ return(recorded["kind"] != definition["kind"] or recorded["reads"] and fromjson(recorded["reads"]) | sort != definition["reads"] | sort) }}
{% endmacro %}


{# The views and the runner's plan are written from the definitions, so both are out of date once one has changed. #}
{% macro note_changed_definition() %}
    {% do shelflife.alter(
        "update " ~ shelflife.state_relation("ledger") ~ " set reformed_by = '" ~ invocation_id ~ "',"
        ~ " views_digest = case when views_digest is not null then '' end"
    ) %}
{% endmacro %}


{# A select that finds a row once a later run has changed a definition. The runner then compiles a new plan. #}
{% macro changed_definition_select() %}
    {% set ledger = "(" ~ shelflife.stored("ledger") ~ ") as ledger" %}
    {% set last = shelflife.query("select max(reformed_by) from " ~ ledger)[0][0] or "" %}
    {{ return("select 1 from " ~ ledger ~ " where reformed_by != " ~ shelflife.literal(last)) }}
{% endmacro %}
