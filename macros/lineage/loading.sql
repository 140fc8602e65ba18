{#
    How a build changes a table that keeps rows from one build to the next. It is none for any
    other node, which can be built at any time and loses nothing by waiting.

    snapshot    keeps each version that it sees, or a copy under each day's date
    batches     a microbatch model, which loads the batches that it is told to
    increments  reads its own table to find where it left off
    window      does not read its own table, or also filters by the present, so it may load only recent rows
    append      neither reads its own table nor replaces rows, so every run adds its rows again

    This is read from the model's code and config. With no sign of the other kinds it is `append`, which
    is never rebuilt unasked. That goes for a custom materialization too, whose own code may do anything.
#}
{% macro loading_of(node) %}
    {% set config = node["config"] %}
    {% if node["resource_type"] == "snapshot" %} {{ return("snapshot") }}
    {% elif node["resource_type"] != "model" or config["materialized"] in shelflife.made_anew() %}
        {{ return(none) }}
    {% elif config.get("incremental_strategy") == "microbatch" %} {{ return("batches") }}
    {% elif config.get("full_refresh") %} {{ return(none) }}
    {% endif %}

    {% set code = shelflife.code_of(node) %}
    {% set reads_itself = shelflife.reads_itself(node, code) %}
    {{ return(
        "append" if not (reads_itself or shelflife.replaces_rows(config))
        else "snapshot" if shelflife.keys_rows_by_the_clock(code, config)
        else "increments" if reads_itself and not shelflife.goes_by_the_clock(node, code)
        else "window"
    ) }}
{% endmacro %}


{# The materializations that keep no row from one build to the next. #}
{% macro made_anew() %}
    {{ return("table view ephemeral seed materialized_view dynamic_table external table_function".split()) }}
{% endmacro %}


{# Whether a run replaces rows that it loads again. A hook that deletes only `where day < ...` does not: it prunes old ones. #}
{% macro replaces_rows(config) %}
    {% set strategy, hooks = config.get("incremental_strategy"), config.get("pre-hook") or config.get("pre_hook") %}
    {% set deletes = "(?is)\\b(?:delete|truncate)\\b.*?\\bthis\\b(?!\\W*where\\s+[\\w.\"]+\\s*<[^>])" %}
    {{ return(
        strategy == "insert_overwrite"
        or config.get("unique_key") and strategy != "append"
        or modules.re.search(deletes, hooks | string)
    ) }}
{% endmacro %}


{# Whether a model selects from its own table, or hands it to a macro that selects from a table. #}
{% macro reads_itself(node, code) %}
    {% set re = modules.re %}
    {% set names = (["this"] + re.findall("\\bset +(\\w+) *= *(?:\\w+[(])?this\\b(?![.])", code)) | join("|") %}
    {# `from {{ this }}` or `join {{ this.schema }}.{{ this.name }}`, and not `from {{ this.schema }}.rates` #}
    {% set own_table = "\\b(?:" ~ names ~ ")(?![\\w.])|\\bthis[.](?:name|table|identifier|render|include)\\b" %}
    {% set in_sql = "(?i)\\b(?:from|join)\\s+(?:[{][{][^}]*[}][}][.])*[{\"'~\\s-]+(?:dbt[.])?(?:" ~ own_table ~ ")" %}
    {% set in_python = "\\btable[(][^)]*\\bdbt[.]this\\b" %}
    {% if re.search(in_sql, code) or re.search(in_python, code) %} {{ return(true) }} {% endif %}

    {# `latest(this, "ts")` #}
    {% set takers = re.findall("(\\w+)[(](?:[^()]*[,=])?\\s*(?:" ~ names ~ ")\\s*[,)]", code) %}
    {% set any_table = "(?i)\\b(?:from|join)\\s+[{\"'~][{\"'~\\s-]+\\w+\\s*[-}~]" %}
    {% for pattern, callers in ((in_sql, code), (any_table, takers)) %}
        {% for text in shelflife.code_of_macros(node, callers) if re.search(pattern, text) %}
            {{ return(true) }}
        {% endfor %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}


{# A call for the present, such as `now()` or `{{ dbt_date.today() }}`, with any cast. #}
{% macro clock_pattern() %}
    {{ return(
        "\\b(?:(?:now|today|yesterday|utcnow|getdate|n_\\w+_ago|\\w*(?:current|statement|clock|transaction)_timestamp) *[(]"
        "|(?:current_(?:date|timestamp)|localtimestamp|sysdate|systimestamp|run_started_at)\\b)"
        "[-\\s()}'\"]*(?:::\\s*\\w+\\s*|as +(?:date|timestamp\\w*) *[)]\\s*)?"
    ) }}
{% endmacro %}


{# Whether the present decides which rows a model has. Filling a column, as in `now() as loaded_at`, does not count. #}
{% macro goes_by_the_clock(node, code) %}
    {% set re, clock = modules.re, "(?i)" ~ shelflife.clock_pattern() %}
    {% for text in [code] + shelflife.code_of_macros(node, code) %}
        {% if re.search(clock, re.sub(clock ~ "as +\\w+", "", text)) %}
            {{ return(true) }}
        {% endif %}
        {% for column in re.findall(clock ~ "as +(\\w+)", text) if shelflife.is_filtered_on(column, text) %}
            {{ return(true) }}
        {% endfor %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}


{# Whether rows are keyed by the present, as by `current_date as day` with `unique_key: day`. A day with no build then has no rows. #}
{% macro keys_rows_by_the_clock(code, config) %}
    {% set keys = modules.re.findall("\\w+", (config.get("unique_key"), config.get("partition_by")) | string | lower) %}
    {% for column in modules.re.findall("(?i)" ~ shelflife.clock_pattern() ~ "as +(\\w+)", code) %}
        {% set is_compared = modules.re.search("(?is)\\bwhere\\s+(?:\\w+[.])?" ~ column ~ "\\s*(?:>|not in)", code) %}
        {% if column | lower in keys or is_compared %} {{ return(true) }} {% endif %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}


{# Whether a filter names this column. The `max(loaded_at)` by which a model finds where it left off does not count. #}
{% macro is_filtered_on(column, code) %}
    {{ return(modules.re.search("(?is)\\b(?:where|on|qualify|having)\\b.*(?<!max[(])\\b" ~ column ~ "\\b", code)) }}
{% endmacro %}


{# A model's code, without its comments or its config(), whose hooks may name its table. #}
{% macro code_of(node) %}
    {% set code, re = node.get("raw_code") or "", modules.re %}
    {% set config_call = "(?s)[{][{]-?\\s*config\\s*[(].*?[)]\\s*-?[}][}](?![^\\n]*[\"'])" %}
    {{ return(
        re.sub("(?m)^\\s*#.*", "", code) if node.get("language") == "python"
        else re.sub(config_call, "", shelflife.without_comments(code))
    ) }}
{% endmacro %}


{% macro without_comments(code) %}
    {{ return(modules.re.sub("(?s)[{][#].*?[#][}]|/[*].*?[*]/|--[^\\n]*", " ", code)) }}
{% endmacro %}
