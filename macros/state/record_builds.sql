{#
    dbt's results as attempts to build an asset: {asset_id, outcome, message, started, ended, seconds}.

    An outcome is success, error, skipped, or empty where --empty or --sample left out the newest rows.
    A failing test of the user's own is an error too, since dbt builds nothing downstream of it.
    `held_back` and `stopped_by` are called only at need, so that a clean run does not compile them.
#}
{% macro attempts(results) %}
    {% set explained_skips = results | selectattr("status", "eq", "skipped") | selectattr("message") | list %}
    {% set attempts, failed_tests, held_back = {}, [], shelflife.held_back(results) if explained_skips else {} %}
    {% for result in results %}
        {% set node, status = result.node, result.status | string %}
        {% set kind = node.resource_type %}
        {% if kind in ("model", "seed", "snapshot") and node.package_name != "shelflife" %}
            {% set is_skipped = status in ("skipped", "no-op", "reused") and (
                not result.message or node.unique_id in held_back
            ) or node.config.materialized == "materialized_view" and shelflife.was_not_refreshed(result) %}
            {% set starts = result.timing | map(attribute="started_at") | select %}
            {% set ends = result.timing | map(attribute="completed_at") | select %}
            {% do attempts.update({node.unique_id: {
                "asset_id": node.unique_id,
                "outcome": "skipped" if is_skipped else status if status == "success" else "error",
                "message": result.message,
                "started": starts | min | default(run_started_at),
                "ended": ends | max or none,
                "seconds": result.execution_time,
            } }) %}
        {% elif kind in ("test", "unit_test") and "shelflife" not in node.tags %}
            {% do failed_tests.extend([result] if status in ("fail", "error") else []) %}
            {% set tested = attempts.get(node.attached_node) %}
            {% do tested.update(seconds=tested["seconds"] + result.execution_time) if tested %}
        {% endif %}
    {% endfor %}
    {% for id in shelflife.assets_among(selected_resources | reject("in", attempts)) %}
        {% do attempts.update({id: {"asset_id": id, "outcome": "skipped", "ended": none} }) %}
    {% endfor %}
    {% if not attempts %} {{ return([]) }} {% endif %}

    {% set nodes, kept = shelflife.outline().nodes, [] %}
    {% set is_partial = flags.EMPTY or shelflife.samples_the_past() %}
    {% set stopped = shelflife.stopped_by(failed_tests, attempts) if failed_tests else [] %}
    {% for attempt in attempts.values() | list + stopped if nodes[attempt["asset_id"]]["relation_name"] %}
        {% set config = nodes[attempt["asset_id"]]["config"] %}
        {% set is_backfill = (
            config.get("incremental_strategy") == "microbatch" and shelflife.is_backfill(config)
        ) %}
        {% set only_adds = config["materialized"] == "snapshot" or (
            config["materialized"] == "incremental" and not flags.FULL_REFRESH
        ) %}
        {% if attempt["outcome"] != "success" or not (is_partial or is_backfill) %}
            {% do kept.append(attempt) %}
        {% elif is_partial and not (only_adds and shelflife.query(
            "select 1 from " ~ nodes[attempt["asset_id"]]["relation_name"] ~ " limit 1"
        )) %}
            {% do kept.append(dict(attempt, outcome="empty")) %}
        {% endif %}
    {% endfor %}
    {{ return(kept) }}
{% endmacro %}


{# An error for each asset of this run that a failing test is on, or that it kept from reading a source. #}
{% macro stopped_by(failed_tests, attempts) %}
    {% set errors, skipped = [], {} %}
    {% for id, attempt in attempts.items() if attempt["outcome"] == "skipped" %}
        {% for parent in shelflife.parents_of(shelflife.outline().nodes[id]) %}
            {% do skipped.setdefault(parent, []).append(id) %}
        {% endfor %}
    {% endfor %}
    {% for result in failed_tests %}
        {% set test = result.node %}
        {% set tested = [test.attached_node] if test.attached_node else test.depends_on.nodes %}
        {% set ids = tested | select("in", attempts) | list %}
        {% for id in tested | reject("in", attempts) %}
            {% do ids.extend(skipped.get(id, [])) %}
        {% endfor %}
        {% set why = ": " ~ result.message if result.status == "error" else "" %}
        {% for id in ids | unique %}
            {% set words = ("its test " if id in tested else "the test ") ~ test.name ~ " failed" %}
            {% do errors.append({"asset_id": id, "outcome": "error", "message": words ~ why, "ended": none}) %}
        {% endfor %}
    {% endfor %}
    {{ return(errors) }}
{% endmacro %}


{% macro samples_the_past() %}
    {% set end = (invocation_args_dict.get("sample") or {})["end"] %}
    {% set end = shelflife.micros_of(end) if end else none %}
    {{ return(end and end < shelflife.micros_of(run_started_at) - 300 * 1000000) }}
{% endmacro %}


{#
    The ids of what failed in this run or is behind it, if dbt gave a reason for any skip. It blames
    an ephemeral model both when that would not compile and when it was only skipped itself.
#}
{% macro held_back(results) %}
    {% set found, parents = {}, shelflife.all_parents() %}
    {% for result in results if result.status in ("error", "fail", "partial success") %}
        {% set is_test = result.node.resource_type in ("test", "unit_test") %}
        {% do found.update(dict.fromkeys(
            result.node.depends_on.nodes if is_test else [result.node.unique_id]
        )) %}
    {% endfor %}
    {% for id in shelflife.children_first(parents) | reverse %}
        {% do found.setdefault(id, none) if parents[id] | select("in", found) | list %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# Whether a microbatch run stopped more than one batch short of the present. #}
{% macro is_backfill(config) %}
    {% set end = invocation_args_dict.get("event_time_end") %}
    {% if not end %} {{ return(false) }} {% endif %}
    {% set hours = {"hour": 1, "day": 24, "month": 31 * 24, "year": 366 * 24}[config.batch_size] %}
    {% set end = shelflife.micros_of(end) %}
    {{ return(shelflife.warehouse_time() - end > hours * 3600 * 1000000) }}
{% endmacro %}


{# Store what the tables that were built hold. Returns whether there were any to store. #}
{% macro record_holdings(attempts) %}
    {% set built = attempts | selectattr("outcome", "eq", "success") | list %}
    {% if not (built and shelflife.has_lineage_check()) %} {{ return(false) }} {% endif %}

    {% set building, tables, stored = {}, {}, {} %}
    {% for attempt, started_at, built_at in zip(
        built,
        shelflife.warehouse_times(built | map(attribute="started")),
        shelflife.warehouse_times(built | map(attribute="ended")),
    ) %}
        {% do building.update({attempt["asset_id"]: {
            "started_at": started_at, "built_at": built_at, "built_by": invocation_id
        } }) %}
    {% endfor %}
    {% set ids = shelflife.tables_among(building) %}
    {% do shelflife.settle_tables(ids, building, tables, shelflife.memory("readings")) %}
    {% for id in ids %} {% do stored.update({id: tables[id]}) %} {% endfor %}
    {% do shelflife.store_holdings(stored) %}
    {{ return(stored != {}) }}
{% endmacro %}


{# Store each attempt at the time that it ended, by the warehouse's clock. #}
{% macro record_builds(attempts) %}
    {% set nodes, rows = shelflife.outline().nodes, [] %}
    {% set ends = attempts | map(attribute="ended") | list %}
    {% set first = attempts | selectattr("ended") | map(attribute="started") | min | default(none) %}
    {% set run_started, first_started = shelflife.micros_of_each([run_started_at, first]) %}
    {% for attempt, ended, attempted in zip(
        attempts, shelflife.warehouse_times(ends), shelflife.warehouse_times(ends, running=true)
    ) %}
        {% set id, outcome = attempt["asset_id"], attempt["outcome"] %}
        {% do rows.append({
            "asset_id": id,
            "relation_key": shelflife.locate(nodes[id]["relation_name"])["key"],
            "outcome": outcome,
            "message": shelflife.build_error(attempt["message"]) if outcome == "error" else none,
            "build_seconds": attempt["seconds"] if outcome == "success" and not flags.FULL_REFRESH else none,
            "ended": ended,
            "attempted": attempted,
        }) %}
    {% endfor %}

    {# Rows from a clock that ran ahead would outrank every build until then. #}
    {% do shelflife.alter(
        "update " ~ shelflife.state_relation("builds") ~ " set attempted_at = null"
        ~ " where attempted_at > " ~ shelflife.add_seconds(shelflife.utc_now(), 300)
    ) %}
    {% set columns = dict.fromkeys(["asset_id", "relation_key", "outcome", "message"], "varchar") %}
    {% do columns.update(build_seconds="double") %}
    {% set others = ["built_at", "ended_at", "attempted_at", "startup_seconds", "invocation_id", "job"] %}
    {% set given = dict(columns, ended="bigint", attempted="bigint") %}
    {% for some in rows | batch(1000) %}
        {% set insert %}
            {{ shelflife.insert_into("builds", columns | list + others) }}
            select
                {{ columns | join(", ") }},
                case when outcome = 'success' then {{ shelflife.from_epoch_micros("ended") }} end,
                {{ shelflife.from_epoch_micros("ended") }},
                {{ shelflife.from_epoch_micros("attempted") }},
                {{ (first_started - run_started) / 1000000 }},
                '{{ invocation_id }}',
                '{{ shelflife.job() }}'
            from ({{ shelflife.rows(some, given) }}) as builds
        {% endset %}
        {% do shelflife.alter(insert) %}
    {% endfor %}

    {# What this invocation has read of earlier builds is out of date now. #}
    {% for name in ("records", "recorded tables", "recorded readings") %}
        {% do shelflife.memory(name).clear() %}
    {% endfor %}
    {% do shelflife.memory("recorded").update(builds=true) %}
{% endmacro %}


{# dbt's message on one short line, without the credentials that a driver may have quoted. #}
{% macro build_error(message) %}
    {% set re, text = modules.re, (message or "dbt gave no message") | string %}
    {% set masked = [text] %}
    {% for value in shelflife.secret_values() %}
        {% do masked.append(masked[-1].replace(value, "*****")) %}
    {% endfor %}
    {% set text = masked[-1] %}
    {% set detail = "\\n\\s*(?:LINE [0-9]+:|> in macro|> called by)" %}
    {% set secret = "(?i)((?:password|pwd|secret|token|key)\\w*\\s*=\\s*)('[^']*'|[^\\s&;'\"]+)" %}
    {% set text = re.sub(secret, "\\1*****", re.split(detail, text)[0].split() | join(" ")) %}
    {{ return(re.sub("(://[^\\s/:@]*:)\\S+@", "\\1*****@", text) | truncate(500)) }}
{% endmacro %}
