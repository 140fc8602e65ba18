{#
    What a probe must know of the table under each check: {check, rows, value, type}, and for dlt
    {dataset, has_load_id}. A check whose table cannot be read goes to `survey.problems` instead.
#}
{% macro survey_tables(checks, survey, assume_columns) %}
    {% set tables, places = [], [] %}
    {% for check in checks %}
        {% set table = shelflife.checked_rows(check) %}
        {% if check.clock == "dlt" or not assume_columns %}
            {% do table.update(place=shelflife.locate(check.relation)) %}
            {% do places.append(table.place) %}
        {% endif %}
        {% for relation in (shelflife.dlt_records(table.place).values() if check.clock == "dlt" else []) %}
            {% do places.append(shelflife.locate(relation)) %}
        {% endfor %}
        {% do tables.append(table) %}
    {% endfor %}

    {% set catalog = shelflife.catalog(places) if places else {} %}
    {% set present = [] %}
    {% for table in tables %}
        {% set problem = none %}
        {% if table.fault %} {% set problem = ("query_failed", table.fault) %}
        {% elif table.must_be_listed and "place" in table and table.place.key not in catalog %}
            {% set problem = (
                "missing_relation",
                table.check.relation ~ " does not exist, or this role cannot see it",
            ) %}
            {% do survey.absent.append(table.place) %}
        {% elif table.check.clock == "dlt" %}
            {% set problem = shelflife.survey_dlt(table, catalog, survey) %}
        {% endif %}
        {% do survey.problems.update({table.check.check_id: problem}) if problem else present.append(table) %}
    {% endfor %}

    {% do shelflife.learn_types(present, survey, assume_columns) %}
    {% for table in tables if table.check.check_id in survey.problems %}
        {% set reason, detail = survey.problems[table.check.check_id] %}
        {% set note = shelflife.plugin_note(table.check) %}
        {% do survey.problems.update({table.check.check_id: (reason, detail ~ " (" ~ note ~ ")")} if note else {}) %}
    {% endfor %}
    {{ return(present | selectattr("type", "defined") | list) }}
{% endmacro %}


{# The rows and the value that a check is about. A line break after the user's SQL ends any comment in it. #}
{% macro checked_rows(check) %}
    {% set value, origin, filter = check.get("column_name"), check.relation, none %}
    {% set value = value ~ "\n" if value and "--" in value else value %}
    {% if check.get("loaded_at_query") %}
        {% set query, fault = shelflife.render_for_source(check.loaded_at_query, check.asset_id) %}
        {% if fault %} {{ return({"check": check, "fault": fault}) }} {% endif %}
        {% set value, origin = "loaded_at", "(" ~ shelflife.without_semicolon(query) ~ "\n) as loaded_at_query(loaded_at)" %}
    {% elif check.where %} {% set filter = "(" ~ check.where ~ "\n)" %}
    {% endif %}

    {# A query, or a dbt-duckdb source that is a file or a function call, is in no catalog. #}
    {% set must_be_listed = shelflife.is_named(origin) %}
    {% if check.clock == "dlt" and not must_be_listed %}
        {{ return({
            "check": check,
            "fault": (
                "dlt_fresh needs a table with dlt's _dlt_loads in the same schema, and this is a file:"
                " use shelflife.fresh with a column_name"
            ),
        }) }}
    {% endif %}
    {% set rows = origin ~ (" where " ~ filter if filter else "") %}
    {{ return({
        "check": check,
        "value": value,
        "source": origin,
        "filter": filter,
        "rows": rows,
        "must_be_listed": must_be_listed,
    }) }}
{% endmacro %}


{% macro without_semicolon(query) %}
    {{ return(modules.re.sub(";\\s*(--[^\\n']*\\s*)*$", "", query)) }}
{% endmacro %}


{# Ask the warehouse for the type of each table's value. One that it rejects becomes a problem. #}
{% macro learn_types(tables, survey, assume_columns) %}
    {% set faults = [] %}
    {% call(some) shelflife.in_halves(tables, 250, faults) %}
        {% set question = shelflife.type_question(some) %}
        {% set error = none if assume_columns else shelflife.query_error(question) %}
        {% for name, type in ({} if error else shelflife.column_types(question)).items() %}
            {% do some[name.split(".")[0][6:] | int].update(type=type) %}
        {% endfor %}
        {{ error or "" }}
    {% endcall %}
    {% for table, error in faults %}
        {% do survey.problems.update({
            table.check.check_id: ("query_failed", shelflife.missing_column(table.check) or error)
        }) %}
        {% do survey.tripwires.append(shelflife.trial_of([{"sql": shelflife.type_question([table])}])) %}
    {% endfor %}
{% endmacro %}


{% macro type_question(tables) %}
    {% set questions = [] %}
    {% for table in tables %}
        {% set conditions = ["false"] + ([table.filter] if table.filter else []) %}
        {% do conditions.extend(
            [shelflife.group_key(table.check) ~ " = ''"] if table.check.get("group_by") else []
        ) %}
        {% do questions.append(
            "(select max(" ~ (table.value or "_dlt_load_id") ~ ") from " ~ table.source
            ~ " where " ~ conditions | join(" and ") ~ ") as value_" ~ loop.index0
        ) %}
    {% endfor %}
    {{ return("select " ~ questions | join(",\n")) }}
{% endmacro %}


{# What to tell someone who misspelt the check's column, or none if the fault lies elsewhere. #}
{% macro missing_column(check) %}
    {% set name, quote = check.get("column_name", ""), shelflife.abilities().quote %}
    {% set everything = "select * from " ~ check.relation ~ " limit 0" %}
    {% if not shelflife.whole_match("\\w+|{0}[^{0}]+{0}".format(quote), name) or shelflife.query_error(everything) %}
        {{ return(none) }}
    {% endif %}

    {% set times = [] %}
    {% for column, type in shelflife.column_types(everything).items() %}
        {% if column | lower == name.strip(quote) | lower %} {{ return(none) }} {% endif %}
        {% do times.extend(["`" ~ column ~ "`"] if shelflife.kind_of(type) in ("zoned", "naive", "date") else []) %}
    {% endfor %}
    {{ return(
        check.asset_name ~ " has no column `" ~ name ~ "`"
        ~ ("; its timestamp columns are " ~ times | join(", ") if times else "")
    ) }}
{% endmacro %}
