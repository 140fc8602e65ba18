{# The parts of messages that take SQL to word, by name. #}
{% macro phrases(features) %}
    {% set working = (
        " || case when calendar is null then '' else ' of working time' end"
        if "calendar" in features
        else ""
    ) %}
    {% set limit = shelflife.in_words(
        "case when grade = 'warn' then warn_after_seconds else max_staleness_seconds end"
    ) %}
    {% set phrases = {
        "age": shelflife.in_words("age") ~ working,
        "over_the_limit": (
            "coalesce('over the ' || case when grade = 'warn' then 'warning ' else '' end"
            " || 'limit of ' || " ~ limit ~ ", 'which is more than its schedule allows')"
        ),
        "detail": shelflife.without_full_stop("detail"),
        "refresh_error": (
            "coalesce(': ' || " ~ shelflife.without_full_stop("substr(last_refresh_message, 1, 300)") ~ ", '')"
        ),
        "suspension": "coalesce(' (' || suspension_reason || ')', '')",
        "input_problem": (
            "case held_problem when 'no_data' then 'had no data' when 'missing_group' then 'lacked a group'"
            " when 'missing_relation' then 'did not exist' when 'never_built' then 'had no recorded build'"
            " when 'future_timestamp' then 'had a time in the future' else 'could not be measured' end"
        ),
        "last_seen": (
            "case when newest_at is null then '' else ', and was last updated ' || "
            ~ shelflife.in_words("plain_age") ~ " || ' ago' end"
        ),
        "to_measure": (
            "case when unmeasured like '% in the SQL of %'"
            " then 'have that model name a checked source(), if only in a hook, or give it'"
            " else 'check that input, or give it' end || ' shelflife: false in its meta'"
        ),
        "unless": "coalesce('; ' || detail, '')",
        "through": "coalesce(' through ' || held_via, '')",
    } %}
    {% if "dlt" in features %}
        {% do phrases.update(
            load_age=shelflife.in_words("load_age") ~ working,
            load_limit=shelflife.in_words("max_load_age_seconds"),
            lag=shelflife.in_words("source_lag") ~ working,
        ) %}
    {% endif %}
    {% if "lineage" in features %}
        {% do phrases.update(
            older_age=shelflife.in_words(shelflife.seconds_between("older_at", "checked_at")),
            its_data="case when age = 0 then 'Its data' else 'Last updated ' || " ~ phrases["age"] ~ " || ' ago, but its data' end",
        ) %}
    {% endif %}
    {% if "schedule" in features %}
        {% do phrases.update(late=shelflife.in_words(shelflife.seconds_between("next_due_at", "checked_at"))) %}
    {% endif %}
    {{ return(phrases) }}
{% endmacro %}


{# The rows of a CTE with the phrases that these findings use. Each is worded once, since the planner pays for every mention. #}
{% macro with_phrases(cte, findings, features) %}
    {% set templates = findings.values() | map(attribute=2) | join %}
    select
        *
        {% for name, phrase in shelflife.phrases(features).items() if "{" ~ name ~ "}" in templates %}
            , {{ phrase }} as {{ name }}_phrase
        {% endfor %}
    from {{ cte }}
{% endmacro %}


{# A finding as one plain sentence that says where to look. A name in braces is a phrase, or else a column. #}
{% macro message(findings, features) %}
    {% set phrases, worded = shelflife.phrases(features), {} %}
    {% for code, finding in findings.items() %}
        {% set template, parts = finding[2], [] %}
        {% for part in modules.re.split("[{}]", template) %}
            {% set name = part ~ "_phrase" if part in phrases else part %}
            {% do parts.append(name if loop.index is even else part and "'" ~ part ~ "'") %}
        {% endfor %}
        {% do worded.setdefault(parts | select | join(" || "), []).append(code) %}
    {% endfor %}

    case
        {% for sentence, codes in worded.items() %}
            when finding in ('{{ codes | join("', '") }}') then {{ sentence }}
        {% endfor %}
    end
    || coalesce(' (' || note || ')', '')
    || '.'
{% endmacro %}


{% macro without_full_stop(text) %}
    {{ return("case when {0} like '%.' then substr({0}, 1, length({0}) - 1) else {0} end".format(text)) }}
{% endmacro %}


{# Seconds as 45s, 30m, 26h 5m or 4d 2h. #}
{% macro in_words(seconds) %}
    {% set seconds = "(" ~ seconds ~ ")" if " " in seconds else seconds %}
    {% set whole = shelflife.cast_as("cast(floor({}) as bigint)", "varchar") %}
    {% set words %}
        case
            when {{ seconds }} < 60 then {{ whole.format(seconds) }} || 's'
            when {{ seconds }} < 3600 then {{ whole.format(seconds ~ " / 60") }} || 'm'
            when {{ seconds }} < 259200 then {{ whole.format(seconds ~ " / 3600") }} || 'h'
                || replace(' ' || {{ whole.format(seconds ~ " % 3600 / 60") }} || 'm', ' 0m', '')
            else {{ whole.format(seconds ~ " / 86400") }} || 'd'
                || replace(' ' || {{ whole.format(seconds ~ " % 86400 / 3600") }} || 'h', ' 0h', '')
        end
    {% endset %}
    {{ return(words | trim) }}
{% endmacro %}
