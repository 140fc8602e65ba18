{#
    How a build changes a table that keeps rows from one build to the next. It is none for any
    other node, which can be built at any time and loses nothing by waiting.

    snapshot    keeps each version that it sees, or a copy under each day's date
    batches     a microbatch model, which loads the batches that it is told to
    increments  reads its own table to find where it left off
    window      does not, or goes by the clock as well, so it may load only recent rows
    append      does not, and it replaces no row, so every run adds its rows again

    This is read from the code, and a doubt goes to the kind that can lose or double no row.
#}
{% macro loading_of(node) %}
    {% set config = node["config"] %}
    {% set made_anew = (
        "table", "view", "ephemeral", "seed", "materialized_view", "dynamic_table", "external",
        "table_function", "function", "exposure",
    ) %}
    {% if node["resource_type"] == "snapshot" %} {{ return("snapshot") }}
    {% elif node["resource_type"] != "model" or config["materialized"] in made_anew %}
        {{ return(none) }}
    {% elif config.get("incremental_strategy") == "microbatch" %} {{ return("batches") }}
    {% elif config["materialized"] != "incremental" %} {{ return("window") }}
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


{# A hook that deletes only what is `where day < ...` keeps a table short, and replaces nothing. #}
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


{# Whether the present does more than fill a column, as it does in `now() as loaded_at`. #}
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


{# As `current_date as day` does with `unique_key: day`. A day with no build then has no rows. #}
{% macro keys_rows_by_the_clock(code, config) %}
    {% set keys = modules.re.findall("\\w+", (config.get("unique_key"), config.get("partition_by")) | string | lower) %}
    {% for column in modules.re.findall("(?i)" ~ shelflife.clock_pattern() ~ "as +(\\w+)", code) %}
        {% set is_compared = modules.re.search("(?is)\\bwhere\\s+(?:\\w+[.])?" ~ column ~ "\\s*(?:>|not in)", code) %}
        {% if column | lower in keys or is_compared %} {{ return(true) }} {% endif %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}


{# Not the `max(loaded_at)` by which a model finds where it left off. #}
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
