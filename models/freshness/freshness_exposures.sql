{{ shelflife.public_view() }}

with
    exposures as (select * from {{ shelflife.state_relation("exposures") }}),

    spans as ({{ shelflife.upstream_spans("exposures", "exposure_id") }}),

    violations as (
        select *
        from
            (
                {{ shelflife.tidy(shelflife.blamed("select * from " ~ shelflife.state_relation("live"))) }}
            ) as blamed
        where status in ('fail', 'error')
    )

select
    exposure_name,
    exposure_type,
    exposure_owner,
    exposure_url,
    check_id,
    check_name,
    asset_name,
    group_key,
    status,
    reason,
    message,
    checked_at,
    next_step,
    root_causes
from violations
join spans on lineage_position between first_position and last_position
join exposures on spans.exposure_id = exposures.exposure_id
