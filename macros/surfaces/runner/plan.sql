{#
    Print everything the runner needs to measure and judge with no dbt at hand: the checks, their
    probes, and the verdict with `slots` where the runner puts rows of JSON and the present.
#}
{% macro plan() %}
    {% set selected = shelflife.runner_selection() %}
    {% set project, slots = shelflife.read_project(), {} %}
    {% for name in ("rows", "shared", "now") %}
        {% do slots.update({name: "<" ~ name ~ " " ~ invocation_id ~ ">"}) %}
    {% endfor %}
    {% set digest = local_md5(tojson(project.checks, sort_keys=true)) %}

    {% set checks = shelflife.checks_to_measure(project.checks, selected) %}
    {% set assets, exposures = shelflife.asset_positions() %}
    {% set plain, lineage = [], [] %}
    {% for check in checks %}
        {% do (lineage if check["clock"] == "lineage" and "refusal" not in check else plain).append(check) %}
    {% endfor %}
    {% set followed = shelflife.lineage_plan(lineage, plain, assets, slots) %}
    {% set measured = shelflife.probes(plain + followed.implied) %}
    {% set shaped = shelflife.shaped(measured.probes + followed.probes) %}

    {# One verdict for each mix of features, so that a plain check pays for no calendar. #}
    {% set verdicts, mixes = {}, {} %}
    {% for check in checks + followed.implied %}
        {% do mixes.setdefault(("schedule" in check, "calendar" in check, check["clock"] == "lineage"), []).append(check) %}
    {% endfor %}
    {% for together in mixes.values() %}
        {% set features = shelflife.features(together) %}
        {% set subjects = shelflife.sent_subjects(features, slots) %}
        {% set name = features | join(" ") %}
        {% set findings = shelflife.columns("findings", features) | join(", ") %}
        {% do verdicts.update({name: shelflife.tidy(
            "select check_id, group_key, " ~ findings ~ ", " ~ shelflife.margins(features)
            ~ " from (" ~ shelflife.verdict(subjects, features, slots.now) ~ ") as verdicts"
        )}) %}
        {% for check in together %} {% do check.update(judged_by=name) %} {% endfor %}
    {% endfor %}
    {% set rules = shelflife.columns("rules") %}
    {% for check in project.checks + followed.implied %}
        {% do check.update(rules=shelflife.only(rules, check)) %}
    {% endfor %}

    {% set home, tables = shelflife.state_home(), {} %}
    {% for name, columns in shelflife.state_tables().items() %}
        {% do tables.update({name: {
            "relation": shelflife.state_relation(name, home),
            "insert": shelflife.insert_into(name, columns) ~ " <source>",
            "rows": shelflife.rows_from_json(slots.rows, columns),
        } }) %}
    {% endfor %}

    {# What reads the builds is written for the format that is stored now. #}
    {% set has_builds = checks | rejectattr("asset_kind", "eq", "source") | list != [] %}
    {% set rebuilds = shelflife.rebuild_plan(assets, checks, followed.assumed, slots) %}
    {% set suspects = shelflife.rows_from_json(slots.rows, shelflife.suspect_columns()) %}
    {% set causes = shelflife.rows_from_json(slots.shared, shelflife.cause_columns()) if has_builds else none %}

    {% do shelflife.print_for_runner({
        "project": project_name,
        "dbt_version": dbt_version,
        "checks": project.checks,
        "implied_checks": followed.implied,
        "clocks": shelflife.clocks(),
        "digest": digest,
        "views_digest": shelflife.outline().digest,
        "assets": assets,
        "exposures": exposures,
        "exposure_status": shelflife.exposures_plan(assets, exposures, slots),
        "probes": shaped.probes,
        "shapes": shaped.shapes,
        "tripwires": measured.tripwires + followed.tripwires + (
            (shelflife.upgrade_tripwires() if has_builds or rebuilds else [])
            + [shelflife.environment().get("tripwire")] | select | list
        ),
        "abilities": shelflife.abilities(),
        "is_whole_project": selected is none,
        "status_columns": shelflife.status_columns(),
        "judges": verdicts,
        "blame": {
            "last_builds": shelflife.last_builds(shelflife.stored("builds")) | trim if has_builds else none,
            "causes": shelflife.tidy(shelflife.causes(
                suspects, shelflife.rows_from_json(slots.shared, {"lineage_position": "bigint"}), slots.now
            )) if has_builds else none,
            "blame": shelflife.tidy(shelflife.blame(suspects, causes, slots.now)),
            "ages": shelflife.tidy(shelflife.table_ages(slots)) if has_builds else none,
        },
        "rebuilds": rebuilds,
        "sightings": {
            "checks": followed.slow,
            "update": shelflife.one_at_a_time(
                shelflife.update_sightings(shelflife.rows_from_json(slots.rows, shelflife.sighting_columns()))
            ),
        },
        "dbt_runs": shelflife.runs_plan(slots) if rebuilds else none,
        "history_queries": shelflife.history_queries(),
        "slots": slots,
        "clock": {
            "sql": shelflife.utc_now(),
            "literal": shelflife.time("<time>"),
            "frozen_at": shelflife.frozen_time(),
            "is_what_if": shelflife.is_what_if(),
        },
        "state": {
            "schema": home.render(),
            "migrations": shelflife.migrations(),
            "create_schema": shelflife.one_at_a_time(shelflife.create_schema_statement(home)),
            "tables": tables,
            "selects": shelflife.state_selects(),
            "recording": shelflife.recording_statements(slots),
            "pruning": shelflife.pruning_statements(),
            "remark": shelflife.environment().get("remark"),
        },
    }) %}
{% endmacro %}


{# Rules beside their readings, as the runner sends them. Each list of holidays comes once, by its number. #}
{% macro sent_subjects(features, slots) %}
    {% set columns = dict(shelflife.columns("rules", features), **shelflife.columns("readings", features)) %}
    {% if "calendar" not in features %}
        {{ return(shelflife.rows_from_json(slots.rows, columns)) }}
    {% endif %}

    {% set lists = {"list_number": "bigint", "calendar_holidays": columns.pop("calendar_holidays")} %}
    {{ return(
        "select sent.*, calendar_holidays"
        ~ " from (" ~ shelflife.rows_from_json(slots.rows, dict(columns, holiday_list="bigint")) ~ ") as sent"
        ~ " left join (" ~ shelflife.rows_from_json(slots.shared, lists) ~ ") as lists on holiday_list = list_number"
    ) }}
{% endmacro %}


{#
    The checks that the unique ids select, marked `is_selected`. A check on the lineage clock
    brings those upstream of it along, since its verdict and its next step follow from theirs.
#}
{% macro checks_to_measure(checks, selected) %}
    {% set selected, upstream = none if selected is none else set(selected), {} %}
    {% for check in checks %}
        {% do check.update(is_selected=(
            selected is none
            or (check["test_id"] or check["asset_id"]) in selected
            or check["by_folder_test"] and shelflife.folder_test_id() in selected
        )) %}
        {% if check["is_selected"] and check["clock"] == "lineage" %}
            {% do upstream.setdefault(check["asset_id"], false) %}
        {% endif %}
    {% endfor %}

    {% if selected is not none and upstream %}
        {% set parents = shelflife.all_parents() %}
        {% for id in shelflife.children_first(parents) %}
            {% do upstream.update(dict.fromkeys(parents[id], true) if id in upstream else {}) %}
        {% endfor %}
    {% endif %}

    {% set measured = [] %}
    {% for check in checks if check["is_selected"] or upstream.get(check["asset_id"]) %}
        {% do measured.append(check) %}
    {% endfor %}
    {{ return(measured) }}
{% endmacro %}
