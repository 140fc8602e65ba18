{% macro first_hook() %}
    {% if shelflife.wants_hooks() %}
        {% do shelflife.before_run() %} {% do shelflife.before_tests() %}
    {% endif %}
    {% do shelflife.let_retry_judge() if not execute or shelflife.wants_hooks() %}
    {{ return("") }}
{% endmacro %}


{#
    Record the start, and read the inputs of what is about to be built. The package's models select
    from internal views, so those must exist, and bind, before they run. Nothing that fails here
    stops a model.
#}
{% macro before_run() %}
    {% if not execute or flags.WHICH not in ("run", "build", "seed", "snapshot") %}
        {{ return("") }}
    {% endif %}

    {# Whoever can open a DuckDB file knows that no other run is on it. #}
    {% set can_overlap = [] %}
    {% call shelflife.attempt("list what this run builds") %}
        {% do can_overlap.append(true) if not shelflife.abilities().admits_one_process and shelflife.to_be_built() %}
    {% endcall %}
    {% do shelflife.start_run() if can_overlap %}

    {% call shelflife.attempt("record what this run means to build") %}
        {% do shelflife.record_starts() if shelflife.to_be_built() %}
    {% endcall %}
    {% do shelflife.memory().reading_inputs.update(it_is=true) %}
    {% call shelflife.attempt("read the inputs of this run's models") %}
        {% if not flags.EMPTY and shelflife.to_be_built() %}
            {% do shelflife.note_existing_models() %}
            {% do shelflife.read_inputs() if shelflife.follows_lineage() %}
        {% endif %}
    {% endcall %}
    {% do shelflife.memory().reading_inputs.clear() %}
    {% if shelflife.builds_views() %}
        {% call shelflife.attempt("write its views", shelflife.how_to_see_why()) %}
            {% if not shelflife.views_will_do() %} {% do shelflife.write_own_views() %} {% endif %}
        {% endcall %}
    {% endif %}
    {# A table that the views gave up on is still worth a test's wait. #}
    {% do shelflife.memory().lock_timeouts.clear() %}
    {% call shelflife.attempt("put its hook ahead of the project's") %} {% do shelflife.record_first() %} {% endcall %}
    {{ return("") }}
{% endmacro %}


{#
    Record what was built, and let the views take in tables and checks that have appeared or changed.
    A project may call it ahead of its own hooks, and the package's call then does nothing.
#}
{% macro after_run(results) %}
    {% if not execute or flags.WHICH not in ("run", "build", "seed", "snapshot") or not shelflife.wants_hooks() %}
        {{ return("") }}
    {% endif %}

    {# A table that was locked at the start may be free by now. #}
    {% do shelflife.memory().lock_timeouts.clear() %}
    {% set attempts = [] %}
    {% call shelflife.attempt("record this run's builds") %}
        {% if not shelflife.memory().attempts %}
            {% do attempts.extend(shelflife.attempts(results)) %}
            {% do shelflife.forget_starts() if not attempts and shelflife.to_be_built() %}
        {% endif %}
    {% endcall %}
    {% do shelflife.record_attempts(attempts) if attempts %}
    {% if shelflife.builds_views() %}
        {% call shelflife.attempt("let the owner of its views read them") %}
            {% do shelflife.serve_view_owners(shelflife.public_views()) %}
        {% endcall %}
    {% endif %}
    {# Last, so that each model is either being built or has its build on record. #}
    {% do shelflife.record_end() if shelflife.memory().leased_models %}
    {{ return("") }}
{% endmacro %}


{% macro record_attempts(attempts) %}
    {% call shelflife.attempt("record this run's builds") %}
        {% do shelflife.ensure_state() %} {% do shelflife.claim_home() %}
        {% set held = [] %}
        {% call shelflife.attempt("record what this run's builds read") %}
            {% do held.append(shelflife.record_holdings(attempts)) %}
        {% endcall %}
        {% do shelflife.record_builds(attempts) %}
        {% do shelflife.forget_starts() %}
        {% call shelflife.attempt("put its earlier builds aside") %} {% do shelflife.put_builds_aside() %} {% endcall %}

        {% call shelflife.attempt("write its views", shelflife.how_to_see_why()) %}
            {% if shelflife.builds_views() or shelflife.views_digest() not in (none, shelflife.outline().digest if held) %}
                {% do shelflife.write_own_views() %}
            {% endif %}
            {% if held[0] %} {% do shelflife.sweep_holdings() %} {% endif %}
        {% endcall %}
    {% endcall %}
    {% do shelflife.memory().attempts.update(attempts=attempts) %}
{% endmacro %}


{# A hook of its own, so that a failing check holds back none of the project's. #}
{% macro last_hook(results) %}
    {% if not execute or flags.WHICH not in ("build", "test") or not shelflife.wants_hooks() %}
        {{ return("") }}
    {% endif %}
    {% do shelflife.explain_failed_tests(results) %}
    {{ return(shelflife.enforce_folder_checks(shelflife.memory().attempts.get("attempts") or [])) }}
{% endmacro %}


{% macro how_to_see_why() %}
    {{ return("`dbt run-operation shelflife.write_own_views` shows why.") }}
{% endmacro %}


{# Whether the public views can be built on the internal ones as they are. The last hook renews them. #}
{% macro views_will_do() %}
    {% set selects = [] %}
    {% for name in shelflife.internal_views() %}
        {% do selects.append({"sql": "select * from " ~ shelflife.state_relation(name)}) %}
    {% endfor %}
    {{ return(
        shelflife.to_be_built()
        and shelflife.stored_format(shelflife.state_home()) == shelflife.format_version()
        and shelflife.views_digest() == shelflife.outline().digest
        and not shelflife.query_error(shelflife.trial_of(selects))
    ) }}
{% endmacro %}


{% macro write_own_views() %}
    {% do shelflife.ensure_state() %} {% do shelflife.claim_home() %}
    {% if "remark" not in shelflife.environment() %}
        {% do shelflife.write_live_views() %}
    {% endif %}
{% endmacro %}


{#
    Whether this run selected a model of the package.
    A retry did if the run that it finishes selected everything.
#}
{% macro builds_views() %}
    {% if flags.WHICH not in ("run", "build") %} {{ return(false) }} {% endif %}
    {% for id in selected_resources if id.startswith("model.shelflife.") %}
        {{ return(true) }}
    {% endfor %}

    {% set given = invocation_args_dict %}
    {% set is_narrowed = given.get("select") or given.get("exclude") or given.get("selector") %}
    {{ return(
        shelflife.is_retry() and not is_narrowed and "model.shelflife.freshness_status" in graph.nodes
    ) }}
{% endmacro %}
