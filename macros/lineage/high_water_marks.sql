{#
    By id, how far these incremental models have got, now that they are built. Each is read once.

    by, mark   "column <name>" and its newest value, or else "rows" and the row count
    period     how long that value may cover: a day for one at midnight, and so on
    is_shared  whether an input checks a column of that name
#}
{% macro high_water_marks(ids, readings) %}
    {% set marks, nodes, assets = shelflife.memory().high_water_marks, shelflife.outline().nodes, shelflife.lineage_assets() %}
    {% set unmarked = ids | reject("in", marks) | list %}
    {% if not unmarked %} {{ return(marks) }} {% endif %}

    {% set input_columns, columns, checks = shelflife.checked_columns_behind(unmarked), shelflife.columns_of(unmarked), {} %}
    {% for id in unmarked %}
        {% do checks.update({id: shelflife.high_water_check(assets[id], input_columns[id], columns[id])}) %}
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
            "is_shared": column in input_columns[id] | list,
            "was_there": id in shelflife.memory().existing_models and not shelflife.is_fully_refreshed(nodes[id]),
            "is_allowed": shelflife.model_settings(nodes[id], [])["allow_no_new_rows"],
        } }) %}
    {% endfor %}
    {% for some in counted | batch(100) %}
        {% set counts = [] %}
        {% for id in some %}
            {% do counts.append("(select count(*) from " ~ assets[id]["relation"] ~ ") as rows_" ~ loop.index) %}
        {% endfor %}
        {% for id, count in zip(some, shelflife.query("select " ~ counts | join(", "))[0]) %}
            {% do taken[id].update(mark=count | int) %}
        {% endfor %}
    {% endfor %}
    {# Tests on other threads read `marks`, so only finished ones go in. #}
    {% do marks.update(taken) %}
    {{ return(marks) }}
{% endmacro %}


{# The check that reads a model's high-water mark, or none: its own, one on its event_time, or one on a column that an input checks. #}
{% macro high_water_check(asset, input_columns, columns) %}
    {% set own = asset["measured_checks"].values() | selectattr("column_name") | list %}
    {% if own %} {{ return(own[0]) }} {% endif %}

    {% set node = shelflife.outline().nodes[asset["asset_id"]] %}
    {% set names = [node["config"].get("event_time")] | select | list + input_columns | select("in", columns) | list %}
    {% if not names %} {{ return(none) }} {% endif %}

    {% set zone = input_columns.get(names[0] | lower) or shelflife.time_zone(shelflife.setting("timezone"), []) %}
    {% set check = shelflife.check({"test": "fresh", "label": "mark", "timezone": zone, "column_name": names[0]}, node, {}) %}
    {{ return(dict(check, check_id=asset["id"] ~ ":mark")) }}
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
    {% set assets = shelflife.lineage_assets() %}
    {% for id, parents in lineage.items() %}
        {% set inherited, own = behind.setdefault(id, {}), passed.setdefault(id, {}) %}
        {% for parent in parents %}
            {% for name, zone in passed[parent].items() %}
                {% do inherited.setdefault(name, zone) %}
            {% endfor %}
        {% endfor %}
        {% for check in assets[id]["measured_checks"].values() if check.get("column_name") or check["clock"] == "dlt" %}
            {% do own.setdefault(check.get("column_name", "_dlt_load_id") | lower, check["timezone"]) %}
        {% endfor %}
        {% for name, zone in inherited.items() %} {% do own.setdefault(name, zone) %} {% endfor %}
    {% endfor %}
    {{ return(behind) }}
{% endmacro %}


{# By id, the names of the columns of these models, in lower case. #}
{% macro columns_of(ids) %}
    {% set assets, locations, by_key, columns = shelflife.lineage_assets(), [], {}, {} %}
    {% for id in ids %}
        {% do locations.append(shelflife.locate(assets[id]["relation"])) %}
        {% do columns.update({id: by_key.setdefault(assets[id]["relation_key"], [])}) %}
    {% endfor %}
    {% for database, together in locations | groupby("database", case_sensitive=true) %}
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
