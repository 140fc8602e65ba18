{# The value on the row with the greatest key. Rows with no key are left out. #}
{% macro max_by(value, key) %}
    {{ return(adapter.dispatch("shelflife_max_by", "shelflife")(value, key)) }}
{% endmacro %}

{% macro default__shelflife_max_by(value, key) %}
    {{ return("max_by(" ~ value ~ ", " ~ key ~ ")") }}
{% endmacro %}


{# The value on the row with the least key. #}
{% macro min_by(value, key) %}
    {{ return(adapter.dispatch("shelflife_min_by", "shelflife")(value, key)) }}
{% endmacro %}

{% macro default__shelflife_min_by(value, key) %}
    {{ return("min_by(" ~ value ~ ", " ~ key ~ ")") }}
{% endmacro %}


{# The distinct texts that are not null, in order and separated by commas. #}
{% macro sorted_list(text) %}
    {{ return(adapter.dispatch("shelflife_sorted_list", "shelflife")(text)) }}
{% endmacro %}

{% macro default__shelflife_sorted_list(text) %}
    {{ return("string_agg(distinct " ~ text ~ ", ',' order by " ~ text ~ ")") }}
{% endmacro %}


{# Whether a condition holds on any row. #}
{% macro on_any_row(condition) %}
    {{ return("max(case when " ~ condition ~ " then 1 else 0 end) = 1") }}
{% endmacro %}


{# The middle one of the numbers that are not null, or the mean of the middle two. #}
{% macro median(number) %}
    {{ return(adapter.dispatch("shelflife_median", "shelflife")(number)) }}
{% endmacro %}

{% macro default__shelflife_median(number) %}
    {{ return("percentile_cont(0.5) within group (order by " ~ number ~ ")") }}
{% endmacro %}
