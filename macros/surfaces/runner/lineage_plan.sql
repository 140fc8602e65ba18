{#
    The runner's probes for checks on the lineage clock. Each names the `inputs` whose verdicts go
    in its slot. The `implied` checks among those are no user's: each reads a dynamic table. The
    `slow` ones are those whose sightings matter, and `assumed` is for `holdings_with`.
#}
{% macro lineage_plan(checks, measured, assets, slots) %}
    {% set plan = {"probes": [], "tripwires": [], "implied": {}, "assumed": {}, "slow": []} %}
    {% if checks %}
        {% set ids = checks | map(attribute="asset_id") | list %}
        {% set behind = shelflife.ancestry(ids) %}
        {% do plan.update(
            assumed=shelflife.assumed_tables(shelflife.tables_among(shelflife.ancestry(ids, []))),
            slow=shelflife.slow_checks(measured | selectattr("asset_id", "in", behind) | list),
        ) %}
        {% do shelflife.add_lineage_probes(plan, checks, assets, slots, 2000) %}
        {% do plan.slow.extend(plan.implied) %}
        {% do plan.tripwires.append(shelflife.reform_tripwire()) %}
    {% endif %}
    {{ return(dict(plan, implied=plan.implied.values() | list)) }}
{% endmacro %}


{# A select of the verdicts that the runner puts in a slot. #}
{% macro sent_inputs(slots) %}
    {{ return(shelflife.rows_from_json(slots.rows, {
        "check_id": "varchar",
        "reason": "varchar",
        "newest_at": "datetime",
        "known_as_of": "datetime",
        "limit_runs_from": "datetime",
    })) }}
{% endmacro %}


{# Add probes of so many checks each, or of fewer where one would be too long for Snowflake. #}
{% macro add_lineage_probes(plan, checks, assets, slots, size) %}
    {% for some in checks | batch(size) %}
        {% set reach, own = shelflife.reach(some, assets), shelflife.probes(some) %}
        {% set probe = shelflife.lineage_probe(
            shelflife.own_builds(some, own.probes),
            shelflife.held_now(
                shelflife.rows_of(reach.reach, shelflife.reach_columns()),
                shelflife.rows_of(reach.suppliers, shelflife.supplier_columns()),
                shelflife.sent_inputs(slots),
                shelflife.holdings_with(plan.assumed, reach.tables),
                slots.now,
            ),
            shelflife.limit_rules(),
            shelflife.stored("sightings"),
            slots.now,
        ) %}

        {% set inputs = (reach.inputs | map(attribute="check_id") | list + plan.slow) | unique(case_sensitive=true) | list %}
        {% set length = probe.sql | length + 250 * inputs | length %}
        {% if length > 800000 and some | length > 1 and probe.sql | length > 100000 %}
            {% set smaller = [some | length * 700000 // length, 1] | max %}
            {% do shelflife.add_lineage_probes(plan, some, assets, slots, smaller) %}
        {% else %}
            {% do plan.probes.append(dict(
                probe,
                checks=some | map(attribute="check_id") | list,
                inputs=inputs,
            )) %}
            {% do plan.tripwires.extend(own.tripwires) %}
            {% for check in reach.inputs if check.get("is_implied") %}
                {% do plan.implied.update({check.check_id: check}) %}
            {% endfor %}
        {% endif %}
    {% endfor %}
{% endmacro %}


{#
    A select of the holdings that are stored under today's declarations. Those of these tables
    that are only `assumed` stand in until dbt stores its own, since a plan writes nothing.
#}
{% macro holdings_with(assumed, ids) %}
    {% set tables = {} %}
    {% for id in ids if id in assumed %} {% do tables.update({id: assumed[id]}) %} {% endfor %}
    {% set columns = "relation_key, invocation_id, " ~ shelflife.hold_columns() | join(", ") %}

    with
        stored as (
            select *
            from ({{ shelflife.stored("holdings") }}) as holdings
            where {{ shelflife.is_current_holding() }}
        )
    select {{ columns }}
    from stored
    {% for select in shelflife.holdings_selects(tables, 100000) %}
        union all
        select {{ columns }}
        from ({{ select }}) as assumed
        where
            not exists (
                select 1
                from stored
                where
                    stored.relation_key = assumed.relation_key
                    and stored.invocation_id = assumed.invocation_id
            )
    {% endfor %}
{% endmacro %}


{# For the relations in the slot: the last build's age and error, and the age of each held input. #}
{% macro table_ages(slots) %}
    select
        listed.relation_key,
        {{ shelflife.seconds_between("built_at", slots.now) }} as build_age,
        build_error,
        input_name,
        cast(
            floor(
                max(
                    {{ shelflife.micros(slots.now) }}
                    - least(as_of, {{ shelflife.micros("built_at") }})
                )
                / 1000000
            ) as bigint
        ) as held_age
    from ({{ shelflife.rows_from_json(slots.rows, {"relation_key": "varchar"}) }}) as listed
    join
        ({{ shelflife.last_builds(shelflife.stored("builds")) }}) as builds
        on listed.relation_key = built_key
    left join
        ({{ shelflife.stored("holdings") }}) as holdings
        on built_key = holdings.relation_key
        and built_by = invocation_id
        and problem is null
        and kind not in ('none', 'no_new_rows')
    group by 1, 2, 3, 4
{% endmacro %}
