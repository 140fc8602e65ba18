{#
    The ids of the assets and exposures that one of dbt's selectors names, such as `marts,tag:finance+`.
    It is none for a wildcard, `@`, or a method such as `state:`, which only dbt can resolve.
#}
{% macro named_by(selector) %}
    {% set everything = shelflife.outline().nodes %}
    {% if selector in shelflife.folder_test_selectors() %}
        {{ return(everything | list) }}
    {% endif %}

    {# In an intersection, these only say which kind of test to run, and a folder check is of that kind. #}
    {% set kinds, parts = ("tag:shelflife", "resource_type:test", "test_type:data", "test_type:singular"), [] %}
    {% for part in selector.split(",") if part not in kinds %}
        {% set ids = shelflife.named_by_part(part) %}
        {% if ids is none %} {{ return(none) }} {% endif %}
        {% do parts.append(dict.fromkeys(parts[-1] | select("in", ids) | list) if parts else ids) %}
    {% endfor %}
    {{ return((parts[-1] if parts else everything) | list) }}
{% endmacro %}


{# The same for a selector with no comma, as a dict's keys. #}
{% macro named_by_part(selector) %}
    {% set re = modules.re %}
    {% set bare = re.sub("^[0-9]*[+]|[+][0-9]*$", "", selector) %}
    {% set value = bare.split(":", 1)[-1] %}
    {% set method = (
        bare.split(":")[0] if ":" in bare
        else "path" if "/" in bare
        else "file" if value.split(".")[-1] in ("sql", "py", "csv")
        else "fqn"
    ) %}
    {% if method in ("test_type", "test_name", "unit_test") and bare == selector %}
        {{ return({}) }}
    {% endif %}
    {% if method not in ("fqn", "path", "file", "tag", "package", "source", "exposure", "resource_type")
        or re.search("[*?@\\[\\\\]", bare) %}
        {{ return(none) }}
    {% endif %}

    {% set found = shelflife.ids_by_value(method).get(re.sub("^[.]/|/+$", "", value), []) %}
    {% set named = dict.fromkeys(found) %}
    {% for pattern, direction in (("^[0-9]*[+]", "parents"), ("[+][0-9]*$", "children")) %}
        {% for operator in re.findall(pattern, selector) %}
            {% do named.update(shelflife.relatives(found, direction, operator.replace("+", ""))) %}
        {% endfor %}
    {% endfor %}
    {{ return(named) }}
{% endmacro %}


{# For one of dbt's selection methods: the ids that each value selects. #}
{% macro ids_by_value(method) %}
    {% set index = shelflife.memory().ids_by_selector.setdefault(method, {}) %}
    {% for id, node in ({} if index else shelflife.outline().nodes).items() %}
        {% for value in shelflife.values_that_select(node, method) %}
            {% do index.setdefault(value, []).append(id) %}
        {% endfor %}
    {% endfor %}
    {{ return(index) }}
{% endmacro %}


{% macro values_that_select(node, method) %}
    {% set kind, package, fqn = node["resource_type"], node["package_name"], node["fqn"] %}
    {% set path = (node.get("original_file_path") or "").replace("\\", "/").split("/") %}
    {% set values = [] %}
    {% if method == "fqn" and kind != "source" %}
        {% do values.extend(
            [fqn[-2], fqn[-2:] | join("."), fqn[-2:] | join("_")] if node.get("version") is not none else fqn[-1:]
        ) %}
        {% for depth in range(1, fqn | length + 1) %}
            {% do values.extend([fqn[:depth] | join("."), fqn[1:depth] | join(".")]) %}
        {% endfor %}
    {% elif method == "path" and package == project_name %}
        {% do values.append((node.get("patch_path") or "").split("://")[-1]) %}
        {% for depth in range(1, path | length + 1) %}
            {% do values.append(path[:depth] | join("/")) %}
        {% endfor %}
    {% elif method == "file" %}
        {% do values.extend([path[-1], modules.re.sub("[.][^.]*$", "", path[-1])]) %}
    {% elif method == "source" and kind == "source" %}
        {% set name = node["source_name"] ~ "." ~ node["name"] %}
        {% do values.extend([node["source_name"], name, package ~ "." ~ name]) %}
    {% elif method == "exposure" and kind == "exposure" %}
        {% do values.extend([node["alias"], package ~ "." ~ node["alias"]]) %}
    {% elif method == "tag" %} {% do values.extend(node.get("tags") or []) %}
    {% elif method == "package" %}
        {% do values.extend([package, "this" if package == project_name else ""]) %}
    {% elif method == "resource_type" %} {% do values.append(kind) %}
    {% endif %}
    {{ return(values | select | list) }}
{% endmacro %}


{# These ids with their `parents` or `children`, as a dict's keys. With no `depth`, theirs too, to the end. #}
{% macro relatives(ids, direction, depth) %}
    {% set edges = shelflife.memory().edges %}
    {% if not edges %}
        {% do edges.update(parents=shelflife.all_parents(), children={}) %}
        {% for id, parents in edges["parents"].items() %}
            {% for parent in parents %}
                {% do edges["children"].setdefault(parent, []).append(id) %}
            {% endfor %}
        {% endfor %}
    {% endif %}

    {% set found, generations = dict.fromkeys(ids), [ids] %}
    {% for _ in range(depth | int if depth else edges["parents"] | length) %}
        {% set next = [] %}
        {% for id in generations[-1] %}
            {% for other in edges[direction].get(id, []) if other not in found %}
                {% do found.update({other: none}) %} {% do next.append(other) %}
            {% endfor %}
        {% endfor %}
        {% if not next %} {% break %} {% endif %}
        {% do generations.append(next) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}
