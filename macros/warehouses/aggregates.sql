{# The value on the row with the greatest key. Rows with no key are left out. #}
{% macro max_by(value, key) %}
    {{ return(shelflife.dialect().max_by.format(value, key)) }}
{% endmacro %}


{# The value on the row with the least key. #}
{% macro min_by(value, key) %}
    {{ return(shelflife.dialect().min_by.format(value, key)) }}
{% endmacro %}


{# The distinct texts that are not null, in order and separated by commas. #}
{% macro sorted_list(text) %}
    {{ return(shelflife.dialect().sorted_list.format(text)) }}
{% endmacro %}


{# Whether a condition holds on any row. #}
{% macro on_any_row(condition) %}
    {{ return("max(case when " ~ condition ~ " then 1 else 0 end) = 1") }}
{% endmacro %}


{# The middle one of the numbers that are not null, or the mean of the middle two. #}
{% macro median(number) %} {{ return(shelflife.dialect().median.format(number)) }} {% endmacro %}
