{{ shelflife.public_view() }}

select
    exposure_name,
    label,
    status,
    message,
    root_causes,
    exposure_owner as owner,
    last_updated_at,
    staleness_seconds,
    may_be_older,
    has_limit,
    checked_inputs,
    unchecked_inputs,
    exposure_id,
    exposure_type,
    exposure_url,
    checked_at
from {{ shelflife.state_relation("live_exposures") }}
