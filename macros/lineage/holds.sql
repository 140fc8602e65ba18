{#
    A hold is data from one origin, somewhere downstream of it: the time that it is `as_of`, the
    `newest` value that the origin had then, the origin's own limit and what that `counts_from`, the
    limits of the reference data on its path, and the model that it came `via`, which is the table
    where it `waited` longest. Times are microseconds.

    These macros only carry holds along the lineage. verdict/lateness.sql weighs them, in SQL.
#}
{% macro new_hold(origin, reading) %}
    {% set as_of = reading.get("as_of", 0) %}
    {{ return(dict(
        origin,
        as_of=as_of,
        counts_from=reading.get("counts_from", as_of),
        newest=reading.get("newest"),
        problem=reading.get("problem"),
        path_seconds=0,
        path_rules="",
        path_ids="",
        waited=-1,
    )) }}
{% endmacro %}


{# The holds of origins that nothing measures. Their time is later than any read, so each counts as of the read. #}
{% macro unmeasured_holds(origins) %}
    {% set holds = [] %}
    {% for origin in origins %}
        {% do holds.append(shelflife.new_hold(origin, {"as_of": 2 ** 62})) %}
    {% endfor %}
    {{ return(holds) }}
{% endmacro %}


{#
    The holds that can decide a verdict. Of those under the same limits the oldest fails first, so
    the rest need not travel on. Of measured data the newest does, which tells whether the inputs
    have moved, and so do three more of the oldest, to take over if an edit loosens the first's limit.

    That is not so for a slow origin, whose limit is looser than some check's: its data is late
    once newer has waited, whatever its age. So each of those is kept. `held_now` does the same.
#}
{% macro decisive(holds) %}
    {% set alike, kept, tightest = {}, [], shelflife.tightest_lineage_limit() %}
    {% for hold in holds | sort(attribute="input_name", case_sensitive=true) | sort(attribute="as_of") %}
        {% set is_slow = tightest is not none and (hold["own_rule"] or hold["own_seconds"] > tightest) %}
        {% set limits = (
            hold["kind"],
            hold["problem"],
            hold["own_seconds"],
            hold["own_rule"],
            hold["origin"] if is_slow else none,
            hold["path_seconds"],
            hold["path_rules"],
        ) %}
        {% do alike.setdefault(limits, []).append(hold) %}
    {% endfor %}
    {% for some in alike.values() %}
        {% if some[0]["kind"] in ("source", "model") %}
            {% set oldest = (some | unique(attribute="origin", case_sensitive=true) | list)[:4] %}
            {% set has_newer = some[-1]["as_of"] > oldest[-1]["as_of"] %}
            {% do kept.extend(oldest + some[-1:] if has_newer else oldest) %}
        {% else %} {% do kept.append(some[0]) %}
        {% endif %}
    {% endfor %}
    {{ return(kept) }}
{% endmacro %}


{# Holds as they are for something that read them at this time. #}
{% macro as_read(holds, read_at) %}
    {% set read = [] %}
    {% for hold in holds %}
        {% set table = hold["table"] if "table" in hold else none %}
        {% set hold = dict(hold, table=none) %}
        {% if hold["as_of"] > read_at %}
            {% do hold.update(as_of=read_at, counts_from=read_at) %}
            {% do hold.update({"newest": none} if (hold["newest"] or 0) > read_at else {}) %}
        {% endif %}
        {% if table and read_at - table[2] > hold["waited"] %}
            {% do hold.update(via_id=table[0], via_name=table[1], waited=read_at - table[2]) %}
        {% endif %}
        {% do read.append(hold) %}
    {% endfor %}
    {{ return(read) }}
{% endmacro %}


{# What a step's readers get of the holds in it. A table gives the time that it was built. #}
{% macro passed_on(step, holds, built_at=none) %}
    {% set passed, id, name = [], step["asset_id"], step["name"] %}
    {% for limit in step["limits"] or [(0, "")] %}
        {% for hold in holds %}
            {% set is_looser = limit[1] or limit[0] > hold["path_seconds"] %}
            {% set hold = shelflife.under_limit(hold, limit, id) if is_looser else hold %}
            {% do passed.append(
                dict(hold, table=(id, name, built_at)) if built_at is not none
                else hold if hold["waited"] >= 0 or hold["input_id"] == id
                else dict(hold, via_id=id, via_name=name)
            ) %}
        {% endfor %}
    {% endfor %}
    {{ return(passed) }}
{% endmacro %}


{# A hold once it has come through an asset with this limit. #}
{% macro under_limit(hold, limit, asset_id) %}
    {% set seconds, rules = [hold["path_seconds"], limit[0]] | max, hold["path_rules"] %}
    {% set rules = shelflife.with_rule(rules, limit[1]) if limit[1] else rules %}
    {% if (seconds, rules) == (hold["path_seconds"], hold["path_rules"]) %}
        {{ return(hold) }}
    {% endif %}
    {{ return(dict(
        hold, path_seconds=seconds, path_rules=rules, path_ids=hold["path_ids"] ~ "," ~ asset_id
    )) }}
{% endmacro %}


{#
    Holds that were recorded under other declarations, under today's limits. One whose input has
    been renamed or removed is still in the table, and keeps the limit that it had.
#}
{% macro under_present_limits(holds) %}
    {% set nodes, steps, present = shelflife.outline().nodes, shelflife.memory().steps, [] %}
    {% for hold in holds %}
        {% set path = hold["path_ids"].split(",") + [hold["via_id"]] %}
        {% set path = path | select("in", nodes) | list %}
        {% set involved = path + [hold["input_id"]] | select("in", nodes) | list %}
        {% do shelflife.steps(involved) if involved | reject("in", steps) | list %}

        {% for origin in shelflife.present_origins(hold) %}
            {% set carried = [dict(hold, path_seconds=0, path_rules="", path_ids="", **origin)] %}
            {% for id in path if steps[id]["limits"] %}
                {% do carried.append(shelflife.under_limit(carried[-1], steps[id]["limits"] | min, id)) %}
            {% endfor %}
            {% do present.append(carried[-1]) %}
        {% endfor %}
    {% endfor %}
    {{ return(present) }}
{% endmacro %}


{# What today's declarations make of a recorded hold's origin: none or more, each as what changes in the hold. #}
{% macro present_origins(hold) %}
    {% set node = shelflife.outline().nodes.get(hold["input_id"]) %}
    {% if hold["kind"] == "build" %} {{ return([{}] if hold["problem"] else []) }}
    {% elif not node %} {{ return([{}]) }}
    {% elif hold["kind"] == "no_new_rows" %}
        {{ return([] if shelflife.model_settings(node, [])["allow_no_new_rows"] else [{}]) }}
    {% elif hold["origin"].startswith("named ") %}
        {{ return([] if shelflife.opts_out(node) else [{}]) }}
    {% endif %}

    {% set input = shelflife.step(shelflife.with_sources_for_foreign([hold["input_id"]])[0]) %}
    {% set refresh = input["kind"] == "dynamic_table" and shelflife.refresh_of(input) %}
    {% set origins = input["origins"] + ([refresh.origin] if refresh else []) %}
    {{ return(origins | selectattr("origin", "eq", hold["origin"]) | list or origins) }}
{% endmacro %}
