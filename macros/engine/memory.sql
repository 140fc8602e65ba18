{#
    What lasts for one dbt invocation. Macros have no variables in common, and `graph` is the one
    object that dbt's hooks and tests all share, so it is kept there. While dbt parses, nothing is kept.
#}
{% macro memory() %}
    {% if not execute %} {{ return(shelflife.blank_memory()) }} {% endif %}
    {% set key = "shelflife " ~ invocation_id %}
    {{ return(graph.get(key) or graph.setdefault(key, shelflife.blank_memory())) }}
{% endmacro %}


{# Every entry, with the macro that writes it. test_fences.py holds this list to what is used. #}
{% macro blank_memory() %}
    {# Messages from a hook to the tests and hooks after it, to which dbt passes no argument. #}
    {% set messages = {
        "attempts": "record_attempts: what this run built, for the last hook",
        "builds_recorded": "record_builds: the models of this run are built, and on record",
        "existing_models": "note_existing_models: which were there before the run",
        "leased_models": "record_start: what this run has told other runs that it builds",
        "lock_timeouts": "query_error on PostgreSQL: a table stayed locked, so wait less",
        "passed_tests": "before_tests: the relation that each was judged on",
        "reading_inputs": "before_run: a lock on a table is worth a long wait now",
        "replaced_nodes": "replace_node: the originals, to be put back",
        "retry": "retry_last_hook: this run retries the last hook",
        "tested_checks": "test_checks: by test, for the last hook to explain",
        "var_scopes": "render_once: the source that each thread is rendering",
    } %}

    {# What the lineage has worked out so far. #}
    {% set lineage = (
        "all_rules code_alone current_holdings follows_lineage forms ids_by_key lineage_parts marks"
        " named_by_jinja named_tables places present_readings readings reads_by_parent recorded_readings"
        " recorded_tables records rules selectable steps tables to_be_built"
    ) %}

    {# Answers that one macro keeps so as not to work them out again. #}
    {% set answers = (
        "abilities bare_probes checks clock declarations edges environment folder_declarations formats"
        " group_owners ids_by_selector later_format located metas_by_folder named_by_selection newest no_hooks"
        " outline project quoted_case sql_with_times table_prefix tightest_limit verdicts vouched_for"
    ) %}

    {% set blank = {} %}
    {% for name in messages | list + lineage.split() + answers.split() %}
        {% do blank.update({name: {} }) %}
    {% endfor %}
    {{ return(blank) }}
{% endmacro %}
