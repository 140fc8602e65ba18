{#
    A source's loaded_at_query as `dbt source freshness` renders it, and why it cannot be: one of the
    two is none. A hook or an operation of this package would otherwise lend it the package's own vars
    and macros, and an error in it would stop the run.
#}
{% macro render_for_source(query, source_id) %}
    {% set re = modules.re %}
    {# The brackets hide the name from the runner, which would take it to read any variable at all. #}
    {% set calls = re.sub("\\b(var|env[_]var|source|ref) *[(]", "", re.findall("(?s)[{][^}]*[}]", query) | join) %}
    {% if not re.search("\\w *[(]|run_started_at", calls) %}
        {{ return(shelflife.render_once(query, source_id)) }}
    {% elif not shelflife.is_dbt_v1() %}
        {{ return((none, "on dbt v2 its loaded_at_query can use `this` and vars, but no macro; for the time, use current_timestamp")) }}
    {% endif %}
    {{ return(shelflife.render_with_running_time(query, source_id)) }}
{% endmacro %}


{# The same for one moment. With a `time`, Jinja takes that for the present. #}
{% macro render_once(query, source_id, time=none) %}
    {% set node, rendered = graph.sources.get(source_id) or graph.nodes[source_id], [] %}
    {% set scope = {"package": node.package_name, "unset": [], "time": time} %}
    {% do shelflife.memory().var_scopes.update({thread_id | string: scope}) %}
    {% set before, id = shelflife.lend_context(node, time), tojson(source_id) %}
    {% call shelflife.attempt("render the loaded_at_query of " ~ source_id, quietly=true) %}
        {% set names = "this, source_node = shelflife.whole_relation(" ~ id ~ "), graph.sources.get(" ~ id ~ ")" %}
        {% do rendered.append(render("{" ~ "% set " ~ names ~ " %" ~ "}" ~ shelflife.with_source_vars(query))) %}
    {% endcall %}
    {% for name, value in before.items() %}
        {% do context.pop(name, none) if value is undefined else context.update({name: value}) %}
    {% endfor %}

    {% if scope.unset %}
        {{ return((none, "its loaded_at_query uses the var `" ~ scope.unset[0] ~ "`, which is not set")) }}
    {% endif %}
    {{ return((rendered[0], none) if rendered else (
        none,
        "its loaded_at_query has an error in its Jinja, which `dbt source freshness --select source:"
        ~ node.source_name ~ "." ~ node.name ~ "` shows",
    )) }}
{% endmacro %}


{# Under --empty or --sample, dbt's own `this` would be a subquery that leaves rows out. #}
{% macro whole_relation(id) %}
    {% set node = shelflife.outline().nodes[id] %}
    {{ return(
        builtins.source(node.source_name, node.name).replace(limit=none, event_time_filter=none)
        if node.resource_type == "source" and shelflife.is_dbt_v1() and "is_elsewhere" not in node
        else api.Relation.create(node.database, node.schema, node.get("identifier") or node.alias)
    ) }}
{% endmacro %}


{# Put a node's own vars and macros in dbt v1's context, and return what they replaced. #}
{% macro lend_context(node, time) %}
    {% if not shelflife.is_dbt_v1() %} {{ return({}) }} {% endif %}
    {% set lent, before = {"var": shelflife.source_var}, {} %}
    {% for package in (project_name, node.package_name) if context.get(package) is mapping %}
        {% do lent.update(context[package]) %}
    {% endfor %}
    {% do lent.update(shelflife.jinja_clocks(time) if time else {}, model=node) %}
    {% for name in lent %} {% do before.update({name: context[name]}) %} {% endfor %}
    {% do context.update(lent) %}
    {{ return(before) }}
{% endmacro %}


{# var() for the source that is being rendered: --vars, then the project's vars, then its package's own. #}
{% macro source_var(var_name) %}
    {% set scope = shelflife.memory().var_scopes[thread_id | string] %}
    {% set package, absent = scope.package, "shelflife: no such var" %}
    {% set plain_var = builtins.var or var %}
    {% set given, scoped = invocation_args_dict.get("vars") or {}, plain_var(package, none) %}
    {% if var_name not in given and scoped is mapping and var_name in scoped %}
        {{ return(shelflife.rendered_var(scoped[var_name])) }}
    {% endif %}
    {% set value = plain_var(var_name, absent) %}
    {% if value != absent %} {{ return(value) }} {% endif %}

    {# dbt shows the vars in a package's dbt_project.yml to that package's nodes alone. #}
    {% if package != project_name and not shelflife.is_dbt_v1() %}
        {% do scope.unset.append(var_name) %} {{ return("") }}
    {% elif package != project_name %}
        {% set own = adapter.config.load_dependencies()[package].vars.to_dict() %}
        {% for some in (own.get(package) or {}, own) if var_name in some %}
            {{ return(shelflife.rendered_var(some[var_name])) }}
        {% endfor %}
    {% endif %}

    {% for default in varargs | list + kwargs.values() | list %} {{ return(default) }} {% endfor %}
    {% do scope.unset.append(var_name) %}
    {{ return("") }}
{% endmacro %}


{% macro rendered_var(value) %}
    {{ return(render(shelflife.with_source_vars(value)) if value is string else value) }}
{% endmacro %}


{% macro with_source_vars(jinja) %}
    {{ return(modules.re.sub("(?<![\\w.])var *[(](?= *['\"])", "shelflife.source_var(", jinja)) }}
{% endmacro %}


{# What stands in dbt v1's context for the ways to ask the time. #}
{% macro jinja_clocks(time) %}
    {% set clocks = {
        "datetime": dict.fromkeys(["now", "utcnow", "today"], shelflife.lent_now),
        "date": {"today": shelflife.lent_today},
    } %}
    {{ return({"run_started_at": time, "modules": dict(modules, datetime=dict(modules.datetime, **clocks))}) }}
{% endmacro %}


{% macro lent_now(tz=none) %}
    {% set time = shelflife.memory().var_scopes[thread_id | string]["time"] %}
    {{ return(time.astimezone(tz) if tz else time.replace(tzinfo=none)) }}
{% endmacro %}


{% macro lent_today() %} {{ return(shelflife.lent_now().date()) }} {% endmacro %}
