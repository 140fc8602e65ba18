{#
    What `shelflife suggest` asks the warehouse, by name. The runner fills in each <blank>.

    An update is a row of (subject, trail, arrived_at, newest_at): at `arrived_at` the subject's data
    moved on to `newest_at`. `trail` says how that is known, such as from its builds or its loads.
#}
{% macro suggest_queries(zone) %}
    {% set newest, in_utc = {}, {} %}
    {% for kind in shelflife.abilities().type_kinds %}
        {% do newest.update({kind: shelflife.tidy(shelflife.newest_in_column(kind))}) %}
        {% do in_utc.update({kind: shelflife.value_in_utc("<column>", kind, zone)}) %}
    {% endfor %}
    {% set since, wrote_table = shelflife.time("<since>"), "load_id in (select _dlt_load_id from <table>)" %}
    {{ return({
        "newest": newest,
        "in_utc": in_utc,
        "verdicts": shelflife.tidy(shelflife.trial_verdicts(zone)),
        "by_day": shelflife.tidy(shelflife.updates_by_day("<updates>")),
        "values": shelflife.tidy(shelflife.value_updates(since)),
        "loads": shelflife.tidy(shelflife.load_updates("loads", wrote_table)),
        "dataset_runs": shelflife.tidy(shelflife.load_updates("runs", "true")),
        "pipeline_runs": shelflife.tidy(shelflife.load_updates(
            "runs", "schema_name in (select schema_name from <loads> where " ~ wrote_table ~ ")"
        )),
        "deliveries": shelflife.tidy(shelflife.delivery_updates()),
        "builds": shelflife.tidy(shelflife.build_updates()),
        "sightings": shelflife.tidy(shelflife.observed_updates(since)),
        "recoveries": shelflife.tidy(shelflife.recovery_counts(since)),
    }) }}
{% endmacro %}


{% macro trial_reading_columns() %}
    {{ return({"newest_utc": "datetime", "newest_local": "datetime", "newest_day": "date"}) }}
{% endmacro %}


{# The reading that a probe would take of a column of this kind. #}
{% macro newest_in_column(kind) %}
    {% set measures = shelflife.newest_of_kind("<column>", kind) %}
    select
        {{ "<subject>" }} as subject,
        {% for name, type in shelflife.trial_reading_columns().items() %}
            {{ measures.get(name) or shelflife.cast_as("null", type) }} as {{ name }},
        {% endfor %}
        {{ "<place>" }} as place
    from {{ "<table>" }}
{% endmacro %}


{# One row's value of a column, in UTC. A date counts as the end of its day. #}
{% macro value_in_utc(column, kind, zone) %}
    {% if kind == "zoned" %} {{ return(shelflife.zoned_to_utc(column)) }} {% endif %}
    {% set is_typed = kind in ("naive", "date") %}
    {% set read = {} %}
    {# Removing max() from a probe's aggregates gives the same SQL for one row's value. #}
    {% for name, measure in shelflife.newest_of_kind("<value>", kind).items() %}
        {% do read.update({name: measure.replace("max(", "(").replace("<value>", column)}) %}
    {% endfor %}
    {% set local = (
        shelflife.cast_as(shelflife.add_days(column, 1) if kind == "date" else column, "datetime") if is_typed
        else "coalesce(" ~ read.newest_local ~ ", " ~ shelflife.cast_as(read.newest_day, "datetime") ~ ")"
    ) %}
    {% set utc = local if zone == "UTC" else shelflife.local_to_utc(local, shelflife.literal(zone)) %}
    {{ return(utc if is_typed else "coalesce(" ~ read.newest_utc ~ ", " ~ utc ~ ")") }}
{% endmacro %}


{#
    The verdicts on checks that do not exist yet. Each row of JSON has a reading and the time at which
    to judge it. It may have a limit, and may ask for the calendar `weekdays`.
#}
{% macro trial_verdicts(zone) %}
    {% set features = ["core", "calendar"] + ([] if zone == "UTC" else ["zone"]) %}
    {% set weekdays = (
        shelflife.calendar("weekdays", [], zone, 0) or shelflife.calendar_columns({}, [], zone, 0)
    ) %}
    {% set shared = {"timezone": "varchar"} %}
    {% for name, type in shelflife.columns("rules", ["calendar"]).items() if name != "calendar" %}
        {% do shared.update({name: type}) %}
    {% endfor %}
    {% set own = dict(
        shelflife.trial_reading_columns(),
        trial="bigint",
        judged_at="datetime",
        max_staleness_seconds="bigint",
        calendar="varchar",
    ) %}
    {% set wanted = dict(shelflife.columns("rules", features), **shelflife.columns("readings", features)) %}
    {% set subjects %}
        select trial, judged_at, {{ shelflife.padded(wanted, own | list + shared | list) }}
        from ({{ shelflife.rows_from_json("<rows>", own) }}) as trials
        cross join ({{ shelflife.rows_of([dict(weekdays, timezone=zone)], shared) }}) as rules
    {% endset %}
    select
        trial,
        reason,
        limit_runs_from as aged_from,
        staleness_seconds as seconds,
        working_seconds as weekday_seconds
    from ({{ shelflife.verdict(subjects, features, "judged_at", explained=false) }}) as verdicts
{% endmacro %}


{# Updates as one row a day with its longest wait, for the last 35 days that had any. #}
{% macro updates_by_day(updates) %}
    {% set before = "lag(arrived_at) over (partition by subject, trail order by arrived_at)" %}
    with
        updates as ({{ updates }}),

        waits as (
            select
                *,
                max(newest_at) over (
                    partition by subject, trail
                    order by arrived_at
                    rows between unbounded preceding and 1 preceding
                ) as since
            from updates
        ),

        advances as (
            select
                *,
                {{ shelflife.micros_between("since", "arrived_at") }} as waited,
                {{ shelflife.seconds_between(before, "arrived_at") }} as apart
            from waits
            where newest_at > since or since is null and newest_at is not null
        ),

        days as (
            select
                subject,
                trail,
                count(*) as updates,
                min(arrived_at) as first_at,
                max(arrived_at) as last_at,
                {{ shelflife.median("apart") }} as apart,
                {{ shelflife.max_by("since", "waited") }} as waited_since,
                {{ shelflife.max_by("arrived_at", "waited") }} as waited_until,
                {{ shelflife.max_by("newest_at", "waited") }} as moved_to,
                row_number() over (
                    partition by subject, trail order by max(arrived_at) desc
                ) as recency
            from advances
            group by subject, trail, cast(arrived_at as date)
        )

    select *
    from days
    where recency <= 35
{% endmacro %}


{# Each minute in which a column has a value. <value> is one of `in_utc`. #}
{% macro value_updates(since) %}
    select
        {{ "<subject>" }} as subject,
        'values' as trail,
        max(seen_at) as arrived_at,
        max(seen_at) as newest_at
    from (select {{ "<value>" }} as seen_at from {{ "<table>" }}) as seen
    where seen_at > {{ since }}
    group by {{ shelflife.start_of("minute", "seen_at") }}
{% endmacro %}


{# From dlt's table of loads, which <loads> names. #}
{% macro completed_loads() %}
    select load_id, schema_name, {{ shelflife.zoned_to_utc("min(inserted_at)") }} as loaded_at
    from {{ "<loads>" }}
    where status >= 0
    group by load_id, schema_name
{% endmacro %}


{% macro load_updates(trail, condition) %}
    select
        {{ "<subject>" }} as subject,
        '{{ trail }}' as trail,
        loaded_at as arrived_at,
        loaded_at as newest_at
    from ({{ shelflife.completed_loads() }}) as loads
    where {{ condition }}
{% endmacro %}


{# Each load, with the newest value that it brought. #}
{% macro delivery_updates() %}
    select
        {{ "<subject>" }} as subject,
        'deliveries' as trail,
        loaded_at as arrived_at,
        brought as newest_at
    from
        (
            select _dlt_load_id, max({{ "<value>" }}) as brought
            from {{ "<table>" }}
            group by _dlt_load_id
        ) as delivered
    join ({{ shelflife.completed_loads() }}) as loads on _dlt_load_id = load_id
{% endmacro %}


{% macro build_updates() %}
    {% set is_older_format = shelflife.stored_format(shelflife.state_home()) in (1, 2, 3) %}
    {% for name in ["builds"] + ([] if is_older_format else ["earlier_builds"]) %}
        {{ "union all" if not loop.first }}
        select asset_id as subject, 'builds' as trail, built_at as arrived_at, built_at as newest_at
        from {{ shelflife.state_relation(name) }}
    {% endfor %}
{% endmacro %}


{# Each time that the runner first saw a check's data move on. #}
{% macro observed_updates(since) %}
    select
        check_id as subject,
        'sightings' as trail,
        min(observed_at) as arrived_at,
        last_updated_at as newest_at
    from {{ shelflife.state_relation("observations") }}
    where group_key is null and last_updated_at <= observed_at and observed_at > {{ since }}
    group by check_id, last_updated_at
{% endmacro %}


{% macro recovery_counts(since) %}
    select check_id, count(*) as recoveries
    from {{ shelflife.state_relation("incidents") }}
    where outcome = 'recovered' and started_at > {{ since }}
    group by check_id
{% endmacro %}
