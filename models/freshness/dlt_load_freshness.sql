{{ shelflife.public_view() }}

select
    check_id,
    check_name,
    asset_name,
    asset_id,
    group_key,
    status,
    reason,
    message,
    pipeline_status,
    last_load_at,
    load_age_seconds,
    max_load_age_seconds,
    data_status,
    last_updated_at,
    staleness_seconds,
    max_staleness_seconds,
    load_id,
    inserted_at,
    source_timestamp,
    source_lag_seconds,
    max_source_lag_seconds,
    incomplete_load_id,
    checked_at,
    next_step,
    root_causes
from
    (
        {{ shelflife.tidy(shelflife.blamed("select * from " ~ shelflife.state_relation("live_dlt"))) }}
    ) as blamed
