{#
    Print what the package has made for this project and target, and the statements that drop it.
    Only known names are taken, since another project's may start with this one's prefix.
#}
{% macro uninstall() %}
    {# Drop only from the schema that the project now names, even if the history is still in a former one. #}
    {% set environment = shelflife.environment() %}
    {% set elsewhere = environment["home"].render() if environment.get("next_home") else none %}
    {% do environment.update(home=environment["next_home"]) if elsewhere %}

    {% set ours, relations = shelflife.internal_views() + shelflife.existing_parts() + shelflife.state_tables() | list, [] %}
    {% for name in ours + shelflife.abilities()["own_tables"] %}
        {% do relations.append(shelflife.state_relation(name)) %}
    {% endfor %}
    {% set made = {"view": [], "table": []} %}
    {% set public = [] if "remark" in environment else shelflife.public_views() %}
    {% for relation, kind in shelflife.kinds_of(public + relations).items() if kind == "view" or relation not in public %}
        {% do made[kind].append(relation) %}
    {% endfor %}
    {# A test's name could be that of a table of the user's, so this goes by its columns too. #}
    {% for relation, kind in shelflife.kinds_of(shelflife.stored_failures()).items() %}
        {% do made[kind].append(relation) if not shelflife.query_error("select outcome from " ~ relation) %}
    {% endfor %}

    {% set removal = shelflife.removal(made) %}
    {% do shelflife.print_for_runner(dict(
        removal,
        made=made,
        history_elsewhere=elsewhere,
        left_in=shelflife.schemas_with("observations", environment["home"]) | reject("in", shelflife.schemas_with("ledger", environment["home"])) | list,
        own_schema=shelflife.own_schema(environment["home"]),
    )) %}
{% endmacro %}


{#
    The {name, drop} of the schema if it is named for the package, or none. There is no `drop` where it
    would also drop whatever else is in the schema, as on Snowflake.
#}
{% macro own_schema(home) %}
    {% set is_own = home.schema.lower().endswith("shelflife") and shelflife.schema_key(home) != shelflife.schema_key(target) %}
    {% set drop = shelflife.create_schema_statement(home).replace("create schema if not exists", "drop schema if exists") %}
    {{ return({
        "name": home.render(),
        "drop": drop ~ " restrict" if shelflife.abilities().drops_only_empty_schemas else none,
    } if is_own and shelflife.has_schema(home) else none) }}
{% endmacro %}


{# Where each of the package's tests would store its failures. #}
{% macro stored_failures() %}
    {% set outline, relations, assets = shelflife.outline(), [], [] %}
    {% for node in outline.nodes.values() if node["relation_name"] %}
        {% do assets.append(shelflife.locate(node["relation_name"])["key"]) %}
    {% endfor %}
    {% set folder_test = graph.nodes.get(shelflife.folder_test_id()) %}
    {% set tests = [folder_test] if folder_test else [] %}
    {% for some in outline.tests.values() %} {% do tests.extend(some) %} {% endfor %}
    {% for test in tests if test.get("alias") %}
        {% set relation = api.Relation.create(test["database"], test["schema"], test["alias"]).render() %}
        {% do relations.append(relation) if shelflife.locate(relation)["key"] not in assets %}
    {% endfor %}
    {{ return(relations) }}
{% endmacro %}


{# For those of these relations that exist, "view" or "table". #}
{% macro kinds_of(relations) %}
    {% set places, listed, kinds = [], {}, {} %}
    {% for relation in relations %} {% do places.append(shelflife.locate(relation)) %} {% endfor %}
    {% for database, together in places | groupby("database", case_sensitive=true) %}
        {% for key, type in shelflife.query(
            "select " ~ shelflife.catalog_key() ~ ", table_type from " ~ shelflife.tables_in(database)
            ~ " as listed where " ~ shelflife.catalog_filter(together)
        ) %}
            {% do listed.update({key: "view" if type == "VIEW" else "table"}) %}
        {% endfor %}
    {% endfor %}
    {% for relation, place in zip(relations, places) if place["key"] in listed %}
        {% do kinds.update({relation: listed[place["key"]]}) %}
    {% endfor %}
    {{ return(kinds) }}
{% endmacro %}
