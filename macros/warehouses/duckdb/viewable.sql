{#
    A view's reader may lack dbt's files and attached databases, and one probe that does not bind would
    fail the whole view. So a probe is bound only when it is read, through query(). That takes four
    times as long, so probes of plain tables in the views' own database are left as they are.
#}
{% macro duckdb__shelflife_viewable(probes, checks) %}
    {% set home = shelflife.locate(shelflife.state_relation("live")).database_name %}
    {% set at_hand = set(
        shelflife.query(
            "select lower(database_name || '.' || schema_name || '.' || table_name) from duckdb_tables()"
            " where lower(database_name) = " ~ shelflife.literal(home)
        ) | map("first") | list
    ) %}
    {% set remote = [] %}
    {% for check in checks if check.clock in ("column", "dlt") and not check.get("refusal") and (
        check.get("loaded_at_query") or shelflife.locate(check.relation).key not in at_hand
    ) %}
        {% do remote.append(check.check_id) %}
    {% endfor %}

    {% set bound, types = [], shelflife.columns("readings") %}
    {% for probe in probes %}
        {% if "type_holds" in probe.columns and probe.checks[0] in remote %}
            {% set whole = shelflife.amended(probe, {"problem": "null::varchar", "detail": "null::varchar"}) %}
            {% set fallback = {
                "check_id": shelflife.literal(probe.checks[0]), "problem": "'query_failed'", "detail": "<why>"
            } %}
            {% set selected = [] %}
            {% for name in whole.columns %}
                {% do selected.append(fallback.get(name, "null::" ~ types.get(name)) ~ " as " ~ name) %}
            {% endfor %}
            {% set head, _, tail = ("select " ~ selected | join(", ")).rpartition("<why>") %}
            {% set sql %}
                select * from query(coalesce(
                    {{ shelflife.literal(head ~ "'this connection cannot read it as dbt did: ") }}
                    || replace(split_part({{ shelflife.duckdb__binding_error(whole.sql) }}, chr(10), 1), '''', '''''')
                    || {{ shelflife.literal("'" ~ tail) }},
                    {{ shelflife.literal(whole.sql) }}
                ))
            {% endset %}
            {% do bound.append(dict(whole, sql=sql | trim)) %}
        {% else %} {% do bound.append(probe) %}
        {% endif %}
    {% endfor %}
    {{ return(bound) }}
{% endmacro %}
