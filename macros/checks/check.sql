{# The check that a Shelflife test makes on its asset. Both are dbt nodes. #}
{% macro check_from_test(test, asset) %}
    {% set name = test.test_metadata.name %}
    {% set declared = (test.config.get("meta") or {}).get("shelflife_check") or shelflife.refused(
        {"test": "fresh", "label": name, "name": test.name},
        "dbt parsed another generic test called `" ~ name ~ "` in place of shelflife." ~ name ~ ". Rename the other",
    ) %}
    {{ return(shelflife.check(declared, asset, {
        "description": test.get("description"),
        "severity": test.config.severity,
        "where": test.config.get("where"),
        "tags": test.tags,
        "meta": test.config.meta,
        "path": test.original_file_path,
        "test_id": test.unique_id,
        "file_id": test.package_name ~ "://" ~ test.original_file_path,
    })) }}
{% endmacro %}


{# A source's test has no `attached_node`. Its arguments may name other relations, but the tested one is last. #}
{% macro tested_asset_id(test) %}
    {% if test.get("attached_node") %} {{ return(test.attached_node) }} {% endif %}
    {% for id in test.depends_on.nodes | reverse if id.startswith("source.") %}
        {{ return(id) }}
    {% endfor %}
    {{ return(test.depends_on.nodes[-1]) }}
{% endmacro %}


{#
    A check: a declaration bound to its asset. `labels` are what dbt keeps in a test's config.
    Its keys are the column names that the verdict, the views and the runner use.
#}
{% macro check(declared, asset, labels) %}
    {% set kind, asset_name = shelflife.asset_kind(asset), shelflife.asset_name(asset) %}
    {% set version = ".v" ~ asset.version if asset.get("version") is not none else "" %}
    {% set place = [asset.database, asset.schema, asset.identifier if kind == "source" else asset.alias] %}

    {% set check = dict(declared, **shelflife.clock(declared, asset, kind, labels.get("where"))) %}
    {% set labels = dict(labels, where=check.get("where") or labels.get("where")) %}
    {% set needs_hooks = check.clock in ("lineage", "build") %}
    {% set no_hooks = needs_hooks and shelflife.why_no_hooks() %}
    {% set refusal = (
        asset.get("refusal") or declared.get("refusal") or check.get("refusal")
        or no_hooks and "it goes by the builds that Shelflife's hooks record, and " ~ no_hooks
        or not needs_hooks and shelflife.refusal_of_frozen_time(check, asset, labels)
    ) %}
    {% do check.update({"refusal": refusal} if refusal else {}) %}
    {% set clock = shelflife.clocks()[check.clock] %}
    {% set column = check.get("column_name") %}
    {% set column = column.lower() if column and shelflife.whole_match("[A-Za-z0-9_]+", column) else column %}
    {# A folder's check on a dynamic table keeps `dynamic_table` in its id, since histories are stored under it. #}
    {% set is_folders = labels.get("by_folder_test") and kind == "dynamic_table" and check.clock == "lineage" %}
    {% set key = "dynamic_table" if is_folders else clock.get("key", check.clock) %}
    {% set name = declared.name ~ version if declared.get("name") else none %}
    {% set meta = dict(asset.get("source_meta") or {}) %}
    {% do meta.update(asset.get("meta") or {}) %}
    {% do meta.update(asset.config.get("meta") or {}) %}
    {% do meta.update(labels.get("meta") or {}) %}
    {% set owner = meta.get("owner") or asset.get("owner") or asset.config.get("group") and shelflife.group_owner(asset) %}

    {% do check.update(
        check_id=name or [asset.unique_id, key, column] | select | join(":"),
        check_name=name or asset_name ~ "." ~ declared.label,
        asset_id=asset.unique_id,
        asset_name=asset_name,
        asset_kind=kind,
        asset=place,
        relation=none if kind == "exposure" else asset.relation_name or api.Relation.create(*place).render(),
        severity="warn" if declared.get("draft") or labels.get("severity") | lower == "warn" else "error",
        where=labels.get("where"),
        description=labels.get("description") or none,
        owner=shelflife.owner_in_words(owner),
        runbook=meta.runbook | string if meta.get("runbook") else none,
        tags=(
            (labels.get("tags", []) + asset.tags)
            | reject("eq", "shelflife") | unique(case_sensitive=true) | sort | join(",")
        ),
        path=labels.get("path") or asset.original_file_path,
        test_id=labels.get("test_id"),
        by_folder_test=labels.get("by_folder_test") or "refusal" in asset,
    ) %}
    {{ return(check) }}
{% endmacro %}


{# An owner is a name, a list of them, or dbt's own name and email. #}
{% macro owner_in_words(given) %}
    {% set owner = (given.get("name") or given.get("email")) if given is mapping else given %}
    {{ return(
        none if not owner
        else owner | join(",") if owner is sequence and owner is not string
        else owner | string
    ) }}
{% endmacro %}


{# The owner of the dbt group that an asset is in, or none. #}
{% macro group_owner(asset) %}
    {% set name, owners = asset.config.get("group"), shelflife.memory().group_owners %}
    {% if name and not owners %}
        {% for id, group in graph.groups.items() %}
            {% do owners.update({id.split(".", 2)[2]: shelflife.owner_of_group(group)}) %}
        {% endfor %}
    {% endif %}
    {{ return(owners.get(name)) }}
{% endmacro %}


{# dbt renders Jinja in YAML when it parses, and a view would keep that moment for ever. #}
{% macro refusal_of_frozen_time(check, asset, labels) %}
    {% set where, column = labels.get("where"), check.get("column_name") %}
    {% set remedy = "Jinja's time would freeze, so use current_timestamp in " %}
    {% for sql in (where, column) if sql and not sql.isidentifier() and not check.get("loaded_at_query") %}
        {% set files = [labels.get("file_id"), asset.get("patch_path"), asset.package_name ~ "://" ~ asset.original_file_path] %}
        {# dbt v2 parses in every command, and keeps a source's config as it was typed. #}
        {% set typed = asset.unrendered_config.get("freshness") if sql == (asset.get("freshness") or {}).get("filter") else none %}
        {% set shows_time = (run_started_at | string)[:19] in sql or shelflife.tells_time(typed | string) %}
        {% if shows_time or shelflife.has_frozen_time(sql, files) %}
            {{ return(remedy ~ ("its filter" if sql == where else "its column")) }}
        {% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}
