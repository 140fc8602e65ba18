{{ shelflife.public_view() }}

select
    database_name,
    schema_name,
    name,
    scheduling_state,
    suspension_reason,
    last_completed_refresh,
    {{ shelflife.seconds_between("last_completed_refresh", "checked_at") }}
    as seconds_since_refresh,
    target_lag_type,
    target_lag_seconds,
    last_refresh_state,
    last_refresh_message,
    listing_is_cut,
    checked_at
from {{ shelflife.state_relation("live_dynamic_tables") }}
