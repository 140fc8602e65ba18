{# The checks that a step's readers must measure. #}
{% macro input_checks(step) %}
    {% set refresh = step["kind"] == "dynamic_table" and shelflife.refresh_of(step) %}
    {{ return(step["measured"].values() | list + ([refresh.check] if refresh else [])) }}
{% endmacro %}


{# The steps among these that may have such checks. #}
{% macro inputs_among(ids) %}
    {% set steps, inputs = shelflife.steps(ids), [] %}
    {% for id in ids if steps[id]["measured"] or steps[id]["kind"] == "dynamic_table" %}
        {% do inputs.append(steps[id]) %}
    {% endfor %}
    {{ return(inputs) }}
{% endmacro %}


{# For each check in a select of verdicts, the times that a reader would get: its oldest group's, and the newest of all. #}
{% macro input_times(verdicts) %}
    select
        check_id as input_check,
        min({{ shelflife.micros("known_as_of") }}) as as_of,
        min({{ shelflife.micros("limit_runs_from") }}) as counts_from,
        min(case when known_as_of is null then reason end) as problem,
        coalesce(max({{ shelflife.micros("newest_at") }}), 0) as newest_now
    from ({{ verdicts }}) as verdicts
    group by check_id
{% endmacro %}


{# Measure the inputs among these steps that `readings` does not have yet. #}
{% macro take_readings(ids, building, readings) %}
    {% set checks, built = [], [] %}
    {% for step in shelflife.inputs_among(ids) %}
        {% for check in shelflife.input_checks(step) if check["check_id"] not in readings %}
            {% do checks.append(check) %}
            {% if step["id"] in building and check["clock"] == "build" %}
                {% do built.append(step["id"]) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% set by_builds = checks | selectattr("clock", "eq", "build") | list %}
    {% set builds = shelflife.builds_with(built) if by_builds else none %}
    {% do readings.update(shelflife.readings_of(checks, builds) if checks else {}) %}
{% endmacro %}


{#
    By check, the reading that `new_hold` takes. A table that raises must not stop dbt, so the list is
    halved until it stands alone.
#}
{% macro readings_of(checks, builds) %}
    {% set readings, faults, now = {}, [], shelflife.now(for_storage=true) %}
    {% call(some) shelflife.in_halves(checks, 250, faults) %}
        {% call shelflife.attempt("measure some inputs", quietly=true) %}
            {% set probes = shelflife.probes(some, builds=builds).probes %}
            {% set times = shelflife.input_times(shelflife.judged(some, probes, now, explained=false)) %}
            {% for id, as_of, counts_from, problem, newest, seen_at in shelflife.query(
                "select times.*, " ~ shelflife.micros(now) ~ " as seen_at from (" ~ times ~ ") as times"
            ) %}
                {% do readings.update({id: (
                    {"problem": problem} if problem
                    else {"as_of": as_of | int, "counts_from": counts_from | int, "newest": newest | int, "seen_at": seen_at | int}
                )}) %}
            {% endfor %}
        {% endcall %}
    {% endcall %}
    {% for check, _ in faults %}
        {% do readings.update({check.check_id: {"problem": "query_failed"} }) %}
    {% endfor %}
    {{ return(readings) }}
{% endmacro %}
