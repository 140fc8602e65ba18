{% macro exposure_columns() %}
    {% set names = ["exposure_id", "exposure_name", "exposure_type", "exposure_owner", "exposure_url", "upstream", "label"] %}
    {{ return(dict.fromkeys(names, "varchar")) }}
{% endmacro %}


{# A select of every exposure with its status. With no exposures it is empty, and does not read the verdict. #}
{% macro live_exposures(assets, exposures, now, parts) %}
    {% set columns = dict(shelflife.exposure_columns(), checked_at="datetime", **shelflife.exposure_status_columns()) %}
    {% do columns.pop("upstream") %}
    {% if not exposures %} {{ return(shelflife.union([], columns)) }} {% endif %}

    {% set dependencies, readers = shelflife.exposure_dependencies(assets, exposures) %}
    {% set statuses = shelflife.exposure_status(
        shelflife.row_parts(readers, shelflife.reader_columns(), parts, 200),
        shelflife.row_parts(dependencies, shelflife.dependency_columns(), parts),
        shelflife.blamed("select * from " ~ shelflife.state_relation("live")),
        now,
    ) %}
    {% set select %}
        select {{ shelflife.cast_to(columns, columns) }}
        from (select *, {{ now }} as checked_at from {{ shelflife.state_relation("exposures") }}) as exposures
        join ({{ statuses }}) as statuses using (exposure_id)
    {% endset %}
    {{ return(shelflife.tidy(select)) }}
{% endmacro %}


{# The same for the runner, with a slot for the verdicts. #}
{% macro exposures_plan(assets, exposures, slots) %}
    {% if not exposures %} {{ return(none) }} {% endif %}

    {% set dependencies, readers = shelflife.exposure_dependencies(assets, exposures) %}
    {{ return(shelflife.tidy(shelflife.exposure_status(
        shelflife.rows_of(readers, shelflife.reader_columns()),
        shelflife.rows_of(dependencies, shelflife.dependency_columns()),
        shelflife.rows_from_json(slots.rows, shelflife.input_verdict_columns()),
        slots.now,
    ))) }}
{% endmacro %}


{% macro reader_columns() %}
    {{ return({"exposure_id": "varchar", "upstream": "varchar", "behind": "varchar"}) }}
{% endmacro %}
