{#
    The probes for a test of checks that go by builds, on the build or the lineage clock.

    Builds are recorded after the last test. So during `dbt build`, whatever the run selected
    upstream of a test counts as built just now, from the inputs that were read when it started.
#}
{% macro built_probes(checks, is_recorded) %}
    {% set built = {"sure": [], "unsure": []} if is_recorded else shelflife.built_before_tests() %}
    {% set now = shelflife.warehouse_time() if built.sure else none %}
    {% set building = dict.fromkeys(built.sure, {"started_at": now, "built_at": now}) %}

    {% set asset_ids, on_lineage, lineage_ids, on_build = {}, [], [], [] %}
    {% for check in checks %}
        {% set id = shelflife.as_resolved(check.asset_id, building) %}
        {% set asset = shelflife.lineage_asset(id) %}
        {% do check.update(relation=asset.relation or check.relation, asset_kind=asset.kind) %}
        {% do asset_ids.update({check.check_id: id}) %}
        {% do (on_lineage if check.clock == "lineage" else on_build).append(check) %}
        {% do lineage_ids.extend([id] if check.clock == "lineage" else []) %}
        {% do shelflife.warn_only_if_unsure(check, id, building, built.unsure) %}
    {% endfor %}

    {% set own = shelflife.last_builds_including(asset_ids.values() | select("in", building) | list) %}
    {% set probes = shelflife.probes(on_build, assume_columns=true, builds=own).probes %}
    {% if not on_lineage %} {{ return(probes) }} {% endif %}

    {% set held, holdings = [], shelflife.holdings_now(lineage_ids, building) %}
    {% for check in on_lineage %}
        {% for holding in holdings[asset_ids[check.check_id]] %}
            {% do held.append(dict(holding, check_id=check.check_id)) %}
        {% endfor %}
    {% endfor %}
    {% do shelflife.add_newest_now(held, building) %}
    {% set has_rules = (
        (held | map(attribute="own_rule") | list + held | map(attribute="path_rules") | list) | select | list
        or shelflife.features(on_lineage) | select("in", ["calendar", "schedule"]) | list
    ) %}
    {{ return(probes + [shelflife.lineage_probe(
        shelflife.own_builds(on_lineage, shelflife.probes(on_lineage, assume_columns=true, builds=own).probes),
        shelflife.rows_of(held, shelflife.judged_holding_columns()),
        shelflife.limit_rules() if has_rules else [],
        shelflife.stored_here_or_deferred("sightings"),
        shelflife.now(),
    )]) }}
{% endmacro %}


{# The holdings of these assets, by id. A view's inputs are measured anew, since it holds them as they are now. #}
{% macro holdings_now(ids, building) %}
    {% set memory, near, readings = shelflife.memory(), shelflife.ancestry(ids, only_behind=[], building=building), {} %}
    {% set tables = memory.run_tables if building else memory.recorded_tables %}
    {% set earlier_readings = memory.run_readings if building else memory.recorded_readings %}
    {% do shelflife.compute_holdings(shelflife.tables_among(near), building, tables, earlier_readings) %}
    {% do shelflife.take_readings(near, building, readings) %}
    {% do memory.latest_readings.update(readings) %}

    {% set held = shelflife.propagate(near, building, tables, readings) %}
    {% for id in ids if id not in tables %}
        {% set frozen = shelflife.frozen_time() %}
        {% set now = shelflife.micros_of(frozen) if frozen else shelflife.warehouse_time() %}
        {% do held.update({id: shelflife.as_read(held[id], now)}) %}
    {% endfor %}
    {{ return(held) }}
{% endmacro %}


{# Give each slow holding the newest value that its origin has now. An origin that this run has read is not read again. #}
{% macro add_newest_now(holdings, building) %}
    {% set memory, nodes, slow = shelflife.memory(), shelflife.outline().nodes, [] %}
    {% for holding in shelflife.slow_among(holdings) if holding["input_id"] in nodes %}
        {% do slow.append((holding, shelflife.as_resolved(holding["input_id"], building))) %}
    {% endfor %}

    {% set readings = memory.latest_readings %}
    {% do readings.update(dict(memory.run_readings, **readings)) %}
    {% do shelflife.take_readings(slow | map("last") | unique(case_sensitive=true) | list, building, readings) if slow %}
    {% for holding, id in slow %}
        {% set prefix = "deferred " if id.startswith("deferred ") else "" %}
        {% do holding.update(newest_now=readings.get(prefix ~ holding["origin"], {}).get("newest")) %}
    {% endfor %}
{% endmacro %}


{# The ids that `dbt build` builds before the tests downstream of them. With `on_error: continue`, that is `unsure`. #}
{% macro built_before_tests() %}
    {% set known = shelflife.memory().built_before_tests %}
    {% if not known %}
        {% set nodes, sure, unsure = shelflife.outline().nodes, [], [] %}
        {% for id in (shelflife.to_be_built() if flags.WHICH == "build" else []) %}
            {% do (unsure if nodes[id]["config"].get("on_error") == "continue" else sure).append(id) %}
        {% endfor %}
        {% do known.update(sure=sure, unsure=unsure) %}
    {% endif %}
    {{ return(known) }}
{% endmacro %}


{#
    A check at worst warns where the test cannot know the builds behind it: dbt goes on past a
    model with `on_error: continue`, and another environment's record may be unreadable.
#}
{% macro warn_only_if_unsure(check, id, building, unsure) %}
    {% set is_blind = shelflife.defers_blindly() %}
    {% if not (unsure or is_blind) %} {{ return("") }} {% endif %}

    {% set behind = shelflife.ancestry([id], building=building) if check.clock == "lineage" else [id] %}
    {% for other in behind if other in unsure or is_blind and other.startswith("deferred ") %}
        {% do log(
            "Shelflife: " ~ shelflife.lineage_asset(other).name ~ (
                " may not have been built by this run." if other in unsure
                else " is deferred to an environment whose builds cannot be read."
            ),
            info=true,
        ) %}
        {% do check.update(severity="warn") %}
        {% break %}
    {% endfor %}
{% endmacro %}
