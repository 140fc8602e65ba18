{#
    Without `collate ''`, a new column would take the schema's default collation. Snowflake answers
    `select 1`, and any cached query, without a warehouse. dbt v2's count of rows written is unreliable.
#}
{% macro snowflake__shelflife_abilities() %}
    {{ return({
        "stored_text": "varchar collate ''",
        "unquoted_case": "upper",
        "escapes_with_backslash": true,
        "limits_listings": true,
        "needs_warehouse": "select random() as drawn from table(generator(rowcount => 1))",
        "login": {"user_name": "current_user()", "session_id": "current_session()"},
        "session_config": "snowflake_warehouse",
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
