{% macro duckdb__shelflife_tables_in(database) %}
    {{ return('"system".information_schema.tables') }}
{% endmacro %}


{% macro duckdb__shelflife_columns_in(database) %}
    {{ return('"system".information_schema.columns') }}
{% endmacro %}


{% macro duckdb__shelflife_column_types(select) %}
    {% set types = {} %}
    {% for column in shelflife.query("describe " ~ select) %}
        {% do types.update({column[0]: column[1]}) %}
    {% endfor %}
    {{ return(types) }}
{% endmacro %}


{% macro duckdb__shelflife_query_error(select) %}
    {{ return(shelflife.query("select " ~ shelflife.duckdb__binding_error(select))[0][0]) }}
{% endmacro %}


{#
    SQL for why a select does not bind, or null. json_serialize_plan binds it and reports a failure
    as data. Some sound plans cannot be serialised, such as those that read a file.
#}
{% macro duckdb__binding_error(select) %}
    {% set sql %}
        [
            plan ->> 'error_message'
            for plan in [json_serialize_plan({{ shelflife.literal(select) }})::json]
            if (plan ->> 'error_type') not in ('not implemented', 'serialization', 'internal')
            and (plan ->> 'error_message') not like '%does not support serialization%'
        ][1]
    {% endset %}
    {{ return(sql | trim) }}
{% endmacro %}
