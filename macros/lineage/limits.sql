{#
    A limit of so many seconds, or with none the check's schedule, as the pair (seconds, rule).
    A plain duration is (seconds, ""). One in working time, or a schedule, is (0, the key of a rule),
    where the rule is a row of the verdict's `rules` columns. That row is added to `rules`, if given.
#}
{% macro limit(check, seconds, rules=none) %}
    {% if seconds is not none and "calendar" not in check %} {{ return((seconds, "")) }} {% endif %}

    {% set features = ["zone", "calendar", "schedule" if seconds is none] %}
    {% set rule = shelflife.only(shelflife.columns("rules", features), check) %}
    {% do rule.update(max_staleness_seconds=seconds) %}
    {% set key = local_md5(tojson(rule, sort_keys=true))[:12] %}
    {% do rules.update({key: dict(rule, rule_key=key)}) if rules is not none %}
    {{ return((0, key)) }}
{% endmacro %}


{# The limit by which a check fails: its max_staleness, or else its schedule, or else its warn_after. #}
{% macro fail_limit(check, rules=none) %}
    {% set otherwise = none if "schedule" in check else check.get("warn_after_seconds", 0) %}
    {{ return(shelflife.limit(check, check.get("max_staleness_seconds", otherwise), rules)) }}
{% endmacro %}


{# For each check, a row with the limits by which it fails and warns on the lineage clock. #}
{% macro own_limits(checks, rules=none) %}
    {% set limits = [] %}
    {% for check in checks %}
        {% set fail_seconds, fail_rule = shelflife.fail_limit(check, rules) %}
        {% set warn_seconds, warn_rule = (
            shelflife.limit(check, check["warn_after_seconds"], rules) if "warn_after_seconds" in check
            else (fail_seconds, fail_rule)
        ) %}
        {% do limits.append({
            "check_id": check["check_id"],
            "is_table": check["asset_kind"] == "table",
            "fail_seconds": fail_seconds,
            "fail_rule": fail_rule,
            "warn_seconds": warn_seconds,
            "warn_rule": warn_rule,
        }) %}
    {% endfor %}
    {{ return(limits) }}
{% endmacro %}


{# The rule of every limit in the project that has one. #}
{% macro limit_rules() %}
    {% set known, rules = shelflife.memory().limit_rules, {} %}
    {% if not known %}
        {% for feature in ("calendar", "schedule") %}
            {% do shelflife.own_limits(shelflife.read_project().checks | selectattr(feature, "defined"), rules) %}
        {% endfor %}
        {% do known.update(rules=rules | dictsort | map("last") | list) %}
    {% endif %}
    {{ return(known.rules) }}
{% endmacro %}


{#
    The one rule for limits along a path. Data that has come through reference data may be as old as
    the loosest limit on its way, so a path keeps the largest `path_seconds`, and every rule in
    `path_rules`. `path_ids` lists the assets that loosened it, so that an edit to one can be undone.

    Returns holdings or paths as they are beyond an asset with these limits: a copy for each limit.
#}
{% macro through_limits(items, limits, asset_id) %}
    {% set beyond = [] %}
    {% for seconds, rule in limits %}
        {% for item in items %}
            {% set rules = item["path_rules"].split(",") %}
            {% set is_looser = seconds > item["path_seconds"] or rule and rule not in rules %}
            {% do beyond.append(dict(
                item,
                path_seconds=[item["path_seconds"], seconds] | max,
                path_rules=(rules + [rule]) | select | unique | sort | join(","),
                path_ids=item.get("path_ids", "") ~ "," ~ asset_id,
            ) if is_looser else item) %}
        {% endfor %}
    {% endfor %}
    {{ return(beyond) }}
{% endmacro %}


{# The same rule in SQL, for a stored holding that goes on along a path. Both arguments are aliases. #}
{% macro through_limits_sql(holding, path) %}
    greatest({{ path }}.path_seconds, {{ holding }}.path_seconds) as path_seconds,
    {{ path }}.path_rules || ',' || {{ holding }}.path_rules as path_rules
{% endmacro %}
