{#
    The aggregates that find the newest of a value, by reading column. A time comes as an instant
    (newest_utc), a wall-clock time (newest_local) or a whole day (newest_day), and text may mix
    all three. Timestamps and dates get a bare max(), which warehouses answer from metadata.

    Every time is one that any client can read. One after the year 9999, such as infinity, reads as
    its last day. One before the year 1 is no time, and shows in sample_text as other such values do.
#}
{% macro newest(value, type) %}
    {% set known, measures = shelflife.memory().newest, {} %}
    {% if type not in known %}
        {% do known.update({type: shelflife.newest_of_kind("<value>", shelflife.kind_of(type))}) %}
    {% endif %}
    {% for name, measure in known[type].items() %}
        {% do measures.update({name: measure.replace("<value>", value)}) %}
    {% endfor %}
    {{ return(measures) }}
{% endmacro %}


{# What a type of the warehouse holds: zoned, naive, date, number or text. None for any other. #}
{% macro kind_of(type) %}
    {% for kind, pattern in shelflife.abilities().type_kinds.items() if shelflife.whole_match(pattern, type) %}
        {{ return(kind) }}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}


{# The newest of a timestamp or a date as it stands, with its reading column. None for other kinds. #}
{% macro newest_time(value, kind) %}
    {% set newest = "max(" ~ value ~ ")" %}
    {{ return(
        {"name": "newest_utc", "type": "datetime", "sql": shelflife.zoned_to_utc(newest)} if kind == "zoned"
        else {"name": "newest_local", "type": "datetime", "sql": shelflife.cast_as(newest, "datetime")} if kind == "naive"
        else {"name": "newest_day", "type": "date", "sql": shelflife.cast_as(newest, "date")} if kind == "date"
        else none
    ) }}
{% endmacro %}


{% macro newest_of_kind(value, kind) %}
    {% set newest, time = "max(" ~ value ~ ")", shelflife.newest_time(value, kind) %}
    {% if time %} {{ return(shelflife.in_calendar(time.name, time.sql, time.type)) }}
    {% elif kind == "number" %}
        {% set instant, wall_clock, day = shelflife.read_number(shelflife.cast_as(value, "double")) %}
        {{ return({
            "newest_utc": "max(" ~ instant ~ ")",
            "newest_local": "max(" ~ wall_clock ~ ")",
            "newest_day": "max(" ~ day ~ ")",
            "sample_text": shelflife.cast_as(newest, "varchar"),
        }) }}
    {% endif %}

    {# Patterns come first, because each warehouse would guess at other spellings in its own way. #}
    {% set plain = shelflife.plain_text(value) %}
    {% set text = "upper(trim(" ~ plain ~ ", ' \"' || chr(9) || chr(10) || chr(13)))" %}
    {% set date = "[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}" %}
    {% set time = date ~ "[T ][0-9]{2}:[0-9]{2}(:[0-9]{2}([.][0-9]+)?)?" %}
    {% set offset = " ?(Z|UTC|[+-][0-9]{2}(:?[0-9]{2})?)" %}
    {% set zoned = shelflife.try_parse(shelflife.with_full_offset(text), "zoned") %}
    {% set is_number = shelflife.matches(text, "[0-9]{1,19}([.][0-9]+)?") %}
    {% set instant, wall_clock, day = shelflife.read_number(shelflife.try_parse(text, "double")) %}
    {{ return({
        "newest_utc": (
            "max(case when " ~ shelflife.matches(text, "9999-12-31.+" ~ offset) ~ " then " ~ shelflife.time("9999-12-31")
            ~ " when " ~ shelflife.matches(text, time ~ offset)
            ~ " then " ~ zoned
            ~ " when " ~ is_number ~ " then " ~ instant ~ " end)"
        ),
        "newest_local": (
            "max(case when " ~ shelflife.matches(text, time)
            ~ " then " ~ shelflife.try_parse(text, "datetime") ~ " when " ~ is_number ~ " then " ~ wall_clock ~ " end)"
        ),
        "newest_day": (
            "max(case when " ~ shelflife.matches(text, date)
            ~ " then " ~ shelflife.try_parse(text, "date") ~ " when " ~ is_number ~ " then " ~ day ~ " end)"
        ),
        "sample_text": "left(max(nullif(trim(" ~ plain ~ "), '')), 60)",
    }) }}
{% endmacro %}


{# The reading column `name` for a time that may lie outside the years 1 to 9999, and its sample_text. #}
{% macro in_calendar(name, time, type="datetime") %}
    {% set first, last = shelflife.cast_as("'0001-01-01'", type), shelflife.cast_as("'9999-12-31'", type) %}
    {{ return({
        name: "case when {0} >= {1} then least({0}, {2}) end".format(time, first, last),
        "sample_text": "case when {0} < {1} then '-infinity or a year BC' end".format(time, first),
    }) }}
{% endmacro %}


{# Text with seconds, and its offset spelt +hh:mm, the one way that every warehouse reads after any time. #}
{% macro with_full_offset(text) %}
    {% set seconds = "regexp_replace(" ~ text ~ ", '^(.{16})([^:])', " ~ shelflife.literal("\\1:00\\2") ~ ")" %}
    {% set padded = "regexp_replace(" ~ seconds ~ ", '(Z|UTC)$', '+00') || '00'" %}
    {{ return(
        "regexp_replace(" ~ padded ~ ", ' ?([+-][0-9]{2}):?([0-9]{2})(00)?$', "
        ~ shelflife.literal("\\1:\\2") ~ ")"
    ) }}
{% endmacro %}


{#
    A number as (instant, wall-clock time, day), two of them null: an epoch whose size tells its unit,
    yyyymmddhhmm with or without seconds and milliseconds, or yyyymmdd. As an epoch, such digits
    would be a time before 1980 or after 2500.
#}
{% macro read_number(number) %}
    {% set is_day = number ~ " between 19000101 and 99991231" %}
    {% set is_wall_clock = (
        "({0} between 19e10 and 30e10 or {0} between 19e12 and 30e12 or {0} between 19e15 and 30e15)"
    ).format(number) %}
    {% set digits = "cast(cast(floor(" ~ number ~ ") as bigint) as varchar)" %}
    {% set spelt_out = (
        "regexp_replace(" ~ digits ~ " || '00', '^(....)(..)(..)(..)(..)(..).*', "
        ~ shelflife.literal("\\1-\\2-\\3 \\4:\\5:\\6") ~ ")"
    ) %}
    {% set micros -%}
        {{ number }} * case
            when {{ number }} < 1e11 then 1e6
            when {{ number }} < 1e14 then 1e3
            when {{ number }} < 1e17 then 1
            else 1e-3
        end
    {%- endset %}
    {{ return((
        "case when " ~ number ~ " between 0 and 1e19 and not " ~ is_day ~ " and not " ~ is_wall_clock
        ~ " then " ~ shelflife.from_epoch_micros(micros) ~ " end",
        "case when " ~ is_wall_clock ~ " then " ~ shelflife.try_parse(spelt_out, "datetime") ~ " end",
        "case when " ~ is_day
        ~ " then " ~ shelflife.try_parse(digits, "compact_date") ~ " end",
    )) }}
{% endmacro %}


{# Whether the value still has the type that its probe was written for. #}
{% macro type_holds(value, type) %}
    {{ return(shelflife.has_type("max(" ~ value ~ ")", type)) }}
{% endmacro %}
