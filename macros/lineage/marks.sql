{#
    Read how far these incremental models have got, now that they are built, into the
    memory `marks`. A `mark` is the newest value of a column, or else the row count, and `by` says
    which. `period` is how long such a value may cover, and `is_inputs` whether an input checks a
    column of that name.
#}
{% macro take_marks(ids, readings) %}
    {% set marks, nodes, steps = shelflife.memory().marks, shelflife.outline().nodes, shelflife.steps() %}
    {% set unmarked = ids | reject("in", marks) | list %}
    {% if not unmarked %} {{ return("") }} {% endif %}

    {% set of_inputs, columns, checks = shelflife.checked_columns_behind(unmarked), shelflife.columns_of(unmarked), {} %}
    {% for id in unmarked %}
        {% do checks.update({id: shelflife.mark_check(steps[id], of_inputs[id], columns[id])}) %}
    {% endfor %}
    {% set unread = checks.values() | select | rejectattr("check_id", "in", readings) | list %}
    {% set found = dict(readings, **(shelflife.readings_of(unread, none) if unread else {})) %}

    {% set taken, counted = {}, [] %}
    {% for id, check in checks.items() %}
        {% set newest = found[check["check_id"]].get("newest") if check else none %}
        {% set column = check["column_name"] | lower if newest else none %}
        {% do counted.extend([id] if columns[id] and not column else []) %}
        {% do taken.update({id: {
            "by": "column " ~ column if column else "rows",
            "mark": newest or 0,
            "period": shelflife.period_starting_at(newest, check["timezone"]) if column else 0,
            "is_inputs": column in of_inputs[id] | list,
            "was_there": id in shelflife.memory().existing_models and not shelflife.is_fully_refreshed(nodes[id]),
            "is_allowed": shelflife.model_settings(nodes[id], [])["allow_no_new_rows"],
        } }) %}
    {% endfor %}
    {% for some in counted | batch(100) %}
        {% set counts = [] %}
        {% for id in some %}
            {% do counts.append("(select count(*) from " ~ steps[id]["relation"] ~ ") as rows_" ~ loop.index) %}
        {% endfor %}
        {% for id, count in zip(some, shelflife.query("select " ~ counts | join(", "))[0]) %}
            {% do taken[id].update(mark=count | int) %}
        {% endfor %}
    {% endfor %}
    {# Only now, since tests on other threads read them. #}
    {% do marks.update(taken) %}
{% endmacro %}


{# The check that reads a model's mark, or none: its own, one on its event_time, or one on a column that an input checks. #}
{% macro mark_check(step, of_inputs, columns) %}
    {% set own = step["measured"].values() | selectattr("column_name") | list %}
    {% if own %} {{ return(own[0]) }} {% endif %}

    {% set node = shelflife.outline().nodes[step["asset_id"]] %}
    {% set names = [node["config"].get("event_time")] | select | list + of_inputs | select("in", columns) | list %}
    {% if not names %} {{ return(none) }} {% endif %}

    {% set zone = of_inputs.get(names[0] | lower) or shelflife.time_zone(shelflife.setting("timezone"), []) %}
    {% set check = shelflife.check({"test": "fresh", "label": "mark", "timezone": zone, "column_name": names[0]}, node, {}) %}
    {{ return(dict(check, check_id=step["id"] ~ ":mark")) }}
{% endmacro %}


{# The longest of a month, a week and a day that starts at this time, in the zone or in UTC, or else 0. All are microseconds. #}
{% macro period_starting_at(micros, zone) %}
    {% for name in (zone, "UTC") %}
        {% set time = modules.datetime.datetime.fromtimestamp(micros // 1000000, modules.pytz.timezone(name)) %}
        {% if (time.hour, time.minute, time.second) == (0, 0, 0) %}
            {{ return((31 if time.day == 1 else 7 if time.weekday() in (0, 6) else 1) * 86400 * 1000000) }}
        {% endif %}
    {% endfor %}
    {{ return(0) }}
{% endmacro %}


{# By id, the checked columns behind each of these, as {name in lower case: time zone}, the nearest first. #}
{% macro checked_columns_behind(ids) %}
    {% set lineage, behind, passed = shelflife.ancestry(ids), {}, {} %}
    {% set steps = shelflife.steps() %}
    {% for id, parents in lineage.items() %}
        {% set inherited, own = behind.setdefault(id, {}), passed.setdefault(id, {}) %}
        {% for parent in parents %}
            {% for name, zone in passed[parent].items() %}
                {% do inherited.setdefault(name, zone) %}
            {% endfor %}
        {% endfor %}
        {% for check in steps[id]["measured"].values() if check.get("column_name") or check["clock"] == "dlt" %}
            {% do own.setdefault(check.get("column_name", "_dlt_load_id") | lower, check["timezone"]) %}
        {% endfor %}
        {% for name, zone in inherited.items() %} {% do own.setdefault(name, zone) %} {% endfor %}
    {% endfor %}
    {{ return(behind) }}
{% endmacro %}


{# By id, the names of the columns of these models, in lower case. #}
{% macro columns_of(ids) %}
    {% set steps, places, by_key, columns = shelflife.steps(), [], {}, {} %}
    {% for id in ids %}
        {% do places.append(shelflife.locate(steps[id]["relation"])) %}
        {% do columns.update({id: by_key.setdefault(steps[id]["relation_key"], [])}) %}
    {% endfor %}
    {% for database, together in places | groupby("database", case_sensitive=true) %}
        {% for key, column in shelflife.query(
            "select " ~ shelflife.catalog_key() ~ " as relation_key, lower(column_name) as name from "
            ~ shelflife.columns_in(database) ~ " as listed where " ~ shelflife.table_filter(together)
        ) if key in by_key %}
            {% do by_key[key].append(column) %}
        {% endfor %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{% macro is_fully_refreshed(node) %}
    {% set own = node["config"].get("full_refresh") %}
    {{ return(own if own is boolean else flags.FULL_REFRESH or false) }}
{% endmacro %}
