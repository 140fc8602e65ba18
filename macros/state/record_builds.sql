{#
    dbt's results as attempts to build an asset: {asset_id, outcome, message, started, ended, seconds,
    rows_written}. That of a microbatch model also has its `batches`, and a backfill counts as skipped.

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
                "rows_written": (result.adapter_response or {}).get("rows_affected"),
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
        {% set has_batches = config.get("incremental_strategy") == "microbatch" and config["materialized"] == "incremental" %}
        {% if has_batches and attempt["outcome"] == "success" and not is_partial %}
            {% do attempt.update(
                batches=shelflife.batches_loaded(nodes[attempt["asset_id"]]),
                outcome="skipped" if shelflife.is_backfill(config) else "success",
            ) %}
        {% elif has_batches and attempt["outcome"] == "error" and attempt["ended"] and not shelflife.is_backfill(config) %}
            {% do attempt.update(batches=dict(shelflife.batches_loaded(nodes[attempt["asset_id"]]), batches_until=none)) %}
        {% endif %}
        {% set only_adds = config["materialized"] == "snapshot" or (
            config["materialized"] == "incremental" and not flags.FULL_REFRESH
        ) %}
        {% if attempt["outcome"] != "success" or not is_partial %} {% do kept.append(attempt) %}
        {% elif not (only_adds and shelflife.query(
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
    {% set end = shelflife.time_options()["sample_end"] %}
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


{# Store what the tables that were built hold, and give their attempts any `progress`. Returns whether there were any. #}
{% macro record_holdings(attempts) %}
    {% if not shelflife.follows_lineage() %} {{ return(false) }} {% endif %}

    {% set built = attempts | selectattr("outcome", "eq", "success") | list %}
    {% set building, tables, stored, readings = {}, {}, {}, shelflife.memory().readings %}
    {% for attempt, started_at, built_at in zip(
        built,
        shelflife.warehouse_times(built | map(attribute="started")),
        shelflife.warehouse_times(built | map(attribute="ended")),
    ) %}
        {% set written = attempt["rows_written"] %}
        {% do building.update({attempt["asset_id"]: {
            "started_at": started_at,
            "built_at": built_at,
            "built_by": invocation_id,
            "rows_written": written if written is number and written >= 0 and shelflife.abilities().reports_rows_written else none,
        } }) %}
    {% endfor %}
    {% set ids = shelflife.tables_among(building) %}
    {% do shelflife.settle_tables(ids, building, tables, readings) %}
    {% for id in ids %} {% do stored.update({id: tables[id]}) %} {% endfor %}
    {% for attempt in built if attempt["asset_id"] in stored %}
        {% do attempt.update(progress=stored[attempt["asset_id"]].get("progress")) %}
    {% endfor %}
    {% do shelflife.store_holdings(stored) %} {% do shelflife.record_sightings(readings) %}
    {{ return(stored != {}) }}
{% endmacro %}


{# Store each attempt at the time that it ended, by the warehouse's clock. #}
{% macro record_builds(attempts) %}
    {% set nodes, forms, rows, reformed = shelflife.outline().nodes, shelflife.recorded_forms(), [], [] %}
    {% set ends = attempts | map(attribute="ended") | list %}
    {% set first = attempts | selectattr("ended") | map(attribute="started") | min | default(none) %}
    {% set run_started, first_started = shelflife.micros_of_each([run_started_at, first]) %}
    {% for attempt, ended, attempted in zip(
        attempts, shelflife.warehouse_times(ends), shelflife.warehouse_times(ends, running=true)
    ) %}
        {% set node, outcome = nodes[attempt["asset_id"]], attempt["outcome"] %}
        {% set key = shelflife.locate(node["relation_name"])["key"] %}
        {% set form = shelflife.form_in_code(node) if outcome == "success" else none %}
        {% set kind = form["kind"] if form else "table" if outcome == "empty" else none %}
        {% set is_reformed = kind and kind != shelflife.asset_kind(node) or form and shelflife.stood_otherwise(node, form, forms.get(key, {})) %}
        {% do reformed.extend([node] if is_reformed else []) %}
        {% do rows.append(dict(
            attempt.get("batches", {}),
            asset_id=attempt["asset_id"],
            relation_key=key,
            outcome=outcome,
            message=shelflife.build_error(attempt["message"]) if outcome == "error" else none,
            build_seconds=attempt["seconds"] if outcome == "success" and not flags.FULL_REFRESH else none,
            built_as=form["kind"] if form else none,
            built_from=tojson(form["reads"]) if form else none,
            progress=tojson(attempt["progress"]) if attempt.get("progress") else none,
            ended=ended,
            attempted=attempted,
        )) %}
    {% endfor %}

    {# Rows from a clock that ran ahead would outrank every build until then. #}
    {% do shelflife.alter(
        "update " ~ shelflife.state_relation("builds") ~ " set attempted_at = null"
        ~ " where attempted_at > " ~ shelflife.add_seconds(shelflife.utc_now(), 300)
    ) %}
    {% set columns = dict.fromkeys(
        ["asset_id", "relation_key", "outcome", "message", "built_as", "built_from", "progress"], "varchar"
    ) %}
    {% do columns.update(build_seconds="double", batches_from="bigint", batches_until="bigint") %}
    {% set others = [
        "built_at", "ended_at", "attempted_at", "run_started_at", "startup_seconds", "is_rebuild", "invocation_id", "job"
    ] %}
    {% set given = dict(columns, ended="bigint", attempted="bigint") %}
    {% for some in rows | batch(500) %}
        {% set insert %}
            {{ shelflife.insert_into("builds", columns | list + others) }}
            select
                {{ columns | join(", ") }},
                case when outcome = 'success' then {{ shelflife.from_epoch_micros("ended") }} end,
                {{ shelflife.from_epoch_micros("ended") }},
                {{ shelflife.from_epoch_micros("attempted") }},
                {{ shelflife.from_epoch_micros(shelflife.warehouse_times([run_started_at])[0]) }},
                {{ (first_started - run_started) / 1000000 }},
                {{ "true" if env_var("SHELFLIFE_SELECT", "") else "false" }},
                '{{ invocation_id }}',
                '{{ shelflife.job() }}'
            from ({{ shelflife.rows(some, given) }}) as builds
        {% endset %}
        {% do shelflife.alter(insert) %}
    {% endfor %}

    {# What this invocation has read of earlier builds is out of date now. #}
    {% set memory = shelflife.memory() %}
    {% for known in (memory.records, memory.recorded_tables, memory.recorded_readings, memory.present_readings, memory.forms) %}
        {% do known.clear() %}
    {% endfor %}
    {# The steps took every model of this run to be as its code says, and one that was not built is not. #}
    {% set named_by_jinja = shelflife.memory().named_by_jinja.values() | select | list %}
    {% if reformed or named_by_jinja or rows | rejectattr("outcome", "eq", "success") | list %}
        {% set steps = shelflife.memory().steps %}
        {% for id in shelflife.to_be_built() + attempts | map(attribute="asset_id") | list %}
            {% do steps.pop(id, none) %}
        {% endfor %}
        {% do shelflife.memory().places.clear() %} {% do shelflife.memory().lineage_parts.clear() %}
    {% endif %}
    {% do shelflife.memory().builds_recorded.update(builds=true) %}
    {% do shelflife.note_reform() if reformed %}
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
