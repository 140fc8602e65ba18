{#
    That dbt built an incremental model does not show that it took any rows. So each build records
    its `progress`:

    by, mark, period  how far the table has got, as `high_water_marks` read it
    vars, dates       what --vars gave the model, which may show a later run to be a backfill
    gained_at         when a build last brought newer rows
    inputs_newest     the newest value of its inputs that such a build had read
    is_stuck          whether the inputs have moved since. If so, the table gets a `no_new_rows` holding as of `gained_at`
#}
{% macro note_progress(asset, build, mark) %}
    {% set recorded = shelflife.recorded_definitions().get(asset["relation_key"], {}).get("progress") %}
    {% set last, inputs_newest = fromjson(recorded) if recorded else {}, shelflife.newest_input(build["holdings"]) %}
    {% set is_comparable = last.get("by") == mark["by"] %}
    {% set progress = dict(
        shelflife.vars_given_to(asset),
        by=mark["by"],
        mark=mark["mark"],
        period=[mark["period"], last["period"]] | min if is_comparable else mark["period"],
        gained_at=build["built_at"],
        inputs_newest=inputs_newest,
    ) %}

    {% if not mark["was_there"] %}  {# It was made anew, so it has all that there is. #}
    {% elif is_comparable or last.get("is_stuck") %}
        {% set has_gained = (
            shelflife.has_more_rows(asset, build, progress, last) if mark["by"] == "rows"
            else shelflife.has_newer_times(progress, last["mark"] if is_comparable else last["gained_at"])
        ) %}
        {% do progress.update({} if has_gained else {"gained_at": last["gained_at"], "inputs_newest": last["inputs_newest"]}) %}
    {% elif mark["is_shared"] and mark["mark"] + progress["period"] < inputs_newest %}
        {# There is no earlier mark, but the same column is newer in an input, so the table is behind. #}
        {% do progress.update(dict.fromkeys(["gained_at", "inputs_newest"], mark["mark"] + progress["period"])) %}
    {% endif %}

    {# Inputs are read before the run's first model, so the build may have taken rows that landed after that. #}
    {% set may_be_taken = inputs_newest <= progress["gained_at"] and inputs_newest > progress["gained_at"] - 3600 * 1000000 %}
    {% do progress.update(is_stuck=progress["inputs_newest"] < inputs_newest and not may_be_taken) %}
    {% do build.update(progress=progress) %}
    {% if progress["is_stuck"] and not mark["is_allowed"] %}
        {% set origin = shelflife.new_origin(asset, "no_new_rows", asset["asset_id"] ~ ":rows") %}
        {% do build["holdings"].append(shelflife.new_holding(origin, {"as_of": progress["gained_at"]})) %}
    {% endif %}
{% endmacro %}


{# The newest value among these holdings, or 0. Sources come first, since a model's clock may move with every build. #}
{% macro newest_input(holdings) %}
    {% for kind in ("source", "model") %}
        {% set values = holdings | selectattr("kind", "eq", kind) | map(attribute="newest") | select | list %}
        {% if values %} {{ return(values | max) }} {% endif %}
    {% endfor %}
    {{ return(0) }}
{% endmacro %}


{# Whether the column has moved on, has caught up with the inputs, or is a day, week or month that has not ended. #}
{% macro has_newer_times(progress, last_mark) %}
    {{ return(
        progress["mark"] > last_mark
        or progress["mark"] >= progress["inputs_newest"]
        or progress["mark"] + progress["period"] > progress["gained_at"]
    ) }}
{% endmacro %}


{# Whether dbt says that it wrote rows, or else the table has grown. Neither tells new rows from a backfill's. #}
{% macro has_more_rows(asset, build, progress, last) %}
    {% if shelflife.looks_like_backfill(progress, last) %} {{ return(false) }}
    {% elif build.get("rows_written") is not none %} {{ return(build["rows_written"] > 0) }}
    {% endif %}

    {# A test in `dbt build` cannot yet see what dbt says, and a merge may change rows and add none. #}
    {% set may_have_merged = (
        "rows_written" not in build
        and shelflife.abilities().reports_rows_written
        and shelflife.outline().nodes[asset["asset_id"]]["config"].get("unique_key")
    ) %}
    {{ return(may_have_merged or last["by"] == "rows" and progress["mark"] > last["mark"]) }}
{% endmacro %}


{#
    Whether this run gives the model a var that the last did not, or only dates from well before its
    last new rows. One date that never changes, such as the start of history, is no sign.
#}
{% macro looks_like_backfill(progress, last) %}
    {% set dates = progress["dates"] %}
    {% set well_before = modules.datetime.datetime.fromtimestamp(last["gained_at"] // 1000000 - 2 * 86400, modules.pytz.utc) %}
    {% set is_past = dates and dates | max < (well_before | string)[:10] %}
    {{ return(
        progress["vars"] | reject("in", last["vars"]) | list
        or is_past and (dates | length > 1 or dates != last["dates"])
    ) }}
{% endmacro %}


{# The names in --vars that a model's code has, and the dates in their values, as {vars, dates}. #}
{% macro vars_given_to(asset) %}
    {% set code, given = shelflife.outline().nodes[asset["asset_id"]].get("raw_code") or "", invocation_args_dict.get("vars") or {} %}
    {% set names, dates = [], [] %}
    {% for name in given if "'" ~ name ~ "'" in code or '"' ~ name ~ '"' in code %}
        {% do names.append(name) %}
        {% do dates.extend(modules.re.findall("(?:19|20)[0-9]{2}-[0-9]{2}-[0-9]{2}", given[name] | string)) %}
    {% endfor %}
    {{ return({"vars": names, "dates": dates}) }}
{% endmacro %}
