{# The column clock: the newest value in the table, or in each of its groups. #}
{% macro column_probe(table) %}
    {% set check = table.check %}
    {% set bare = none if check.get("group_by") else shelflife.bare_probe(table) %}
    {% if bare %} {{ return(shelflife.with_remarks(bare, table)) }} {% endif %}

    {% set measures = dict(
        shelflife.newest(table.value, table.type),
        type_holds=shelflife.type_holds(table.value, table.type),
    ) %}
    {% set selected = [] %}
    {% for name, measure in measures.items() %}
        {% do selected.append(measure ~ " as " ~ name) %}
    {% endfor %}
    {% set scan = selected | join(", ") ~ " from " ~ table.rows %}

    {% if check.get("group_by") %}
        {% set probe = shelflife.grouped_probe(
            check,
            measures | list,
            "select " ~ shelflife.group_key(check) ~ " as group_key, " ~ scan ~ " group by 1",
        ) %}
    {% else %}
        {% set probe = {
            "checks": [check.check_id],
            "columns": ["check_id"] + measures | list,
            "sql": "select " ~ shelflife.literal(check.check_id) ~ " as check_id, " ~ scan,
        } %}
    {% endif %}
    {{ return(shelflife.with_remarks(probe, table)) }}
{% endmacro %}


{#
    The probe of a whole table's timestamp or date, or none for any other type. Planning is most of
    its cost, so it also comes in two parts: a union of `bare` selects needs only one `around` it.
#}
{% macro bare_probe(table) %}
    {% set known = shelflife.memory().bare_probes %}
    {% if table.type not in known %}
        {% do known.update({table.type: shelflife.bare_template(table.type)}) %}
    {% endif %}
    {% set template, id = known[table.type], table.check.check_id %}
    {% if not template %} {{ return(none) }} {% endif %}

    {% set bare = (
        "select " ~ shelflife.literal(id) ~ " as check_id, "
        ~ template.measures.replace("<value>", table.value) ~ " from " ~ table.rows
    ) %}
    {{ return({
        "checks": [id],
        "columns": template.columns,
        "sql": template.around.replace("<probes>", bare),
        "bare": bare,
        "around": template.around,
    }) }}
{% endmacro %}


{% macro bare_template(type) %}
    {% set time = shelflife.newest_time("<value>", shelflife.kind_of(type)) %}
    {% if not time %} {{ return(none) }} {% endif %}

    {% set readings = shelflife.in_calendar(time.name, "newest", time.type) %}
    {{ return({
        "measures": time.sql ~ " as newest, " ~ shelflife.type_holds("<value>", type) ~ " as type_holds",
        "columns": ["check_id"] + readings | list + ["type_holds"],
        "around": (
            "select check_id, " ~ readings.items() | map("reverse") | map("join", " as ") | join(", ")
            ~ ", type_holds\nfrom (\n<probes>\n) as measured"
        ),
    }) }}
{% endmacro %}
