{# A relation with table_catalog, table_schema, table_name and table_type, for a quoted database. #}
{% macro tables_in(database) %}
    {{ return(adapter.dispatch("shelflife_tables_in", "shelflife")(database)) }}
{% endmacro %}

{% macro default__shelflife_tables_in(database) %}
    {{ return(database ~ ".information_schema.tables") }}
{% endmacro %}


{# The same with column_name and data_type, for each column. #}
{% macro columns_in(database) %}
    {{ return(adapter.dispatch("shelflife_columns_in", "shelflife")(database)) }}
{% endmacro %}

{% macro default__shelflife_columns_in(database) %}
    {{ return(database ~ ".information_schema.columns") }}
{% endmacro %}


{% macro has_schema(home) %}
    {{ return(adapter.dispatch("shelflife_has_schema", "shelflife")(home)) }}
{% endmacro %}

{% macro default__shelflife_has_schema(home) %}
    {{ return(adapter.check_schema_exists(home.database, home.schema)) }}
{% endmacro %}


{# The type of each column of a select, by name. `type_kinds` in the abilities says what each holds. #}
{% macro column_types(select) %}
    {{ return(adapter.dispatch("shelflife_column_types", "shelflife")(select)) }}
{% endmacro %}

{% macro default__shelflife_column_types(select) %}
    {% do shelflife.default__shelflife_abilities() %}
{% endmacro %}


{# The same, given the select's `columns` from dbt. It reads no row. #}
{% macro types_by_query(select, columns) %}
    {% set names, types, quote = columns | map(attribute="name") | list, [], shelflife.abilities().quote %}
    {% for name in names %}
        {% do types.append(shelflife.dialect().type_of.format("asked." ~ quote ~ name.replace(quote, quote ~ quote) ~ quote) ~ " as type_" ~ loop.index) %}
    {% endfor %}
    {{ return(dict(zip(names, shelflife.query(
        "select " ~ types | join(", ") ~ " from (select 1 as id) as one left join (" ~ select ~ ") as asked on false"
    )[0]))) }}
{% endmacro %}


{# Whether a quoted name keeps its case in this session. #}
{% macro quotes_keep_case() %}
    {{ return(adapter.dispatch("shelflife_quotes_keep_case", "shelflife")()) }}
{% endmacro %}

{% macro default__shelflife_quotes_keep_case() %} {{ return(true) }} {% endmacro %}


{# SQL for a name from the catalog, in the case that `locate` gives it. #}
{% macro folded(name) %}
    {{ return("lower(" ~ name ~ ")" if shelflife.abilities().ignores_case else name) }}
{% endmacro %}


{# These probes, rewritten as the live views need. One that no view can hold becomes an error of its checks. #}
{% macro viewable(probes, checks) %}
    {{ return(adapter.dispatch("shelflife_viewable", "shelflife")(probes, checks)) }}
{% endmacro %}

{% macro default__shelflife_viewable(probes, checks) %} {{ return(probes) }} {% endmacro %}


{# Drop whatever `viewable` made that no view uses any more. #}
{% macro sweep_viewable() %}
    {{ return(adapter.dispatch("shelflife_sweep_viewable", "shelflife")()) }}
{% endmacro %}

{% macro default__shelflife_sweep_viewable() %} {{ return(none) }} {% endmacro %}


{#
    For `made`, which lists relations by kind: the `statements` that drop them, and the user's views
    that are `in_the_way`. It adds to `made` anything else that the package makes in this warehouse.
#}
{% macro removal(made) %}
    {{ return(adapter.dispatch("shelflife_removal", "shelflife")(made)) }}
{% endmacro %}

{% macro default__shelflife_removal(made) %}
    {% set statements = [] %}
    {% for kind in ("view", "table") %}
        {% for relation in made[kind] %}
            {% do statements.append("drop " ~ kind ~ " if exists " ~ relation) %}
        {% endfor %}
    {% endfor %}
    {{ return({"statements": statements, "in_the_way": []}) }}
{% endmacro %}


{# Let the owners of these public views read what is under them. #}
{% macro serve_view_owners(views) %}
    {{ return(adapter.dispatch("shelflife_serve_view_owners", "shelflife")(views)) }}
{% endmacro %}

{% macro default__shelflife_serve_view_owners(views) %} {{ return(none) }} {% endmacro %}


{# A select for the view that all the verdict views read, with anything else that they need. #}
{% macro base_view(select) %}
    {{ return(adapter.dispatch("shelflife_base_view", "shelflife")(select)) }}
{% endmacro %}

{% macro default__shelflife_base_view(select) %} {{ return(select) }} {% endmacro %}
