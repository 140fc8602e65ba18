{#
    One test both warns and fails: on any row, and on a row whose outcome is fail.
    `state` tells dbt State that the clock and the rendered SQL decide the result. Some builds of
    dbt v2 refuse that key on a test, so there `test_checks` alone keeps a result from being reused.
#}
{% macro test_config() %}
    {% set settings = {
        "tags": ["shelflife"],
        "fail_calc": "count(*)",
        "warn_if": "!= 0",
        "error_if": "!= 0 and min(outcome) = 'fail'",
    } %}
    {% if dbt_version.startswith("1.") %}
        {% do settings.update(state={"evaluate_volatile_sql": true, "compare_unrendered_code": false}) %}
    {% endif %}
    {{ return(settings) }}
{% endmacro %}


{# How dbt_project.yml has overridden these settings, or none. That shows only when the test runs. #}
{% macro overridden_threshold() %}
    {% set ours, theirs = shelflife.test_config(), model.config %}
    {% set remedy = " Set it on a folder of your own project's other tests." %}
    {% for key in ("fail_calc", "warn_if", "error_if", "limit")
        if (theirs[key] != ours[key] if key in ours else theirs.get(key) == 0) %}
        {{ return("+" ~ key ~ " in dbt_project.yml could turn a failure into a pass." ~ remedy) }}
    {% endfor %}
    {% if (theirs.get("state") or {}).get("compare_unrendered_code") %}
        {{ return("compare_unrendered_code lets dbt State reuse a pass after the data has gone stale." ~ remedy) }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}
