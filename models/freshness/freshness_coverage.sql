{{ shelflife.public_view() }}

select {{ shelflife.coverage_columns() | join(", ") }}
from {{ shelflife.state_relation("coverage") }}
