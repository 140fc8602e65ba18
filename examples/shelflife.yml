triggers:
  keep_promises:
    when: due
    dbt: build --quiet
  executive_dashboard:
    when: refreshed
    watch: [customer_lifetime_value, daily_revenue_rollup]
    dbt: build --quiet --select executive_dashboard_report
