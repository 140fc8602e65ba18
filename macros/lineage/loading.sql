{#
    How a build changes a table that keeps rows from one build to the next. It is none for any
    other node, which can be built at any time and loses nothing by waiting.

    snapshot    keeps each version that it sees
    batches     a microbatch model, which loads the batches that it is told to
    increments  reads its own table to find where it left off
    window      does not, or goes by the clock as well, so it may load only recent rows
    append      the same, and it replaces no row, so every run adds its rows again
#}
{% macro loading_of(node) %}
    {% set config, re = node["config"], modules.re %}
    {% set made_anew = (
        "table", "view", "ephemeral", "seed", "materialized_view", "dynamic_table", "external",
        "table_function", "function", "exposure",
    ) %}
    {% if node["resource_type"] == "snapshot" %} {{ return("snapshot") }}
    {% elif node["resource_type"] != "model" or config["materialized"] in made_anew %}
        {{ return(none) }}
    {% elif config.get("incremental_strategy") == "microbatch" %} {{ return("batches") }}
    {% elif config["materialized"] != "incremental" %} {{ return("window") }}
    {% endif %}

    {% set code = shelflife.without_comments(node.get("raw_code") or "") %}
    {% if shelflife.reads_itself(node, code) %}
        {% set clock = "(?is)\\bwhere\\b.*\\b(?:now *[(]|today *[(]|current_(?:date|timestamp)|getdate|sysdate|run_started_at)" %}
        {{ return("window" if re.search(clock, code) else "increments") }}
    {% endif %}

    {% set strategy, hooks = config.get("incremental_strategy"), config.get("pre-hook") or config.get("pre_hook") %}
    {% set replaces = (
        strategy == "insert_overwrite"
        or config.get("unique_key") and strategy != "append"
        or re.search("(?is)\\b(?:delete|truncate)\\b.*\\bthis\\b", hooks | string)
    ) %}
    {{ return("window" if replaces else "append") }}
{% endmacro %}


{# Whether a model's code selects from its own table, or hands it to a macro. dbt v1 shows the macros' code too. #}
{% macro reads_itself(node, code) %}
    {% set re, manifest = modules.re, shelflife.manifest() %}
    {% set selects = "(?i)\\b(?:from|join)\\s+(?:[{][{]-?|[{]|[\"']\\s*~)\\s*(?:dbt[.])?this\\b" %}
    {% set hands_on = "(?:\\w[(](?:[^}]*[,=])?|\\bset +\\w+ *=)\\s*this\\s*(?:[,)]|-?%)" %}
    {% set harmless = "\\b(?:log|print|load_relation|load_cached_relation|get_columns_in_relation|get_relation|star)[(][^)]*" %}
    {% set body = re.sub(harmless, "", re.sub("(?s)[{][{]-?\\s*config\\s*[(].*?[)]\\s*-?[}][}](?![^\\n]*[\"'])", "", code)) %}
    {% if re.search(selects, body) or re.search(hands_on, body) %} {{ return(true) }} {% endif %}

    {% set called = [] %}
    {% for id in (node["depends_on"]["macros"] if manifest else []) if id.split(".")[-1] in body %}
        {% do called.append(id) %}
    {% endfor %}
    {% for id in called if id in manifest.macros and not id.startswith("macro.dbt.") %}
        {% set macro = manifest.macros[id] %}
        {% if re.search(selects, shelflife.without_comments(macro.macro_sql)) %}
            {{ return(true) }}
        {% endif %}
        {% do called.extend(macro.depends_on.macros | reject("in", called) | list) %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}


{% macro without_comments(code) %}
    {{ return(modules.re.sub("(?s)[{][#].*?[#][}]|/[*].*?[*]/|--[^\\n]*", " ", code)) }}
{% endmacro %}
