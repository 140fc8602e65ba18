{#
    The tables and files that a model's SQL names with no ref() or source(), so that dbt knows of no edge.
    A pattern finds the names, and the warehouse says which are tables and not CTEs or columns.
    Its own catalog is left out, since that is never stale.
#}
{% macro named_tables(node) %}
    {% set known, id, tables = shelflife.memory().named_tables, node["unique_id"], [] %}
    {% if id in known %} {{ return(known[id]) }}
    {% elif node.get("language") == "python" or not node.get("raw_code") or shelflife.opts_out(node) %}
        {{ return([]) }}
    {% endif %}

    {% for name in shelflife.names_after_from(node["raw_code"]) if not shelflife.is_catalog(name) %}
        {% do tables.append(
            ("a table that its Jinja names" if not node["depends_on"]["nodes"] else none) if name == "__jinja__"
            else (name.replace("__jinja__", "*") if "." in name else none) if "__jinja__" in name
            else ("a file" if name.lower().startswith("read_") else none) if name.endswith("(")
            else name if shelflife.is_selectable(name)
            else none
        ) %}
    {% endfor %}
    {% do known.update({id: tables | select | unique | list}) %}
    {{ return(known[id]) }}
{% endmacro %}


{% macro is_catalog(name) %}
    {{ return(modules.re.search("(?i)\\b(?:information_schema|pg_catalog)\\b", name)) }}
{% endmacro %}


{% macro is_selectable(name) %}
    {% set known = shelflife.memory().selectable %}
    {% if name not in known %}
        {% do known.update({name: shelflife.query_error("select 1 as bound from " ~ name) in (none, "it is locked")}) %}
    {% endif %}
    {{ return(known[name]) }}
{% endmacro %}


{# What follows each `from` and `join`, but for refs, CTEs and subqueries. A call ends in `(`. #}
{% macro names_after_from(code) %}
    {% set re, sql = modules.re, shelflife.bare_sql(code) %}
    {% set part = '(?:"[^",\\n]+"|[\\w$]+)' %}
    {% set name = part ~ "(?:[.]" ~ part ~ ")*" %}
    {% set listed = "(?i)\\b(?:from|join)\\b[\\s(]*(?:" ~ name ~ "(?:\\s+(?:as\\s+)?" ~ part ~ ")?\\s*,\\s*)*" ~ name ~ "[(]?" %}
    {% set cte = '(?i)\\b\\w+(?="?\\s*(?:[(][^()]*[)]\\s*)?\\bas\\s*(?:not\\s+)?(?:materialized\\s*)?[(])' %}
    {% set no_tables = re.findall(cte, sql) | map("lower") | list + ["select", "with", "values", "lateral", "dual"] %}

    {% set names = [] %}
    {% for items in re.findall(listed, sql) %}
        {% for item in items[4:].split(",") %}
            {% set found = re.search(name ~ "[(]?", item).group(0) %}
            {% do names.extend([] if found.endswith("__ref__") or found.strip('"') | lower in no_tables else [found]) %}
        {% endfor %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}


{#
    A model's code with no comment, no text, and no `from` that is part of an expression.
    __ref__ stands for Jinja that gives a node's relation, and __jinja__ for any other.
#}
{% macro bare_sql(code) %}
    {% set stages = [code.replace("/*", " /*")] %}
    {% for pattern, replacement in (
        ("(?s)[{]#.*?#[}]|[{]%.*?%[}]", " "),
        ("[{][{][^}]*\\b(?:(?:ref|source)\\s*[(]|this\\b(?![.](?:schema|database)))[^}]*[}][}]", "__ref__"),
        ("(?s)[{][{].*?[}][}]", "__jinja__"),
        ("(?i)\\b(?:from|join)\\s+'[^'\\n]*[.](?:csv|parquet|json)[^'\\n]*'", " from read_file("),
        ("(?s)(\"[^\"\\n]*\")|'[^']*'|/[*].*?[*]/|--[^\\n]*", "\\1"),
        ("(?i)\\b(?:(?:extract|trim|substring|overlay)\\s*[(][^()]*?|distinct\\s+)\\bfrom\\b", " "),
        ("(?i)[(]\\s*(?:select|with|values|__jinja__(?![.]))\\b", "() "),
    ) %}
        {% do stages.append(modules.re.sub(pattern, replacement, stages[-1])) %}
    {% endfor %}
    {{ return(stages[-1]) }}
{% endmacro %}
