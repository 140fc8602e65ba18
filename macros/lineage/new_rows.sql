{#
    That dbt built an incremental model does not show that it took any rows. So each build records
    its `progress`: a `mark` of the table, and `by` what it was taken; when a build last moved that
    mark on, as `gained_at`; and the `inputs_newest` value that the table had read by then.
    If the inputs have moved since, the table holds a `no_new_rows` from that time.
#}
{% macro note_progress(step, build, mark) %}
    {% set recorded = shelflife.recorded_forms().get(step["relation_key"], {}).get("progress") %}
    {% set last, built_at, day = fromjson(recorded) if recorded else {}, build["built_at"], 86400 * 1000000 %}
    {% set inputs_newest = (build["holds"] | map(attribute="newest") | reject("none") | list + [0]) | max %}
    {% set is_time = mark["by"] != "rows" %}
    {% set progress = dict(
        mark,
        gained_at=built_at,
        inputs_newest=inputs_newest,
        is_daily=is_time and mark["mark"] % day == 0 and last.get("is_daily", true),
        vars=shelflife.vars_given_to(step),
    ) %}

    {% if last.get("by") != mark["by"] %}
        {# With no mark to compare, only a column that its input has too can show it to be behind. #}
        {% set is_behind = mark.get("is_inputs") and not progress["is_daily"] and mark["mark"] < inputs_newest %}
        {% do progress.update({"gained_at": mark["mark"], "inputs_newest": mark["mark"]} if is_behind and mark["was_there"] else {}) %}
    {% elif not mark["was_there"] %}
    {% elif not (
        shelflife.has_newer_times(progress, last, built_at) if is_time
        else shelflife.has_more_rows(step, build, progress, last)
    ) %}
        {% do progress.update(gained_at=last["gained_at"], inputs_newest=last["inputs_newest"]) %}
    {% endif %}

    {% do build.update(progress=progress) %}
    {% if progress["inputs_newest"] < inputs_newest and not mark["is_allowed"] %}
        {% set origin = {
            "kind": "no_new_rows",
            "input_id": step["asset_id"],
            "input_name": step["name"],
            "origin": step["asset_id"] ~ ":rows",
            "own_seconds": 0,
            "own_rule": "",
        } %}
        {% do build["holds"].append(shelflife.new_hold(origin, {"as_of": progress["gained_at"]})) %}
    {% endif %}
{% endmacro %}


{# Whether the column has moved on, has caught up with the inputs, or holds whole days and has today. #}
{% macro has_newer_times(progress, last, built_at) %}
    {{ return(
        progress["mark"] > last["mark"]
        or progress["mark"] >= progress["inputs_newest"]
        or progress["is_daily"] and progress["mark"] + 86400 * 1000000 > built_at
    ) }}
{% endmacro %}


{#
    Whether dbt says that it wrote rows, or else the table has grown. Neither tells new rows from old,
    so neither counts if the run looks like a backfill: it gives the model other vars than the last
    did, or only dates from before its last new rows.
#}
{% macro has_more_rows(step, build, progress, last) %}
    {% set given = invocation_args_dict.get("vars") or {} %}
    {% set dates = [] %}
    {% for name in progress["vars"] %}
        {% do dates.extend(modules.re.findall("[0-9]{4}-[0-9]{2}-[0-9]{2}", given[name] | string)) %}
    {% endfor %}
    {% set is_past = dates and shelflife.micros_of(dates | max) + 2 * 86400 * 1000000 < last["gained_at"] %}
    {% if is_past and dates | length > 1 or progress["vars"] | reject("in", last["vars"]) | list %}
        {{ return(false) }}
    {% elif build.get("rows_written") is not none %} {{ return(build["rows_written"] > 0) }}
    {% endif %}

    {# A test in `dbt build` cannot yet see what dbt says, and a merge may change rows and add none. #}
    {% set may_have_merged = (
        "rows_written" not in build
        and shelflife.abilities().reports_rows_written
        and shelflife.outline().nodes[step["asset_id"]]["config"].get("unique_key")
    ) %}
    {{ return(may_have_merged or progress["mark"] > last["mark"]) }}
{% endmacro %}


{# The names in --vars that a model's code has. #}
{% macro vars_given_to(step) %}
    {% set code = shelflife.outline().nodes[step["asset_id"]].get("raw_code") or "" %}
    {% set names = [] %}
    {% for name in invocation_args_dict.get("vars") or {} if "'" ~ name ~ "'" in code or '"' ~ name ~ '"' in code %}
        {% do names.append(name) %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}
