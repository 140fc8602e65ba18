{% macro duckdb__shelflife_dialect() %}
    {{ return({
        "as_utc": "make_timestamp((extract(epoch from {0}) * 1000000)::bigint)",
        "add_seconds": "({0} + to_seconds({1}))",
        "micros_between": "datediff('microsecond', {0}, {1})",
        "from_epoch_micros": "make_timestamp(({0})::bigint)",
        "matches": "regexp_full_match({0}, '{1}')",
        "each_number": "cross join unnest(range({0}, {1})) as {2}(value)",
    }) }}
{% endmacro %}
