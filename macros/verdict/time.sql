{# Whole seconds from one UTC time to another. #}
{% macro seconds_between(earlier, later) %}
    {{ return("cast(floor(" ~ shelflife.micros_between(earlier, later) ~ " / 1000000.0) as bigint)") }}
{% endmacro %}


{# Whether a deadline has passed. As with an age, only whole seconds count. #}
{% macro is_past(deadline, now) %}
    {{ return("(" ~ now ~ " >= " ~ shelflife.add_seconds(deadline, 1) ~ ")") }}
{% endmacro %}


{# The same for times in microseconds: at this time, a deadline has passed if it is no later than the cutoff. #}
{% macro cutoff(micros) %} {{ return("(" ~ micros ~ " - 1000000)") }} {% endmacro %}


{# A time as a whole number of microseconds, which Jinja can compare and subtract. #}
{% macro micros(time) %}
    {{ return(shelflife.micros_between(shelflife.time("1970-01-01"), time)) }}
{% endmacro %}


{#
    The first instant at which a zone's clocks have reached a wall-clock time. For a time that
    happens twice that is the earlier one, so data never looks newer than it may be.
#}
{% macro first_instant(time, zone) %}
    {% set instant = shelflife.local_to_utc(time, zone) %}
    {% set branches = [] %}
    {% for shift in (-7200, -3600, -1800, 0) %}
        {% set candidate = shelflife.add_seconds(instant, shift) if shift else instant %}
        {% do branches.append(
            "when " ~ shelflife.utc_to_local(candidate, zone) ~ " = " ~ time
            ~ " then " ~ candidate
        ) %}
    {% endfor %}

    {# A skipped time is reached when the clocks change, which is on a whole hour there or in UTC. #}
    {% set hour, changes = shelflife.start_of("hour", instant), [] %}
    {% for change in (
        shelflife.local_to_utc(shelflife.start_of("hour", time), zone),
        hour,
        shelflife.add_seconds(hour, -3600),
    ) %}
        {% do changes.append(
            "case when " ~ shelflife.utc_to_local(change, zone) ~ " > " ~ time ~ " then " ~ change ~ " end"
        ) %}
    {% endfor %}
    {{ return("case " ~ branches | join("\n") ~ "\nelse " ~ shelflife.least(changes) ~ " end") }}
{% endmacro %}


{# The newest of a reading's wall-clock times, as `_from` and `_until`. The two differ for a date, which covers its day. #}
{% macro wall_span(prefix) %}
    {% for end, day in (("from", prefix ~ "_day"), ("until", shelflife.add_days(prefix ~ "_day", 1))) %}
        {{ shelflife.greatest([prefix ~ "_local", shelflife.cast_as(day, "datetime")]) }}
        as {{ prefix }}_wall_{{ end }}{{ "," if loop.first }}
    {% endfor %}
{% endmacro %}


{# That span in UTC, or the reading's own time in UTC if that is newer. #}
{% macro span(prefix, has_zones) %}
    {% for end in ("from", "until") %}
        {% set wall = prefix ~ "_wall_" ~ end %}
        {{ shelflife.greatest([prefix ~ "_utc", shelflife.first_instant(wall, "timezone") if has_zones else wall]) }}
        as {{ prefix }}_{{ end }}{{ "," if loop.first }}
    {% endfor %}
{% endmacro %}


{# A time clamped to the years 1 to 9999, which clients can read. 9999-12-31 may leave them in another zone. #}
{% macro bounded(time) %}
    {% set first, last = shelflife.time("0001-01-01"), shelflife.time("9999-12-31") %}
    {{ return(
        "case when {0} < {1} then {1} when {0} > {2} then {2} else {0} end".format(time, first, last)
    ) }}
{% endmacro %}


{# Whether a number is in a comma-separated list. #}
{% macro is_listed(number, list) %}
    {{ return(shelflife.contains("',' || " ~ list ~ " || ','", "',' || " ~ shelflife.cast_as(number, "varchar") ~ " || ','")) }}
{% endmacro %}
