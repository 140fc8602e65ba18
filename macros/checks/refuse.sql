{# Stop dbt, saying where the mistake is and how to mend it. #}
{% macro refuse(place, complaint) %}
    {% do exceptions.raise_compiler_error("Shelflife: " ~ place ~ ": " ~ complaint) %}
{% endmacro %}


{# Append a mistake to `slips` for each of the given words that is not allowed. #}
{% macro only_known(slips, given, allowed, noun) %}
    {% for key in given if key not in allowed %}
        {% do slips.append(
            "unknown " ~ noun ~ " `" ~ key ~ "`. Choose from " ~ allowed | join(", ") ~ "."
        ) %}
    {% endfor %}
{% endmacro %}
