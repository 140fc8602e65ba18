{# A `shelflife_` var, or its default. A package's own `vars:` are invisible from a user's tests. #}
{% macro setting(name) %}
    {% set defaults = {
        "enforce": "fail",
        "timezone": "UTC",
        "calendars": {},
        "adopt_packages": none,
        "take_over": false,
        "hooks": true,
        "rebuild_wait": "1h",
        "dynamic_tables": none,
        "now": none,
    } %}
    {% set key, overrides = "shelflife_" ~ name, invocation_args_dict.get("vars") or {} %}

    {#
        dbt shows a var that is nested under a package's name to that package alone, but tests
        and views must agree.
    #}
    {% for scope in (project_name, "shelflife") if key not in overrides and scope not in overrides %}
        {% set nested = var(scope, none) %}
        {% if nested is mapping and key in nested %}
            {{ return(render(nested[key]) if nested[key] is string else nested[key]) }}
        {% endif %}
    {% endfor %}
    {{ return(var(key, defaults[name])) }}
{% endmacro %}


{# The vars that checks and views are made from. #}
{% macro stored_settings() %}
    {% set values = [] %}
    {% for name in ("timezone", "calendars", "adopt_packages", "dynamic_tables", "hooks") %}
        {% do values.append(shelflife.setting(name)) %}
    {% endfor %}
    {{ return(values) }}
{% endmacro %}


{# What a violation does to `dbt test`: fail, warn or off. #}
{% macro enforcement() %}
    {% set given = shelflife.setting("enforce") | string | trim | lower %}
    {# YAML reads an unquoted `off` as false. #}
    {% set mode = {"false": "off", "true": "fail"}.get(given, given) %}
    {% if mode not in ("fail", "warn", "off") %}
        {% do shelflife.refuse(
            "var shelflife_enforce", "`" ~ given ~ "` is not one of fail, warn and off."
        ) %}
    {% endif %}
    {# A rebuild's own run must not be stopped by the staleness that it came to mend. #}
    {{ return("warn" if mode == "fail" and execute and shelflife.is_rebuild() else mode) }}
{% endmacro %}


{# An unknown value leaves the hooks on, since raising would stop dbt while it parses. #}
{% macro wants_hooks() %}
    {{ return(shelflife.setting("hooks") | string | trim | lower not in ("false", "no", "off", "0")) }}
{% endmacro %}


{# Why the package's hooks do not run, or none if they do. On dbt v1 they are disabled with its models. #}
{% macro why_no_hooks() %}
    {% set known = shelflife.memory().no_hooks %}
    {% do known.update({} if known else {"why": (
        "the var shelflife_hooks is false" if not shelflife.wants_hooks()
        else "`+enabled: false` on the package's models has disabled its hooks too; put it under `shelflife: freshness:`"
        if shelflife.are_hooks_disabled()
        else none
    )}) %}
    {{ return(known["why"]) }}
{% endmacro %}


{# Whether shelflife_now came through --vars. Such a time must never be stored in a view or a table. #}
{% macro is_what_if() %}
    {{ return((invocation_args_dict.get("vars") or {}).get("shelflife_now") is not none) }}
{% endmacro %}


{# shelflife_now as UTC text, or none while the clock runs. #}
{% macro frozen_time(for_storage=false) %}
    {% set given = shelflife.setting("now") %}
    {% if not given or (for_storage and shelflife.is_what_if()) %} {{ return(none) }} {% endif %}
    {# While dbt parses, a mistake in it must not raise: that would stop every model. #}
    {% if execute is false and flags.WHICH != "parse" %} {{ return(none) }} {% endif %}

    {% set text = given | string | trim | upper | replace(" UTC", "Z") %}
    {% set time = (
        "([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?"
        "(Z|[+-][01][0-9](:?[0-5][0-9])?)?)?"
    ) %}
    {% if not (
        shelflife.calendar_date(text[:10])
        and shelflife.whole_match("[0-9]{4}-[0-9]{2}-[0-9]{2}" ~ time, text)
    ) %}
        {% do shelflife.refuse(
            "var shelflife_now", "`" ~ given ~ "` is not a time. Write it like 2026-03-11 12:00:00."
        ) %}
    {% endif %}
    {% set micros = shelflife.micros_of(text) %}
    {% set moment = modules.datetime.datetime.fromtimestamp(micros // 1000000, modules.pytz.utc) %}
    {{ return(moment.strftime("%Y-%m-%d %H:%M:%S") ~ ("." ~ (micros | string)[-6:] if micros % 1000000 else "")) }}
{% endmacro %}


{# The present in UTC, as SQL. Jinja's own clock would freeze in a view. #}
{% macro now(for_storage=false) %}
    {% set frozen = shelflife.frozen_time(for_storage) %}
    {{ return(shelflife.time(frozen) if frozen else shelflife.utc_now()) }}
{% endmacro %}
