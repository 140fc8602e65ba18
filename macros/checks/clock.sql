{#
    The clocks. `reads` is a table's rows, or a listing of a whole database. `label` and `says` describe
    the clock to users. `key` is its part of a check's id, where that is not its name.
#}
{% macro clocks() %}
    {{ return({
        "column": {"reads": "rows", "label": "newest value", "says": "the newest value of {}"},
        "dlt": {
            "reads": "rows",
            "label": "last load",
            "says": "the newest value of {} over completed dlt loads",
            "says_with_no_column": "the last completed dlt load that wrote the table",
        },
        "lineage": {
            "reads": "listing",
            "label": "what it was built from",
            "says": "the oldest data that it holds from its inputs, or its own last build",
            "key": "build",
        },
        "build": {"reads": "listing", "label": "last build", "says": "when dbt last built it"},
        "dynamic_table": {
            "reads": "listing",
            "label": "last refresh",
            "says": "the data timestamp of its last refresh",
        },
        "last_altered": {
            "reads": "listing",
            "label": "last altered",
            "says": "when Snowflake last saw it altered",
        },
    }) }}
{% endmacro %}


{# The probe of a clock that reads rows, on a table that has been surveyed. #}
{% macro rows_probe(table) %}
    {{ return(shelflife.dlt_probe(table) if table.check.clock == "dlt" else shelflife.column_probe(table)) }}
{% endmacro %}


{# The probe of a clock that reads a listing, for its checks in one database. #}
{% macro listing_probe(clock, checks, database, builds) %}
    {{ return(
        shelflife.dynamic_table_probe(checks, database) if clock == "dynamic_table"
        else shelflife.last_altered_probe(checks, database) if clock == "last_altered"
        else shelflife.build_probe(checks, database, builds)
    ) }}
{% endmacro %}


{#
    Which clock a declaration means on this asset, with a `refusal` if it cannot be read there.
    One that names no column takes what dbt's own freshness check would measure, filter included.
#}
{% macro clock(declared, asset, kind, where) %}
    {% if kind == "exposure" %}
        {% set refusal = shelflife.refusal_on_exposure(declared, asset, where) %}
        {{ return({"clock": "lineage", "refusal": refusal} if refusal else {"clock": "lineage"}) }}
    {% endif %}
    {% set found = {"clock": "column" if declared.test == "fresh" else declared.test[:-6]} %}

    {% if declared.get("column_name") or found.clock == "dynamic_table" or found.clock == "dlt" and kind != "source" %}
    {% elif declared.get("loaded_at_query") %}
        {% do found.update(loaded_at_query=declared.loaded_at_query) %}
    {% elif kind != "source" %}
        {% do found.update(clock=declared.get("clock") or ("build" if kind == "seed" else "lineage")) %}
    {% elif asset.get("loaded_at_query") %}
        {% do found.update(loaded_at_query=asset.loaded_at_query) %}
    {% elif asset.get("loaded_at_field") %}
        {% do found.update(column_name=asset.loaded_at_field, where=where or (asset.get("freshness") or {}).get("filter")) %}
    {% elif declared.get("adopted_from") == "freshness" %}
        {% do found.update(clock="last_altered") %}
    {% endif %}

    {% set has_no_value = found.clock == "column" and found | length == 1 and "column_name" not in declared %}
    {% if has_no_value or kind == "source" and "clock" in declared %}
        {% do found.update(refusal=(
            "dbt does not build a source, so give the test a column_name or the source a loaded_at_field"
        )) %}
    {% elif kind == "source" and declared.get("reference_data") %}
        {% do found.update(refusal=(
            "nothing is behind a source, so move reference_data to the check of a model that reads it"
        )) %}
    {% elif found.clock == "dlt" and "loaded_at_query" in found %}
        {% do found.update(refusal=(
            "dlt_fresh cannot tie a loaded_at_query to loads, so give the test a column_name, or use shelflife.fresh"
        )) %}
    {% elif kind == "ephemeral" and found.clock != "lineage" %}
        {% do found.update(refusal=(
            "an ephemeral model leaves nothing to measure, so use shelflife.fresh with only a limit,"
            " or check a table upstream or downstream of it"
        )) %}
    {% elif kind == "dynamic_table" and found.clock == "build" %}
        {% do found.update(refusal=(
            "a dynamic table refreshes without dbt,"
            " so use shelflife.dynamic_table_fresh or give a column_name"
        )) %}
    {% elif kind == "seed" and found.clock == "lineage" %}
        {% do found.update(clock="build", refusal="a seed has no inputs, so leave `clock` out") %}
    {% elif declared.get("group_by") and (found.clock in ("build", "lineage") or "loaded_at_query" in found) %}
        {% do found.update(refusal="group_by needs a column_name") %}
    {% elif where and "loaded_at_query" in found and declared.get("adopted_from") != "freshness" %}
        {% do found.update(refusal=(
            "`where` cannot filter a loaded_at_query, so give the test a column_name"
        )) %}
    {% endif %}
    {{ return(found) }}
{% endmacro %}
