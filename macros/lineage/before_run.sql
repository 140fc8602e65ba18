{#
    Whether the hooks record what each table reads. The lineage clock needs that, and so does the
    rebuilding of a model that loads a window or batches, to tell how far its sources have moved.
#}
{% macro follows_lineage() %}
    {% set known = shelflife.memory().follows_lineage %}
    {% if not known %}
        {% do known.update(it_does=shelflife.tightest_lineage_limit() is not none) %}
        {% set made_anew = shelflife.made_anew() %}
        {% for node in shelflife.outline().nodes.values() if node["resource_type"] == "model" and node["config"]["materialized"] not in made_anew %}
            {% if known["it_does"] %} {% break %} {% endif %}
            {% do known.update(it_does=shelflife.loading_of(node) in ("window", "batches")) %}
        {% endfor %}
    {% endif %}
    {{ return(known["it_does"]) }}
{% endmacro %}


{#
    Before any model runs, read the inputs of the tables that are about to be built, so that none
    can claim rows that land later. An input that this run itself changes is read after its build.
#}
{% macro read_inputs() %}
    {% set building = dict.fromkeys(shelflife.to_be_built()) %}
    {% set lineage = shelflife.lineage_to_compute(shelflife.tables_among(building), building, {}) %}
    {% set assets, readings, unchanged = shelflife.lineage_assets(), shelflife.memory().run_readings, [] %}
    {% for id in lineage if assets[id]["kind"] == "source" or not (assets[id]["measured_checks"] and shelflife.is_changed_by_run(assets[id], building)) %}
        {% do unchanged.append(id) %}
    {% endfor %}
    {% do shelflife.take_readings(unchanged, {}, readings) %}

    {# A view that cannot be read may not exist yet. Forget that reading, so that it is taken again. #}
    {% for _, check in shelflife.input_checks(unchanged | select("in", building) | list) %}
        {% do readings.pop(check.check_id) if "problem" in readings[check.check_id] %}
    {% endfor %}
{% endmacro %}


{# Whether this run changes what an asset's checks measure: its build, itself, or a table that it is a view of. #}
{% macro is_changed_by_run(asset, building) %}
    {% set clocks = asset.measured_checks.values() | map(attribute="clock") | list %}
    {% if "build" in clocks and asset.id in building %} {{ return(true) }} {% endif %}

    {% for id in shelflife.ancestry([asset.id], only_behind={}) if id in building %}
        {% if shelflife.lineage_asset(id).kind in ("table", "seed") %}
            {{ return(true) }}
        {% endif %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}
