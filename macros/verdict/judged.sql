{#
    The verdicts on these checks, measured by these probes, as one select.
    `extra` columns come along from the checks.
#}
{% macro judged(checks, probes, now, extra={}, explained=true) %}
    {% set features = shelflife.features(checks) %}
    {% set rules = dict(shelflife.columns("rules", features), **extra) %}
    {% set subjects = shelflife.subjects(shelflife.rows_of(checks, rules), probes, features) %}
    {{ return(shelflife.tidy(shelflife.verdict(subjects, features, now, explained))) }}
{% endmacro %}


{# A select of checks, each beside its readings. #}
{% macro subjects(checks, probes, features) %}
    {% set readings, by_shape, padded = shelflife.columns("readings", features), {}, [] %}
    {% for probe in probes %}
        {% do by_shape.setdefault((probe.columns | join(" "), probe.get("around")), []).append(probe.get("bare") or probe.sql) %}
    {% endfor %}
    {# Without `distinct`, DuckDB sets up the whole verdict again for each branch of the union. #}
    {% for (shape, around), selects in by_shape.items() %}
        {% set union = selects | join("\nunion all ") %}
        {% set union = "select distinct * from (\n" ~ union ~ "\n) as probes" if selects | length > 1 else union %}
        {% do padded.append(
            "select check_id as measured_id, " ~ shelflife.padded(readings, shape.split())
            ~ "\nfrom (\n" ~ (around or "<probes>").replace("<probes>", union) ~ "\n) as probes"
        ) %}
    {% endfor %}

    select checks.*, {{ readings | join(", ") }}
    from ({{ checks }}) as checks
    left join ({{ padded | join("\nunion all\n") }}) as readings on check_id = measured_id
{% endmacro %}


{# Dicts as a select of these columns, without the entries that no column names. #}
{% macro rows_of(dicts, columns) %}
    {% set rows = [] %}
    {% for each in dicts %}
        {% do rows.append(dict(each | items | selectattr(0, "in", columns) | rejectattr(1, "none"))) %}
    {% endfor %}
    {{ return(shelflife.rows(rows, columns)) }}
{% endmacro %}


{# The entries of a check that `columns` name and that have a value. #}
{% macro only(columns, check) %}
    {{ return(dict(check | items | selectattr(0, "in", columns) | rejectattr(1, "none"))) }}
{% endmacro %}
