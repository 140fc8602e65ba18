{#
    The probes that measure these checks, and the tripwires that tell when they are out of date.

    A probe is {checks, columns, sql}: a select that gives each of its checks at least one reading,
    in those of the reading columns that it names. What cannot be measured becomes a reading too.
    A tripwire is a `select 1` that fails or finds nothing until something that was missing appears.
    The runner sends them all as one union.

    With `assume_columns`, columns are assumed to exist, and one that does not raises. `builds` is a
    select of the last builds, in place of the stored ones. A check on the lineage clock gets only
    its own last build here: `lineage_probe` adds what it holds.
#}
{% macro probes(checks, assume_columns=false, builds=none) %}
    {% set survey = {"problems": {}, "tripwires": [], "absent": []} %}
    {% set on_rows, on_exposures, by_listing, clocks = [], [], {}, shelflife.clocks() %}
    {% for check in checks %}
        {% if check.get("refusal") %}
            {% do survey.problems.update({check.check_id: ("query_failed", check.refusal)}) %}
        {% elif clocks[check.clock].reads == "rows" %} {% do on_rows.append(check) %}
        {% elif check.asset_kind == "exposure" %} {% do on_exposures.append(check) %}
        {% else %}
            {% do by_listing.setdefault(
                (check.clock, shelflife.locate(check.relation).database), []
            ).append(check) %}
        {% endif %}
    {% endfor %}

    {# A grouped probe that was written before the table `groups` existed is out of date once it does. #}
    {% do survey.tripwires.extend(shelflife.upgrade_tripwires()) if on_rows | selectattr("group_by", "defined") | list %}

    {% set probes, untried = [], [] %}
    {% for table in shelflife.survey_tables(on_rows, survey, assume_columns) %}
        {% set probe = shelflife.rows_probe(table) %}
        {# The survey has already run a bare probe's max(), so only the others need a trial. #}
        {% do (probes if assume_columns or probe.get("bare") else untried).append(probe) %}
    {% endfor %}
    {% do probes.extend(shelflife.accepted(untried, survey)) %}

    {# These clocks read one listing for a whole database. #}
    {% for (clock, database), together in by_listing.items() %}
        {% for some in together | batch(2000) %}
            {% set probe = shelflife.listing_probe(clock, some, database, builds) %}
            {% do probe.update(checks=some | map(attribute="check_id") | list) %}
            {% if "refusal" in probe %} {% do shelflife.give_up(probe, probe.refusal, survey) %}
            {% else %}
                {% do probes.extend([probe] if assume_columns else shelflife.accepted([probe], survey)) %}
            {% endif %}
        {% endfor %}
    {% endfor %}

    {% do probes.extend([shelflife.exposure_probe(on_exposures)] if on_exposures else []) %}

    {% for some in survey.problems.items() | batch(500) %}
        {% do probes.append(shelflife.problem_probe(some)) %}
    {% endfor %}
    {{ return({
        "probes": probes,
        "problems": survey.problems,
        "tripwires": survey.tripwires + (shelflife.catalog_tripwires(survey.absent) if survey.absent else []),
    }) }}
{% endmacro %}


{# The probes that the warehouse will take. One that it rejects would fail a whole view. #}
{% macro accepted(probes, survey) %}
    {% set sound, faults = [], [] %}
    {% call(some) shelflife.in_halves(probes, 100, faults) %}
        {% set error = shelflife.query_error(shelflife.trial_of(some)) %}
        {% do sound.extend([] if error else some) %} {{ error or "" }}
    {% endcall %}
    {% for probe, error in faults %}
        {% do shelflife.give_up(probe, error, survey) %}
        {% do survey.tripwires.append(shelflife.trial_of([probe])) %}
    {% endfor %}
    {{ return(sound) }}
{% endmacro %}


{# A select that binds only if all of these probes do. #}
{% macro trial_of(probes) %}
    {{ return(
        "select 1 as bound from ("
        ~ probes | map(attribute="sql") | join("\n) as probe union all select 1 from (")
        ~ "\n) as probe"
    ) }}
{% endmacro %}


{# Record why a probe cannot run, as a problem of each of its checks. #}
{% macro give_up(probe, why, survey) %}
    {% do survey.problems.update(dict.fromkeys(probe.checks, ("query_failed", why))) %}
{% endmacro %}


{# A probe that reads no table: its readings are these (check_id, (reason, detail)) pairs. #}
{% macro problem_probe(problems) %}
    {% set readings = [] %}
    {% for id, (reason, detail) in problems %}
        {% do readings.append({
            "check_id": id,
            "problem": reason,
            "detail": detail.split() | join(" ") | truncate(500),
        }) %}
    {% endfor %}
    {% set columns = {"check_id": "varchar", "problem": "varchar", "detail": "varchar"} %}
    {{ return({
        "checks": problems | map("first") | list,
        "columns": columns | list,
        "sql": shelflife.rows(readings, columns),
    }) }}
{% endmacro %}


{# The checks as rows, to join with a listing. An asset that `is_packaged` may be built by another team's job. #}
{% macro listed_checks(checks) %}
    {% set listed = [] %}
    {% for check in checks %}
        {% do listed.append({
            "check_id": check.check_id,
            "relation_key": shelflife.locate(check.relation).key,
            "clock": check.clock,
            "asset_kind": check.asset_kind,
            "is_packaged": check.asset_id.split(".")[1] != project_name,
        }) %}
    {% endfor %}
    {{ return(shelflife.rows(
        listed, dict(dict.fromkeys(["check_id", "relation_key", "clock", "asset_kind"], "varchar"), is_packaged="boolean")
    )) }}
{% endmacro %}
