{# Every conversion names its zones, where a cast or a comparison would use the session's. #}
{% macro snowflake__shelflife_dialect() %}
    {{ return({
        "utc_now": "sysdate()",
        "zoned_to_utc": "convert_timezone('UTC', {0})::timestamp_ntz",
        "as_utc": "convert_timezone('UTC', {0})::timestamp_ntz",
        "utc_to_local": "convert_timezone('UTC', {1}, {0})",
        "local_to_utc": "convert_timezone({1}, 'UTC', {0})",
        "add_seconds": "dateadd(second, {1}, {0})",
        "micros_between": "datediff('microsecond', {0}, {1})",
        "days_between": "datediff('day', {0}, {1})",
        "from_epoch_micros": "to_timestamp_ntz(({0})::bigint, 6)",
        "iso_weekday": "dayofweekiso({0})",
        "plain_text": "collate(({0})::varchar, '')",
        "json_text": "{0}:{1}::varchar",
        "greatest": "greatest_ignore_nulls({0})",
        "least": "least_ignore_nulls({0})",
        "type_of": "regexp_substr(system$typeof({0}), '[A-Z_]+')",
        "has_type": "regexp_substr(system$typeof({0}), '[A-Z_]+') in ({1}, 'NULL')",
        "sorted_list": "nullif(listagg(distinct {0}, ',') within group (order by {0}), '')",
        "each_number": ", lateral flatten(input => array_generate_range({0}, {1})) as {2}",
        "each_item": ", lateral flatten(input => split({0}, ',')) as {1}",
    }) }}
{% endmacro %}
