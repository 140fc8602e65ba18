{#
    A view that may take a few tries to make. On DuckDB, dbt v2 replaces a table by two renames with
    no transaction around them, and a view that reads the table cannot be made in between.
#}
{% materialization shelflife_view, default %}
    {% set view, made = this.incorporate(type="view"), [] %}
    {{ run_hooks(pre_hooks) }}
    {% for _ in range(10) %}
        {% call shelflife.attempt("make a view at the first try", quietly=true) %}
            {% do made.append(adapter.execute(shelflife.replace_view(view, sql))) %}
        {% endcall %}
        {% if made %} {% break %} {% endif %}
        {% do adapter.execute(shelflife.sleep_statement(0.5)) %}
    {% endfor %}
    {% call statement("main") %}
        {{ "select 1" if made else shelflife.replace_view(view, sql) }}
    {% endcall %}
    {% do persist_docs(view, model) %}
    {{ run_hooks(post_hooks) }}
    {{ return({"relations": [view]}) }}
{% endmaterialization %}
