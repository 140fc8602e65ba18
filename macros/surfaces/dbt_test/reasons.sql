{# dbt prints only how many rows a test found. So the last hook measures those checks again, and says why. #}
{% macro explain_failed_tests(results) %}
    {% if not execute or flags.WHICH not in ("test", "build") %} {{ return("") }} {% endif %}

    {% set tested, checks, passed = shelflife.memory().tested_checks, [], {} %}
    {% for result in (results if tested else []) %}
        {% set id, status = result.node.unique_id, result.status | string %}
        {% do checks.extend(tested.get(id, []) if status in ("fail", "warn") else []) %}
        {% do passed.update({id: true} if status == "pass" else {}) %}
    {% endfor %}
    {% if checks %}
        {% call shelflife.attempt("say why its tests failed") %}
            {% do shelflife.log_findings(shelflife.findings_on(checks), checks, passed) %}
        {% endcall %}
    {% endif %}
{% endmacro %}


{# (check_id, group_key, name, status, message) for each of these checks that does not pass, once builds are recorded. #}
{% macro findings_on(checks) %}
    {% set findings, faults = [], [] %}
    {% call(some) shelflife.in_halves(checks, 250, faults) %}
        {% call shelflife.attempt("measure failed checks again", quietly=true) %}
            {% set probes = shelflife.test_probes(some, is_recorded=true).probes %}
            {% do findings.extend(shelflife.query(
                "select check_id, group_key, check_name, status, message from ("
                ~ shelflife.judged(some, probes, shelflife.now(), {"check_name": "varchar"})
                ~ ") as verdicts where status != 'pass' order by status, check_name, group_key"
            )) %}
        {% endcall %}
    {% endcall %}
    {% for check, _ in faults %}
        {% do findings.append(
            (check.check_id, none, check.check_name, "error", "Cannot be measured; dbt's log file has the error.")
        ) %}
    {% endfor %}
    {{ return(findings) }}
{% endmacro %}


{# A line for each finding, violations first. `passed` has the ids of tests that passed in this run. #}
{% macro log_findings(findings, checks, passed=()) %}
    {% set shown, advice = (findings | rejectattr(3, "eq", "warn") | list + findings | selectattr(3, "eq", "warn") | list)[:100], {} %}
    {% call shelflife.attempt("find the causes of its failed tests", quietly=true) %}
        {% set ids = shown | map("first") | list %}
        {% do advice.update(shelflife.advice_on(checks | selectattr("check_id", "in", ids) | list, passed)) %}
    {% endcall %}
    {% for id, group, name, status, message in shown %}
        {% set name = name if group is none else name ~ " [" ~ group ~ "]" %}
        {% set words = [message] + advice.get(id ~ " " ~ group, []) %}
        {% do log("Shelflife: " ~ status | upper ~ " " ~ name ~ ": " ~ (words | join(" ")).split() | join(" "), info=true) %}
    {% endfor %}
    {% if findings | length > shown | length %}
        {% do log("Shelflife: and " ~ (findings | length - shown | length) ~ " more. `shelflife status` lists them all.", info=true) %}
    {% endif %}
{% endmacro %}


{#
    Sentences on the cause and the next step, by check_id and group_key. Blame needs the views to be
    current, for each asset's position, and the verdicts upstream. Tests that `passed` are not measured
    again.
#}
{% macro advice_on(checks, passed) %}
    {% set behind = dict.fromkeys(checks | rejectattr("asset_kind", "eq", "source") | map(attribute="asset_id") | list) %}
    {% if not behind or shelflife.views_digest() != shelflife.outline().digest %}
        {{ return({}) }}
    {% endif %}

    {% set behind, suspects = shelflife.relatives(behind | list, "parents", ""), [] %}
    {% for id in behind %}
        {% for check in shelflife.checks_of(id) if check["test_id"] not in passed %}
            {% do suspects.append(dict(check)) %}
        {% endfor %}
    {% endfor %}

    {# What is deferred has its builds in another environment. #}
    {% if shelflife.all_as_resolved(behind, []) != behind | list %} {{ return({}) }} {% endif %}

    {% set probes, advice = shelflife.test_probes(suspects, is_recorded=true).probes, {} %}
    {% set judged = shelflife.judged(suspects, probes, shelflife.now(), shelflife.columns("labels")) %}
    {% set blamed = shelflife.blamed(shelflife.placed(shelflife.as_live(judged, shelflife.features(suspects)))) %}
    {% for id, group, cause, step in shelflife.query(
        "select check_id, group_key, root_cause, advice from (" ~ blamed ~ ") as blamed"
        " where advice is not null and asset_kind != 'source'"
    ) %}
        {% set is_told = not cause or " " ~ cause ~ "." in step or " " ~ cause ~ ":" in step %}
        {% do advice.update({id ~ " " ~ group: [step] if is_told else ["The cause is " ~ cause ~ ".", step]}) %}
    {% endfor %}
    {{ return(advice) }}
{% endmacro %}
