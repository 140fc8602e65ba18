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
