{# One transaction, with no `cascade`: that would take the user's views too. #}
{% macro postgres__shelflife_removal(made) %}
    {% do made.update(function=shelflife.postgres__functions("read_[0-9a-f]{16}|without_jit")) %}
    {% set statements = [] %}
    {% for kind in ("view", "function", "table") if made[kind] %}
        {% do statements.append("drop " ~ kind ~ " if exists " ~ made[kind] | join(", ")) %}
    {% endfor %}
    {% set readers %}
        with ours as (
            select to_regclass(name) as oid
            from json_array_elements_text({{ shelflife.literal(tojson(made["view"] + made["table"])) }}) as name
        )
        select distinct ev_class::regclass::text
        from pg_rewrite
        join pg_depend on objid = pg_rewrite.oid and refclassid = 'pg_class'::regclass
        where refobjid in (select oid from ours) and ev_class not in (select oid from ours)
        order by 1
    {% endset %}
    {{ return({
        "statements": [statements | join("; ")] if statements else [],
        "in_the_way": shelflife.query(readers) | map("first") | list,
    }) }}
{% endmacro %}
