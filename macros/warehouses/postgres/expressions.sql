{# current_timestamp is fixed for a whole transaction, so nothing would age for a reader that keeps one open. #}
{% macro postgres__shelflife_utc_now() %}
    {{ return(shelflife.zoned_to_utc("statement_timestamp()")) }}
{% endmacro %}


{% macro postgres__shelflife_plain_text(value) %}
    {{ return("(cast(" ~ value ~ " as text) collate \"default\")") }}
{% endmacro %}


{% macro postgres__shelflife_matches(text, pattern) %}
    {{ return("(" ~ text ~ " ~ '^(?:" ~ pattern ~ ")$')") }}
{% endmacro %}


{% macro postgres__shelflife_contains(text, part) %}
    {{ return("(strpos(" ~ text ~ ", " ~ part ~ ") > 0)") }}
{% endmacro %}


{# Arrays can be hashed, where `is not distinct from` compares every pair of rows. #}
{% macro postgres__shelflife_is_same(one, other) %}
    {{ return("array[" ~ one ~ "] = array[" ~ other ~ "]") }}
{% endmacro %}


{% macro postgres__shelflife_has_type(value, type) %}
    {{ return("pg_typeof(" ~ value ~ ")::text = " ~ shelflife.literal(type)) }}
{% endmacro %}


{% macro postgres__shelflife_max_by(value, key) %}
    {{ return(shelflife.postgres__first_by(value, key, "desc")) }}
{% endmacro %}


{% macro postgres__shelflife_min_by(value, key) %}
    {{ return(shelflife.postgres__first_by(value, key, "asc")) }}
{% endmacro %}


{% macro postgres__first_by(value, key, direction) %}
    {{ return(
        "(array_agg({0} order by {1} {2}) filter (where ({0}) is not null and ({1}) is not null))[1]"
        .format(value, key, direction)
    ) }}
{% endmacro %}


{% macro postgres__shelflife_sorted_list(text) %}
    {% set bytewise = "(" ~ text ~ ') collate "C"' %}
    {{ return("(string_agg(distinct {0}, ',' order by {0}) collate \"default\")".format(bytewise)) }}
{% endmacro %}


{% macro postgres__shelflife_rows_from_json(json_literal, columns) %}
    {% set fields = [] %}
    {% for name, type in columns.items() %}
        {% do fields.append(name ~ " " ~ shelflife.type(type)) %}
    {% endfor %}
    {{ return("select * from json_to_recordset(" ~ json_literal ~ ") as listed(" ~ fields | join(", ") ~ ")") }}
{% endmacro %}


{# PostgreSQL has no try_cast, so a pattern lets only valid values reach the cast. #}
{% macro postgres__shelflife_try_parse(text, kind) %}
    {% set leap_year = "([0-9]{2}(0[48]|[2468][048]|[13579][26])|(0[48]|[2468][048]|[13579][26])00)" %}
    {% set date = (
        "((?!0000)[0-9]{4}/((0[1-9]|1[0-2])/(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])/(29|30)|(0[13578]|1[02])/31)"
        "|" ~ leap_year ~ "/02/29)"
    ).replace("/", "" if kind == "compact_date" else "-") %}
    {% set time = date ~ "[T ](([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,20})?)?|24:00(:00)?)" %}
    {% set pattern, type = {
        "double": ("[0-9]{1,19}([.][0-9]{1,40})?", "double precision"),
        "date": (date, "date"),
        "compact_date": (date, "date"),
        "datetime": (time, "timestamp"),
        "zoned": (time ~ "[+-](0[0-9]|1[0-5]):[0-5][0-9]", "timestamptz"),
    }[kind] %}
    {% set parsed = "cast(case when " ~ shelflife.matches(text, pattern) ~ " then " ~ text ~ " end as " ~ type ~ ")" %}
    {{ return(shelflife.zoned_to_utc(parsed) if kind == "zoned" else parsed) }}
{% endmacro %}
