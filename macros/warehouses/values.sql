{# The warehouse's name for one of varchar, bigint, int, double, boolean, date and datetime. #}
{% macro type(name) %} {{ return(shelflife.abilities().types.get(name, name)) }} {% endmacro %}


{% macro cast_as(value, type) %}
    {{ return("cast(" ~ value ~ " as " ~ shelflife.abilities().types.get(type, type) ~ ")") }}
{% endmacro %}


{# Text as a SQL literal. #}
{% macro literal(text) %}
    {% set text = text | string %}
    {% set is_escaped = "\\" in text and shelflife.abilities().escapes_with_backslash %}
    {{ return("'" ~ (text.replace("\\", "\\\\") if is_escaped else text).replace("'", "''") ~ "'") }}
{% endmacro %}


{# A value as text with no collation, which tells `eu` from `EU`, and which every function takes. #}
{% macro plain_text(value) %}
    {{ return(shelflife.dialect().plain_text.format(value)) }}
{% endmacro %}


{#
    Text as a double, date or datetime, or null if it is none. `zoned` is a time with an offset of
    +hh:mm, which it gives in UTC, and `compact_date` is yyyymmdd.
#}
{% macro try_parse(text, kind) %}
    {{ return(adapter.dispatch("shelflife_try_parse", "shelflife")(text, kind)) }}
{% endmacro %}

{% macro default__shelflife_try_parse(text, kind) %}
    {% do shelflife.default__shelflife_abilities() %}
{% endmacro %}


{# Whether the whole of a text matches a regular expression with no quote or backslash in it. #}
{% macro matches(text, pattern) %}
    {{ return(shelflife.dialect().matches.format(text, pattern)) }}
{% endmacro %}


{# Whether a text has another in it. #}
{% macro contains(text, part) %}
    {{ return(shelflife.dialect().contains.format(text, part)) }}
{% endmacro %}


{# A text's nth part, counted from 1, or null if that is empty or absent. Not dbt.split_part, which a project can override. #}
{% macro nth_part(text, separator, n) %}
    {{ return(shelflife.dialect().nth_part.format(text, separator, n)) }}
{% endmacro %}


{# The text under a key of a JSON object. #}
{% macro json_text(object, key) %}
    {{ return(shelflife.dialect().json_text.format(object, key)) }}
{% endmacro %}


{# The greatest of those values that are not null. #}
{% macro greatest(values) %}
    {{ return(shelflife.dialect().greatest.format(values | join(", "))) }}
{% endmacro %}


{# The least of those values that are not null. #}
{% macro least(values) %}
    {{ return(shelflife.dialect().least.format(values | join(", "))) }}
{% endmacro %}


{# A join's condition that two values are equal, or both null. #}
{% macro is_same(one, other) %}
    {{ return(shelflife.dialect().is_same.format(one, other)) }}
{% endmacro %}


{# Whether a value has a type, as `column_types` names it. #}
{% macro has_type(value, type) %}
    {{ return(shelflife.dialect().has_type.format(value, shelflife.literal(type))) }}
{% endmacro %}
