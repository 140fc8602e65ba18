{# The statements with which the runner records a tick, by name. It fills in each <blank>. #}
{% macro recording_statements(slots) %}
    {% set ledger, checks = shelflife.state_relation("ledger"), shelflife.state_relation("checks") %}
    {% set latest, groups = shelflife.state_relation("latest"), shelflife.state_relation("groups") %}
    {% set now, measured_at = shelflife.time("<now>"), shelflife.time("<measured_at>") %}
    {% set earlier = "delete from " ~ latest ~ " where tick < <tick>" %}
    {% set revise = (
        "update " ~ shelflife.state_relation("channel_claims") ~ " set revision = '<revision>'"
        ~ " where channel in (select channel from (" ~ shelflife.rows_from_json(slots.rows, {"channel": "varchar"}) ~ ") as seen)"
    ) %}
    {{ return({
        "begin": "begin",
        "commit": "commit",
        "rollback": "rollback",
        "delete": shelflife.delete_matching("<table>", "<keys>", "<same>"),
        "is_same": shelflife.is_same("stored.<column>", "given.<column>"),
        "revise_claim": revise,
        "revise_unchanged_claim": revise ~ " and coalesce(revision, '') = '<seen>'",
        "lock": "update " ~ ledger ~ " set tick = tick where tick = <tick>",
        "count_tick": shelflife.count_tick(ledger) | trim,
        "mark_simulated": "update " ~ ledger ~ " set simulated_until = " ~ now,
        "overtaken": (
            "select distinct check_id from " ~ latest
            ~ " where observed_at > " ~ measured_at ~ " and observed_at <= " ~ now
        ),
        "remove_checks": "update " ~ checks ~ " set removed_at = " ~ now ~ " where removed_at is null",
        "keep_observations": shelflife.keep_observations(latest) | trim,
        "forget_groups": "delete from " ~ groups ~ " where check_id in (" ~ shelflife.checks_with_groups(latest) ~ ")",
        "remember_groups": shelflife.remember_groups(latest) | trim,
        "forget_earlier": earlier,
        "forget_replaced": earlier ~ " and check_id in (select check_id from " ~ latest ~ " where tick = <tick>)",
    }) }}
{% endmacro %}


{#
    The selects with which the runner reads the stored tables, in whichever format they are.
    Those that a tick needs also come padded, in the present format, to be read as one union.
#}
{% macro state_selects() %}
    {% set selects = {"clock": "select <now> as read_at"} %}
    {% for name in shelflife.table_formats() %}
        {% do selects.update({name: "select * from " ~ shelflife.state_relation(name)}) %}
    {% endfor %}
    {% do selects.update(
        ledger="select *, <now> as read_at from " ~ shelflife.state_relation("ledger"),
        open_incidents=selects.incidents ~ " where ended_at is null",
        running_attempts=selects.trigger_runs ~ " where outcome = 'running'",
    ) %}

    {% set tables, all_columns = shelflife.state_tables(), {} %}
    {% set needed = {"clock": {"read_at": "datetime"}, "open_incidents": tables.incidents} %}
    {% for name in ("cursors", "channel_claims", "notices", "silences", "alarms") %}
        {% do needed.update({name: tables[name]}) %}
    {% endfor %}
    {% for columns in needed.values() %} {% do all_columns.update(columns) %} {% endfor %}
    {% for name, columns in needed.items() %}
        {% do selects.update({"padded " ~ name: (
            "select '" ~ name ~ "' as selected, " ~ shelflife.padded(all_columns, columns)
            ~ " from (" ~ selects[name] ~ ") as stored"
        )}) %}
    {% endfor %}
    {{ return(selects) }}
{% endmacro %}


{# Advance the ledger's tick, which also locks it. It changes no row if another runner has counted this tick. #}
{% macro count_tick(ledger) %}
    update {{ ledger }}
    set
        tick = tick + 1,
        checks_digest = '{{ "<checks_digest>" }}',
        groups_digest = '{{ "<groups_digest>" }}',
        ticked_at = {{ shelflife.time("<ticked_at>") }},
        long_gap_seconds = {{ "<long_gap_seconds>" }},
        long_gap_at = {{ shelflife.time("<long_gap_at>") }}
    where tick = {{ "<tick>" }}
{% endmacro %}


{#
    Copy the tick's rows into the history. One row of each check also says when the check was seen
    before, and how it stood, so that attainment never has to sort the whole history.
#}
{% macro keep_observations(latest) %}
    {% set of_previous = ["previous_at", "was_missed", "previous_stale_at"] %}
    {% set columns = shelflife.state_tables().observations | reject("in", of_previous) | list %}
    {{ shelflife.insert_into("observations", columns + of_previous) }}
    select
    {{ columns | join(", ") }},
        case
            when row_number() over (partition by check_id order by group_key) = 1 then previous_at
        end,
        violations > 0,
        previous_stale_at
    from {{ latest }}
    left join
        (
            select
                check_id as previous_id,
                max(observed_at) as previous_at,
                min(case when stale_at >= observed_at then stale_at end) as previous_stale_at,
                count(case when status in ('fail', 'error') then 1 end) as violations
            from {{ latest }}
            where tick < {{ "<tick>" }}
            group by check_id
        ) as previous
        on check_id = previous_id
    where tick = {{ "<tick>" }}
{% endmacro %}


{# Keep each group that has, or had, rows. #}
{% macro remember_groups(latest) %}
    {% set columns = shelflife.state_tables().groups %}
    {{ shelflife.insert_into("groups", columns) }}
    select {{ columns | join(", ") }}
    from {{ latest }}
    where
        tick = {{ "<tick>" }}
        and check_id in ({{ shelflife.checks_with_groups(latest) }})
        and group_set != ''
        and group_key is not null
        and problem is distinct from 'missing_group'
{% endmacro %}


{# The checks whose groups this tick has read. A check whose probe failed keeps its remembered groups. #}
{% macro checks_with_groups(latest) %}
    select check_id
    from {{ latest }}
    where tick = {{ "<tick>" }} and group_set is not null
    group by check_id
    having count(case when problem = 'query_failed' then 1 end) = 0
{% endmacro %}
