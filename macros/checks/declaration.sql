{#
    A test's arguments, validated and normalised. If one is wrong, only enough is kept to name the
    check, and `refusal` says what to change.
#}
{% macro declaration(test, given) %}
    {% set slips = [] %}
    {% set declared = shelflife.read_arguments(test, given, slips) %}
    {{ return(shelflife.refused(declared, slips[0]) if slips else declared) }}
{% endmacro %}


{% macro refused(declared, why) %}
    {% set kept = {"timezone": "UTC", "refusal": why.rstrip(".")} %}
    {% for key in ("test", "label", "name", "column_name", "clock", "draft") if key in declared %}
        {% do kept.update({key: declared[key]}) %}
    {% endfor %}
    {{ return(kept) }}
{% endmacro %}


{# Like every macro that reads an argument, it appends each mistake to the list `slips`, and does not raise. #}
{% macro read_arguments(test, given, slips) %}
    {% set limits = ["max_staleness", "warn_after"] + (
        ["max_load_age", "max_source_lag"] if test == "dlt_fresh" else []
    ) %}
    {% set on_rows = (
        ["column_name", "allow_empty", "group_by", "expected_groups", "retired_groups"]
        if test != "dynamic_table_fresh"
        else []
    ) %}
    {% do shelflife.only_known(
        slips,
        given,
        limits + on_rows + ["timezone", "schedule", "grace", "calendar", "reference_data", "draft"] + (["clock"] if test == "fresh" else []),
        "argument",
    ) %}

    {% set declared = {"test": test} %}
    {% for argument in limits if given.get(argument) is not none %}
        {% do declared.update({
            argument ~ "_seconds": shelflife.duration(given[argument], slips, argument)
        }) %}
    {% endfor %}
    {% set longest_limit = declared.values() | select("number") | max | default(0) %}

    {% if "max_staleness_seconds" not in declared and given.get("schedule") is none %}
        {% do slips.append("it needs a limit. Write it like `max_staleness: 30 hours`.") %}
    {% elif declared.get("warn_after_seconds", 0) > declared.get("max_staleness_seconds", longest_limit) %}
        {% do slips.append(
            "warn_after is longer than max_staleness, so it could never warn."
            " Write it like `warn_after: 24 hours` with `max_staleness: 30 hours`."
        ) %}
    {% endif %}

    {% do declared.update(
        timezone=shelflife.time_zone(given.get("timezone") or shelflife.setting("timezone"), slips)
    ) %}
    {% set calendar = (
        none if given.get("calendar") is none
        else shelflife.calendar(given.calendar, slips, declared.timezone, longest_limit)
    ) %}
    {% do declared.update(calendar or {}) %}
    {# A timezone that no schedule or calendar uses must be meant for the column's values. See with_zone_checked. #}
    {% if given.get("timezone") and given.get("schedule") is none and declared.timezone not in ("UTC", declared.get("calendar_zone")) %}
        {% do declared.update(timezone_given=true) %}
    {% endif %}

    {% if given.get("schedule") is not none %}
        {% if given.get("grace") is none %}
            {% do slips.append(
                "a schedule needs the time that an update may take. Write it like `grace: 1 hour`."
            ) %}
        {% endif %}
        {% do declared.update(shelflife.schedule(given.schedule, slips, calendar, declared.timezone)) %}
        {% do declared.update(grace_seconds=shelflife.duration(given.grace, slips, "grace")) %}
    {% elif given.get("grace") is not none %}
        {% do slips.append("grace needs a schedule. Write it like `schedule: 0 6 * * *`.") %}
    {% endif %}

    {% if given.get("column_name") is not none %}
        {% if given.column_name is not string or not given.column_name | trim %}
            {% do slips.append(
                "column_name is one column or SQL expression. Write it like `column_name: loaded_at`."
            ) %}
        {% else %} {% do declared.update(column_name=given.column_name | trim) %}
        {% endif %}
    {% endif %}

    {% if given.get("clock") is not none %}
        {% set clock, choices = given.clock | string | trim | lower, ["lineage", "build"] %}
        {% do shelflife.only_known(slips, [clock], choices, "clock") %}
        {% do declared.update({"clock": clock} if clock in choices else {}) %}
        {% if "column_name" in declared %}
            {% do slips.append("a column is a clock of its own. Keep `clock` or `column_name`.") %}
        {% endif %}
    {% endif %}

    {% if "max_source_lag_seconds" in declared and "column_name" not in declared %}
        {% do slips.append(
            "max_source_lag needs the source's own timestamp. Write it like `column_name: updated_at`."
        ) %}
    {% endif %}

    {# What follows the asset in the check's default name. #}
    {% do declared.update(label=[test.rpartition("_")[0], declared.get("column_name")] | select | join(".") or "fresh") %}

    {% for argument in ("allow_empty", "reference_data", "draft") if given.get(argument) is not none %}
        {% do declared.update({argument: shelflife.yes_or_no(given[argument], slips, argument)}) %}
    {% endfor %}

    {% if [given.get("group_by"), given.get("expected_groups"), given.get("retired_groups")] | reject("none") | list %}
        {% do declared.update(shelflife.grouping(given, slips)) %}
    {% endif %}
    {{ return(declared) }}
{% endmacro %}


{% macro yes_or_no(given, slips, argument) %}
    {% set answer = given | string | trim | lower %}
    {% if answer not in ("true", "yes", "false", "no") %}
        {% do slips.append(
            argument ~ " `" ~ given ~ "` is neither true nor false. Write it like `" ~ argument ~ ": true`."
        ) %}
    {% endif %}
    {{ return(answer in ("true", "yes")) }}
{% endmacro %}
