{#
    The code may have changed since a model was built. So each build records the model's form:
    its `kind`, and what it `reads`, as {key: name}. The key of a node is a digest of its relation,
    which a rename in YAML leaves alone. Any other key is of a table that no node stands for.
#}
{% macro form_in_code(node) %}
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
                else {shelflife.key_of(nodes[id]): shelflife.asset_name(nodes[id])}
            )}) %}
        {% endif %}
        {% do reads.update(known[id]) %}
    {% endfor %}
    {{ return(reads) }}
{% endmacro %}


{% macro key_of(node) %}
    {% set relation = node["relation_name"] %}
    {{ return(local_md5(relation.replace('"', "") | lower if relation else node["unique_id"])[:12]) }}
{% endmacro %}


{# By relation key: {kind, reads, progress} of its last build. The last two are JSON, and an older format has none. #}
{% macro recorded_forms() %}
    {% set known = shelflife.memory().forms %}
    {% if known %} {{ return(known["recorded"]) }} {% endif %}

    {% set forms, replaced = {}, "case when outcome in ('success', 'empty') then attempted_at end" %}
    {% set select %}
        select
            relation_key,
            {% for column in ("built_as", "built_from", "progress") %}
                {{ shelflife.max_by("coalesce(" ~ column ~ ", '')", replaced) }} as {{ column }},
            {% endfor %}
            {{ shelflife.max_by("outcome", replaced) }} as last_outcome
        from ({{ shelflife.stored_here_or_deferred("builds") }}) as builds
        group by relation_key
    {% endset %}
    {% for key, kind, reads, progress, outcome in shelflife.query(select) %}
        {# A view that --empty left shows none of what it reads, like a table that was never built. #}
        {% do forms.update({key: {"kind": "table" if outcome == "empty" else kind, "reads": reads, "progress": progress} }) %}
    {% endfor %}
    {% do known.update(recorded=forms) %}
    {{ return(forms) }}
{% endmacro %}


{# The kind of a model whose form is not recorded. The warehouse tells whether a view is still a table. #}
{% macro standing_kind(node) %}
    {% set is_view = node["config"]["materialized"] == "view" %}
    {% set relation = is_view and adapter.get_relation(node["database"], node["schema"], node["alias"]) %}
    {{ return("table" if relation and relation.is_table else shelflife.asset_kind(node)) }}
{% endmacro %}


{# The names among some `reads` that were found in a model's SQL, unless it now opts out. #}
{% macro names_among(reads, node) %}
    {% set names = [] %}
    {% for key, name in reads | dictsort if key.startswith("named ") %}
        {% do names.append(name) %}
    {% endfor %}
    {{ return([] if names and shelflife.opts_out(node) else names) }}
{% endmacro %}


{#
    (parents, names) for a view that was built with these `reads`: the nodes among them, and the names
    of the rest. A node that today's code puts after the view would make a cycle, so it is named too.
#}
{% macro standing_inputs(node, reads) %}
    {% set names, keys = shelflife.names_among(reads, node), [] %}
    {% for key in reads | sort if not key.startswith("named ") %}
        {% do keys.append(key) %}
    {% endfor %}
    {% if keys == shelflife.nodes_read(node) | sort %}
        {{ return((node["depends_on"]["nodes"], names)) }}
    {% endif %}

    {% set ids, after, parents = shelflife.ids_by_key(), shelflife.descendants(node["unique_id"]), [] %}
    {% for key in keys %}
        {% do parents.append(ids[key]) if key in ids and ids[key] not in after else names.append(reads[key]) %}
    {% endfor %}
    {{ return((parents, names)) }}
{% endmacro %}


{# Of several nodes on one table the first stands for it, and sources come first, unless a later one has a check. #}
{% macro ids_by_key() %}
    {% set ids = shelflife.memory().ids_by_key %}
    {% for id, node in ([] if ids else shelflife.outline().nodes.items()) %}
        {% set key = shelflife.key_of(node) %}
        {% do ids.update({key: id} if key not in ids or shelflife.checks_of(id) else {}) %}
    {% endfor %}
    {{ return(ids) }}
{% endmacro %}


{# A node and all that depend on it in today's code, as the keys of a dict. #}
{% macro descendants(id) %}
    {% set found, parents = {id: none}, shelflife.all_parents() %}
    {% for other in shelflife.children_first(parents) | reverse %}
        {% do found.setdefault(other, none) if parents[other] | select("in", found) | list %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# Whether a model that has just been built is known to have had another form than this before. #}
{% macro stood_otherwise(node, form, recorded) %}
    {% if not recorded.get("kind") %}
        {{ return(
            node["config"]["materialized"] == "view" and node["unique_id"] in shelflife.memory().existing_models
            or shelflife.memory().named_by_jinja.get(node["unique_id"])
        ) }}
    {% endif %}
    {{ return(recorded["kind"] != form["kind"] or recorded["reads"] and fromjson(recorded["reads"]) | sort != form["reads"] | sort) }}
{% endmacro %}


{# The views and the runner's plan follow the forms, so both are out of date once one has changed. #}
{% macro note_reform() %}
    {% do shelflife.alter(
        "update " ~ shelflife.state_relation("ledger") ~ " set reformed_by = '" ~ invocation_id ~ "',"
        ~ " views_digest = case when views_digest is not null then '' end"
    ) %}
{% endmacro %}


{# A select that finds a row once that has happened again. #}
{% macro reform_tripwire() %}
    {% set ledger = "(" ~ shelflife.stored("ledger") ~ ") as ledger" %}
    {% set last = shelflife.query("select max(reformed_by) from " ~ ledger)[0][0] or "" %}
    {{ return("select 1 from " ~ ledger ~ " where reformed_by != " ~ shelflife.literal(last)) }}
{% endmacro %}
