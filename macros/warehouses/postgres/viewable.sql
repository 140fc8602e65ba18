{#
    A view over a table blocks dlt from replacing it, and dbt drops the view when it rebuilds the table.
    So the probes run inside a function, which binds each when it is read and catches its errors.

    Like a view, it reads with its owner's rights. But whoever reads a view must be allowed to call
    its functions, so this one answers only to a key, which the view takes from a table of ours.
#}
{% macro postgres__shelflife_viewable(probes, checks) %}
    {% set path, lacks_operators = shelflife.postgres__search_path() %}
    {% set probes = shelflife.postgres__without_users_sql(probes, checks) if lacks_operators else probes %}
    {% set listed, columns, types = [], {"check_id": "varchar"}, shelflife.columns("readings") %}
    {% for probe in probes %}
        {% do listed.append({"checks": probe.checks, "sql": probe.sql}) %}
        {% for name in probe.columns + ["problem", "detail"] %}
            {% do columns.setdefault(name, types.get(name, "varchar")) %}
        {% endfor %}
    {% endfor %}
    {% set keys = shelflife.state_relation("view_key") %}
    {% do shelflife.alter("create table if not exists " ~ keys ~ " as select gen_random_uuid() as view_key") %}
    {% set key_digest = shelflife.query("select md5(cast(view_key as text)) from " ~ keys)[0][0] %}
    {% set body %}
        declare probe json; readings json;
        begin
            if md5(cast($1 as text)) is distinct from '{{ key_digest }}' then
                raise insufficient_privilege using message = 'only the freshness views may call this function';
            end if;
            for probe in select json_array_elements({{ shelflife.literal(tojson(listed)) }}) loop
                begin
                    execute 'select json_agg(probe) from (' || (probe ->> 'sql') || ') as probe' into readings;
                    raise sqlstate 'SL000'; {# Raising rolls the block back, which releases its locks. #}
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
    {% set function = shelflife.state_relation("read_" ~ local_md5(body)[:16]) %}
    {% do shelflife.alter(
        "select set_config('search_path', " ~ shelflife.literal(path) ~ ", true);"
        " create or replace function " ~ function ~ "(uuid) returns setof json language plpgsql security definer"
        " set search_path from current set lock_timeout = '2s' set jit = off"
        " set standard_conforming_strings = on as " ~ shelflife.literal(shelflife.tidy(body))
        ~ "; grant execute on function " ~ function ~ "(uuid) to public"
    ) %}
    {% set call = function ~ "((select view_key from " ~ keys ~ "))" %}
    {{ return([{
        "checks": checks | map(attribute="check_id") | list,
        "columns": columns | list,
        "sql": shelflife.rows_from_json("(select json_agg(reading) from " ~ call ~ " as reading)", columns),
    }]) }}
{% endmacro %}


{#
    The function's search_path, and whether that leaves out operators which a check's SQL may need.

    It is the profile's, if that has one. pg_temp comes last, since any reader can create there.
    public is left out unless it has the operators of a type such as citext, which would otherwise be
    compared as text. Even then it is left out if other roles can create their own operators in it.
#}
{% macro postgres__search_path() %}
    {% if target.get("search_path") %}
        {{ return((target.search_path ~ ", pg_temp", false)) }}
    {% endif %}
    {% set select %}
        select exists (
            select from aclexplode(nspacl) where privilege_type = 'CREATE' and grantee != nspowner and not exists (
                select from pg_roles where oid = grantee and (rolsuper or rolname in (current_user, session_user))
            )
        ) as others_can_create
        from pg_namespace
        where nspname = 'public' and exists (
            select from pg_operator join pg_cast on castsource = oprleft and castcontext = 'i'
            where oprnamespace = pg_namespace.oid and oprname = '=' and casttarget = 'text'::regtype
        )
    {% endset %}
    {% set rows = shelflife.query(select) %}
    {% set has_operators, is_unsafe = rows != [], rows != [] and rows[0][0] %}
    {{ return(('"$user", ' ~ ("public, " if has_operators and not is_unsafe else "") ~ "pg_temp", is_unsafe)) }}
{% endmacro %}


{# These probes, with an error in place of each that runs SQL of the user's: a filter, a query or an expression. #}
{% macro postgres__without_users_sql(probes, checks) %}
    {% set sound, survey, with_sql = [], {"problems": {} }, [] %}
    {% for check in checks if check.get("where") or check.get("loaded_at_query") or not check.get("column_name", "a").strip('"').isidentifier() %}
        {% do with_sql.append(check["check_id"]) %}
    {% endfor %}
    {% for probe in probes %}
        {% if "type_holds" in probe.columns and probe.checks[0] in with_sql %}
            {% do shelflife.give_up(
                probe,
                "its SQL may need the operators in the schema public, where others can put their own;"
                " revoke create on that schema, or give the profile a search_path",
                survey,
            ) %}
        {% else %} {% do sound.append(probe) %}
        {% endif %}
    {% endfor %}
    {{ return(sound + ([shelflife.problem_probe(survey.problems.items())] if survey.problems else [])) }}
{% endmacro %}


{% macro postgres__shelflife_sweep_viewable() %}
    {% for function in shelflife.postgres__functions("read_[0-9a-f]{16}", only_unused=true) %}
        {% do shelflife.alter("drop function if exists " ~ function) %}
    {% endfor %}
{% endmacro %}


{# The signatures of our functions whose names, after the project's prefix, match this pattern. #}
{% macro postgres__functions(pattern, only_unused=false) %}
    {% set place = shelflife.locate(shelflife.state_relation("")) %}
    {% set select %}
        select format('%I.%I(%s)', nspname, proname, oidvectortypes(proargtypes))
        from pg_proc
        join pg_namespace on pronamespace = pg_namespace.oid
        where nspname = {{ shelflife.literal(place.schema_name) }}
            and proname ~ {{ shelflife.literal("^" ~ place.name ~ "(" ~ pattern ~ ")$") }}
            {% if only_unused %}
                and pg_proc.oid not in (select refobjid from pg_depend where refclassid = 'pg_proc'::regclass)
            {% endif %}
        order by 1
    {% endset %}
    {{ return(shelflife.query(select) | map("first") | list) }}
{% endmacro %}


{# A view reads with its owner's rights, and a project's post-hook may give ours to another role. #}
{% macro postgres__shelflife_serve_view_owners(views) %}
    {% set body %}
        declare lacking record;
        begin
            for lacking in
                select distinct refobjid::regclass as relation, views.relowner::regrole as owner
                from json_array_elements_text({{ shelflife.literal(tojson(views)) }}) as name
                join pg_class as views on views.oid = to_regclass(name)
                join pg_rewrite on ev_class = views.oid
                join pg_depend on objid = pg_rewrite.oid and refclassid = 'pg_class'::regclass
                where not has_table_privilege(views.relowner, refobjid, 'select')
            loop
                execute format('grant select on %s to %s', lacking.relation, lacking.owner);
            end loop;
        end
    {% endset %}
    {% do shelflife.alter("do " ~ shelflife.literal(shelflife.tidy(body))) %}
{% endmacro %}


{#
    PostgreSQL would compile a verdict to machine code, which takes minutes where running it takes
    milliseconds. A view has no settings. But the planner calls an immutable function before it
    decides, so one switches that off until the reader's transaction ends.
#}
{% macro postgres__shelflife_base_view(select) %}
    {% set function = shelflife.state_relation("without_jit") ~ "()" %}
    {% do shelflife.alter(
        "create or replace function " ~ function ~ " returns boolean language plpgsql immutable"
        " as $$ begin return pg_catalog.set_config('jit', 'off', true) = 'off'; end $$;"
        " grant execute on function " ~ function ~ " to public"
    ) %}
    {{ return("select * from (" ~ select ~ ") as base where " ~ function) }}
{% endmacro %}
