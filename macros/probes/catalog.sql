{# SQL for a catalog row's name, in the form of `locate().key`. #}
{% macro catalog_key(database="table_catalog", schema="table_schema", name="table_name") %}
    {{ return(shelflife.folded([database, schema, name] | join(" || '.' || "))) }}
{% endmacro %}


{# Those of these places that exist, by key. Each says which of dlt's own columns it has. #}
{% macro catalog(places) %}
    {% set found, distinct = {}, places | unique(attribute="key", case_sensitive=true) %}
    {% for database, together in distinct | groupby("database", case_sensitive=true) %}
        {% for some in together | batch(2000) %}
            {% for key, has_load_id, is_nested in shelflife.list_tables(some, database) %}
                {% do found.update({key: {"has_load_id": has_load_id == 1, "is_nested": is_nested == 1} }) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{#
    Rows of (key, has_load_id, is_nested) for the places that exist in one database.
    Snowflake can refuse a listing as it runs, however narrow, so the tables are then asked one by one.
#}
{% macro list_tables(places, database) %}
    {% set listing %}
        select
            {{ shelflife.catalog_key() }},
            max(case when lower(column_name) = '_dlt_load_id' then 1 else 0 end),
            max(case when lower(column_name) = '_dlt_parent_id' then 1 else 0 end)
        from {{ shelflife.columns_in(database) }} as listed
        where {{ shelflife.table_filter(places) }}
        group by 1
    {% endset %}
    {% set error, answers = shelflife.query_error(listing), [] %}
    {% if shelflife.is_absence(error) %} {{ return([]) }} {% endif %}
    {% if not error %}
        {% call shelflife.attempt("read the catalog of " ~ database, quietly=true) %} {% do answers.append(shelflife.query(listing)) %} {% endcall %}
    {% endif %}
    {% if answers %} {{ return(answers[0]) }} {% endif %}

    {% do log(
        "Shelflife could not list the tables of " ~ database ~ ", so it asks each of them.", info=true
    ) %}
    {# A table that fails in any other way is there, and its probe will say what is wrong. #}
    {% set rows = [] %}
    {% for place in places %}
        {% set table = place.schema ~ "." ~ adapter.quote(place.name) %}
        {% if not shelflife.is_absence(shelflife.query_error("select 1 as bound from " ~ table)) %}
            {% do rows.append((
                place.key,
                0 if shelflife.query_error("select _dlt_load_id from " ~ table) else 1,
                0 if shelflife.query_error("select _dlt_parent_id from " ~ table) else 1,
            )) %}
        {% endif %}
    {% endfor %}
    {{ return(rows) }}
{% endmacro %}


{# Whether an error says that a table, or what should hold it, is not there for this role. #}
{% macro is_absence(error) %} {{ return("does not exist" in (error or "")) }} {% endmacro %}


{# Narrow a listing to the schemas of these places. #}
{% macro catalog_filter(places) %}
    {{ return(shelflife.is_among("table_schema", places | map(attribute="schema_name"))) }}
{% endmacro %}


{# Narrow a listing to the schemas and names of these places. #}
{% macro table_filter(places) %}
    {{ return(
        shelflife.catalog_filter(places)
        ~ " and " ~ shelflife.is_among("table_name", places | map(attribute="name"))
    ) }}
{% endmacro %}


{# On Snowflake the column stays bare, so that the names can narrow a listing before it is made. #}
{% macro is_among(column, names) %}
    {% set literals = [] %}
    {% for name in names | unique(case_sensitive=true) %}
        {% do literals.append(shelflife.literal(name)) %}
    {% endfor %}
    {{ return(shelflife.folded(column) ~ " in (" ~ literals | join(", ") ~ ")") }}
{% endmacro %}


{# A select of the catalog's tables that has those of these checks, and may have their namesakes. #}
{% macro tables_around(checks, database) %}
    {% set places = [] %}
    {% for check in checks %} {% do places.append(shelflife.locate(check.relation)) %} {% endfor %}
    {{ return(
        "select * from " ~ shelflife.tables_in(database)
        ~ " as listed where " ~ shelflife.table_filter(places)
    ) }}
{% endmacro %}


{# Selects that find a row once an absent relation appears, or its `column` if it names one. #}
{% macro catalog_tripwires(absent) %}
    {% set tripwires = [] %}
    {% for database, together in absent | groupby("database", case_sensitive=true) %}
        {% for some in together | batch(2000) %}
            {% set awaited = [] %}
            {% for place in some %}
                {% do awaited.append({"relation_key": place.key, "awaited": place.get("column")}) %}
            {% endfor %}
            {% set tripwire %}
                select 1
                from {{ shelflife.columns_in(database) }} as listed
                join ({{ shelflife.rows(awaited, {"relation_key": "varchar", "awaited": "varchar"}) }})
                    as absent
                    on relation_key = {{ shelflife.catalog_key() }}
                where {{ shelflife.table_filter(some) }}
                    and (awaited is null or awaited = lower(column_name))
            {% endset %}
            {% do tripwires.append(tripwire) %}
        {% endfor %}
    {% endfor %}
    {{ return(tripwires) }}
{% endmacro %}
