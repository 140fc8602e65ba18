{# The checks that the readers of these assets must measure, as pairs of (the asset's id, check). #}
{% macro input_checks(ids) %}
    {% set assets, pairs = shelflife.lineage_assets(ids), [] %}
    {% for id in ids if assets[id]["measured_checks"] or assets[id]["kind"] == "dynamic_table" %}
        {% set refresh = assets[id]["kind"] == "dynamic_table" and shelflife.refresh_of(assets[id]) %}
        {% for check in assets[id]["measured_checks"].values() | list + ([refresh.check] if refresh else []) %}
            {% do pairs.append((id, check)) %}
        {% endfor %}
    {% endfor %}
    {{ return(pairs) }}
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


{# Measure the inputs among these assets that `readings` does not have yet. #}
{% macro take_readings(ids, building, readings) %}
    {% set checks, built = [], [] %}
    {% for id, check in shelflife.input_checks(ids) if check["check_id"] not in readings %}
        {% do checks.append(check) %}
        {% do built.append(id) if id in building and check["clock"] == "build" %}
    {% endfor %}
    {% set by_builds = checks | selectattr("clock", "eq", "build") | list %}
    {% set builds = shelflife.last_builds_including(built) if by_builds else none %}
    {% do readings.update(shelflife.readings_of(checks, builds) if checks else {}) %}
{% endmacro %}


{#
    By check, the reading that `new_holding` takes. A table that raises must not stop dbt, so a
    batch that fails is halved until the check at fault is found.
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


{# A select of the last builds, which takes these assets to have been built just now. #}
{% macro last_builds_including(ids) %}
    {% set builds = shelflife.stored_here_or_deferred("builds") %}
    {% if not ids %} {{ return(shelflife.last_builds(builds)) }} {% endif %}

    {% set given = ["relation_key", "built_at", "attempted_at", "outcome"] %}
    {% set pending %}
        union all
        select {{ shelflife.padded(shelflife.state_tables().builds, given) }}
        from (
            select relation_key, {{ shelflife.now(for_storage=true) }} as built_at,
                {{ shelflife.utc_now() }} as attempted_at, 'success' as outcome
            from ({{ shelflife.relation_keys(ids, "relation_key") }}) as built
        ) as pending
    {% endset %}
    {{ return(shelflife.last_builds(builds ~ pending)) }}
{% endmacro %}
