data_tests:
  - name: shelflife_folder_checks_at_end
    description: >
      Stands for Shelflife's last hook in run_results.json, so that `dbt retry` judges the folder
      checks again. Its file is empty on purpose: dbt v1 selects no empty node, and still retries one.
