{#
    A view over a table blocks dlt from replacing it, and dbt drops the view when it rebuilds the table.
    So the probes run inside a function, which binds each when it is read and catches its errors.
    Like a view, it reads with its owner's rights. It takes no argument, so it can run nothing else.
#}
{% macro postgres__viewable(probes, checks) %}
    {% set listed, columns, types = [], {"check_id": "varchar"}, shelflife.columns("readings") %}
    {% for probe in probes %}
        {% do listed.append({"checks": probe.checks, "sql": probe.sql}) %}
        {% for name in probe.columns + ["problem", "detail"] %}
            {% do columns.setdefault(name, types.get(name, "varchar")) %}
        {% endfor %}
    {% endfor %}
    {% set body %}
        declare probe json; readings json;
        begin
            for probe in select json_array_elements({{ shelflife.literal(tojson(listed)) }}) loop
                begin
                    execute 'select json_agg(probe) from (' || (probe ->> 'sql') || ') as probe' into readings;
                    raise sqlstate 'SL000'; {# which undoes the block, and so lets go of its locks #}
                exception
                    when sqlstate 'SL000' then null;
                    when others then
                        select json_agg(json_build_object(
                            'check_id', check_id,
                            'problem', case sqlstate when '42P01' then 'missing_relation' else 'query_failed' end,
                            'detail', case sqlstate when '55P03' then 'it is locked' else sqlerrm end
                        ))
                        into readings
                        from json_array_elements_text(probe -> 'checks') as check_id;
                end;
                return query select json_array_elements(readings);
            end loop;
        end
    {% endset %}
    {% set function = shelflife.state_relation("read_" ~ local_md5(body)[:16]) ~ "()" %}
    {# It finds names as dbt does. With pg_temp last, a reader cannot put its own in their place. #}
    {% set path = "concat_ws(', ', nullif(current_setting('search_path'), ''), 'pg_temp')" %}
    {% do shelflife.alter(
        "select set_config('search_path', " ~ path ~ ", true);"
        " create or replace function " ~ function ~ " returns setof json language plpgsql security definer"
        " set search_path from current set lock_timeout = '2s' set jit = off"
        " set standard_conforming_strings = on as " ~ shelflife.literal(shelflife.tidy(body)) ~ "; grant execute on function " ~ function ~ " to public"
    ) %}
    {{ return([{
        "checks": checks | map(attribute="check_id") | list,
        "columns": columns | list,
        "sql": shelflife.rows_from_json("(select json_agg(reading) from " ~ function ~ " as reading)", columns),
    }]) }}
{% endmacro %}


{% macro postgres__sweep_viewable() %}
    {% set place = shelflife.locate(shelflife.state_relation("read_")) %}
    {% set unused %}
        select pg_proc.oid::regprocedure::text
        from pg_proc
        join pg_namespace on pronamespace = pg_namespace.oid
        where nspname = {{ shelflife.literal(place.schema_name) }}
            and starts_with(proname, {{ shelflife.literal(place.name) }})
            and pg_proc.oid not in (select refobjid from pg_depend where refclassid = 'pg_proc'::regclass)
    {% endset %}
    {% for row in shelflife.query(unused) %}
        {% do shelflife.alter("drop function if exists " ~ row[0]) %}
    {% endfor %}
{% endmacro %}


{#
    PostgreSQL would compile a verdict to machine code, which takes minutes where running it takes
    milliseconds. A view has no settings. But the planner calls an immutable function before it
    decides, so one switches that off until the reader's transaction ends.
#}
{% macro postgres__base_view(select) %}
    {% set function = shelflife.state_relation("without_jit") ~ "()" %}
    {% do shelflife.alter(
        "create or replace function " ~ function ~ " returns boolean language plpgsql immutable"
        " as $$ begin return pg_catalog.set_config('jit', 'off', true) = 'off'; end $$;"
        " grant execute on function " ~ function ~ " to public"
    ) %}
    {{ return("select * from (" ~ select ~ ") as base where " ~ function) }}
{% endmacro %}
