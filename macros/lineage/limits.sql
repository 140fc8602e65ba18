{# The limit past which a check's data is late, as `limit` gives it. #}
{% macro hard_limit(check) %}
    {% if "max_staleness_seconds" in check and "calendar" not in check %}
        {{ return((check["max_staleness_seconds"], "")) }}
    {% endif %}
    {% set otherwise = none if "schedule" in check else check.get("warn_after_seconds", 0) %}
    {{ return(shelflife.limit(check, check.get("max_staleness_seconds", otherwise))) }}
{% endmacro %}


{#
    A limit of so many seconds, or with none the check's schedule, as (seconds, rule).
    Plain seconds need no rule. Working time and schedules get the key of one, for the verdict.
#}
{% macro limit(check, seconds) %}
    {% if seconds is not none and "calendar" not in check %} {{ return((seconds, "")) }} {% endif %}

    {% set features = ["zone", "calendar", "schedule" if seconds is none] %}
    {% set rule = shelflife.only(shelflife.columns("rules", features), check) %}
    {% do rule.update(max_staleness_seconds=seconds) %}
    {% set key = local_md5(tojson(rule, sort_keys=true))[:12] %}
    {% do shelflife.memory().rules.update({key: dict(rule, rule_key=key)}) %}
    {{ return((0, key)) }}
{% endmacro %}


{# Every rule that a limit in the project has. #}
{% macro limit_rules() %}
    {% set all = shelflife.memory().all_rules %}
    {% if not all %}
        {% set checks = shelflife.read_project().checks %}
        {% for feature in ("calendar", "schedule") %}
            {% do shelflife.own_limits(checks | selectattr(feature, "defined")) %}
        {% endfor %}
        {% do all.update(rules=shelflife.memory().rules | dictsort | map("last") | list) %}
    {% endif %}
    {{ return(all.rules) }}
{% endmacro %}


{# For each check, the limits by which it fails on the lineage clock, and first stops passing. #}
{% macro own_limits(checks) %}
    {% set limits = [] %}
    {% for check in checks %}
        {% set fail, warns = shelflife.hard_limit(check), "warn_after_seconds" in check %}
        {% set warn = shelflife.limit(check, check["warn_after_seconds"]) if warns else fail %}
        {% do limits.append({
            "check_id": check["check_id"],
            "is_table": check["asset_kind"] == "table",
            "fail_seconds": fail[0],
            "fail_rule": fail[1],
            "warn_seconds": warn[0],
            "warn_rule": warn[1],
        }) %}
    {% endfor %}
    {{ return(limits) }}
{% endmacro %}


{# The rules on a path, with one more. Data is late once it is past them all. #}
{% macro with_rule(rules, rule) %}
    {{ return((rules.split(",") + [rule]) | select | unique | sort | join(",")) }}
{% endmacro %}
