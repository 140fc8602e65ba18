{{ shelflife.public_view() }}

{# By name, since an upgraded table keeps columns that are no longer written. #}
{% set subjects %}
    select
        checks.{{ shelflife.state_tables().checks | join(", checks.") }},
        {{ shelflife.columns("readings") | join(", ") }}
    from {{ shelflife.state_relation("latest") }} as latest
    join {{ shelflife.state_relation("checks") }} as checks on latest.check_id = checks.check_id
{% endset %}

{% set verdicts = shelflife.verdict(subjects, shelflife.all_features(), shelflife.now(for_storage=true)) %}

select
    {{ shelflife.status_columns() | join(", ") }},
    observed_at,
    {{ shelflife.seconds_between("observed_at", "checked_at") }} as observation_age_seconds
from ({{ shelflife.tidy(shelflife.blamed(shelflife.placed(verdicts))) }}) as blamed
