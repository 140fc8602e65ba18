{#
    The probes for the runner's plan. What many have in common is sent once, as a `shape`: the columns,
    the select that goes `around` a union of them, and that select `padded` with other shapes' columns.
#}
{% macro shaped(probes) %}
    {% set types, wanted, numbers, slim = shelflife.columns("readings"), {}, {}, [] %}
    {% for probe in probes %}
        {% set shape = (probe.columns | join(" "), probe.get("around") or "<probes>") %}
        {% do slim.append({
            "checks": probe.checks,
            "inputs": probe.get("inputs"),
            "shape": numbers.setdefault(shape, numbers | length),
            "sql": probe.get("bare") or probe.sql,
        }) %}
    {% endfor %}
    {% for columns, around in numbers %}
        {% for name in columns.split() %}
            {% do wanted.update({name: types.get(name, "varchar")}) %}
        {% endfor %}
    {% endfor %}

    {% set shapes = [] %}
    {% for columns, around in numbers %}
        {% do shapes.append({
            "columns": columns.split(),
            "around": around,
            "padded": "select " ~ shelflife.padded(wanted, columns.split()) ~ "\nfrom (\n" ~ around ~ "\n) as probes",
        }) %}
    {% endfor %}
    {{ return({"probes": slim, "shapes": shapes}) }}
{% endmacro %}
