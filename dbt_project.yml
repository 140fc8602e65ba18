name: shelflife
version: 0.3.0
config-version: 2
require-dbt-version: [">=1.10.23", "<3.0.0"]

on-run-start: "{{ shelflife.first_hook() }}"
on-run-end:
  - "{{ shelflife.restore_last_hook() }}{{ shelflife.after_run(results) }}"
  - "{{ shelflife.last_hook(results) }}"

models:
  shelflife:
    # See macros/engine/patient_view.sql.
    +materialized: "{{ 'shelflife_view' if target.type == 'duckdb' and not dbt_version.startswith('1.') else 'view' }}"

# Only dbt v1 has a use for this test: see macros/engine/retrying.sql.
data_tests:
  shelflife:
    shelflife_folder_checks_at_end:
      +enabled: "{{ dbt_version.startswith('1.') | as_bool }}"
