{# What the verdict can find, for the given features: each code's status, reason and message. #}
{% macro findings(features) %}
    {% set too_old = "Last updated {age} ago, {over_the_limit}" %}
    {% set no_recent_load = too_old ~ ", and no load is recorded in that time; look at the pipeline" %}
    {% set stalled = too_old ~ ", though the pipeline keeps loading; look at the source behind it" %}
    {% set incomplete = (
        "The newest rows belong to load {incomplete_load_id}, which has not completed; look at the pipeline"
    ) %}
    {% set lagging = (
        "The latest load brought rows that were already {lag} old; look at the source, unless it was a backfill"
    ) %}
    {% set overdue = "An update on the schedule {schedule} is {late} past its grace" %}
    {% set stale_input = "Its data from {held_input}{through} is {age} old, {over_the_limit}{unless}" %}

    {% set by_feature = {
        "core": {
            "fresh": ("pass", none, "Last updated {age} ago"),
            "empty": ("pass", none, "There is no data, which the check allows"),
            "warn_too_old": ("warn", "too_old", too_old ~ "{unless}"),
            "too_old": ("fail", "too_old", too_old ~ "{unless}"),
            "no_data": ("fail", "no_data", "There are no rows, or only nulls"),
            "never_built": ("fail", "never_built", "No successful build is recorded; build it with dbt"),
            "unrecorded_build": ("fail", "never_built", "It exists, but no build of it is recorded: {detail}"),
            "built_elsewhere": (
                "warn",
                "unmeasured_inputs",
                "This project has never built this table of a package, so its age is not known;"
                " check a column, or if it belongs to this project, build it once with dbt",
            ),
            "missing_group": ("fail", "missing_group", "The group is expected, but has no rows"),
            "lost_group": (
                "fail",
                "missing_group",
                "The group has lost all its rows{last_seen}; look at its feed, or list it in the retired_groups of the check",
            ),
            "future_timestamp": (
                "fail",
                "future_timestamp",
                "The newest value is in the future, which would hide a stall;"
                " look for a bad row or a wrong timezone",
            ),
            "missing_relation": ("error", "missing_relation", "Cannot be measured: {detail}"),
            "query_failed": ("error", "query_failed", "Cannot be measured: {detail}"),
            "type_changed": (
                "error",
                "query_failed",
                "The column has changed type; dbt run --select package:shelflife brings the views up to date",
            ),
            "unreadable": (
                "error",
                "query_failed",
                'No value reads as ISO 8601 or an epoch, such as "{sample_text}";'
                " give column_name an expression that parses it",
            ),
        },
        "lineage": {
            "warn_stale_input": ("warn", "stale_input", stale_input),
            "older_but_allowed": (
                "pass", none, "{its_data} from {older_input} is {older_age} old, within {older_limit}"
            ),
            "unmeasured_inputs": (
                "warn",
                "unmeasured_inputs",
                "Nothing measures {unmeasured}, so its data may be of any age; {to_measure}",
            ),
            "no_new_rows": (
                "warn",
                "no_new_rows",
                "No build has brought {stuck_input} newer rows for {age}, though its inputs have moved;"
                " look at its incremental filter, or give it allow_no_new_rows: true",
            ),
            "stale_input": ("fail", "stale_input", stale_input),
            "unknown_input": (
                "fail",
                "stale_input",
                "Its data from {held_input}{through} is of unknown age: when it was read, it {input_problem}",
            ),
            "unrecorded_input": (
                "error",
                "query_failed",
                "What the last build of {held_input} read is not recorded;"
                " dbt run --select package:shelflife brings the views up to date",
            ),
        },
        "schedule": {
            "warn_overdue": ("warn", "overdue", overdue),
            "overdue": ("fail", "overdue", overdue),
            "never_due": (
                "error", "query_failed", "The schedule never falls on a working day, so nothing would be due"
            ),
        },
        "dlt": {
            "warn_no_recent_load": ("warn", "no_recent_load", no_recent_load),
            "warn_source_stalled": ("warn", "source_stalled", stalled),
            "warn_incomplete_load": ("warn", "incomplete_load", incomplete),
            "may_be_lagging": ("warn", "source_lagging", lagging),
            "no_recent_load": ("fail", "no_recent_load", no_recent_load),
            "no_load": ("fail", "no_recent_load", "No load is recorded; look at the pipeline"),
            "load_too_old": (
                "fail",
                "no_recent_load",
                "No load is recorded for {load_age}, over the limit of {load_limit}; look at the pipeline",
            ),
            "source_stalled": ("fail", "source_stalled", stalled),
            "incomplete_load": ("fail", "incomplete_load", incomplete),
            "source_lagging": ("fail", "source_lagging", lagging),
        },
        "dynamic_table": {
            "never_refreshed": ("fail", "never_refreshed", "It has never completed a refresh"),
            "refresh_failed": (
                "fail", "refresh_failed", "The last refresh ended as {last_refresh_state}{refresh_error}"
            ),
            "suspended_by_errors": (
                "fail",
                "suspended_by_errors",
                "Suspended after repeated errors{suspension}; mend the refresh, then resume it",
            ),
            "not_visible": (
                "error",
                "not_visible",
                "Not among the dynamic tables that this role can see;"
                " grant monitor on all dynamic tables and on future dynamic tables in its schema",
            ),
            "unknown_state": (
                "error",
                "query_failed",
                "The scheduling state {scheduling_state}{suspension} is not one that Shelflife knows",
            ),
        },
    } %}
    {% set findings = {} %}
    {% for feature in features %} {% do findings.update(by_feature.get(feature, {})) %} {% endfor %}
    {{ return(findings) }}
{% endmacro %}


{# SQL that looks the finding up in that table: 0 for its status, 1 for its reason. #}
{% macro of_finding(findings, column) %}
    {% set branches = [] %}
    {% for code, row in findings.items() if row[column] %}
        {% do branches.append("when '" ~ code ~ "' then '" ~ row[column] ~ "'") %}
    {% endfor %}
    {{ return("case finding " ~ branches | join("\n") ~ " end") }}
{% endmacro %}
