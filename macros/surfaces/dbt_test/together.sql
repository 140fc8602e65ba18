{#
    A check costs far less as one of many than alone. So `dbt test` first judges its checks together,
    after the project's own on-run-start hooks, and a test whose check passed has nothing left to ask.
    Any other runs its own SQL, as do all of a batch that raises or is slow.
    `dbt build` changes tables between its tests, so nothing is shared there.
#}
{% macro before_tests() %}
    {% if not execute or flags.WHICH != "test" %} {{ return("") }} {% endif %}
    {% call shelflife.attempt("list its tests", quietly=true) %}
        {% for tests in shelflife.selected_tests() | batch(100) if tests | length >= 10 and shelflife.enforcement() != "off" %}
        {% call shelflife.attempt("judge a batch of tests together", quietly=true) %}
                {% do shelflife.memory().passed_tests.update(shelflife.passes_among(shelflife.checks_of_tests(tests))) %}
        {% endcall %}
        {% endfor %}
    {% endcall %}
    {{ return("") }}
{% endmacro %}


{# The relation of each of these checks that passes in all its groups, by the id of its test. #}
{% macro passes_among(checks) %}
    {% set probes, passes = shelflife.test_probes(checks, false, assume_columns=true).probes, {} %}
    {% set ids = shelflife.query(shelflife.briefly(
        "select check_id from (" ~ shelflife.judged(checks, probes, shelflife.now(), explained=false)
        ~ ") as verdicts group by check_id having count(case when status = 'pass' then 1 end) = count(*)"
    )) | map("first") | list %}
    {% for check in checks if check["check_id"] in ids %}
        {% do passes.update({check["test_id"]: check["relation"]}) %}
    {% endfor %}
    {{ return(passes) }}
{% endmacro %}


{# This run's generic tests, but for those that read their table in a session of their own making. #}
{% macro selected_tests() %}
    {% set tests = [] %}
    {% for id in selected_resources | sort if id[:5] == "test." and id in graph.nodes %}
        {% set test = graph.nodes[id] %}
        {% set config = test["config"] %}
        {% do tests.append(test) if (
            "shelflife_check" in (config["meta"] or ())
            and not config.get("sql_header") and not config.get("snowflake_warehouse")
        ) %}
    {% endfor %}
    {{ return(tests) }}
{% endmacro %}


{# Their checks, but for those that only their own test can measure or refuse. #}
{% macro checks_of_tests(tests) %}
    {% set checks = [] %}
    {% for test in tests %}
        {% for check in shelflife.checks_of(shelflife.tested_asset_id(test)) if check["test_id"] == test["unique_id"] %}
            {% do checks.append(dict(check)) if not ("refusal" in check or shelflife.plugin_note(check)) %}
        {% endfor %}
    {% endfor %}
    {{ return(checks) }}
{% endmacro %}
