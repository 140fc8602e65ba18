{# Probes go in small batches, since DuckDB spends most of its time and memory on planning them. #}
{% macro duckdb__shelflife_abilities() %}
    {{ return({
        "ignores_case": true,
        "admits_one_process": true,
        "drops_only_empty_schemas": true,
        "probe_batch_bytes": 15000,
        "reports_rows_written": false,
        "type_kinds": {
            "zoned": "TIMESTAMP(TZ.*| WITH TIME ZONE)",
            "naive": "TIMESTAMP(_.*)?",
            "date": "DATE",
            "number": "U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DECIMAL.*|DOUBLE|FLOAT",
            "text": "VARCHAR",
        },
    }) }}
{% endmacro %}
