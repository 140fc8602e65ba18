{# Every conversion names its zones, where a cast or a comparison would use the session's. #}
{% macro snowflake__shelflife_utc_now() %} {{ return("sysdate()") }} {% endmacro %}


{% macro snowflake__shelflife_zoned_to_utc(time) %}
    {{ return("convert_timezone('UTC', " ~ time ~ ")::timestamp_ntz") }}
{% endmacro %}


{% macro snowflake__shelflife_utc_to_local(time, zone) %}
    {{ return("convert_timezone('UTC', " ~ zone ~ ", " ~ time ~ ")") }}
{% endmacro %}


{% macro snowflake__shelflife_local_to_utc(time, zone) %}
    {{ return("convert_timezone(" ~ zone ~ ", 'UTC', " ~ time ~ ")") }}
{% endmacro %}


{% macro snowflake__shelflife_add_seconds(time, seconds) %}
    {{ return("dateadd(second, " ~ seconds ~ ", " ~ time ~ ")") }}
{% endmacro %}


{% macro snowflake__shelflife_micros_between(earlier, later) %}
    {{ return("datediff('microsecond', " ~ earlier ~ ", " ~ later ~ ")") }}
{% endmacro %}


{% macro snowflake__shelflife_days_between(earlier, later) %}
    {{ return("datediff('day', " ~ earlier ~ ", " ~ later ~ ")") }}
{% endmacro %}


{% macro snowflake__shelflife_from_epoch_micros(micros) %}
    {{ return("to_timestamp_ntz((" ~ micros ~ ")::bigint, 6)") }}
{% endmacro %}


{% macro snowflake__shelflife_iso_weekday(date) %}
    {{ return("dayofweekiso(" ~ date ~ ")") }}
{% endmacro %}


{% macro snowflake__shelflife_as_utc(time) %}
    {{ return(shelflife.zoned_to_utc(time)) }}
{% endmacro %}
