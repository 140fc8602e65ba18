{% macro hold_columns() %}
    {% set columns = dict(shelflife.state_tables().holdings) %}
    {% for name in ("relation_key", "invocation_id", "digest", "recorded_at") %}
        {% do columns.pop(name) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{#
    What is stored of these tables' last builds, by id: {built_at, built_by, holds, is_current}.
    Each is read once in an invocation, so a run sees the tables as they were when it started.
#}
{% macro records(ids) %}
    {% set records = shelflife.memory().records %}
    {% set unread = ids | reject("in", records) | list %}
    {% if not unread %} {{ return(records) }} {% endif %}

    {% set steps, columns, found = shelflife.steps(unread), shelflife.hold_columns() | list, {} %}
    {% for some in unread | batch(5000) %}
        {% set keys = [] %}
        {% for id in some %}
            {% do keys.append({"listed_key": steps[id]["relation_key"]}) %}
        {% endfor %}
        {% set select %}
            with
                listed as ({{ shelflife.rows(keys, {"listed_key": "varchar"}) }}),
                attempts as (
                    select * from ({{ shelflife.stored_here_or_deferred("builds") }}) as builds
                    where relation_key in (select listed_key from listed)
                ),
                last_builds as ({{ shelflife.last_builds("select * from attempts") }})
            select
                listed_key, {{ shelflife.micros("built_at") }}, coalesce(built_by, ''),
                case when {{ shelflife.is_current_holding() }} then 'current' else 'earlier' end as standing,
                {{ columns | join(", ") }}
            from listed
            left join last_builds on listed_key = built_key
            left join ({{ shelflife.stored_here_or_deferred("holdings") }}) as holdings
                on listed_key = relation_key and coalesce(built_by, '') = invocation_id
        {% endset %}
        {% for row in shelflife.query(select) %}
            {% set by_standing = found.setdefault(row[0], (row[1], row[2], {}))[2] %}
            {% set holds = by_standing.setdefault(row[3], []) %}
            {% set hold = dict(zip(columns, row[4:])) %}
            {% do holds.append(hold) if hold["kind"] not in (none, "none") %}
        {% endfor %}
    {% endfor %}

    {% for id in unread %}
        {% set built_at, built_by, by_standing = found[steps[id]["relation_key"]] %}
        {% do records.update({id: {
            "built_at": built_at,
            "built_by": built_by,
            "is_current": "current" in by_standing,
            "holds": by_standing.get("current", [] if built_at is none else by_standing.get("earlier")),
        } }) %}
    {% endfor %}
    {{ return(records) }}
{% endmacro %}


{# Tables, by id, as selects of `holdings`. One that holds nothing gets a row that says so. #}
{% macro holdings_selects(tables, most) %}
    {% set columns = {"relation_key": "varchar", "invocation_id": "varchar"} %}
    {% do columns.update(shelflife.hold_columns()) %}
    {% set steps, rows, selects = shelflife.steps(), [], [] %}
    {% for id, table in tables.items() %}
        {% set key, built_by = steps[id]["relation_key"], table["built_by"] %}
        {% for hold in table["holds"] or [{"kind": "none"}] %}
            {% do rows.append(dict(hold, relation_key=key, invocation_id=built_by)) %}
        {% endfor %}
    {% endfor %}
    {% for some in rows | batch(most) %}
        {% do selects.append(
            "select " ~ columns | join(", ") ~ ", '" ~ shelflife.outline().digest ~ "' as digest, "
            ~ shelflife.utc_now() ~ " as recorded_at"
            ~ " from (" ~ shelflife.rows(some, columns) ~ ") as listed"
        ) %}
    {% endfor %}
    {{ return(selects) }}
{% endmacro %}


{% macro store_holdings(tables) %}
    {% set columns = ["relation_key", "invocation_id"] + shelflife.hold_columns() | list %}
    {% set insert = shelflife.insert_into("holdings", columns + ["digest", "recorded_at"]) %}
    {% for select in shelflife.holdings_selects(tables, 1000) %}
        {% do shelflife.alter(insert ~ "\n" ~ select) %}
    {% endfor %}
{% endmacro %}


{# The tables among these whose holds have to be assumed, by id. #}
{% macro assumed_tables(ids) %}
    {% set select %}
        select distinct relation_key
        from ({{ shelflife.stored("holdings") }}) as holdings
        left join ({{ shelflife.last_builds(shelflife.stored("builds")) }}) as builds
            on relation_key = built_key
        where invocation_id = coalesce(built_by, '') and {{ shelflife.is_current_holding() }}
    {% endset %}
    {% set known = set(shelflife.query(select) | map("first") | list) %}
    {% set steps, unknown = shelflife.steps(ids), [] %}
    {% for id in ids if steps[id]["relation_key"] not in known %}
        {% do unknown.append(id) %}
    {% endfor %}

    {% set tables, assumed, readings = {}, {}, dict(shelflife.memory().readings) %}
    {% do shelflife.settle_tables(unknown, {}, tables, readings, defers=false) %}
    {% for id in unknown %} {% do assumed.update({id: tables[id]}) %} {% endfor %}
    {{ return(assumed) }}
{% endmacro %}


{#
    Delete what later builds, or today's declarations, have replaced. A run that is under way has
    stored its holdings but not yet its builds, so those of the last hour stay.
#}
{% macro sweep_holdings() %}
    {% set holdings, digest = shelflife.state_relation("holdings"), shelflife.outline().digest %}
    {% set sweep %}
        delete from {{ holdings }} as stored
        using (
            select
                relation_key,
                invocation_id,
                max(case when digest = '{{ digest }}' then 1 else 0 end) as is_current,
                min(coalesce(built_by, '')) as built_by
            from {{ holdings }}
            left join ({{ shelflife.last_builds(shelflife.stored("builds")) }}) as builds
                on relation_key = built_key
            group by relation_key, invocation_id
        ) as builds
        where stored.relation_key = builds.relation_key
            and stored.invocation_id = builds.invocation_id
            and case
                when builds.invocation_id = built_by then is_current = 1 and digest != '{{ digest }}'
                else recorded_at < {{ shelflife.add_seconds(shelflife.utc_now(), -3600) }}
            end
    {% endset %}
    {% do shelflife.alter(sweep) %} {% do shelflife.sweep_sightings() %}
{% endmacro %}
