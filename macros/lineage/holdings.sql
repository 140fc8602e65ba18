{#
    A holding is the data that an asset has from one origin. It has the origin's fields, and these:

    as_of        the time of that data. All times are microseconds
    counts_from  the time from which the origin's own limit runs
    newest       the newest value that the origin had when it was read
    problem      why its age is unknown, if it is
    path_*       the limits of the reference data that it came through: see `through_limits`
    via_*        the model that messages name: the table in which it `waited` longest, or else the last view

    Jinja only carries holdings along the lineage. verdict/lateness.sql says when one is late.
#}
{% macro new_holding(origin, reading={}) %}
    {# What nothing measures starts in the far future, so that `as_read` gives it the time of the read. #}
    {% set as_of = 2 ** 62 if origin["kind"] == "unchecked" else reading.get("as_of", 0) %}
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


{# An asset's holdings as its readers get them. A table gives `built_at`, and `as_read` then counts the wait. #}
{% macro passed_on(asset, holdings, built_at=none) %}
    {% set passed, id, name, limits = [], asset["asset_id"], asset["name"], asset["reference_limits"] %}
    {% for holding in (shelflife.through_limits(holdings, limits, id) if limits else holdings) %}
        {% do passed.append(
            dict(holding, from_table={"id": id, "name": name, "built_at": built_at}) if built_at is not none
            else holding if holding["waited"] >= 0 or holding["input_id"] == id
            else dict(holding, via_id=id, via_name=name)
        ) %}
    {% endfor %}
    {{ return(passed) }}
{% endmacro %}


{#
    Holdings as they are for something that read them at this time. None is newer than the read.
    Each is now `via` the table that it was read from, if it waited there longer than in any before.
#}
{% macro as_read(holdings, read_at) %}
    {% set read = [] %}
    {% for holding in holdings %}
        {% set table = holding["from_table"] if "from_table" in holding else none %}
        {% set holding = dict(holding, from_table=none) %}
        {% if holding["as_of"] > read_at %}
            {% do holding.update(as_of=read_at, counts_from=read_at) %}
            {% do holding.update(newest=none) if (holding["newest"] or 0) > read_at %}
        {% endif %}
        {% if table and read_at - table["built_at"] > holding["waited"] %}
            {% do holding.update(via_id=table["id"], via_name=table["name"], waited=read_at - table["built_at"]) %}
        {% endif %}
        {% do read.append(holding) %}
    {% endfor %}
    {{ return(read) }}
{% endmacro %}


{# The same choice of `via_name` in SQL, for a stored holding beside the `built_at` of its table. #}
{% macro via_as_read_sql(table_name, read_at) %}
    case when {{ read_at }} - built_at > waited then {{ table_name }} else via_name end
{% endmacro %}
