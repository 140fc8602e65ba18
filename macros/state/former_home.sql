{#
    Where this environment's history stood before the package's schema was changed to `home`, or none.
    It is read and written there until a dbt run copies it over.
#}
{% macro former_home(home) %}
    {% set found = [] %}
    {% call shelflife.attempt("look for its history in other schemas") %}
        {% do found.extend([] if shelflife.stored_format(home) else shelflife.other_homes(home)) %}
    {% endcall %}
    {{ return(found[0] if found else none) }}
{% endmacro %}


{# The names of the schemas beside `home` that have this state table. #}
{% macro schemas_with(name, home) %}
    {% set table = shelflife.locate(shelflife.state_relation(name, home)) %}
    {% set listing = (
        "select table_schema from " ~ shelflife.tables_in(table["database"]) ~ " as listed"
        ~ " where " ~ shelflife.is_among("table_catalog", [table["database_name"]])
        ~ " and " ~ shelflife.is_among("table_name", [table["name"]])
        ~ " and not " ~ shelflife.catalog_filter([table])
    ) %}
    {{ return(shelflife.query(listing) | map("first") | sort) }}
{% endmacro %}


{# The schemas beside `home` that have a history of this environment, the last to see a build first. #}
{% macro other_homes(home) %}
    {% set mine, found = shelflife.schema_key(target), [] %}
    {% for schema in shelflife.schemas_with("ledger", home) %}
        {% set other = api.Relation.create(database=home.database, schema=schema) %}
        {# A developer's target looks only in its own schemas, to spare reading every other developer's history. #}
        {% if shelflife.rank_of_target(target.name) or (shelflife.schema_key(other) ~ "_").startswith(mine ~ "_") %}
            {% set claims = shelflife.query("select environment from (" ~ shelflife.stored("ledger", other) ~ ") as ledger") %}
            {% set owner = fromjson(claims[0][0])["schema"] if claims and claims[0][0] else shelflife.schema_key(other) %}
            {% if claims and owner == mine and not shelflife.was_built_elsewhere(other, shelflife.asset_schemas()) %}
                {% set last = "select " ~ shelflife.micros("max(built_at)") ~ " from (" ~ shelflife.stored("builds", other) ~ ") as builds" %}
                {% do found.append({"home": other, "built_at": shelflife.query(last)[0][0] or 0}) %}
            {% endif %}
        {% endif %}
    {% endfor %}
    {{ return(found | sort(attribute="built_at", reverse=true) | map(attribute="home") | list) }}
{% endmacro %}


{#
    Copy the history to its new schema, replacing any tables there. The ledger marks a schema as having
    a history, so it is copied last, and an interrupted copy starts again.
#}
{% macro follow_views() %}
    {% set environment = shelflife.environment() %}
    {% set former, home, names = environment["home"], environment["next_home"], [] %}
    {% for name, formats in shelflife.table_formats().items() if name != "ledger" %}
        {% do names.extend([name] if formats | min <= shelflife.stored_format(former) else []) %}
    {% endfor %}

    {% do shelflife.alter(shelflife.create_schema_statement(home)) if not shelflife.has_schema(home) %}
    {% for name in names + ["ledger"] %}
        {% do shelflife.alter(shelflife.copy_table(shelflife.state_relation(name, former), shelflife.state_relation(name, home))) %}
    {% endfor %}
    {# runner_files goes too, since the runner trusts that table only if it finds exactly one. #}
    {% for name in ("ledger", "runner_files") %}
        {% do shelflife.alter("drop table if exists " ~ shelflife.state_relation(name, former)) %}
    {% endfor %}
    {% do environment.update(home=home, next_home=none) %} {% do shelflife.memory().formats.clear() %}
    {% do log(
        "Shelflife: the history is now in " ~ home ~ ". What is left of the package in " ~ former
        ~ " is no longer kept up; point your BI tool at the new views, and drop it.",
        info=true,
    ) %}
{% endmacro %}
