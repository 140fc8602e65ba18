{# When a check fails if nothing arrives: the first of its hard limits to run out. #}
{% macro stale_at(features) %}
    {% set deadlines = [] %}
    {% for age, since, limit in (
        ("age", "aged_from", "max_staleness_seconds"),
        ("load_age", "last_load_at", "max_load_age_seconds"),
    ) if age == "age" or "dlt" in features %}
        {% set plain = shelflife.add_seconds(since, limit) %}
        {% set deadline = (
            "case when graded.calendar is null then " ~ plain
            ~ " else " ~ shelflife.runs_out_at(age) ~ " end"
            if "calendar" in features
            else plain
        ) %}
        {% do deadlines.append(
            "case when clock = 'lineage' then due_by else " ~ deadline ~ " end" if "lineage" in features
            else deadline
        ) %}
    {% endfor %}
    {% do deadlines.extend(
        ["case when max_staleness_seconds is null then next_due_at end"] if "schedule" in features
        else []
    ) %}
    {{ return(shelflife.least(deadlines) if deadlines | length > 1 else deadlines[0]) }}
{% endmacro %}


{# When a check passes its warn_after if nothing arrives. #}
{% macro warns_at(features) %}
    case
        when warn_after_seconds is null
        then null
        {% if "lineage" in features %} when clock = 'lineage' then warn_by {% endif %}
        {% if "calendar" in features %}
            when graded.calendar is not null then {{ shelflife.runs_out_at("warning") }}
        {% endif %}
        else {{ shelflife.add_seconds("aged_from", "warn_after_seconds") }}
    end
{% endmacro %}
