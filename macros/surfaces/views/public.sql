{# The first call in each of the package's models. #}
{% macro public_view() %}
    {% set is_building = execute and flags.WHICH in ("run", "build") %}
    {% if is_building and config.get("materialized") not in ("view", "shelflife_view") %}
        {% do shelflife.refuse_config(
            "it must be a view, or it would stay green for ever, but your project makes it " ~ config.get("materialized"),
            "+materialized: view",
        ) %}
    {% elif is_building and (config.get("contract") or {}).enforced %}
        {% do shelflife.refuse_config(
            "your project enforces a contract on it, and its column types differ by warehouse",
            "+contract: {enforced: false}",
        ) %}
    {% endif %}

    {# With no hook to write the internal views, one model does, and the others wait for it. #}
    {% if not shelflife.wants_hooks() %}
        {% if model.name != "freshness_status" %} {% do ref("shelflife", "freshness_status") %}
        {% elif is_building %} {% do shelflife.write_own_views() %}
        {% endif %}
    {% endif %}
    {{ return("") }}
{% endmacro %}


{% macro refuse_config(why, setting) %}
    {% do shelflife.refuse(
        model.name, why ~ ". Add this to dbt_project.yml:\n\nmodels:\n  shelflife:\n    " ~ setting
    ) %}
{% endmacro %}


{# Their relations, as text. #}
{% macro public_views() %}
    {% set relations = [] %}
    {% for id in graph.nodes if id[:16] == "model.shelflife." %}
        {% do relations.append(graph.nodes[id]["relation_name"]) %}
    {% endfor %}
    {{ return(relations | sort) }}
{% endmacro %}


{# The columns that freshness_status and freshness_latest share. #}
{% macro status_columns() %}
    {{ return([
        "check_id",
        "check_name",
        "asset_name",
        "asset_id",
        "clock",
        "group_key",
        "status",
        "reason",
        "message",
        "last_updated_at",
        "staleness_seconds",
        "working_seconds",
        "max_staleness_seconds",
        "warn_after_seconds",
        "stale_at",
        "next_due_at",
        "root_cause",
        "owner",
        "runbook",
        "tags",
        "path",
        "description",
        "checked_at",
        "next_step",
        "root_causes",
    ]) }}
{% endmacro %}
