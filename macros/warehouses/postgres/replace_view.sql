{#
    PostgreSQL replaces a view only if it keeps every column in its place, and dropping it would drop
    the users' views over it. So after an upgrade a view keeps its old columns, as nulls where they
    are gone, and the new ones follow.
#}
{% macro postgres__shelflife_replace_view(relation, select) %}
    {% set trial = shelflife.state_relation("next_view") %}
    {% set columns_of = "(select * from pg_attribute where attrelid = %s::regclass)" %}
    {% set body %}
        declare
            start text := {{ shelflife.literal("create or replace view " ~ relation ~ " as ") }};
            query text := {{ shelflife.literal(select) }};
            selected text;
        begin
            execute start || query;
        exception when invalid_table_definition then
            execute {{ shelflife.literal("create view " ~ trial ~ " as ") }} || query;
            select string_agg(
                format(
                    'cast(%s as %s) as %I',
                    case when wanted.attnum is null then 'null' else quote_ident(attname) end,
                    format_type(coalesce(had.atttypid, wanted.atttypid), coalesce(had.atttypmod, wanted.atttypmod)),
                    attname
                ),
                ', ' order by had.attnum, wanted.attnum
            )
            into selected
            from {{ columns_of | format(shelflife.literal(relation | string)) }} as had
            full join {{ columns_of | format(shelflife.literal(trial | string)) }} as wanted using (attname);
            drop view {{ trial }};
            execute start || 'select ' || selected || ' from (' || query || ') as wanted';
        end
    {% endset %}
    {{ return("do " ~ shelflife.literal(body)) }}
{% endmacro %}
