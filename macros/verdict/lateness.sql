{#
    When held data is late. The checks and the scheduler of rebuilds both take that from here.

    Data is late under a limit once it is older than that limit, and either older than its origin's
    own limit too, or behind newer data that has waited for as long. Reference data on its path
    lends it a looser limit. Times are microseconds.

    These are CTEs over the CTE `holds`, which has `held_columns` and, for each name in `limits`,
    that limit's `_seconds` and `_rule`. The last CTE, `dated`, adds for each of them `_at`, when the
    data is older than the limit, and `_late_at`. `rules` are those in working time or on a schedule.
    With `assume_moved`, an origin that has not moved is taken to move now.
#}
{% macro dated_holds(limits, rules, sightings, now, assume_moved=false) %}
    {% set held_newest, now_micros = "coalesce(newest, as_of)", shelflife.micros(now) %}
    {% set starts = {"aged": "as_of", "waited": "waiting_since"} %}

    waiting as (
        select
            holds.*,
            coalesce(
                case
                    when newest_now <= {{ held_newest }}
                    then null
                    when moved_at is not null
                    then greatest(as_of, moved_at)
                    when newest_now > {{ held_newest }}
                    then
                        {{ shelflife.moved_since("greatest(as_of, coalesce(unmoved_at, as_of))", "newest_now", now_micros) }}
                end,
                {{ now_micros if assume_moved else "null" }}
            ) as waiting_since
        from holds
        left join
            (
                select
                    sighted_origin,
                    sighted_newest,
                    max(unmoved_at) as unmoved_at,
                    min(moved_at) as moved_at
                from ({{ sightings }}) as sightings
                group by sighted_origin, sighted_newest
            ) as sighted
            on origin = sighted_origin
            and newest = sighted_newest
    ),

    {% if rules %} {{ shelflife.rule_deadlines(limits, starts, rules, now) }}, {% endif %}

    timed_holds as (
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
            {{ shelflife.computed_once() }}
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
        from timed_holds {{ shelflife.computed_once() }}
    )
{% endmacro %}


{% macro late_under(limit) %}
    {{ return(shelflife.least(["greatest(" ~ limit ~ "_aged_at, own_limit_at)", limit ~ "_waited_at"])) }}
{% endmacro %}
