{#
    The runner's probes for checks on the lineage clock. Each lists the `inputs`, the checks whose
    verdicts the runner puts in its slot. The `implied` checks read the refreshes of dynamic tables.
    Ticks update the sightings of the `slow` ones. `assumed` is the result of `assumed_tables`.
#}
{% macro lineage_plan(checks, measured, positions, slots) %}
    {% set plan = {"probes": [], "tripwires": [], "implied": {}, "assumed": {}, "slow": []} %}
    {% if checks %}
        {% set ids = checks | map(attribute="asset_id") | list %}
        {% set assets, origins = shelflife.lineage_assets(), [] %}
        {% for id in shelflife.ancestry(ids) %}
            {% do origins.extend(assets[id]["origins"]) %}
        {% endfor %}
        {% set measured_ids = dict.fromkeys(measured | map(attribute="check_id") | list) %}
        {% do plan.update(
            assumed=shelflife.assumed_tables(shelflife.tables_among(shelflife.ancestry(ids, only_behind=[]))),
            slow=shelflife.slow_among(origins) | map(attribute="origin") | select("in", measured_ids) | list,
        ) %}
        {% do shelflife.add_lineage_probes(plan, checks, positions, slots, 2000) %}
        {% do plan.slow.extend(plan.implied) %}
        {% do plan.tripwires.append(shelflife.changed_definition_select()) %}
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


{# Add probes of so many checks each, or of fewer where one would be too long for the warehouse. #}
{% macro add_lineage_probes(plan, checks, positions, slots, size) %}
    {% set longest = shelflife.abilities().longest_statement %}
    {% for some in checks | batch(size) %}
        {% set found, own = shelflife.check_paths(some, positions), shelflife.probes(some) %}
        {% set probe = shelflife.lineage_probe(
            shelflife.own_builds(some, own.probes),
            shelflife.live_holdings(
                shelflife.rows_of(found.paths, shelflife.path_columns()),
                shelflife.rows_of(found.path_ends, shelflife.path_end_columns()),
                shelflife.sent_inputs(slots),
                shelflife.holdings_with(plan.assumed, found.tables),
                slots.now,
            ),
            shelflife.limit_rules(),
            shelflife.stored("sightings"),
            slots.now,
        ) %}

        {% set inputs = (found.inputs | map(attribute="check_id") | list + plan.slow) | unique(case_sensitive=true) | list %}
        {# Each input's verdict adds about 250 characters. #}
        {% set length = probe.sql | length + 250 * inputs | length %}
        {% if length > longest * 0.8 and some | length > 1 and probe.sql | length > longest * 0.1 %}
            {% set smaller = [some | length * (longest * 7 // 10) // length, 1] | max %}
            {% do shelflife.add_lineage_probes(plan, some, positions, slots, smaller) %}
        {% else %}
            {% do plan.probes.append(dict(
                probe,
                checks=some | map(attribute="check_id") | list,
                inputs=inputs,
            )) %}
            {% do plan.tripwires.extend(own.tripwires) %}
            {% for check in found.inputs if check.get("is_implied") %}
                {% do plan.implied.update({check.check_id: check}) %}
            {% endfor %}
        {% endif %}
    {% endfor %}
{% endmacro %}


{#
    A select of the stored holdings that are current. A plan writes nothing, so the `assumed` holdings
    of these tables go into the select itself, and count until a dbt run stores current ones.
#}
{% macro holdings_with(assumed, ids) %}
    {% set tables = {} %}
    {% for id in ids if id in assumed %} {% do tables.update({id: assumed[id]}) %} {% endfor %}
    {% set columns = shelflife.holding_columns() %}

    with
        stored as (
            select *
            from ({{ shelflife.stored("holdings") }}) as holdings
            where {{ shelflife.is_current_holding() }}
        )
    select {{ columns | join(", ") }}
    from stored
    {% if tables %}
        union all
        select {{ columns | join(", ") }}
        from ({{ shelflife.rows(shelflife.holding_rows(tables), columns) }}) as assumed
        where
            not exists (
                select 1
                from stored
                where
                    stored.relation_key = assumed.relation_key
                    and stored.invocation_id = assumed.invocation_id
            )
    {% endif %}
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
