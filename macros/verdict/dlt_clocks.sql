{# The pipeline and its data, each judged on its own. #}
{% macro dlt_clocks() %}
    plain_source_lag as source_lag_seconds,
    plain_load_age as load_age_seconds,
    source_lag as counted_lag_seconds,
    load_age as counted_load_seconds,
    case
        when clock != 'dlt'
        then null
        when grade = 'error'
        then 'error'
        {# A group with no rows has no load to judge. #}
        when problem is not null
        then null
        when load_age is null or load_age > coalesce(max_load_age_seconds, max_staleness_seconds)
        then 'fail'
        when max_load_age_seconds is null and load_age > warn_after_seconds
        then 'warn'
        else 'pass'
    end as pipeline_status,
    case
        when clock != 'dlt'
        then null
        when grade = 'error'
        then 'error'
        when
            age is null
            or problem is not null
            or is_future
            or age > max_staleness_seconds
            or source_lag > max_source_lag_seconds
        then 'fail'
        when age > warn_after_seconds or finding = 'may_be_lagging'
        then 'warn'
        else 'pass'
    end as data_status
{% endmacro %}
