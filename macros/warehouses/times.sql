{# A `datetime` is a time with no zone. Unless it is called local, it is in UTC. #}
{# The present, by the warehouse's clock. #}
{% macro utc_now() %} {{ return(shelflife.dialect().utc_now) }} {% endmacro %}


{# A time that carries its zone, in UTC. #}
{% macro zoned_to_utc(time) %}
    {{ return(shelflife.dialect().zoned_to_utc.format(time)) }}
{% endmacro %}


{# What a zone's clocks show at a time in UTC. #}
{% macro utc_to_local(time, zone) %}
    {{ return(shelflife.dialect().utc_to_local.format(time, zone)) }}
{% endmacro %}


{# The reverse. `first_instant` settles the times that a clock change skips or repeats. #}
{% macro local_to_utc(time, zone) %}
    {{ return(shelflife.dialect().local_to_utc.format(time, zone)) }}
{% endmacro %}


{# A time so many whole seconds later. #}
{% macro add_seconds(time, seconds) %}
    {{ return(shelflife.dialect().add_seconds.format(time, seconds)) }}
{% endmacro %}


{# A date so many days later. #}
{% macro add_days(date, days) %}
    {{ return(shelflife.dialect().add_days.format(date, days)) }}
{% endmacro %}


{# The start of the second, minute, hour or day that a datetime falls in, as a datetime. #}
{% macro start_of(unit, time) %}
    {{ return(shelflife.dialect().start_of.format(unit, time)) }}
{% endmacro %}


{# The microseconds from one time to another, as a whole number. #}
{% macro micros_between(earlier, later) %}
    {{ return(shelflife.dialect().micros_between.format(earlier, later)) }}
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
    {{ return(shelflife.dialect().days_between.format(earlier, later)) }}
{% endmacro %}


{# The time so many microseconds after 1970. #}
{% macro from_epoch_micros(micros) %}
    {{ return(shelflife.dialect().from_epoch_micros.format(micros)) }}
{% endmacro %}


{# 1 for Monday, to 7 for Sunday. #}
{% macro iso_weekday(date) %}
    {{ return(shelflife.dialect().iso_weekday.format(date)) }}
{% endmacro %}


{# A time with or without a zone, in UTC. One without is taken to be in UTC already. #}
{% macro as_utc(time) %} {{ return(shelflife.dialect().as_utc.format(time)) }} {% endmacro %}


{# ISO 8601 text as a datetime. #}
{% macro time(text) %} {{ return(shelflife.cast_as("'" ~ text ~ "'", "datetime")) }} {% endmacro %}
