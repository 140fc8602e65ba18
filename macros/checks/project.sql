{# Every check, and every asset by its id. #}
{% macro read_project() %}
    {% set project = shelflife.memory().project %}
    {% if project %} {{ return(project) }} {% endif %}

    {% set outline, checks, assets = shelflife.outline(), [], {} %}
    {% for id, node in outline.nodes.items() if node["resource_type"] not in ("function", "exposure") %}
        {% do assets.update({id: node}) %} {% do checks.extend(shelflife.checks_of(id)) %}
    {% endfor %}
    {% for id in outline.tests | list + outline.exposures if id not in assets %}
        {% do checks.extend(shelflife.checks_of(id)) %}
    {% endfor %}

    {% do project.update(checks=checks | sort(attribute="check_id", case_sensitive=true), assets=assets) %}
    {{ return(project) }}
{% endmacro %}


{# The checks on one asset: those of its tests, its `meta.shelflife` and its `freshness:`. #}
{% macro checks_of(id) %}
    {% set known = shelflife.memory().checks %}
    {% if id not in known %}
        {% set outline, checks = shelflife.outline(), [] %}
        {% set asset = outline.nodes.get(id) or graph.nodes[id] %}
        {% for test in outline.tests.get(id, []) %}
            {% do checks.append(shelflife.check_from_test(test, asset)) %}
        {% endfor %}
        {% do shelflife.refuse_twins(checks, asset) if checks %}
        {% set adopted = shelflife.adopted_checks(asset, checks) %}
        {# Only a draft can have the id of an adopted check, which keeps that id and its history. #}
        {% for draft in checks if draft["check_id"] in adopted | map(attribute="check_id") | list %}
            {% do draft.update(check_id=draft["test_id"]) %}
        {% endfor %}
        {% do known.update({id: checks + adopted}) %}
    {% endif %}
    {{ return(known[id]) }}
{% endmacro %}


{# Two checks with one id would share a history. Each becomes an error, under its test's id. #}
{% macro refuse_twins(checks, asset) %}
    {% set ids, test_names = checks | map(attribute="check_id") | list, shelflife.outline().test_names %}
    {% for check in checks if (
        ids.count(check["check_id"]) > 1 or test_names.get(check.get("name"), []).count(asset.get("version")) > 1
    ) %}
        {% do check.update(
            refusal="two checks have the id `" ~ check.check_id ~ "`. Give each its own `name:`",
            check_id=check.test_id,
            by_folder_test=true,
        ) %}
    {% endfor %}
{% endmacro %}


{#
    The fewest seconds that any check on the lineage clock allows, or none if there is no such check.
    It reads declarations, and makes a check only for each different `meta`, which is far quicker.
#}
{% macro tightest_lineage_limit() %}
    {% set known = shelflife.memory().tightest_limit %}
    {% if known %} {{ return(known["seconds"]) }} {% endif %}

    {% set outline, declarations, seen = shelflife.outline(), [], {} %}
    {% for id, node in outline.nodes.items() if id[:5] in ("model", "snaps", "expos") %}
        {% set tests = outline.tests.get(id, []) %}
        {% do declarations.extend(tests | map(attribute="config.meta.shelflife_check") | select("mapping")) %}
        {% set meta, freshness = (node["config"]["meta"] or {}).get("shelflife"), node["unrendered_config"].get("freshness") %}
        {% if meta or freshness or outline.freshness %}
            {% set key = id if outline.freshness else (meta, freshness, tests | length, node["config"]["materialized"], node["fqn"][:-1]) | string %}
            {% do declarations.extend([] if key in seen else shelflife.checks_of(id)) %}
            {% do seen.update({key: true}) %}
        {% endif %}
    {% endfor %}

    {% set limits = [] %}
    {% for declared in declarations if (
        declared["test"] == "fresh" and not declared.get("column_name") and declared.get("clock", "lineage") == "lineage"
    ) %}
        {% for name in ("max_staleness_seconds", "warn_after_seconds", "grace_seconds") if name in declared %}
            {% do limits.append(declared[name]) %}
        {% endfor %}
    {% endfor %}
    {% do known.update(seconds=limits | min if limits else none) %}
    {{ return(known["seconds"]) }}
{% endmacro %}
