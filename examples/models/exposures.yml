exposures:
  - name: executive_dashboard
    label: Executive dashboard
    type: dashboard
    url: https://bi.example.com/executive
    owner: {name: Analytics}
    depends_on: [ref('executive_dashboard_report')]
    config:
      meta:
        shelflife: {max_staleness: 26 hours}  # its own limit; the others take their inputs' status

  - name: delivery_tracker
    label: Delivery tracker
    type: dashboard
    url: https://bi.example.com/deliveries
    owner: {name: Customer support}
    depends_on: [ref('fct_deliveries'), ref('delivery_rates')]

  - name: weekly_close
    label: Weekly close
    type: analysis
    owner: {name: Finance}
    depends_on: [ref('fct_payouts'), ref('fct_orders')]
