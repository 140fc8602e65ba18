{#
    The one rule for when a holding is late. Checks, dashboards and rebuilds all take it from here.

    Under a limit, data is late at the earlier of two times, which `late_under` gives:
    1. when it is older than both that limit and its origin's own limit;
    2. when newer data has been waiting at the origin for as long as that limit.
    It must also be late under the limits of any reference data on its path. Times are microseconds.

    These are CTEs over the CTE that `holdings` names, which has `judged_holding_columns` and, for each name
    in `limits`, <name>_seconds and <name>_rule. The last CTE, `dated`, adds <name>_at, when the data is
    older than that limit, and <name>_late_at. `rules` are `limit_rules`. With no `sightings`, no newer
    data is waiting. With `assume_moved`, an origin that has not moved is taken to move now.
#}
{% macro holding_deadlines(holdings, limits, rules, sightings, now, assume_moved=false) %}
    {% set starts = {"aged": "as_of", "waited": "waiting_since"} %}

    waiting as (
        {% if sightings %}
            {{ shelflife.with_waiting_since(holdings, sightings, shelflife.micros(now), assume_moved) }}
        {% else %}select *, cast(null as bigint) as waiting_since from {{ holdings }}
        {% endif %}
    ),

    {% if rules %} {{ shelflife.rule_deadlines(limits, starts, rules, now) }}, {% endif %}

    timed as (
        select
            waiting.*,
            {% for limit in limits + ["path"] %}
                {% for start, time in starts.items() %}
                    {% set plain = time ~ " + " ~ limit ~ "_seconds * 1000000" %}
                    {{ shelflife.greatest([plain, limit ~ "_" ~ start ~ ".deadline"]) if rules else plain }}
                    as {{ limit }}_{{ start }}_at,
                {% endfor %}
            {% endfor %}
            {% set plain = "counts_from + own_seconds * 1000000" %}
            {{ shelflife.greatest([plain, "own_deadline.deadline"]) if rules else plain }}
            as own_limit_at
        from
            waiting
            {% if rules %} {{ shelflife.join_deadlines(limits, starts) }} {% endif %}
            {{ shelflife.abilities().computed_once }}
    ),

    dated as (
        select
            *
            {% for limit in limits %}
                ,
                {{ limit }}_aged_at as {{ limit }}_at,
                greatest(
                    {{ shelflife.late_under(limit) }}, {{ shelflife.late_under("path") }}
                ) as {{ limit }}_late_at
            {% endfor %}
        from timed {{ shelflife.abilities().computed_once }}
    )
{% endmacro %}


{% macro late_under(limit) %}
    {{ return(shelflife.least(["greatest(" ~ limit ~ "_aged_at, own_limit_at)", limit ~ "_waited_at"])) }}
{% endmacro %}
