{# A made-up node for a YAML entry that matches no model, as after a rename. Its checks are errors. #}
{% macro stand_in(kind, entry, package, path) %}
    {% set config = entry.get("config") or {} %}
    {% set tags = config.get("tags") or [] %}
    {{ return({
        "unique_id": [kind, package, entry.name] | join("."),
        "resource_type": kind,
        "package_name": package,
        "name": entry.name,
        "fqn": [],
        "depends_on": {"nodes": []},
        "database": target.database,
        "schema": target.schema,
        "alias": entry.name,
        "relation_name": api.Relation.create(target.database, target.schema, entry.name).render(),
        "original_file_path": path,
        "tags": [tags] if tags is string else tags,
        "config": dict(config, materialized="table", meta=config.get("meta") or entry.get("meta") or {}),
        "unrendered_config": config or entry,
        "refusal": (
            path ~ " declares this check on `" ~ entry.name ~ "`, which is no "
            ~ kind ~ "; rename the entry to match its file, or remove it"
        ),
    }) }}
{% endmacro %}


{# dbt v2 only warns of such entries, so the runner finds them and passes them in. Returns (node, tests) pairs. #}
{% macro orphans_from_runner() %}
    {% set orphans = [] %}
    {% for number in range(env_var("SHELFLIFE_ORPHANS", "0") | int) %}
        {% set found, tests = fromjson(env_var("SHELFLIFE_ORPHAN_" ~ number)), [] %}
        {% for typed in found.tests %}
            {% set test, tags = typed.test.split(".")[1], typed.get("tags") or [] %}
            {% set declared = dict(shelflife.declaration(test, typed.arguments), name=typed.name) %}
            {% do tests.append({
                "unique_id": ["test", project_name, found.entry.name, loop.index] | join("."),
                "name": typed.name,
                "test_metadata": {"name": test},
                "package_name": project_name,
                "original_file_path": found.path,
                "tags": [tags] if tags is string else tags,
                "config": {
                    "severity": typed.get("severity", "error"),
                    "meta": dict(typed.get("meta") or {}, shelflife_check=declared),
                },
            }) %}
        {% endfor %}
        {% do orphans.append((shelflife.stand_in(found.kind, found.entry, project_name, found.path), tests)) %}
    {% endfor %}
    {{ return(orphans) }}
{% endmacro %}
