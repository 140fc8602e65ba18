{#
    Read how far the incremental models among these have got, now that they are built, into the
    memory `marks`. A mark is the newest value of the first column that serves: the model's checked
    one, its event_time, or one named like an input's checked column. Otherwise it is the row count.
#}
{% macro take_marks(ids, readings) %}
    {% set marks, nodes, steps = shelflife.memory("marks"), shelflife.outline().nodes, shelflife.steps() %}
    {% set unmarked = [] %}
    {% for id in ids if id not in marks and nodes[id]["config"]["materialized"] == "incremental" %}
        {% do unmarked.append(id) %}
    {% endfor %}
    {% if not unmarked %} {{ return("") }} {% endif %}

    {% set of_inputs, checks = shelflife.checked_columns_behind(unmarked), {} %}
    {% set columns = shelflife.columns_of(unmarked) %}
    {% for id in unmarked %}
        {% set own = steps[id]["measured"].values() | selectattr("column_name") | list %}
        {% set names = [nodes[id]["config"].get("event_time")] | select | list + of_inputs[id] | select("in", columns[id]) | list %}
        {% do checks.update({id: own[0] if own else shelflife.mark_check(steps[id], names[0])} if own or names else {}) %}
    {% endfor %}
    {% set unread = checks.values() | rejectattr("check_id", "in", readings) | list %}
    {% set found = dict(readings, **(shelflife.readings_of(unread, none) if unread else {})) %}

    {% set counted = [] %}
    {% for id in unmarked %}
        {% set newest = found[checks[id]["check_id"]].get("newest") if id in checks %}
        {% set column = checks[id]["column_name"] | lower if newest else none %}
        {% do counted.extend([id] if columns[id] and not column else []) %}
        {% do marks.update({id: {
            "by": "column " ~ column if column else "rows",
            "mark": newest or 0,
            "is_inputs": column in of_inputs[id],
            "was_there": id in shelflife.memory("existing models") and not shelflife.is_fully_refreshed(nodes[id]),
            "is_allowed": shelflife.model_settings(nodes[id], [])["allow_no_new_rows"],
        } }) %}
    {% endfor %}
    {% for some in counted | batch(100) %}
        {% set counts = [] %}
        {% for id in some %}
            {% do counts.append("(select count(*) from " ~ steps[id]["relation"] ~ ") as rows_" ~ loop.index) %}
        {% endfor %}
        {% for id, count in zip(some, shelflife.query("select " ~ counts | join(", "))[0]) %}
            {% do marks[id].update(mark=count | int) %}
        {% endfor %}
    {% endfor %}
{% endmacro %}


{% macro mark_check(step, column) %}
    {% set declared = {"test": "fresh", "label": "mark", "timezone": shelflife.time_zone(shelflife.setting("timezone"), []), "column_name": column} %}
    {{ return(dict(shelflife.check(declared, shelflife.outline().nodes[step["asset_id"]], {}), check_id=step["id"] ~ ":mark")) }}
{% endmacro %}


{# By id, the names of the checked columns behind each of these, in lower case and the nearest first. #}
{% macro checked_columns_behind(ids) %}
    {% set lineage, behind, passed = shelflife.ancestry(ids), {}, {} %}
    {% set steps = shelflife.steps() %}
    {% for id, parents in lineage.items() %}
        {% set names, own = [], [] %}
        {% for parent in parents %} {% do names.extend(passed[parent]) %} {% endfor %}
        {% for check in steps[id]["measured"].values() if check.get("column_name") or check["clock"] == "dlt" %}
            {% do own.append(check.get("column_name", "_dlt_load_id") | lower) %}
        {% endfor %}
        {% do behind.update({id: names | unique | list}) %} {% do passed.update({id: own + behind[id]}) %}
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
