{# The ids of the assets that this dbt run is to build. #}
{% macro to_be_built() %}
    {% set known = shelflife.memory().to_be_built %}
    {% if not known %}
        {% set selected = (
            [] if flags.WHICH not in ("run", "build", "seed", "snapshot")
            else selected_resources or shelflife.unfinished_builds()
        ) %}
        {% do known.update(ids=shelflife.assets_among(selected) | sort) %}
    {% endif %}
    {{ return(known.ids) }}
{% endmacro %}


{# The same as a set, which is empty once the run's builds are recorded. #}
{% macro yet_to_be_built() %}
    {% set known = shelflife.memory().to_be_built %}
    {% do known.update({} if "set" in known else {"set": dict.fromkeys(shelflife.to_be_built()), "ids": shelflife.to_be_built()}) %}
    {{ return({} if shelflife.memory().builds_recorded else known["set"]) }}
{% endmacro %}


{#
    Whether the hooks record what each table reads. The lineage clock needs that, and so does the
    rebuilding of a model that loads a window or batches, to tell how far its sources have moved.
#}
{% macro follows_lineage() %}
    {% set known = shelflife.memory().follows_lineage %}
    {% if not known %}
        {% do known.update(it_does=shelflife.tightest_lineage_limit() is not none) %}
        {% for node in shelflife.outline().nodes.values() if node["config"]["materialized"] == "incremental" %}
            {% if known["it_does"] %} {% break %} {% endif %}
            {% do known.update(it_does=shelflife.loading_of(node) in ("window", "batches")) %}
        {% endfor %}
    {% endif %}
    {{ return(known["it_does"]) }}
{% endmacro %}


{# The ids of the user's models, seeds and snapshots among these. #}
{% macro assets_among(ids) %}
    {% set assets = [] %}
    {% for id in ids if id[:5] in ("model", "seed.", "snaps") and id[:16] != "model.shelflife." %}
        {% do assets.append(id) %}
    {% endfor %}
    {{ return(assets) }}
{% endmacro %}


{# `dbt retry` poses as the command that it repeats, but does not say what it selected. #}
{% macro is_retry() %} {{ return(not selected_resources) }} {% endmacro %}


{# A digest of the command and its selection, which a retry shares with the run that it finishes. #}
{% macro job() %}
    {% set words = [flags.WHICH] %}
    {% for option in (
        "select", "exclude", "selector", "resource_types", "exclude_resource_types"
    ) %}
        {% do words.append(shelflife.option_words(option) | join(" ")) %}
    {% endfor %}
    {{ return(local_md5(words | join("\n"))[:16]) }}
{% endmacro %}


{# What the last run of this job did not build, and so what a retry builds. #}
{% macro unfinished_builds() %}
    {% set select %}
        with builds as (
            select * from ({{ shelflife.stored("builds") }}) as recorded
            where job = '{{ shelflife.job() }}'
        )
        select asset_id
        from builds
        where invocation_id = (select {{ shelflife.max_by("invocation_id", "attempted_at") }} from builds)
        group by asset_id
        having max(built_at) is null
    {% endset %}
    {% set ids = shelflife.query(select) | map("first") %}
    {{ return(ids | select("in", shelflife.outline().nodes) | list) }}
{% endmacro %}


{#
    Before any model runs, read the inputs of the tables that are about to be built, so that none
    can claim rows that land later. What this run will itself change is read once it has.
#}
{% macro read_inputs() %}
    {% set building = dict.fromkeys(shelflife.to_be_built()) %}
    {% set lineage = shelflife.lineage_to_settle(shelflife.tables_among(building), building, {}) %}
    {% set readings, unmoved = shelflife.memory().readings, [] %}
    {% for step in shelflife.inputs_among(lineage)
        if step["kind"] == "source" or not shelflife.is_moved(step, building) %}
        {% do unmoved.append(step["id"]) %}
    {% endfor %}
    {% do shelflife.take_readings(unmoved, {}, readings) %}

    {# A view that cannot be read yet may be about to be made. #}
    {% for id in unmoved if id in building %}
        {% for check in shelflife.input_checks(shelflife.step(id)) %}
            {% do readings.pop(check.check_id) if "problem" in readings[check.check_id] %}
        {% endfor %}
    {% endfor %}
{% endmacro %}


{# Whether this run changes what is measured of a step: its build, or a table that it shows. #}
{% macro is_moved(step, building) %}
    {% set clocks = step.measured.values() | map(attribute="clock") | list %}
    {% if "build" in clocks and step.id in building %} {{ return(true) }} {% endif %}

    {% set shown = [step.id] if clocks else [] %}
    {% for id in shown %}
        {% set other = shelflife.step(id) %}
        {% if other.kind not in ("table", "seed") %}
            {% do shown.extend(other.parents | reject("in", shown) | list) %}
        {% elif id in building %} {{ return(true) }}
        {% endif %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}


{# A select of the last builds, which takes these assets to have been built just now. #}
{% macro builds_with(ids) %}
    {% set builds = shelflife.stored_here_or_deferred("builds") %}
    {% set steps, rows = shelflife.steps(ids), [] %}
    {% for id in ids %}
        {% do rows.append({"relation_key": steps[id]["relation_key"]}) %}
    {% endfor %}
    {% if not rows %} {{ return(shelflife.last_builds(builds)) }} {% endif %}

    {% set given = ["relation_key", "built_at", "attempted_at", "outcome"] %}
    {% set pending %}
        union all
        select {{ shelflife.padded(shelflife.state_tables().builds, given) }}
        from (
            select relation_key, {{ shelflife.now(for_storage=true) }} as built_at,
                {{ shelflife.utc_now() }} as attempted_at, 'success' as outcome
            from ({{ shelflife.rows(rows, {"relation_key": "varchar"}) }}) as built
        ) as pending
    {% endset %}
    {{ return(shelflife.last_builds(builds ~ pending)) }}
{% endmacro %}
