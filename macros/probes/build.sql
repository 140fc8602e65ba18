{# An exposure has no relation and no build. It reads as built in 1970, and its age comes from its inputs. #}
{% macro exposure_probe(checks) %}
    {% set listed = shelflife.rows_of(checks, {"check_id": "varchar"}) %}
    {{ return({
        "checks": checks | map(attribute="check_id") | list,
        "columns": ["check_id", "newest_utc"],
        "sql": "select check_id, " ~ shelflife.time("1970-01-01") ~ " as newest_utc from (" ~ listed ~ ") as checks",
    }) }}
{% endmacro %}


{#
    The time of dbt's last successful build, if the relation still exists. On the lineage clock only a
    table needs a recorded build. `detail` says why a build may be missing from the record.
#}
{% macro build_probe(checks, database, builds) %}
    {% set is_gone = (
        "built_at is not null and existing_key is null and asset_kind != 'ephemeral'"
    ) %}
    {% set needs_build = "(clock = 'build' or asset_kind = 'table' or is_emptied)" %}
    {% set is_unrecorded = "built_at is null and existing_key is not null and is_emptied is distinct from true and " ~ needs_build %}
    {% set sql %}
        select
            check_id,
            case
                when {{ needs_build }} then built_at
                when existing_key is not null or asset_kind = 'ephemeral' or built_at is not null
                then coalesce(built_at, {{ shelflife.time("1970-01-01") }})
            end as newest_utc,
            case
                when {{ is_gone }} then 'missing_relation'
                when {{ is_unrecorded }} and is_packaged and unended_run is null then 'built_elsewhere'
            end as problem,
            case
                when {{ is_gone }}
                then relation_key || ' was built, but no longer exists; if its schema was renamed, call shelflife.record_swap'
                when unended_run is not null and existing_key is not null and {{ needs_build }}
                then unended_run || ' may have built it, but has not ended'
                when {{ is_unrecorded }}
                then 'it is older than the history, or was built elsewhere;'
                    || ' build it with dbt, or after a swap call shelflife.record_swap'
            end as detail,
            case
                when is_emptied then 'the last build was with --empty or --sample'
                when clock = 'build' and asset_kind = 'view'
                then 'it is a view, so this tells nothing of its data'
            end as note
        from ({{ shelflife.listed_checks(checks) }}) as checks
        left join ({{ builds or shelflife.last_builds(shelflife.stored("builds")) }}) as builds
            on relation_key = built_key
        left join (
            select distinct {{ shelflife.catalog_key() }} as existing_key
            from ({{ shelflife.tables_around(checks, database) }}) as tables
        ) as existing on relation_key = existing_key
    {% endset %}
    {{ return({
        "columns": ["check_id", "newest_utc", "problem", "detail", "note"],
        "sql": shelflife.tidy(sql),
    }) }}
{% endmacro %}
