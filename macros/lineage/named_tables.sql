{#
    The tables and files that a model's SQL names with no ref() or source(), so that dbt knows of no edge.
    A pattern finds the names, and the warehouse says which are tables and not CTEs or columns.
#}
{% macro named_tables(node) %}
    {% if node.get("language") == "python" or not node.get("raw_code") or shelflife.opts_out(node) %}
        {{ return([]) }}
    {% endif %}

    {% set known, tables = shelflife.memory("named tables"), [] %}
    {% for name in shelflife.names_after_from(node["raw_code"]) %}
        {% if name == "JINJA" %}
            {% do tables.extend([] if node["depends_on"]["nodes"] else ["a table that its Jinja names"]) %}
            {% elif "JINJA" in name %} {% do tables.extend([name.replace("JINJA", "*")] if "." in name else []) %}
        {% elif name.endswith("(") %}
            {% do tables.extend(["a file"] if name.startswith("read_") else []) %}
        {% else %}
            {% do known.update({} if name in known else {name: not shelflife.query_error("select 1 as bound from " ~ name)}) %}
            {% do tables.extend([name] if known[name] else []) %}
        {% endif %}
    {% endfor %}
    {{ return(tables | unique | list) }}
{% endmacro %}


{# What follows each `from` and `join`, but for refs and CTEs. JINJA stands for any other Jinja, and a call ends in `(`. #}
{% macro names_after_from(code) %}
    {% set re, stages = modules.re, [code] %}
    {% for pattern, replacement in (
        ("(?s)[{]#.*?#[}]|[{]%.*?%[}]", " "),
        ("[{][{][^}]*\\b(?:(?:ref|source)\\s*[(]|this\\b(?![.](?:schema|database)))[^}]*[}][}]", "REF"),
        ("(?s)[{][{].*?[}][}]", "JINJA"),
        ("(?i)\\b(?:from|join)\\s+'[^'\\n]*[.](?:csv|parquet|json)[^'\\n]*'", " from read_file("),
        ("(?s)'[^']*'|/[*].*?[*]/|--[^\\n]*", " "),
        ("(?i)\\b(?:(?:extract|trim|substring|overlay)\\s*[(][^()]*?|distinct\\s+)\\bfrom\\b", " "),
    ) %}
        {% do stages.append(re.sub(pattern, replacement, stages[-1])) %}
    {% endfor %}

    {% set sql, part = stages[-1], '(?:"[^",\\n]+"|[\\w$]+)' %}
    {% set name = part ~ "(?:[.]" ~ part ~ ")*" %}
    {% set listed = "(?i)\\b(?:from|join)[\\s(]+(?:" ~ name ~ "(?:\\s+(?:as\\s+)?\\w+)?\\s*,\\s*)*" ~ name ~ "[(]?" %}
    {% set others = re.findall("(?i)\\b\\w+(?=\"?\\s+as\\s*[(])", sql) | map("lower") | list + ["select", "with", "values", "lateral", "dual"] %}

    {% set names = [] %}
    {% for items in re.findall(listed, re.sub("(?i)[(]\\s*(?:select|with|values)\\b", "() ", sql)) %}
        {% for item in items[4:].split(",") %}
            {% set found = re.search(name ~ "[(]?", item).group(0) %}
            {% do names.extend([] if found.endswith("REF") or found.strip('"') | lower in others else [found]) %}
        {% endfor %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}
