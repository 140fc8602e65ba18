{# A `datetime` is a time with no zone. Unless it is called local, it is in UTC. #}
{# The present, by the warehouse's clock. #}
{% macro utc_now() %}
    {{ return(adapter.dispatch("shelflife_utc_now", "shelflife")()) }}
{% endmacro %}

{% macro default__shelflife_utc_now() %}
    {{ return(shelflife.zoned_to_utc("current_timestamp")) }}
{% endmacro %}


{# A time that carries its zone, in UTC. #}
{% macro zoned_to_utc(time) %}
    {{ return(adapter.dispatch("shelflife_zoned_to_utc", "shelflife")(time)) }}
{% endmacro %}

{% macro default__shelflife_zoned_to_utc(time) %}
    {{ return("timezone('UTC', " ~ time ~ ")") }}
{% endmacro %}


{# What a zone's clocks show at a time in UTC. #}
{% macro utc_to_local(time, zone) %}
    {{ return(adapter.dispatch("shelflife_utc_to_local", "shelflife")(time, zone)) }}
{% endmacro %}

{% macro default__shelflife_utc_to_local(time, zone) %}
    {{ return("timezone(" ~ zone ~ ", timezone('UTC', " ~ time ~ "))") }}
{% endmacro %}


{# The reverse. `first_instant` settles the times that a clock change skips or repeats. #}
{% macro local_to_utc(time, zone) %}
    {{ return(adapter.dispatch("shelflife_local_to_utc", "shelflife")(time, zone)) }}
{% endmacro %}

{% macro default__shelflife_local_to_utc(time, zone) %}
    {{ return("timezone('UTC', timezone(" ~ zone ~ ", " ~ time ~ "))") }}
{% endmacro %}


{# A time so many whole seconds later. #}
{% macro add_seconds(time, seconds) %}
    {{ return(adapter.dispatch("shelflife_add_seconds", "shelflife")(time, seconds)) }}
{% endmacro %}

{% macro default__shelflife_add_seconds(time, seconds) %}
    {{ return("(" ~ time ~ " + (" ~ seconds ~ ") * interval '1 second')") }}
{% endmacro %}


{# A date so many days later. #}
{% macro add_days(date, days) %}
    {{ return(adapter.dispatch("shelflife_add_days", "shelflife")(date, days)) }}
{% endmacro %}

{% macro default__shelflife_add_days(date, days) %} {{ return(date ~ " + " ~ days) }} {% endmacro %}


{# The start of the second, minute, hour or day that a datetime falls in, as a datetime. #}
{% macro start_of(unit, time) %}
    {{ return(adapter.dispatch("shelflife_start_of", "shelflife")(unit, time)) }}
{% endmacro %}

{% macro default__shelflife_start_of(unit, time) %}
    {{ return("date_trunc('" ~ unit ~ "', " ~ time ~ ")") }}
{% endmacro %}


{# The microseconds from one time to another, as a whole number. #}
{% macro micros_between(earlier, later) %}
    {{ return(adapter.dispatch("shelflife_micros_between", "shelflife")(earlier, later)) }}
{% endmacro %}

{% macro default__shelflife_micros_between(earlier, later) %}
    {{ return("cast(extract(epoch from " ~ later ~ " - " ~ earlier ~ ") * 1000000 as bigint)") }}
{% endmacro %}


{# The seconds from one time to another, with the fraction of each left off. #}
{% macro clock_seconds_between(earlier, later) %}
    {{ return(adapter.dispatch("shelflife_clock_seconds_between", "shelflife")(earlier, later)) }}
{% endmacro %}

{# Not dbt.datediff, which on PostgreSQL calls any macro of that name that the project has. #}
{% macro default__shelflife_clock_seconds_between(earlier, later) %}
    {{ return(shelflife.seconds_between(shelflife.start_of("second", earlier), shelflife.start_of("second", later))) }}
{% endmacro %}


{# The days from one date to another. #}
{% macro days_between(earlier, later) %}
    {{ return(adapter.dispatch("shelflife_days_between", "shelflife")(earlier, later)) }}
{% endmacro %}

{% macro default__shelflife_days_between(earlier, later) %}
    {{ return("(" ~ later ~ " - " ~ earlier ~ ")") }}
{% endmacro %}


{# The time so many microseconds after 1970. #}
{% macro from_epoch_micros(micros) %}
    {{ return(adapter.dispatch("shelflife_from_epoch_micros", "shelflife")(micros)) }}
{% endmacro %}

{% macro default__shelflife_from_epoch_micros(micros) %}
    {{ return("(timestamp '1970-01-01' + (" ~ micros ~ ") * interval '1 microsecond')") }}
{% endmacro %}


{# 1 for Monday, to 7 for Sunday. #}
{% macro iso_weekday(date) %}
    {{ return(adapter.dispatch("shelflife_iso_weekday", "shelflife")(date)) }}
{% endmacro %}

{% macro default__shelflife_iso_weekday(date) %}
    {{ return("extract(isodow from " ~ date ~ ")") }}
{% endmacro %}


{# A time with or without a zone, in UTC. One without is taken to be in UTC already. #}
{% macro as_utc(time) %}
    {{ return(adapter.dispatch("shelflife_as_utc", "shelflife")(time)) }}
{% endmacro %}

{% macro default__shelflife_as_utc(time) %}
    {{ return(shelflife.from_epoch_micros("extract(epoch from " ~ time ~ ") * 1000000")) }}
{% endmacro %}


{# ISO 8601 text as a datetime. #}
{% macro time(text) %} {{ return(shelflife.cast_as("'" ~ text ~ "'", "datetime")) }} {% endmacro %}
