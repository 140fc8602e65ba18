{#
    The named tables of a model that this run has built. Where its code shows none, its Jinja may
    still have written some, as Snowplow's macros do with `api.Relation.create`. Only the compiled
    SQL shows those, and dbt v2 does not give that.
#}
{% macro named_as_built(node) %}
    {% set id, known, in_code = node["unique_id"], shelflife.memory().named_by_jinja, shelflife.named_tables(node) %}
    {% set other_jinja = "[{][{](?![-\\s]*(?:ref|source|config)\\s*[(])" %}
    {% if in_code or node.get("language") == "python" or not modules.re.search(other_jinja, node.get("raw_code") or "") %}
        {{ return(in_code) }}
    {% endif %}
    {% do known.update({} if id in known else {id: shelflife.named_in_compiled_sql(id)}) %}
    {{ return(known[id]) }}
{% endmacro %}


{# The tables, named with their schema, that are neither the model nor what it or its ephemeral models refer to. #}
{% macro named_in_compiled_sql(id) %}
    {% set compiled, nodes = shelflife.compiled_model(id), shelflife.outline().nodes %}
    {% if not compiled %} {{ return([]) }} {% endif %}

    {% set expected = [nodes[id]["relation_name"]] %}
    {% for part in [id] + compiled.ephemeral | select("in", nodes) | list %}
        {% if shelflife.opts_out(nodes[part]) or shelflife.named_tables(nodes[part]) %}
            {{ return([]) }}
        {% endif %}
        {% for parent in shelflife.parents_of(nodes[part]) %}
            {% do expected.extend([nodes[parent]["relation_name"], (nodes[parent].get("defer_relation") or {}).get("relation_name")]) %}
        {% endfor %}
    {% endfor %}

    {% set re, tables = modules.re, [] %}
    {% set expected = (expected | select | join(" ")).replace('"', "") %}
    {% for name in shelflife.names_after_from(compiled.sql) | unique if "." in name and not name.endswith("(") %}
        {% set parts = name.replace('"', "").split(".") %}
        {% set is_expected = re.search("(?i)(?<!\\w)" ~ re.escape(parts[-2:] | join(".")) ~ "(?!\\w)", expected) %}
        {% if not (is_expected or shelflife.is_catalog(name)) and shelflife.is_selectable(name) %}
            {% do tables.append(parts[-2:] | join(".")) %}
        {% endif %}
    {% endfor %}
    {{ return(tables | unique | list) }}
{% endmacro %}
