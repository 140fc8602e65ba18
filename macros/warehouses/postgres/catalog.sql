{# information_schema omits materialized views, and whatever the reader of a view may not select. #}
{% macro postgres__shelflife_tables_in(database) %}
    {{ return("(" ~ shelflife.postgres__listing() ~ ")") }}
{% endmacro %}


{% macro postgres__shelflife_columns_in(database) %}
    {{ return("(" ~ shelflife.postgres__listing(with_columns=true) ~ ")") }}
{% endmacro %}


{% macro postgres__listing(with_columns=false) %}
    {% set sql %}
        select
            {{ shelflife.plain_text("current_database()") }} as table_catalog,
            {{ shelflife.plain_text("nspname") }} as table_schema,
            {{ shelflife.plain_text("relname") }} as table_name,
            {% if with_columns %}
                {{ shelflife.plain_text("attname") }} as column_name,
                format_type(atttypid, null) as data_type,
            {% endif %}
            case relkind when 'v' then 'VIEW' else 'BASE TABLE' end as table_type
        from pg_catalog.pg_class
        join pg_catalog.pg_namespace on relnamespace = pg_namespace.oid
        {% if with_columns %}
            join pg_catalog.pg_attribute on attrelid = pg_class.oid and attnum > 0 and not attisdropped
        {% endif %}
        where relkind in ('r', 'p', 'v', 'm', 'f') and nspname !~ '^pg_'
    {% endset %}
    {{ return(shelflife.tidy(sql)) }}
{% endmacro %}


{% macro postgres__shelflife_has_schema(home) %}
    {% set name = shelflife.literal(home.include(database=false).without_identifier().render()) %}
    {{ return(shelflife.query("select to_regnamespace(" ~ name ~ ") is not null")[0][0]) }}
{% endmacro %}


{% macro postgres__shelflife_column_types(select) %}
    {% set columns = adapter.get_column_schema_from_query(shelflife.with_time_limits(select)) %}
    {{ return(shelflife.types_by_query(select, columns)) }}
{% endmacro %}
