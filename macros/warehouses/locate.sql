{#
    A rendered relation's parts. `key` is its name as the catalog holds it; `database` and
    `schema` keep their quotes, for use in SQL.
#}
{% macro locate(relation) %}
    {% set known = shelflife.memory().located %}
    {% set text = relation | string %}
    {% if text not in known %} {% do known.update({text: shelflife.parts_of(text)}) %} {% endif %}
    {{ return(known[text]) }}
{% endmacro %}


{% macro parts_of(relation) %}
    {% set warehouse, names = shelflife.abilities(), [] %}
    {% set quote, is_upper = warehouse["quote"], warehouse["unquoted_case"] == "upper" %}
    {% set parts = modules.re.findall("{0}(?:[^{0}]|{0}{0})*{0}|[^.]+".format(quote), relation) %}
    {% for part in parts %}
        {% set name = part[1:-1].replace(quote ~ quote, quote) if part[0] == quote else part %}
        {% set folded = name.upper() if is_upper else name.lower() %}
        {% set is_kept = name != folded and name != part and not warehouse["ignores_case"] %}
        {% set name = name if is_kept and shelflife.quotes_keep_case() else folded %}
        {% set is_cut = warehouse["cuts_long_names"] and name | length * 4 > warehouse["longest_name"] %}
        {% do names.append(name.encode()[:warehouse["longest_name"]].decode(errors="ignore") if is_cut else name) %}
    {% endfor %}
    {{ return({
        "database": parts[0],
        "schema": parts[:-1] | join("."),
        "database_name": names[0],
        "schema_name": names[-2],
        "name": names[-1],
        "key": names | join("."),
    }) }}
{% endmacro %}


{# Whether a rendered relation is a name in the catalog. dbt-duckdb renders a file as its path, or as a call. #}
{% macro is_named(relation) %}
    {% set unquoted = modules.re.sub("{0}[^{0}]*{0}".format(shelflife.abilities()["quote"]), "", relation | string) %}
    {{ return("'" not in unquoted and "(" not in unquoted) }}
{% endmacro %}
