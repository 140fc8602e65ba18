{#
    An asset's checks from `meta.shelflife` and from dbt's `freshness:`. One of its `tests` replaces the
    check that it has from its folder, and any other that measures the same value. A draft replaces only
    another draft, since nobody has confirmed that it is as strict.
#}
{% macro adopted_checks(asset, tests) %}
    {% set meta, checks = asset.config.get("meta") or {}, [] %}
    {% set given, is_ephemeral = meta.get("shelflife"), asset.config.get("materialized") == "ephemeral" %}
    {% if given is false or given is mapping and given.get("enabled") is false %}
        {{ return([]) }}
    {% endif %}

    {% if "shelflife" in meta %}
        {% set check = shelflife.check_from_meta(given, asset, tests) %}
        {% do checks.extend([check] if check else []) %}
    {% endif %}
    {% set others = (tests + checks) | rejectattr("draft") | list %}
    {% set has_block = not is_ephemeral and asset.resource_type != "exposure" and (
        asset.get("freshness") or asset.unrendered_config.get("freshness") or shelflife.outline().freshness
    ) %}
    {% set adopted = shelflife.check_from_freshness(asset) if has_block else none %}
    {% if adopted and (adopted.clock == "column" or not others) %}
        {% set packages = shelflife.setting("adopt_packages") %}
        {% set is_wanted = packages is none or asset.package_name == project_name or asset.package_name in packages %}
        {% if is_wanted and not shelflife.is_measured_by(adopted, others) %}
            {{ return(([] if shelflife.is_measured_by(adopted, checks) else checks) + [adopted]) }}
        {% endif %}
    {% endif %}
    {{ return(checks) }}
{% endmacro %}


{# Whether one of the others reads the same value as this check. #}
{% macro is_measured_by(check, others) %}
    {% for other in others if other.check_id == check.check_id or shelflife.value_of(other) == shelflife.value_of(check) %}
        {{ return(true) }}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}


{% macro value_of(check) %}
    {{ return((check.get("column_name") or check.get("loaded_at_query") or check.clock) | lower) }}
{% endmacro %}


{# Whether a `meta.shelflife` is known to be the asset's own, and not that of a folder or a whole source. #}
{% macro is_own_meta(given, asset) %}
    {% set shared = shelflife.folder_declarations().values() | list + [(asset.get("source_meta") or {}).get("shelflife")] %}
    {{ return(shelflife.is_dbt_v1() and given is mapping and given not in shared) }}
{% endmacro %}


{#
    The check of a `meta.shelflife`, usually set on a whole folder. It is none if the asset's `tests`
    replace it, or if it has only `setting_keys`. A mistake in those gives a check that is an error.
#}
{% macro check_from_meta(given, asset, tests) %}
    {% set labels, slips = {"by_folder_test": true}, [] %}
    {% set arguments = shelflife.with_inherited(given, asset) if given is mapping else {} %}
    {% set settings = shelflife.setting_keys() | select("in", arguments) | list %}
    {% do shelflife.model_settings(asset, slips) if settings %}
    {% if slips %}
        {% set declared = {"test": "fresh", "label": "settings", "name": shelflife.asset_name(asset) ~ ".settings"} %}
        {{ return(shelflife.check(shelflife.refused(declared, "its meta.shelflife: " ~ slips[0]), asset, labels)) }}
    {% endif %}

    {% for key in settings + ["enabled"] %} {% do arguments.pop(key, none) %} {% endfor %}
    {% set tests = tests if arguments.get("draft") is true else tests | rejectattr("draft") | list %}
    {% set is_replaced = (tests or asset.config.get("materialized") == "ephemeral") and (
        shelflife.has_only_settings(given) or not shelflife.is_own_meta(given, asset)
    ) %}
    {% if is_replaced or settings and not arguments and not shelflife.may_hide_a_limit(asset) %}
        {{ return(none) }}
    {% endif %}
    {% for key in ("description", "severity", "where") %}
        {% set value = arguments.pop(key, none) %}
        {% do labels.update({} if value is none else {key: value | string}) %}
    {% endfor %}
    {% if given is not mapping %}
        {% do slips.append("write it like `shelflife: {max_staleness: 26h}`, or `shelflife: false` to opt out") %}
    {% elif settings and not arguments %}
        {% do slips.append("dbt v2 lets this replace the check of its folder, so repeat that check's arguments here") %}
    {% elif not (arguments.get("column_name") or arguments.get("clock")) and shelflife.may_hide_a_column(asset) %}
        {% do slips.append(
            "dbt v2 does not show whether this replaces a folder's check on a column,"
            " so give it a column_name, or `clock: lineage`"
        ) %}
    {% endif %}
    {% do shelflife.only_known(slips, [labels.get("severity", "error") | lower], ["error", "warn"], "severity") %}

    {# A whole folder shares one declaration. #}
    {% set known, key = shelflife.memory().declarations, arguments | string %}
    {% if key not in known %}
        {% do known.update({key: shelflife.declaration("fresh", arguments)}) %}
    {% endif %}
    {% set declared, slip = known[key], slips[0] if slips else known[key].get("refusal") %}
    {% set declared = shelflife.refused(declared, "its meta.shelflife: " ~ slip) if slip else declared %}

    {% set check = shelflife.check(declared, asset, labels) %}
    {{ return(none if tests and shelflife.is_measured_by(check, tests) else check) }}
{% endmacro %}


{#
    In dbt, a model's `meta.shelflife` replaces its folder's entirely. So each group of keys below that
    it leaves out is taken from the nearest folder that has it.
#}
{% macro with_inherited(given, asset) %}
    {% set folders, above = shelflife.folder_declarations(), [] %}
    {% for depth in range(asset.fqn | length + 1) if folders %}
        {% do above.append(folders.get(([asset.resource_type] + asset.fqn[:depth]) | join("/"))) %}
    {% endfor %}
    {% do above.append((asset.get("source_meta") or {}).get("shelflife")) %}

    {% set arguments = dict(given) %}
    {% for outer in above | select("mapping") | reject("eq", given) | reverse %}
        {% for leading, others in (
            (["column_name", "clock"], ["timezone", "where", "group_by", "expected_groups", "retired_groups", "allow_empty"]),
            (["max_staleness", "schedule"], ["warn_after", "grace", "calendar", "reference_data", "draft"]),
            (["rebuild_every"], []),
            (["allow_no_new_rows"], []),
        ) if not leading | select("in", arguments) | list %}
            {% for key in leading + others if key in outer %}
                {% do arguments.setdefault(key, outer[key]) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {{ return(arguments) }}
{% endmacro %}


{#
    dbt v2 does not show folders' settings. Whether a model's own `meta.shelflife` may have replaced a
    folder's check on a column: it may if a model beside it has a column, or if it is the only one.
#}
{% macro may_hide_a_column(asset) %}
    {% set metas = shelflife.metas_beside(asset) %}
    {{ return(metas | length == 1 or metas | selectattr("column_name") | list | length > 0) }}
{% endmacro %}


{# Whether it may have replaced a folder's limit, on dbt v2. #}
{% macro may_hide_a_limit(asset) %}
    {% set metas = shelflife.metas_beside(asset) %}
    {{ return(metas | selectattr("max_staleness") | list + metas | selectattr("schedule") | list != []) }}
{% endmacro %}


{# Each `meta.shelflife` in a model's folder. Empty on dbt v1, and if the model cannot have one of its own. #}
{% macro metas_beside(asset) %}
    {% if shelflife.is_dbt_v1() or asset.resource_type in ("source", "exposure") %}
        {{ return([]) }}
    {% endif %}
    {% if not (asset.get("patch_path") or "shelflife" in (asset.get("raw_code") or "")) %}
        {{ return([]) }}
    {% endif %}

    {% set folders = shelflife.memory().metas_by_folder %}
    {% for node in ([] if folders else shelflife.outline().nodes.values()) %}
        {% set given = (node["config"]["meta"] or {}).get("shelflife") %}
        {% do folders.setdefault(node["fqn"][:-1] | join("/"), []).extend([given] if given is mapping else []) %}
    {% endfor %}
    {{ return(folders[asset.fqn[:-1] | join("/")]) }}
{% endmacro %}


{# dbt's own `freshness:` block on a source or a model, under dbt's limits and filter. #}
{% macro check_from_freshness(asset) %}
    {% set given = asset if asset.resource_type == "source" else shelflife.model_freshness(asset) %}
    {% if not given %} {{ return(none) }} {% endif %}
    {% set block = given.freshness if given.get("freshness") is mapping else {} %}
    {% set declared, slips = {"test": "fresh", "label": "fresh"}, [] %}
    {% for theirs, ours in (("error_after", "max_staleness_seconds"), ("warn_after", "warn_after_seconds")) %}
        {% set limit = block.get(theirs) %}
        {% if limit and (limit is not mapping or limit.get("count") is not none and limit.get("period")) %}
            {% set is_zero = limit is mapping and limit["count"] is number and limit["count"] <= 0 %}
            {% do declared.update({ours: 0 if is_zero else shelflife.dbt_duration(limit, slips, theirs)}) %}
        {% endif %}
    {% endfor %}
    {% if declared | length == 2 %} {{ return(none) }} {% endif %}

    {% do declared.update(timezone=shelflife.time_zone(shelflife.setting("timezone"), slips)) %}
    {% if given.get("loaded_at_query") %}
        {% do declared.update(loaded_at_query=given.loaded_at_query) %}
    {% elif given.get("loaded_at_field") %}
        {% do declared.update(column_name=given.loaded_at_field) %}
    {% endif %}
    {% set labels = {
        "severity": "error" if "max_staleness_seconds" in declared else "warn",
        "where": block.get("filter"),
    } %}
    {% set declared = shelflife.refused(declared, slips[0]) if slips else declared %}
    {{ return(shelflife.check(dict(declared, adopted_from="freshness"), asset, labels)) }}
{% endmacro %}


{#
    The seconds of one of dbt's limits. dbt has checked a source's, and lets it be of any length.
    It is cut to a century, since no driver reads a deadline after the year 9999.
#}
{% macro dbt_duration(limit, slips, argument) %}
    {% set periods = {"minute": 60, "hour": 3600, "day": 86400} %}
    {% set is_plain = limit is mapping and limit["count"] is integer and limit["period"] in periods %}
    {{ return(
        [limit["count"] * periods[limit["period"]], 36500 * 86400] | min if is_plain
        else shelflife.duration(limit, slips, argument)
    ) }}
{% endmacro %}


{# A model's `freshness`, `loaded_at_field` and `loaded_at_query`. dbt v1 drops the first from its config. #}
{% macro model_freshness(model) %}
    {% set entry = shelflife.outline().freshness.get((model.package_name, model.name), {}) %}
    {% set typed = model.unrendered_config.get("freshness") or model.config.get("freshness") or entry.get("freshness") %}
    {% if not typed %} {{ return({}) }} {% endif %}

    {% set found = {"freshness": shelflife.rendered(typed)} %}
    {% for key in ("loaded_at_field", "loaded_at_query") %}
        {% do found.update({key: model.config.get(key) or entry.get(key)}) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{% macro rendered(value) %}
    {% if value is not mapping %}
        {{ return(render(value) if value is string else value) }}
    {% endif %}
    {% set result = {} %}
    {% for key, inner in value.items() %}
        {% do result.update({key: shelflife.rendered(inner)}) %}
    {% endfor %}
    {{ return(result) }}
{% endmacro %}
