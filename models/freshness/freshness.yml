version: 2

models:
  - name: freshness_status
    description: >-
      Every check, measured and judged when queried, so it turns red even if every scheduler is
      dead. One row for each check or group. All times are UTC.
    columns:
      - &check_id
        name: check_id
        description: "The check's identity: its `name:`, or its asset, clock and column. No limit is part of it."
      - &check_name
        name: check_name
        description: The name in log lines and alerts.
      - &asset_name
        name: asset_name
        description: The model, seed, snapshot or exposure, or `source.table`.
      - &asset_id
        name: asset_id
        description: dbt's unique id of the asset.
      - &clock
        name: clock
        description: "What is measured: `column`, `lineage`, `build`, `dlt`, `dynamic_table` or `last_altered`."
      - &group_key
        name: group_key
        description: The group, for a check with `group_by`. A null key reads `(null)`.
      - &status
        name: status
        description: "`pass`, `warn`, `fail`, or `error` when it could not be measured. The last two are violations."
      - &reason
        name: reason
        description: Why it did not pass, such as `too_old` or `no_data`. Null on a pass.
      - &message
        name: message
        description: The verdict as one sentence.
      - &last_updated_at
        name: last_updated_at
        description: >-
          When the asset was last updated, by this clock. On the lineage clock, the time of the oldest data
          that it holds, leaving out any that is over the limit but not late. The message gives that.
      - &staleness_seconds
        name: staleness_seconds
        description: The time since last_updated_at.
      - &working_seconds
        name: working_seconds
        description: The part of that time that was working time, for a check with a calendar.
      - &max_staleness_seconds
        name: max_staleness_seconds
        description: The age over which the check fails.
      - &warn_after_seconds
        name: warn_after_seconds
        description: The age over which the check warns.
      - &stale_at
        name: stale_at
        description: When the check fails if nothing arrives. On the lineage clock, a source that moves can bring it forward.
      - &next_due_at
        name: next_due_at
        description: When the grace for the next scheduled update ends. In the past if that is overdue.
      - &root_cause
        name: root_cause
        description: Of root_causes, the one that explains most of the age.
      - &owner
        name: owner
        description: "`meta.owner` of the test, else of the asset, else the owner of its dbt group."
      - &runbook
        name: runbook
        description: "`meta.runbook` of the test, else of the asset."
      - &tags
        name: tags
        description: The tags of the test and the asset, separated by commas.
      - &path
        name: path
        description: The file that declares the check.
      - &description
        name: description
        description: Why this limit, from the test's description.
      - &checked_at
        name: checked_at
        description: When the view was queried.
      - &next_step
        name: next_step
        description: "What ends a violation: `mend_source`, `mend_build`, `rebuild` or `mend_check`. Otherwise null."
      - &root_causes
        name: root_causes
        description: Every cause upstream, separated by commas. A dlt pipeline is `dlt:` and its name.

  - name: freshness_latest
    description: >-
      The runner's last observation of each check, aged and judged when queried. It scans no table
      of yours, so it suits busy dashboards.
    columns:
      - *check_id
      - *check_name
      - *asset_name
      - *asset_id
      - *clock
      - *group_key
      - *status
      - *reason
      - *message
      - *last_updated_at
      - *staleness_seconds
      - *working_seconds
      - *max_staleness_seconds
      - *warn_after_seconds
      - *stale_at
      - *next_due_at
      - *root_cause
      - *owner
      - *runbook
      - *tags
      - *path
      - *description
      - *checked_at
      - &observed_at
        name: observed_at
        description: When the runner measured it.
      - name: observation_age_seconds
        description: The time since observed_at. It grows while the runner is down.
      - *next_step
      - *root_causes

  - name: dlt_load_freshness
    description: >-
      Each dlt check, measured when queried, with the verdicts on its pipeline and its data side by
      side.
    columns:
      - *check_id
      - *check_name
      - *asset_name
      - *asset_id
      - *group_key
      - *status
      - *reason
      - *message
      - name: pipeline_status
        description: The verdict on the pipeline's loads alone.
      - &last_load_at
        name: last_load_at
        description: When the table's pipeline last completed a load, of any table.
      - name: load_age_seconds
        description: The time since last_load_at.
      - &max_load_age_seconds
        name: max_load_age_seconds
        description: The time without a load over which the check fails.
      - name: data_status
        description: The verdict on the data alone.
      - *last_updated_at
      - *staleness_seconds
      - *max_staleness_seconds
      - name: load_id
        description: The latest completed load with rows in this table.
      - name: inserted_at
        description: When that load completed.
      - name: source_timestamp
        description: The newest value of the check's column in that load.
      - &source_lag_seconds
        name: source_lag_seconds
        description: How old its newest row was when the latest load completed.
      - &max_source_lag_seconds
        name: max_source_lag_seconds
        description: The lag over which the check fails.
      - name: incomplete_load_id
        description: A later load that has rows in the table but never completed.
      - *checked_at
      - *next_step
      - *root_causes

  - name: dynamic_table_freshness
    description: >-
      Every dynamic table in the project's databases, with a check or not, as listed when queried.
    columns:
      - name: database_name
        description: The table's database.
      - name: schema_name
        description: The table's schema.
      - name: name
        description: The table's name.
      - &scheduling_state
        name: scheduling_state
        description: Snowflake's scheduling state of the dynamic table, such as `SUSPENDED`.
      - name: suspension_reason
        description: Snowflake's code for why it is suspended.
      - &last_completed_refresh
        name: last_completed_refresh
        description: The dynamic table's `latest_data_timestamp`.
      - &seconds_since_refresh
        name: seconds_since_refresh
        description: The time since last_completed_refresh.
      - name: target_lag_type
        description: Whether the target lag is the table's own or follows its downstream tables.
      - name: target_lag_seconds
        description: The target lag.
      - name: last_refresh_state
        description: How the last refresh ended.
      - name: last_refresh_message
        description: What Snowflake said of it.
      - name: listing_is_cut
        description: Whether Snowflake's listing reached its limit, so that tables may be missing.
      - *checked_at

  - name: freshness_exposures
    description: >-
      Each dbt exposure with each violation on it or upstream of it, measured when queried.
    columns:
      - &exposure_name
        name: exposure_name
        description: The exposure's name.
      - &exposure_type
        name: exposure_type
        description: Its type, such as `dashboard`.
      - name: exposure_owner
        description: Its owner's name or email.
      - &exposure_url
        name: exposure_url
        description: Its URL.
      - *check_id
      - *check_name
      - *asset_name
      - *group_key
      - *status
      - *reason
      - *message
      - *checked_at
      - *next_step
      - *root_causes

  - name: freshness_exposure_status
    description: >-
      Whether each dbt exposure can be trusted, measured when queried. One row for every exposure.
    columns:
      - *exposure_name
      - name: label
        description: Its label, or its name if it has none.
      - name: status
        description: >-
          That of its own check, or else the worst of its inputs': `pass`, `unchecked`, `warn`, `fail`
          or `error`. Without its own check, an input with no check makes it `unchecked` at best, and a
          violation anywhere behind it `warn` at best.
      - name: message
        description: The status in words, naming the input that decides it.
      - *root_causes
      - name: owner
        description: Its owner's name or email.
      - name: last_updated_at
        description: The time of the data that decides the status, which is the oldest if it passes. Null if unknown.
      - *staleness_seconds
      - name: may_be_older
        description: >-
          Whether some of its data may be older than last_updated_at: it holds data that a looser limit
          allows, has an input with no check, warns of a violation further behind, or reads an unchecked
          table whose last build left no record of what it read.
      - name: has_limit
        description: Whether it has a check of its own.
      - name: checked_inputs
        description: The number of its nearest ancestors that have a check.
      - name: unchecked_inputs
        description: The number of sources, dynamic tables and models that name a table in SQL, which reach it through no check.
      - name: exposure_id
        description: dbt's unique id of the exposure.
      - *exposure_type
      - *exposure_url
      - *checked_at

  - name: freshness_coverage
    description: >-
      Which assets have a check. One row for every model, source and snapshot, Shelflife's own aside.
    columns:
      - *asset_name
      - name: is_checked
        description: Whether it has a check of its own.
      - name: dependent_checks
        description: The number of checks on what is downstream of it.
      - name: dependent_exposures
        description: The number of exposures downstream of it.
      - name: resource_type
        description: One of `model`, `source` and `snapshot`.
      - name: is_opted_out
        description: Whether it has no check because its `meta.shelflife` is false.
      - *asset_id

  - name: freshness_observations
    description: >-
      What the runner saw, tick by tick, with the limits then in force.
    columns:
      - *observed_at
      - name: tick
        description: The number of the runner's tick.
      - *check_id
      - *check_name
      - *asset_name
      - *asset_id
      - *clock
      - *group_key
      - *status
      - *reason
      - *message
      - *root_cause
      - *last_updated_at
      - *staleness_seconds
      - *working_seconds
      - *max_staleness_seconds
      - *warn_after_seconds
      - *max_load_age_seconds
      - *max_source_lag_seconds
      - *stale_at
      - *next_due_at
      - *last_load_at
      - *source_lag_seconds
      - *scheduling_state
      - *last_completed_refresh
      - *seconds_since_refresh
      - *owner
      - *tags
      - *next_step
      - *root_causes

  - name: freshness_incidents
    description: >-
      One row for each stretch of violation that the runner saw.
    columns:
      - name: incident_id
        description: The incident's identity.
      - *check_id
      - *check_name
      - *asset_name
      - *asset_id
      - *group_key
      - name: reason
        description: The reason of the violation.
      - *root_cause
      - &started_at
        name: started_at
        description: When it began.
      - name: ended_at
        description: When it ended. Null while it is open.
      - name: duration_seconds
        description: How long it lasted, or has lasted so far.
      - name: outcome
        description: "`open`, `recovered`, or `removed` when its check or group went away."
      - *owner
      - *tags
      - *next_step
      - *root_causes

  - name: freshness_attainment
    description: >-
      How much of each day each check was met. An observation covers the time to the next, at most
      twice the usual gap; the last covers one usual gap.
    columns:
      - name: day
        description: The day, in UTC.
      - *check_id
      - *check_name
      - *asset_name
      - *asset_id
      - *owner
      - *tags
      - name: met_seconds
        description: The time in which the check passed or warned.
      - name: missed_seconds
        description: The time in which the check, or any of its groups, was in violation.
      - name: unknown_seconds
        description: The time that no observation covers.
      - name: attainment
        description: met_seconds as a share of met and missed, from 0 to 1. Over several rows, divide the sums.

  - name: freshness_trigger_runs
    description: >-
      One row for each attempt to run a trigger.
    columns:
      - name: trigger_name
        description: The trigger, as named in shelflife.yml.
      - name: run_key
        description: What the run was for. A repeat of it has the same key.
      - name: attempt
        description: The number of the attempt, from 1.
      - *started_at
      - name: finished_at
        description: When it ended. Null while it runs.
      - name: outcome
        description: "`running`, `succeeded`, `failed`, `interrupted`, or `abandoned` when its runner died."
      - name: detail
        description: More about the outcome.
