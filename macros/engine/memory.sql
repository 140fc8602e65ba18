{#
    What lasts for one dbt invocation. Macros have no variables in common, and `graph` is the one
    object that dbt's hooks and tests all share, so it is kept there. While dbt parses, nothing is kept.
#}
{% macro memory() %}
    {% if not execute %} {{ return(shelflife.blank_memory()) }} {% endif %}
    {% set key = "shelflife " ~ invocation_id %}
    {{ return(graph.get(key) or graph.setdefault(key, shelflife.blank_memory())) }}
{% endmacro %}


{# Every entry. Those that macros share name their writer. test_fences.py holds this list to what is used. #}
{% macro blank_memory() %}
    {# Messages from a hook to the tests and hooks after it, to which dbt passes no argument. #}
    {% set messages = {
        "attempts": "record_attempts: what this run built, for the last hook",
        "builds_recorded": "record_builds: the models of this run are built, and on record",
        "existing_models": "note_existing_models: which were there before the run",
        "leased_models": "take_lease: what this run has told other runs that it builds",
        "lock_timeouts": "query_error on PostgreSQL: a table stayed locked, so wait less",
        "passed_tests": "before_tests: the relation that each was judged on",
        "reading_inputs": "before_run: a lock on a table is worth a long wait now",
        "replaced_nodes": "replace_node: the originals, to be put back",
        "retry": "retry_last_hook: this run retries the last hook",
        "tested_checks": "test_checks: by test, for the last hook to explain",
        "var_scopes": "render_once: the source that each thread is rendering",
    } %}

    {# What the lineage has read or worked out, and what it would cost to do so again. #}
    {% set lineage = {
        "built_before_tests": "built_before_tests: a pass over the run's models for each test",
        "definitions": "recorded_definitions: a query of all the builds",
        "follows_lineage": "follows_lineage: a search of each incremental model's code",
        "high_water_marks": "high_water_marks: a query, on which a test and the last hook must agree",
        "ids_by_key": "ids_by_key: a pass over the project for each view that was rewired",
        "is_current_holding": "is_current_holding: a comparison with a view that the run then replaces",
        "latest_readings": "holdings_now: each input as any test last read it, a query for each test",
        "limit_rules": "limit_rules: a pass over all the checks for each test",
        "lineage_assets": "lineage_assets: several macro calls at each visit of a node",
        "lineage_parts": "with_lineage: the paths of every check, when a run writes the views twice",
        "named_by_jinja": "named_as_built: a search of compiled SQL. record_builds reads what it found",
        "named_tables": "named_tables: a search of a model's code",
        "positions": "asset_positions: three passes over the project",
        "reads_by_parent": "nodes_read: two macro calls for each edge",
        "recorded_readings": "holdings_now: as run_readings, for tests that go by recorded builds alone",
        "recorded_tables": "holdings_now: as run_tables, for the same tests",
        "run_readings": "read_inputs: the inputs before the first model, which cannot be read again later",
        "run_tables": "holdings_now: each table's holdings in `dbt build`, a walk to the sources for each test",
        "selectable": "is_selectable: a query for each name",
        "stored_holdings": "stored_holdings: a query, and the tables as they were when the run started",
        "to_be_built": "to_be_built: a pass over the selection, or in a retry a query",
    } %}

    {# Answers that one macro both writes and reads, so as not to work them out again. #}
    {% set answers = (
        "abilities bare_probes checks clock declarations dialect edges environment folder_declarations formats"
        " group_owners ids_by_selector later_format located metas_by_folder named_by_selection newest no_hooks"
        " outline project quoted_case sql_with_times table_prefix tightest_limit verdicts"
    ) %}

    {% set blank = {} %}
    {% for name in messages | list + lineage | list + answers.split() %}
        {% do blank.update({name: {} }) %}
    {% endfor %}
    {{ return(blank) }}
{% endmacro %}
