{#
    Stored text names its lack of collation, where a new column would take the schema's.
    dbt v2's count of the rows that it wrote cannot be relied on.
#}
{% macro snowflake__shelflife_abilities() %}
    {{ return({
        "stored_text": "varchar collate ''",
        "unquoted_case": "upper",
        "escapes_with_backslash": true,
        "limits_listings": true,
        "last_altered": "last_altered",
        "dynamic_tables": "table({}.information_schema.dynamic_tables(result_limit => 10000))",
        "refreshes_materialized_views": true,
        "reports_rows_written": shelflife.is_dbt_v1(),
        "bills_time_awake": true,
        "type_kinds": {
            "zoned": "TIMESTAMP_L?TZ",
            "naive": "TIMESTAMP_NTZ",
            "date": "DATE",
            "number": "NUMBER|FLOAT",
            "text": "VARCHAR|TEXT",
        },
    }) }}
{% endmacro %}
