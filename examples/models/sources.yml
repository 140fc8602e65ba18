sources:
  - name: webshop
    config:
      meta: {owner: Data platform}
    tables:
      - name: orders
        data_tests:
          - shelflife.dlt_fresh:
              description: The shop sells around the clock, so two quiet hours mean a fault.
              arguments:
                column_name: ordered_at
                max_staleness: 2 hours
      - name: customers
        config:
          meta:
            shelflife: false  # dim_customers has the check; without this, what reads it would warn

  - name: carrier
    config:
      meta: {owner: Logistics}
    tables:
      - name: scans
        data_tests:
          - shelflife.dlt_fresh:
              description: Parcels are scanned every few hours, and never a whole day apart.
              arguments:
                column_name: scanned_at
                max_staleness: 24 hours
                warn_after: 12 hours
                max_load_age: 3 hours
              config:
                meta: {runbook: "https://wiki.example.com/runbooks/carrier"}

  - name: bank
    config:
      meta: {owner: Finance}
    tables:
      - name: payouts
        data_tests:
          - shelflife.dlt_fresh:
              description: The bank pays out when it chooses, so only the daily load is promised.
              arguments:
                max_staleness: 26 hours
