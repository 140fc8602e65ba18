{# A five-field cron as the lists of numbers that the verdict matches against. #}
{% macro schedule(given, slips, calendar, zone) %}
    {% set own = [] %}
    {% set columns = shelflife.cron_columns(given, own, calendar, zone) %}
    {% do slips.extend(["schedule `" ~ given ~ "`: " ~ own[0]] if own else []) %}
    {{ return({} if own else columns) }}
{% endmacro %}


{% macro cron_columns(given, slips, calendar, zone) %}
    {% set shorthands = {
        "@hourly": "0 * * * *",
        "@daily": "0 0 * * *",
        "@midnight": "0 0 * * *",
        "@weekly": "0 0 * * 0",
        "@monthly": "0 0 1 * *",
        "@yearly": "0 0 1 1 *",
        "@annually": "0 0 1 1 *",
    } %}
    {% set text = given | string | trim | lower %}
    {% set fields = shorthands.get(text, text).split() %}
    {% if fields | length != 5 %}
        {% do slips.append("a cron has five fields. Write it like `schedule: 0 6 * * mon-fri`.") %}
        {{ return(none) }}
    {% endif %}

    {% set minutes = shelflife.cron_field(fields[0], slips, 0, 59) %}
    {% set hours = shelflife.cron_field(fields[1], slips, 0, 23) %}
    {% set days = shelflife.cron_field(fields[2], slips, 1, 31) %}
    {% set months = shelflife.cron_field(
        fields[3], slips, 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec".split()
    ) %}
    {% set weekdays = shelflife.cron_field(fields[4], slips, 0, 7, "sun mon tue wed thu fri sat".split()) %}
    {% set weekdays = weekdays | map("replace", "0", "7") | unique | sort %}
    {% if slips %} {{ return(none) }} {% endif %}

    {# As in Vixie cron, a day matches either day field when neither starts with a star. #}
    {% set either_day = fields[2][0] != "*" and fields[4][0] != "*" %}
    {% if not either_day %}
        {% set longest_month = (
            31 if months | reject("in", [2, 4, 6, 9, 11]) | list else 30 if months != [2] else 29
        ) %}
        {% if days[0] > longest_month %}
            {% do slips.append(
                "none of these months has such a day, so nothing would ever be due."
            ) %}
        {% elif calendar and not weekdays | select("in", calendar.calendar_days) | list %}
            {% do slips.append(
                "it falls only on days that the calendar has off, so nothing would ever be due."
            ) %}
        {% endif %}
    {% endif %}

    {#
        How far to search for the next due time.
        A leap day, or a date on a given weekday, can be years away. Seen from another zone,
        a time may fall on a working day only in summer.
    #}
    {% set is_weekly = days | length == 31 and months | length == 12 %}
    {% set is_yearly = (
        not calendar and (either_day or weekdays | length == 7 and (days[0], months) != (29, [2]))
    ) %}
    {% set horizon = (
        22 if is_weekly and not calendar
        else 22 + shelflife.longest_break(calendar) if is_weekly and calendar.calendar_zone == zone
        else 400 if is_weekly or is_yearly
        else 3000
    ) %}

    {{ return({
        "schedule": fields | join(" "),
        "cron_minutes": minutes | join(","),
        "cron_hours": hours | join(","),
        "cron_days": days | join(","),
        "cron_months": months | join(","),
        "cron_weekdays": weekdays | join(","),
        "cron_either_day": either_day,
        "cron_fixed_time": fields[0][0] != "*" and fields[1][0] != "*",
        "cron_horizon_days": horizon,
    }) }}
{% endmacro %}


{# The sorted numbers that one field allows. `names` count up from `lowest`. #}
{% macro cron_field(field, slips, lowest, highest, names=[]) %}
    {% set allowed = [] %}
    {% for term in field.split(",") %}
        {% set match = shelflife.whole_match(
            "(?:[*]|([a-z0-9]+)(?:-([a-z0-9]+))?)(?:/([1-9][0-9]*))?", term
        ) %}
        {% set bounds = [] %}
        {% for word in (match.groups()[:2] if match else []) if word %}
            {% do bounds.append(
                lowest + names.index(word) if word in names else word | int if word.isdigit() else -1
            ) %}
        {% endfor %}
        {% set step = match and match.group(3) %}
        {% set first = bounds[0] if bounds else lowest %}
        {% set last = bounds[1] if bounds | length == 2 else first if bounds and not step else highest %}
        {# Sunday may close a range too, as in fri-sun. #}
        {% set last = 7 if highest == 7 and last == 0 and first > 0 else last %}

        {% if not match or first < lowest or last < first or last > highest %}
            {% do slips.append(
                "`" ~ term ~ "` is not a value, a rising range or a step from " ~ lowest ~ " to " ~ highest
                ~ ". Write it like `schedule: 0 6 * * mon-fri`."
            ) %}
            {{ return([]) }}
        {% endif %}
        {% do allowed.extend(range(first, last + 1, step | int if step else 1)) %}
    {% endfor %}
    {{ return(allowed | unique | sort) }}
{% endmacro %}
