{#
    The body of every generic test. While dbt parses, it leaves the declaration in the test's meta. A
    mistake in it stops `dbt parse`. In any other command it makes this one check an error.
#}
{% macro generic_test(test, tested, arguments) %}
    {# Called by key: dbt would otherwise load all the macros behind it for each test that it parses. #}
    {% if execute %} {{ return(shelflife["test_check"](tested)) }} {% endif %}

    {# Early releases of dbt 1.10 pass `arguments:` on as it stands. #}
    {% do arguments.update(arguments.pop("arguments", {})) %}
    {% set declared = shelflife.declaration(test, arguments) %}
    {% set own_config = modules.re.sub('"(?:\\\\.|[^"\\\\])*"', '""', model.raw_code) %}
    {% set threshold = modules.re.search("[(,](error_if|warn_if|fail_calc|limit(?==0))=", own_config) %}
    {% if threshold %}
        {% set declared = shelflife.refused(
            declared,
            threshold.group(1) ~ " could turn a failure into a pass."
            " Remove it, and use `warn_after: 24 hours` or `severity: warn`",
        ) %}
    {% endif %}
    {% if "refusal" in declared and flags.WHICH == "parse" %}
        {% do shelflife.refuse(
            "test " ~ model.name ~ " (shelflife." ~ test ~ (" in " ~ model.original_file_path if model.original_file_path) ~ ")",
            declared.refusal ~ ".",
        ) %}
    {% endif %}
    {% if not modules.re.match("shelflife_(source_)?" ~ test ~ "_", model.name) %}
        {% do declared.update(name=model.name) %}
    {% endif %}
    {% do config(dict(shelflife.test_config(), meta={"shelflife_check": declared})) %}
    {{ return("") }}
{% endmacro %}


{# The SQL of one generic test. #}
{% macro test_check(tested) %}
    {% set relation = shelflife.tested_relation(tested) %}
    {% if shelflife.memory().passed_tests.get(model.unique_id) == relation and not (should_store_failures() or shelflife.overridden_threshold()) %}
        {{ return(shelflife.no_outcomes("it passed when this run judged its checks together")) }}
    {% endif %}

    {% set check = shelflife.check_from_test(model, shelflife.tested_asset(model)) %}
    {% do check.update(relation=relation) if not (shelflife.goes_by_builds(check) or check.get("refusal")) %}
    {{ return(shelflife.test_checks([check])) }}
{% endmacro %}


{# The relation that dbt resolved for the running test. Under --defer it is the other environment's. #}
{% macro tested_relation(tested) %}
    {# dbt resolves a package's test to the project's own model, if that has the same name. #}
    {% if model.get("attached_node") and model.attached_node not in model.depends_on.nodes %}
        {{ return(shelflife.tested_asset(model).relation_name) }}
    {% endif %}

    {# With `where`, dbt passes a subquery. #}
    {% if tested is string %}
        {% set asset = shelflife.tested_asset(model) %}
        {% if asset.resource_type == "source" %}
            {{ return(shelflife.outline().nodes[asset.unique_id]["relation_name"]) }}
        {% endif %}
        {% set tested = builtins.ref(asset.package_name, asset.name, version=asset.get("version")) %}
    {% endif %}
    {# Some projects override ref() to leave the database out. #}
    {{ return(tested.include(database=true).render()) }}
{% endmacro %}


{% macro tested_asset(test) %}
    {% set id = shelflife.tested_asset_id(test) %}
    {{ return((graph.sources if id.startswith("source.") else graph.nodes)[id]) }}
{% endmacro %}


{% macro goes_by_builds(check) %}
    {{ return(check.clock in ("build", "lineage") and "refusal" not in check) }}
{% endmacro %}


{# The probes and problems of a test's checks. `is_recorded` says that this run's builds are already stored. #}
{% macro test_probes(checks, is_recorded, assume_columns=false) %}
    {% set built, others = [], [] %}
    {% for check in checks %}
        {% do (built if shelflife.goes_by_builds(check) else others).append(check) %}
    {% endfor %}
    {% set measured = shelflife.probes(others, assume_columns) %}
    {% do measured.probes.extend(shelflife.built_probes(built, is_recorded) if built else []) %}
    {{ return(measured) }}
{% endmacro %}


{# The rows that make dbt warn or fail. #}
{% macro test_checks(checks, is_recorded=false) %}
    {% set mode = "off" if flags.EMPTY else shelflife.enforcement() %}
    {% set is_running = flags.WHICH in ("test", "build") %}
    {% if not is_running and flags.INTROSPECT is false %}
        {{ return(shelflife.no_outcomes("compiled without a warehouse")) }}
    {% endif %}

    {# Following the lineage reads every input, which only a test that is enforced has any use for. #}
    {% if not is_running or mode == "off" %}
        {% set checks = checks | selectattr("refusal", "defined") | list + checks | rejectattr("refusal", "defined") | rejectattr("clock", "eq", "lineage") | list %}
        {% if not checks %}
            {{ return(shelflife.no_outcomes("the lineage is followed when the test is enforced")) }}
        {% endif %}
    {% endif %}

    {% set drafts = checks | selectattr("draft") | map(attribute="check_id") | list %}
    {# Trying a draft or an input may raise, which would undo dbt's `set role` on PostgreSQL. So commit that first. #}
    {% if is_running and shelflife.abilities().then_commit and (drafts or checks | selectattr("clock", "eq", "lineage") | list) %}
        {% do shelflife.write_and_commit("select 1") %}
    {% endif %}
    {% set checks = shelflife.with_drafts_tried(checks) if drafts and is_running and mode != "off" else checks %}
    {# A running generic test can raise the warehouse's own error, so it skips the survey of columns. #}
    {% set measured = (
        shelflife.test_probes(checks, false, assume_columns=is_running or shelflife.clocks()[checks[0].clock].reads != "rows")
        if "test_metadata" in model
        else shelflife.test_probes(checks, is_recorded)
    ) %}
    {% set complaints = [] %}
    {% for check in checks if (
        is_running
        and check.check_id in measured.problems
        and not check.get("draft")
        and (mode == "fail" or shelflife.clocks()[check.clock].reads == "rows" or check.get("refusal"))
    ) %}
        {% do complaints.append(check.asset_name ~ ": " ~ measured.problems[check.check_id][1]) %}
    {% endfor %}
    {% if complaints %}
        {% do shelflife.refuse("cannot measure", complaints | join("\n")) %}
    {% endif %}
    {% if mode == "off" %}
        {{ return(shelflife.no_outcomes("freshness is not enforced in this run")) }}
    {% endif %}
    {% set overridden = is_running and shelflife.overridden_threshold() %}
    {% if overridden %}
        {% do shelflife.refuse("test " ~ model.name, overridden) if drafts | length < checks | length %}
        {% do log("Shelflife did not judge the drafts of " ~ model.name ~ ": " ~ overridden, info=true) %}
        {{ return(shelflife.no_outcomes("its thresholds are overridden")) }}
    {% endif %}
    {% do shelflife.memory().tested_checks.setdefault(model.unique_id, []).extend(checks) if is_running %}

    {# dbt shows a running test's count, and none of its rows unless it stores them. #}
    {% set explained = not is_running or should_store_failures() %}
    {% set literals = [] %}
    {% for id in drafts %} {% do literals.append(shelflife.literal(id)) %} {% endfor %}
    {% set only_warns = "status = 'warn'" ~ (" or check_id in (" ~ literals | join(", ") ~ ")" if drafts else "") %}
    {% set sql %}
    select
        {{ "'warn'" if mode == "warn" else "case when " ~ only_warns ~ " then 'warn' else 'fail' end" }}
        as outcome,
        check_id,
        group_key,
        status,
        reason,
        {{ "message," if explained }}
        last_updated_at,
        staleness_seconds,
        max_staleness_seconds
    from ({{ shelflife.judged(checks, measured.probes, shelflife.now(), explained=explained) }}) as verdicts
    {# dbt State reuses a result if the SQL is unchanged, ignoring comments. So the SQL names this run. #}
    where status != 'pass' {{ "and check_id != " ~ shelflife.literal("run " ~ invocation_id) if is_running }}
    {{ "order by outcome" if config.get("limit") }}
    {% endset %}
    {{ return(shelflife.tidy(sql)) }}
{% endmacro %}


{# The same checks, but a draft whose query would raise is refused, so that it gives a row instead. #}
{% macro with_drafts_tried(checks) %}
    {% set tried, errors, found = [], {}, [] %}
    {% for check in checks if check.get("draft") and not shelflife.goes_by_builds(check) %}
        {% do tried.append(dict(check)) %}
    {% endfor %}
    {% for id, _, _, status, message in (shelflife.findings_on(tried) if tried else []) %}
        {% do errors.update({id: message} if status == "error" else {}) %}
    {% endfor %}
    {% for check in checks %}
        {% set error = errors.get(check.check_id) %}
        {% do found.append(dict(check, refusal=error.rstrip(".").replace("Cannot be measured: ", "")) if error else check) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# A test's SQL that finds nothing, and says why in a comment. #}
{% macro no_outcomes(why) %}
    {{ return("-- " ~ why ~ "\nselect " ~ shelflife.padded({"outcome": "varchar"}, []) ~ " from (select 1 as id) as no_rows where false") }}
{% endmacro %}
