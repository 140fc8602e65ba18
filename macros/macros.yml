version: 2

# The tests take keyword arguments, which dbt would reject under `arguments:`.
macros:
  - name: test_fresh
    description: |
      Fails when the newest value of a column is too old. With no column, it judges the age of the
      data that the model was built from.

      | Argument | Meaning |
      |---|---|
      | `max_staleness` | Fails when the age is greater, such as `30 hours`. Required unless `schedule` is given |
      | `warn_after` | Warns when the age is greater |
      | `column_name` | A column or SQL expression. On a source, `loaded_at_field` or `loaded_at_query` by default |
      | `clock` | With no column: `lineage`, the default, or `build` for the time of the last build alone |
      | `reference_data` | What reads this model accepts its limit for all that is behind it |
      | `draft` | Nobody has confirmed it, so it stops no dbt command |
      | `timezone` | The zone of values that carry none, and of `schedule` |
      | `allow_empty` | No data passes instead of failing |
      | `schedule`, `grace` | A five-field cron, and how long after each of its times an update is due |
      | `calendar` | Only this calendar's working time counts as age |
      | `group_by`, `expected_groups` | A verdict for each group, and the groups that must exist |
      | `retired_groups` | Groups that are no longer judged, with or without rows |

  - name: test_dlt_fresh
    description: |
      Judges a table that dlt loads, over completed loads only, and tells a stopped pipeline from a
      stalled source. With no column, it judges the last load that wrote the table.

      It takes the arguments of `fresh`, and these:

      | Argument | Meaning |
      |---|---|
      | `max_load_age` | Fails when the pipeline has recorded no load for this long |
      | `max_source_lag` | Fails when the latest load arrived this long after its newest row |

  - name: test_dynamic_table_fresh
    description: |
      Judges a Snowflake dynamic table by its `latest_data_timestamp` and the state of its refreshes.

      It takes `max_staleness`, `warn_after`, `timezone`, `schedule`, `grace` and `calendar`, as
      `fresh` does.

  - name: after_run
    description: An on-run-end hook. Records each build and what it read, and brings the views up to date.
    arguments:
      - name: results
        description: dbt's results of the run.

  - name: record_swap
    description: After a blue-green swap, lets what was built in one schema or database count for the other.
    arguments:
      - name: built_in
        description: The schema or database that dbt built in.
      - name: published_in
        description: The one that has those tables now.

  - name: plan
    description: Prints the checks and their SQL as JSON. The runner calls it.
