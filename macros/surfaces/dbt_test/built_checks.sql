{#
    The probes for a test of checks that go by builds, on the build or the lineage clock.

    Builds are recorded after the last test. So inside `dbt build`, whatever the run selected
    upstream of a test counts as built just now, from the inputs that were read when it started.
#}
{% macro built_probes(checks, is_recorded) %}
    {% set ids = [] if is_recorded else shelflife.vouched_for() %}
    {% set now = shelflife.warehouse_time() if ids else none %}
    {% set building = dict.fromkeys(ids, {"started_at": now, "built_at": now}) %}

    {% set steps, followed, followed_ids, builds = {}, [], [], [] %}
    {% for check in checks %}
        {% set id = shelflife.as_resolved(check.asset_id, building) %}
        {% set step = shelflife.step(id) %}
        {% do check.update(relation=step.relation or check.relation, asset_kind=step.kind) %}
        {% do steps.update({check.check_id: id}) %}
        {% do (followed if check.clock == "lineage" else builds).append(check) %}
        {% do followed_ids.extend([id] if check.clock == "lineage" else []) %}
        {% do shelflife.soften_if_unsure(check, id, building, is_recorded) %}
    {% endfor %}

    {% set own = shelflife.builds_with(steps.values() | select("in", building) | list) %}
    {% set probes = shelflife.probes(builds, assume_columns=true, builds=own).probes %}
    {% if not followed %} {{ return(probes) }} {% endif %}

    {% set held, inside = [], shelflife.holds_now(followed_ids, building) %}
    {% for check in followed %}
        {% for hold in inside[steps[check.check_id]] %}
            {% do held.append(dict(hold, check_id=check.check_id)) %}
        {% endfor %}
    {% endfor %}
    {% do shelflife.note_newest_now(held, building) %}
    {% set has_rules = (
        (held | map(attribute="own_rule") | list + held | map(attribute="path_rules") | list) | select | list
        or shelflife.features(followed) | select("in", ["calendar", "schedule"]) | list
    ) %}
    {{ return(probes + [shelflife.lineage_probe(
        shelflife.own_builds(followed, shelflife.probes(followed, assume_columns=true, builds=own).probes),
        shelflife.rows_of(held, shelflife.held_columns()),
        shelflife.limit_rules() if has_rules else [],
        shelflife.stored_here_or_deferred("sightings"),
        shelflife.now(),
    )]) }}
{% endmacro %}


{# Give each hold of a slow origin the newest value that the origin has now. This run reads each once. #}
{% macro note_newest_now(held, building) %}
    {% set tightest, nodes, slow = shelflife.tightest_lineage_limit() or 0, shelflife.outline().nodes, [] %}
    {% for hold in held if (hold["own_rule"] or hold["own_seconds"] > tightest) and hold["input_id"] in nodes %}
        {% do slow.append((hold, shelflife.as_resolved(hold["input_id"], building))) %}
    {% endfor %}

    {% set readings = shelflife.memory().present_readings %}
    {% do readings.update(dict(shelflife.memory().readings, **readings)) %}
    {% do shelflife.take_readings(slow | map("last") | unique(case_sensitive=true) | list, building, readings) if slow %}
    {% for hold, id in slow %}
        {% set prefix = "deferred " if id.startswith("deferred ") else "" %}
        {% do hold.update(newest_now=readings.get(prefix ~ hold["origin"], {}).get("newest")) %}
    {% endfor %}
{% endmacro %}


{# The holds in these steps, by id. A view's inputs are measured anew, since it holds them as they are now. #}
{% macro holds_now(ids, building) %}
    {% set near, readings = shelflife.ancestry(ids, [], building=building), {} %}
    {% set tables = shelflife.memory().tables if building else shelflife.memory().recorded_tables %}
    {% set earlier = shelflife.memory().readings if building else shelflife.memory().recorded_readings %}
    {% do shelflife.settle_tables(shelflife.tables_among(near), building, tables, earlier) %}
    {% do shelflife.take_readings(near, building, readings) %}
    {% do shelflife.memory().present_readings.update(readings) %}

    {% set inside = shelflife.flow(near, building, tables, readings) %}
    {% for id in ids if id not in tables %}
        {% set frozen = shelflife.frozen_time() %}
        {% set now = shelflife.micros_of(frozen) if frozen else shelflife.warehouse_time() %}
        {% do inside.update({id: shelflife.as_read(inside[id], now)}) %}
    {% endfor %}
    {{ return(inside) }}
{% endmacro %}


{# The assets that are sure to have been built when dbt runs a test downstream of them. #}
{% macro vouched_for() %}
    {% set known = shelflife.memory().vouched_for %}
    {% if not known %}
        {% set nodes, sure, unsure = shelflife.outline().nodes, [], [] %}
        {% for id in (shelflife.to_be_built() if flags.WHICH == "build" else []) %}
            {% do (unsure if nodes[id]["config"].get("on_error") == "continue" else sure).append(id) %}
        {% endfor %}
        {% do known.update(sure=sure, unsure=unsure) %}
    {% endif %}
    {{ return(known.sure) }}
{% endmacro %}


{#
    A check at worst warns where the test cannot know the builds behind it: dbt goes on past a
    model with `on_error: continue`, and another environment's record may be out of reach.
#}
{% macro soften_if_unsure(check, id, building, is_recorded) %}
    {% set unsure = [] if is_recorded else shelflife.memory().vouched_for.unsure %}
    {% set is_blind = shelflife.defers_blindly() %}
    {% if not (unsure or is_blind) %} {{ return("") }} {% endif %}

    {% set behind = shelflife.ancestry([id], building=building) if check.clock == "lineage" else [id] %}
    {% for other in behind if other in unsure or is_blind and other.startswith("deferred ") %}
        {% do log(
            "Shelflife: " ~ shelflife.step(other).name ~ (
                " may not have been built by this run." if other in unsure
                else " is deferred to an environment whose builds cannot be read."
            ),
            info=true,
        ) %}
        {% do check.update(severity="warn") %}
        {% break %}
    {% endfor %}
{% endmacro %}
