{# A calendar from var shelflife_calendars, as the columns that the verdict counts working time by. #}
{% macro calendar(given, slips, default_zone, longest_limit) %}
    {% set calendars = {"weekdays": {}} %}
    {% set defined = shelflife.setting("calendars") or {} %}
    {% if defined is not mapping %}
        {% do slips.append(
            "var shelflife_calendars maps names to calendars, like `office: {days: mon-fri}`."
        ) %}
        {{ return(none) }}
    {% endif %}
    {% for name, definition in defined.items() %}
        {% do calendars.update({name | string | lower: definition or {} }) %}
    {% endfor %}

    {% set name = given | string | trim | lower %}
    {% do shelflife.only_known(slips, [name], calendars, "calendar") %}
    {% if name not in calendars %} {{ return(none) }} {% endif %}

    {% set own = [] %}
    {% set columns = shelflife.calendar_columns(calendars[name], own, default_zone, longest_limit) %}
    {% do slips.extend(["calendar `" ~ name ~ "`: " ~ own[0]] if own else []) %}
    {{ return(none if own else dict(columns, calendar=name)) }}
{% endmacro %}


{% macro calendar_columns(definition, slips, default_zone, longest_limit) %}
    {% if definition is not mapping %}
        {% do slips.append("write it like `{days: mon-fri, hours: 09:00-17:00}`.") %}
        {{ return(none) }}
    {% endif %}
    {% do shelflife.only_known(
        slips, definition, ["days", "hours", "timezone", "holidays"], "key"
    ) %}

    {% set days = shelflife.working_days(definition.get("days", "mon-fri"), slips) %}
    {% set opens, closes = shelflife.working_hours(definition.get("hours") or "00:00-24:00", slips) %}
    {% set listed = definition.get("holidays") or [] %}
    {% set holidays = [] %}
    {% for holiday in (listed if listed is iterable and listed is not string else [listed]) %}
        {% do holidays.append(
            shelflife.calendar_date(holiday)
            or slips.append(
                "holiday `" ~ holiday ~ "` is not a date with its year first."
                " Write it like 2026-12-25.",
            )
        ) %}
    {% endfor %}
    {% if slips %} {{ return(none) }} {% endif %}

    {# Enough days to hold the longest limit, even if every holiday falls among them. #}
    {% set shifts_needed = longest_limit // (closes - opens) + 2 %}
    {% if shifts_needed * 7 // days | length > 3660 %}
        {% do slips.append(
            "the limit is over ten years of this calendar's working time. Shorten it."
        ) %}
    {% endif %}
    {% set horizon = ((shifts_needed + holidays | length) // days | length + 2) * 7 %}

    {{ return({
        "calendar_zone": shelflife.time_zone(definition.get("timezone") or default_zone, slips),
        "calendar_days": days | join(","),
        "calendar_opens": opens,
        "calendar_closes": closes,
        "calendar_holidays": holidays | unique | sort | join(","),
        "calendar_horizon_days": horizon,
    }) }}
{% endmacro %}


{#
    An upper bound on the days by which holidays can delay a weekly schedule: the longest run of
    holidays that are at most a week apart. Months count as 31 days here, so a week may span 10.
#}
{% macro longest_break(calendar) %}
    {% set run, lengths = [], [0] %}
    {% for date in calendar.calendar_holidays.split(",") | select | map("int") %}
        {% set day = (date // 10000 * 12 + date // 100 % 100) * 31 + date % 100 %}
        {% do run.clear() if run and day - run[-1] > 10 %}
        {% do run.append(day) %} {% do lengths.append(day - run[0] + 1) %}
    {% endfor %}
    {{ return(lengths | max) }}
{% endmacro %}


{# ISO weekday numbers from `[Mon, Tuesday]` or `sun-thu`. #}
{% macro working_days(given, slips) %}
    {% set week = "monday tuesday wednesday thursday friday saturday sunday".split() %}
    {% set text = given | join(",") if given is sequence and given is not string else given | string %}
    {% set days = [] %}
    {% for term in text.lower().split(",") %}
        {% set bounds = [] %}
        {% for word in term.split("-", 1) | map("trim") %}
            {% for day in week if word | length >= 3 and day.startswith(word) %}
                {% do bounds.append(week.index(day)) %}
            {% else %}
                {% do slips.append(
                    "`" ~ word ~ "` is not a day's name."
                    " Write it like `days: [mon, tue]` or `days: sun-thu`."
                ) %}
                {{ return([]) }}
            {% endfor %}
        {% endfor %}
        {% for offset in range((bounds[-1] - bounds[0]) % 7 + 1) %}
            {% do days.append((bounds[0] + offset) % 7 + 1) %}
        {% endfor %}
    {% endfor %}
    {{ return(days | unique | sort) }}
{% endmacro %}


{# Seconds from midnight to opening and to closing. A night shift closes on the next day. #}
{% macro working_hours(given, slips) %}
    {% set clock = "([01]?[0-9]|2[0-3]|24(?!:[0-5][1-9]|:[1-5]))(?::([0-5][0-9]))?" %}
    {% set match = shelflife.whole_match(clock ~ " ?(?:-|–|to) ?" ~ clock, given | string | trim) %}
    {% if not match %}
        {% do slips.append(
            "hours `" ~ given ~ "` is not a span of the 24-hour clock."
            " Write it like `hours: 09:00-17:00`."
        ) %}
        {{ return((0, 0)) }}
    {% endif %}
    {% set opens = match.group(1) | int * 3600 + match.group(2) | int * 60 %}
    {% set closes = match.group(3) | int * 3600 + match.group(4) | int * 60 %}
    {# Nobody means a night shift by 9-5 or 9:00-5:00. #}
    {% if closes <= opens and opens <= 12 * 3600 and not (match.group(3) | length == 2 and match.group(4)) %}
        {% do slips.append(
            "hours `" ~ given ~ "` could be a day or a night."
            " Write it like 09:00-17:00 or 22:00-06:00."
        ) %}
    {% endif %}
    {{ return((opens, closes if closes > opens else closes + 86400)) }}
{% endmacro %}


{# A year-first date as the number yyyymmdd, or none if there is no such day. #}
{% macro calendar_date(given) %}
    {% set match = shelflife.whole_match(
        "([0-9]{4})(?:[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})|([0-9]{2})([0-9]{2}))"
        "(?:[T ]00:00(?::00)?)?",
        given | string | trim,
    ) %}
    {% if not match %} {{ return(none) }} {% endif %}
    {% set year, month, day = match.groups() | select | map("int") | list %}
    {% set is_leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0) %}
    {% set length = (29 if is_leap else 28) if month == 2 else 30 if month in (4, 6, 9, 11) else 31 %}
    {{ return(
        year * 10000 + month * 100 + day if year and month in range(1, 13) and day in range(1, length + 1) else none
    ) }}
{% endmacro %}
