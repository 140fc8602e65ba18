{#
    Data is late once newer data has waited for longer than a limit, so we must know since when
    it has. Each value that a dbt run has read as an origin's newest gets a sighting: when it was
    first read, when the origin was last seen with nothing newer, and when it had moved on.
    Later runs and the runner's ticks keep those up to date. Times are microseconds.
#}
{% macro sighting_columns() %}
    {{ return({"seen_origin": "varchar", "seen_newest": "bigint", "seen_at": "bigint"}) }}
{% endmacro %}


{#
    When an origin that is seen at `seen_at` with a newer value had moved on. Rows may be hours old
    when they arrive, so it is never before the origin was last seen unmoved.
#}
{% macro moved_since(unmoved_at, seen_newest, seen_at) %}
    {{ return("greatest(" ~ unmoved_at ~ ", least(" ~ seen_newest ~ ", " ~ seen_at ~ "))") }}
{% endmacro %}


{# The statement that updates sightings from a select of `sighting_columns`. An origin may also go back, as when a bad row is deleted. #}
{% macro update_sightings(seen) %}
    {% set condition %}
        sighted_origin = seen_origin
        and seen_at >= coalesce(moved_at, unmoved_at)
        and (moved_at is null or seen_newest <= sighted_newest)
    {% endset %}
    {% set assignments %}
        unmoved_at = case when seen_newest > sighted_newest then unmoved_at else seen_at end,
        moved_at = case
            when seen_newest > sighted_newest then {{ shelflife.moved_since("unmoved_at", "seen_newest", "seen_at") }}
        end
    {% endset %}
    {{ return(shelflife.tidy(shelflife.update_matching(shelflife.state_relation("sightings"), seen, condition, assignments))) }}
{% endmacro %}


{# Store what this run has read. #}
{% macro record_sightings(readings) %}
    {% set rows, table = [], shelflife.state_relation("sightings") %}
    {% for id, reading in readings.items() if "newest" in reading and not id.startswith("deferred ") %}
        {% do rows.append({"seen_origin": id, "seen_newest": reading["newest"], "seen_at": reading["seen_at"]}) %}
    {% endfor %}
    {% for some in rows | batch(2000) %}
        {% set seen = shelflife.rows(some, shelflife.sighting_columns()) %}
        {% do shelflife.alter(shelflife.update_sightings(seen)) %}
        {% do shelflife.alter(
            shelflife.insert_into("sightings", ["sighted_origin", "sighted_newest", "first_read_at", "unmoved_at"])
            ~ " select seen_origin, seen_newest, seen_at, seen_at from (" ~ seen ~ ") as seen where not exists"
            ~ " (select 1 from " ~ table ~ " where sighted_origin = seen_origin and sighted_newest = seen_newest)"
        ) %}
    {% endfor %}
{% endmacro %}


{# Delete the sightings of values that no table holds, a day after their origin moved on. By then no run is about to store one. #}
{% macro sweep_sightings() %}
    {% set table = shelflife.state_relation("sightings") %}
    {% do shelflife.alter(
        "delete from " ~ table ~ " where moved_at < " ~ shelflife.micros(shelflife.add_seconds(shelflife.now(for_storage=true), -86400))
        ~ " and not exists (select 1 from " ~ shelflife.state_relation("holdings")
        ~ " where origin = sighted_origin and newest = sighted_newest)"
    ) %}
{% endmacro %}


{# A select of holdings with `waiting_since`: when their origin got newer data than theirs, or null if it has none. #}
{% macro with_waiting_since(holdings, sightings, now, assume_moved) %}
    select
        {{ holdings }}.*,
        coalesce(
            case
                when newest_now <= coalesce(newest, as_of)
                then null
                when moved_at is not null
                then greatest(as_of, moved_at)
                when newest_now > coalesce(newest, as_of)
                then
                    {{ shelflife.moved_since("greatest(as_of, coalesce(unmoved_at, as_of))", "newest_now", now) }}
            end,
            {{ now if assume_moved else "null" }}
        ) as waiting_since
    from {{ holdings }}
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
{% endmacro %}
