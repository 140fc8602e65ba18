{{ shelflife.public_view() }}

select trigger_name, run_key, attempt, started_at, finished_at, outcome, detail
from {{ shelflife.state_relation("trigger_runs") }}
