{#
    Long views are made of parts that are named for their content. A new part is in place before
    the view over it changes, so a reader never misses a check, and an unchanged part is left alone.

    `parts` has the names that were `existing` beforehand, and collects those that are `wanted`.
#}
{% macro write_parts(selects, parts) %}
    {% set relations = [] %}
    {% for select in selects %}
        {% set name = "part_" ~ local_md5(select)[:16] %}
        {% if name not in parts.existing + parts.wanted %}
            {% do shelflife.write_view(name, select) %}
        {% endif %}
        {% do parts.wanted.append(name) %}
        {% do relations.append(shelflife.state_relation(name)) %}
    {% endfor %}
    {{ return(relations) }}
{% endmacro %}


{% macro write_view(name, select) %}
    {% do shelflife.alter(shelflife.replace_view(shelflife.state_relation(name), select)) %}
{% endmacro %}


{# A select of these dicts, from parts of so many rows. #}
{% macro row_parts(dicts, columns, parts, size=1000) %}
    {% set selects = [] %}
    {% for some in dicts | batch(size) %}
        {% do selects.append(shelflife.rows_of(some, columns)) %}
    {% endfor %}
    {{ return(shelflife.union(shelflife.write_parts(selects, parts), columns)) }}
{% endmacro %}


{# A select of all the rows of these relations. With none, it is empty and has these columns. #}
{% macro union(relations, columns={}) %}
    {{ return(
        "select * from " ~ relations | join("\nunion all select * from ") if relations
        else "select " ~ shelflife.padded(columns, []) ~ " where false"
    ) }}
{% endmacro %}


{#
    The names of the parts that are in the warehouse now, without the project's prefix.
    If they cannot be listed, each part is written again, and old ones wait for a later run.
#}
{% macro existing_parts() %}
    {% set place, prefix = shelflife.locate(shelflife.state_relation("part_")), shelflife.state_prefix() %}
    {% set listing %}
        select substr(lower(table_name), {{ prefix | length + 1 }})
        from {{ shelflife.tables_in(place.database) }} as listed
        where {{ shelflife.catalog_filter([place]) }}
            and {{ shelflife.folded("table_name") }} like {{ shelflife.literal(place.name ~ "%") }}
            and left({{ shelflife.catalog_key() }}, {{ place.key | length }})
            = {{ shelflife.literal(place.key) }}
    {% endset %}
    {% set names = [] %}
    {% call shelflife.attempt("list the parts of its views", quietly=true) %} {% do names.extend(shelflife.query(listing) | map("first")) %} {% endcall %}
    {% set ours = [] %}
    {% for name in names if shelflife.whole_match("part_[0-9a-f]{16}", name) %}
        {% do ours.append(name) %}
    {% endfor %}
    {{ return(ours) }}
{% endmacro %}
