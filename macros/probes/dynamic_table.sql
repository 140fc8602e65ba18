{#
    A select of one database's dynamic tables, or none where the warehouse has no such listing.
    The function may list the whole account, and `whole_listing` keeps whatever it lists.
#}
{% macro dynamic_tables(database, whole_listing=false) %}
    {% set function = shelflife.abilities().dynamic_tables %}
    {% set listing = shelflife.setting("dynamic_tables") or function and function.format(database) %}
    {% if not listing %} {{ return(none) }} {% endif %}

    {% set select %}
        select
            {{ shelflife.catalog_key("database_name", "schema_name", "name") }} as listed_key,
            database_name,
            schema_name,
            name,
            upper({{ shelflife.json_text("listed.scheduling_state", "state") }})
            as scheduling_state,
            upper({{ shelflife.json_text("listed.scheduling_state", "reason_code") }})
            as suspension_reason,
            {{ shelflife.as_utc("latest_data_timestamp") }} as last_completed_refresh,
            upper({{ shelflife.cast_as("last_completed_refresh_state", "varchar") }}) as last_refresh_state,
            {{ shelflife.cast_as("last_completed_refresh_state_message", "varchar") }} as last_refresh_message,
            {{ shelflife.cast_as("target_lag_type", "varchar") }} as target_lag_type,
            cast(target_lag_sec as bigint) as target_lag_seconds,
            count(*) over () >= 10000 as listing_is_cut
        from {{ listing }} as listed
    {% endset %}
    {% set name = shelflife.locate(database ~ ".information_schema").database_name %}
    {{ return(
        shelflife.tidy(select) if whole_listing
        else "select * from (\n" ~ shelflife.tidy(select) ~ "\n) as listing where "
        ~ shelflife.folded("database_name") ~ " = " ~ shelflife.literal(name)
    ) }}
{% endmacro %}


{# The dynamic table clock. A table that is not listed gets a reading of nulls. #}
{% macro dynamic_table_probe(checks, database) %}
    {% set listing = shelflife.dynamic_tables(database, whole_listing=true) %}
    {% if not listing %}
        {{ return({"refusal": (
            "this warehouse has no dynamic tables, so use shelflife.fresh,"
            " or name a relation in var shelflife_dynamic_tables"
        )}) }}
    {% endif %}

    {% set sql %}
        with dynamic_tables as ({{ listing }})
        select
            check_id,
            last_completed_refresh as newest_utc,
            scheduling_state,
            suspension_reason,
            last_refresh_state,
            last_refresh_message,
            case
                when listed_key is null and (select count(*) from dynamic_tables) >= 10000
                then 'the listing reached its limit of 10000 tables'
                when scheduling_state = 'SUSPENDED' then 'it is suspended'
            end as note
        from ({{ shelflife.listed_checks(checks) }}) as checks
        left join dynamic_tables on relation_key = listed_key
    {% endset %}
    {{ return({
        "columns": ["check_id", "newest_utc"] + shelflife.columns("readings", ["dynamic_table"]) | list + ["note"],
        "sql": "select * from (\n" ~ shelflife.tidy(sql) ~ "\n) as refreshes",
    }) }}
{% endmacro %}
