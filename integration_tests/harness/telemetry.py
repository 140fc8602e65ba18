"""The variables that keep dbt, dlt and the Snowflake connector from calling home."""

from shelflife.pipeline.dbt.executable import NO_CALLS_HOME

NO_TELEMETRY = NO_CALLS_HOME | {
    "RUNTIME__DLTHUB_TELEMETRY": "false",
    "SNOWFLAKE_DISABLE_PLATFORM_DETECTION": "true",
}
