{#
    A check costs far less as one of many than alone. So `dbt test` first judges its checks together,
    after the project's own on-run-start hooks, and a test whose check passed has nothing left to ask.
    Any other runs its own SQL, as do all of a batch that raises or is slow.
    `dbt build` changes tables between its tests, so nothing is shared there.
#}
{% macro before_tests() %}
    {% call shelflife.attempt() %}
        {% if execute and flags.WHICH == "test" and shelflife.enforcement() != "off" %}
            {% for tests in shelflife.selected_tests() | batch(100) if tests | length >= 10 %}
        {% call shelflife.attempt() %}
                    {% do shelflife.memory("passed tests").update(shelflife.passes_among(shelflife.checks_of_tests(tests))) %}
        {% endcall %}
            {% endfor %}
        {% elif execute and flags.WHICH in ("compile", "generate") and flags.INTROSPECT is not false %}
            {% do shelflife.compiled_probes() %}
        {% endif %}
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


{#
    For `dbt compile`: the probes of the selected tests that read rows, by test id and relation.
    dbt v1 compiles the hook among the tests, and Jinja cannot wait. So each thread that comes before
    the answer asks too, up to eight of them, and any further test is left to ask about its own table.
#}
{% macro compiled_probes() %}
    {% set known = shelflife.memory("compiled probes") %}
    {% if "probes" in known or known | length >= 8 %}
        {{ return(known.get("probes", {})) }}
    {% endif %}
    {% do known.update({model.unique_id: "is asking"}) %}

    {% set checks, clocks, probes = {}, shelflife.clocks(), {} %}
    {% for check in shelflife.checks_of_tests(shelflife.selected_tests()) if clocks[check["clock"]].reads == "rows" %}
        {% do checks.update({check["check_id"]: check}) %}
    {% endfor %}
    {% set measured = shelflife.probes(checks.values() | list) %}
    {% for problem in measured.problems.items() %}
        {% do measured.probes.append(shelflife.problem_probe([problem])) %}
    {% endfor %}
    {% for probe in measured.probes if probe["checks"] | length == 1 %}
        {% set check = checks[probe["checks"][0]] %}
        {% do probes.update({check["test_id"] ~ " " ~ check["relation"]: probe}) %}
    {% endfor %}
    {% do known.update(probes=probes) %}
    {{ return(probes) }}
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
