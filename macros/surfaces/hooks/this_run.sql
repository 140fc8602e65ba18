{# The ids of the assets that this dbt run is to build. #}
{% macro to_be_built() %}
    {% set known = shelflife.memory().to_be_built %}
    {% if not known %}
        {% set selected = (
            [] if flags.WHICH not in ("run", "build", "seed", "snapshot")
            else selected_resources or shelflife.unfinished_builds()
        ) %}
        {% set ids = shelflife.assets_among(selected) | sort %}
        {% do known.update(ids=ids, as_keys=dict.fromkeys(ids)) %}
    {% endif %}
    {{ return(known.ids) }}
{% endmacro %}


{# The same ids as the keys of a dict, which is empty once the run's builds are recorded. #}
{% macro yet_to_be_built() %}
    {% set memory = shelflife.memory() %}
    {{ return(memory.to_be_built["as_keys"] if shelflife.to_be_built() and not memory.builds_recorded else {}) }}
{% endmacro %}


{# The ids of the user's models, seeds and snapshots among these. #}
{% macro assets_among(ids) %}
    {% set assets = [] %}
    {% for id in ids if id[:5] in ("model", "seed.", "snaps") and id[:16] != "model.shelflife." %}
        {% do assets.append(id) %}
    {% endfor %}
    {{ return(assets) }}
{% endmacro %}


{# `dbt retry` has the flags of the command that it repeats, but no `selected_resources`. #}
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
