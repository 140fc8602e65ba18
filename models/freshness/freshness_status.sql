{{ shelflife.public_view() }}

select {{ shelflife.status_columns() | join(", ") }}
from
    (
        {{ shelflife.tidy(shelflife.blamed("select * from " ~ shelflife.state_relation("live"))) }}
    ) as blamed
