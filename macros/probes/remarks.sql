{# The probe with two additions: the error of `with_zone_checked`, and the note of `plugin_note`. #}
{% macro with_remarks(probe, table) %}
    {% set probe = shelflife.with_zone_checked(probe, table) %}
    {% set note = shelflife.plugin_note(table.check) %}
    {{ return(shelflife.amended(probe, {"note": shelflife.literal(note)}) if note else probe) }}
{% endmacro %}


{#
    Make it an error if a check gives a timezone but every value carries its own zone. That zone may be
    wrong, as when dlt labels a naive datetime UTC, and would hide a stall for the length of the offset.
#}
{% macro with_zone_checked(probe, table) %}
    {% set check = table.check %}
    {% if not (check.get("timezone_given") and table.value and "newest_utc" in probe.columns) %}
        {{ return(probe) }}
    {% endif %}

    {% set conditions = ["newest_utc is not null"] %}
    {% for name in ("newest_local", "newest_day") if name in probe.columns %}
        {% do conditions.append("count(" ~ name ~ ") over () = 0") %}
    {% endfor %}
    {% set when_zoned = "case when " ~ conditions | join(" and ") ~ " then {} end" %}
    {% set remedy = (
        "an expression that leaves the zone out" if "newest_local" in probe.columns or check.get("loaded_at_query")
        else shelflife.zoned_to_utc(check.column_name)
    ) %}
    {% set detail = (
        "timezone: " ~ check.timezone ~ " has no effect on values that carry a zone, so remove it;"
        " or, if they are local times labelled UTC, make column_name " ~ remedy
    ) %}
    {% set probe = shelflife.amended(probe, {
        "problem": when_zoned.format("'query_failed'"), "detail": when_zoned.format(shelflife.literal(detail))
    }) %}
    {% set selected = probe.columns | reject("eq", "newest_utc") | list %}
    {{ return(dict(
        probe,
        bare=none,
        around=none,
        columns=selected + ["newest_utc"],
        sql=(
            "select " ~ selected | join(", ") ~ ", case when detail is null then newest_utc end as newest_utc"
            ~ "\nfrom (\n" ~ probe.sql ~ "\n) as zone_checked"
        ),
    )) }}
{% endmacro %}


{# A probe with more reading columns, as SQL over those that it has. Its own non-null values win. #}
{% macro amended(probe, additions) %}
    {% set selected = dict(zip(probe.columns, probe.columns)) %}
    {% for name, value in additions.items() %}
        {% do selected.update({
            name: ("coalesce(" ~ name ~ ", " ~ value ~ ")" if name in selected else value) ~ " as " ~ name
        }) %}
    {% endfor %}
    {{ return(dict(
        probe,
        bare=none,
        around=none,
        columns=selected | list,
        sql="select " ~ selected.values() | join(", ") ~ "\nfrom (\n" ~ probe.sql ~ "\n) as measured",
    )) }}
{% endmacro %}


{# Why a dbt-duckdb plugin's source can look older than it is, or none for any other asset. #}
{% macro plugin_note(check) %}
    {% if not (target.get("plugins") and check.asset_id.startswith("source.")) %}
        {{ return(none) }}
    {% endif %}
    {% set node = graph.sources[check.asset_id] %}
    {{ return(
        "a plugin copies it only when dbt reads it, so the origin may be newer;"
        " dbt source freshness or dbt test with --select source:" ~ check.asset_name ~ " copies it again"
        if "plugin" in node.meta or "plugin" in node.config
        else none
    ) }}
{% endmacro %}
