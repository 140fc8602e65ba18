{# The columns of the table `holdings`, but for the two that `store_holdings` fills itself. #}
{% macro holding_columns() %}
    {% set columns = dict(shelflife.state_tables().holdings) %}
    {% do columns.pop("digest") %} {% do columns.pop("recorded_at") %}
    {{ return(columns) }}
{% endmacro %}


{#
    What is stored of these tables' last builds, by id: {built_at, built_by, holdings, is_current}.
    Each is read once in an invocation, so a run sees the tables as they were when it started.
#}
{% macro stored_holdings(ids) %}
    {% set known = shelflife.memory().stored_holdings %}
    {% set unread = ids | reject("in", known) | list %}
    {% if not unread %} {{ return(known) }} {% endif %}

    {% set assets, columns, found = shelflife.lineage_assets(unread), shelflife.holding_columns() | list, {} %}
    {% for some in unread | batch(5000) %}
        {% set select %}
            with
                listed as ({{ shelflife.relation_keys(some, "listed_key") }}),
                attempts as (
                    select * from ({{ shelflife.stored_here_or_deferred("builds") }}) as builds
                    where relation_key in (select listed_key from listed)
                ),
                last_builds as ({{ shelflife.last_builds("select * from attempts") }})
            select
                listed_key, {{ shelflife.micros("built_at") }}, coalesce(built_by, ''),
                case when {{ shelflife.is_current_holding() }} then 'current' else 'outdated' end as currency,
                {{ columns | join(", ") }}
            from listed
            left join last_builds on listed_key = built_key
            left join ({{ shelflife.stored_here_or_deferred("holdings") }}) as holdings
                on listed_key = relation_key and coalesce(built_by, '') = invocation_id
        {% endset %}
        {% for row in shelflife.query(select) %}
            {% set key, built_at, built_by, currency = row[:4] %}
            {% set holding = dict(zip(columns, row[4:])) %}
            {% set holdings = found.setdefault(key, {"built_at": built_at, "built_by": built_by}).setdefault(currency, []) %}
            {% do holdings.append(holding) if holding["kind"] not in (none, "none") %}
        {% endfor %}
    {% endfor %}

    {% for id in unread %}
        {% set build = found[assets[id]["relation_key"]] %}
        {% do known.update({id: {
            "built_at": build["built_at"],
            "built_by": build["built_by"],
            "is_current": "current" in build,
            "holdings": build.get("current", [] if build["built_at"] is none else build.get("outdated")),
        } }) %}
    {% endfor %}
    {{ return(known) }}
{% endmacro %}


{# A select of one column, with the relation keys of those of these assets that have one. #}
{% macro relation_keys(ids, column) %}
    {% set assets, rows = shelflife.lineage_assets(ids), [] %}
    {% for id in ids if assets[id]["relation_key"] %}
        {% do rows.append({column: assets[id]["relation_key"]}) %}
    {% endfor %}
    {{ return(shelflife.rows(rows, {column: "varchar"})) }}
{% endmacro %}


{# Tables, by id, as rows of `holding_columns`. One that holds nothing gets a row of the kind `none`. #}
{% macro holding_rows(tables) %}
    {% set assets, rows = shelflife.lineage_assets(), [] %}
    {% for id, table in tables.items() %}
        {% for holding in table["holdings"] or [{"kind": "none"}] %}
            {% do rows.append(dict(holding, relation_key=assets[id]["relation_key"], invocation_id=table["built_by"])) %}
        {% endfor %}
    {% endfor %}
    {{ return(rows) }}
{% endmacro %}


{% macro store_holdings(tables) %}
    {% set columns = shelflife.holding_columns() %}
    {% for some in shelflife.holding_rows(tables) | batch(1000) %}
        {% do shelflife.alter(
            shelflife.insert_into("holdings", columns | list + ["digest", "recorded_at"])
            ~ "\nselect " ~ columns | join(", ") ~ ", '" ~ shelflife.outline().digest ~ "' as digest, "
            ~ shelflife.utc_now() ~ " as recorded_at from (" ~ shelflife.rows(some, columns) ~ ") as listed"
        ) %}
    {% endfor %}
{% endmacro %}


{# By id, the `assumed_table` of each of these that is outdated. It finds them without fetching every holding. #}
{% macro assumed_tables(ids) %}
    {% set select %}
        select distinct relation_key
        from ({{ shelflife.stored("holdings") }}) as holdings
        left join ({{ shelflife.last_builds(shelflife.stored("builds")) }}) as builds
            on relation_key = built_key
        where invocation_id = coalesce(built_by, '') and {{ shelflife.is_current_holding() }}
    {% endset %}
    {% set current = set(shelflife.query(select) | map("first") | list) %}
    {% set assets, outdated = shelflife.lineage_assets(ids), [] %}
    {% for id in ids if assets[id]["relation_key"] not in current %}
        {% do outdated.append(id) %}
    {% endfor %}

    {% set tables, assumed, readings = {}, {}, dict(shelflife.memory().run_readings) %}
    {% do shelflife.compute_holdings(outdated, {}, tables, readings, defers=false) %}
    {% for id in outdated %} {% do assumed.update({id: tables[id]}) %} {% endfor %}
    {{ return(assumed) }}
{% endmacro %}


{#
    Delete the holdings that a later build, or rows under today's digest, have replaced. A run that is
    under way has stored its holdings but not yet its builds, so those of the last hour stay.
#}
{% macro sweep_holdings() %}
    {% set holdings, digest = shelflife.state_relation("holdings"), shelflife.outline().digest %}
    {% set builds %}
        select
            relation_key,
            invocation_id,
            max(case when digest = '{{ digest }}' then 1 else 0 end) as is_current,
            min(coalesce(built_by, '')) as built_by
        from {{ holdings }}
        left join ({{ shelflife.last_builds(shelflife.stored("builds")) }}) as builds
            on relation_key = built_key
        group by relation_key, invocation_id
    {% endset %}
    {% set is_replaced %}
        stored.relation_key = given.relation_key
        and stored.invocation_id = given.invocation_id
        and case
            when given.invocation_id = built_by then is_current = 1 and digest != '{{ digest }}'
            else recorded_at < {{ shelflife.add_seconds(shelflife.utc_now(), -3600) }}
        end
    {% endset %}
    {% do shelflife.alter(shelflife.delete_matching(holdings, builds, is_replaced)) %}
    {% do shelflife.sweep_sightings() %}
{% endmacro %}


{# Once this run's builds are recorded, what it has read or worked out from earlier ones is out of date. #}
{% macro forget_earlier_builds(changed_ids) %}
    {% set memory = shelflife.memory() %}
    {% for known in (memory.stored_holdings, memory.definitions, memory.recorded_tables, memory.recorded_readings, memory.latest_readings) %}
        {% do known.clear() %}
    {% endfor %}
    {% for id in changed_ids %} {% do memory.lineage_assets.pop(id, none) %} {% endfor %}
    {% if changed_ids %}
        {% do memory.positions.clear() %} {% do memory.lineage_parts.clear() %}
    {% endif %}
{% endmacro %}
