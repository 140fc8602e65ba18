{# The checks on these assets that no generic test enforces. Most come from meta.shelflife. #}
{% macro folder_checks(ids) %}
    {% set checks = [] %}
    {% for id in ids %}
        {% for check in shelflife.checks_of(id) if check["by_folder_test"] %}
            {% do checks.append(dict(check)) %}
        {% endfor %}
    {% endfor %}
    {{ return(checks) }}
{% endmacro %}


{#
    The same, for assets that this run does not build, each read where dbt finds it.
    `dbt build` passes over one that this environment lacks, such as in a developer's schema.
#}
{% macro standing_checks(ids, building) %}
    {% set checks = [] %}
    {% for check in shelflife.folder_checks(ids) %}
        {% set asset = shelflife.lineage_asset(shelflife.as_resolved(check.asset_id, building)) %}
        {% set is_unbuilt = (
            flags.WHICH == "build" and "refusal" not in check and asset.id == check.asset_id
            and not adapter.get_relation(*check.asset)
        ) %}
        {% do checks.extend([] if is_unbuilt else [dict(check, relation=asset.relation)]) %}
    {% endfor %}
    {{ return(checks) }}
{% endmacro %}


{% macro exposures_being_built() %}
    {{ return(shelflife.exposures_reading(shelflife.to_be_built())) }}
{% endmacro %}


{# The ids of the exposures with a check that depend on one of these assets. #}
{% macro exposures_reading(ids) %}
    {% set checked = shelflife.folder_checks(shelflife.outline().exposures) | map(attribute="asset_id") | list %}
    {% set moved = shelflife.with_descendants(ids, shelflife.ancestry(checked)) if checked and ids else {} %}
    {{ return(checked | select("in", moved) | list) }}
{% endmacro %}


{# dbt v2 leaves exposures out of `selected_resources`, so there only those that are named are known. #}
{% macro selected_exposures() %}
    {% set outline, words, ids = shelflife.outline(), [], [] %}
    {% for word in shelflife.option_words("select") %}
        {% do words.append(word.lstrip("@+0123456789")) %}
    {% endfor %}
    {% for id in outline.exposures if id in selected_resources or "exposure:" ~ outline.nodes[id]["alias"] in words %}
        {% do ids.append(id) %}
    {% endfor %}
    {{ return(ids) }}
{% endmacro %}


{#
    The checks of these exposures. As with a model that is not there, `dbt build` passes over one
    that reads a model which this environment lacks, such as in a developer's schema.
#}
{% macro exposure_checks(ids, built=()) %}
    {% set nodes, checks = shelflife.outline().nodes, [] %}
    {% for check in shelflife.folder_checks(ids) %}
        {% set lacking = [] %}
        {% for id in shelflife.assets_among(shelflife.parents_of(nodes[check.asset_id]))
            if flags.WHICH == "build" and nodes[id]["relation_name"] and id not in built %}
            {% set is_there = shelflife.as_resolved(id, built) != id or adapter.get_relation(
                nodes[id]["database"], nodes[id]["schema"], nodes[id]["alias"]
            ) %}
            {% do lacking.extend([] if is_there else [id]) %}
        {% endfor %}
        {% do checks.extend([] if lacking and "refusal" not in check else [check]) %}
    {% endfor %}
    {{ return(checks) }}
{% endmacro %}


{% macro folder_test_id() %} {{ return("test.shelflife.shelflife_folder_checks") }} {% endmacro %}


{#
    The folder checks that the last hook must judge. dbt cannot order the folder test after the models,
    so under `dbt build` these are the checks of what was built, and of the exposures that read it.
    Selecting a model does not select that test either, so a run without it adds those of what it
    selected.
#}
{% macro checks_for_last_hook(built, unbuilt=()) %}
    {% if flags.EMPTY or shelflife.leaves_out_folder_test() %} {{ return([]) }} {% endif %}

    {% set has_test = shelflife.folder_test_id() in selected_resources %}
    {% set is_named = shelflife.retries_last_hook() if shelflife.is_retry() else not has_test %}
    {% set assets, exposures = [], [] %}
    {% for id in (shelflife.named_for_folder_checks() if is_named else []) if id not in built and id not in unbuilt %}
        {% do (exposures if id.startswith("exposure.") else assets).append(id) %}
    {% endfor %}
    {% if flags.WHICH == "build" %}
        {% do exposures.extend(
            shelflife.exposures_being_built() if shelflife.is_retry() or has_test else shelflife.selected_exposures()
        ) %}
    {% endif %}
    {% set checks = (
        shelflife.folder_checks(built)
        + shelflife.standing_checks(assets, built)
        + (shelflife.exposure_checks(exposures | unique(case_sensitive=true), built) if exposures else [])
    ) %}
    {{ return(checks if checks and shelflife.enforcement() != "off" else []) }}
{% endmacro %}


{#
    Returns a statement that raises if any of the last hook's checks failed, and so fails the run.
    `shelflife violations` reads the outcome from the statement's last words.
#}
{% macro enforce_folder_checks(attempts) %}
    {% set built = dict.fromkeys(attempts | selectattr("outcome", "eq", "success") | map(attribute="asset_id") | list) %}
    {% set checks = shelflife.checks_for_last_hook(built, attempts | map(attribute="asset_id") | reject("in", built) | list) %}
    {% if not checks %} {{ return("") }} {% endif %}

    {% set findings = shelflife.findings_on(checks) %}
    {% do shelflife.log_findings(findings, checks) %}
    {% set drafts = checks | selectattr("draft") | map(attribute="check_id") | list %}
    {% set failures = (
        findings if shelflife.warnings_are_errors()
        else findings | rejectattr(3, "eq", "warn") | rejectattr(0, "in", drafts) | list if shelflife.enforcement() == "fail"
        else []
    ) %}
    {% set complaint = "Shelflife: " ~ failures | length ~ " of the folder checks failed, as listed above" %}
    {{ return(
        shelflife.failing_statement(complaint) ~ " /* folder_checks_fail */" if failures
        else "select 1 as folder_checks_" ~ ("warn" if findings else "pass")
    ) }}
{% endmacro %}


{% macro folder_test_selectors() %}
    {{ return([
        "shelflife", "tag:shelflife", "package:shelflife", "shelflife_folder_checks",
        "resource_type:test", "test_type:data", "test_type:singular",
    ]) }}
{% endmacro %}


{# Whether this run asked not to run the folder test, and did not merely select something else. #}
{% macro leaves_out_folder_test() %}
    {% set id, tests = shelflife.folder_test_id(), ["test", "data_test", "all", "default"] %}
    {% set only = shelflife.option_words("resource_types") or shelflife.option_words("resource_type") %}
    {{ return(id not in graph.nodes or id not in selected_resources and (
        only and not only | select("in", tests) | list
        or shelflife.option_words("exclude_resource_types") | select("in", tests) | list
        or shelflife.option_words("exclude") | select("in", shelflife.folder_test_selectors()) | list
    )) }}
{% endmacro %}


{% macro warnings_are_errors() %}
    {% set options, names = invocation_args_dict.get("warn_error_options") or {}, ["all", "*", "LogTestResult"] %}
    {% set errors = options.get("error") or options.get("include") or [] %}
    {% set spared = (options.get("warn") or options.get("exclude") or []) + (options.get("silence") or []) %}
    {{ return(
        flags.WARN_ERROR
        or ([errors] if errors is string else errors) | select("in", names) | list and names[-1] not in spared
    ) }}
{% endmacro %}
