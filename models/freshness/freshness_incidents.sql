{{ shelflife.public_view() }}

select
    incident_id,
    incidents.check_id,
    check_name,
    asset_name,
    asset_id,
    group_key,
    reason,
    root_cause,
    started_at,
    ended_at,
    {{ shelflife.seconds_between(
        "started_at", "coalesce(ended_at, " ~ shelflife.now(for_storage=true) ~ ")"
    ) }} as duration_seconds,
    coalesce(outcome, 'open') as outcome,
    owner,
    tags,
    next_step,
    root_causes
from {{ shelflife.state_relation("incidents") }} as incidents
join {{ shelflife.state_relation("checks") }} as checks on incidents.check_id = checks.check_id
