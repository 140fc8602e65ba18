{#
    The ids of the assets and exposures whose folder checks this run's selection stands for.

    `selected_resources` holds only what dbt runs: no source, and under `dbt test` no model. So the
    selectors are read again here. Where they cannot be, the selection is inferred from what ran.
#}
{% macro named_for_folder_checks() %}
    {% set known = shelflife.memory().named_by_selection %}
    {% if not known %}
        {% set is_direct = (invocation_args_dict.get("indirect_selection") | string | lower).endswith("empty") %}
        {% set named = [] if is_direct and not shelflife.is_retry() or not shelflife.has_folder_checks() else shelflife.named_by_options() %}
        {% do known.update(ids=shelflife.inferred_selection() if named is none else named) %}
    {% endif %}
    {{ return(known.ids) }}
{% endmacro %}


{% macro has_folder_checks() %}
    {% for node in shelflife.outline().nodes.values() if "shelflife" in (node["config"]["meta"] or ()) %}
        {{ return(true) }}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}


{#
    Under `dbt test`, the assets that the selected tests are on. A retry on dbt v1 lists no nodes, so it
    takes what the job has built. One on v2 lists its nodes, but has lost the first run's selectors.
#}
{% macro inferred_selection() %}
    {% set nodes, ids = shelflife.outline().nodes, [] %}
    {% if shelflife.is_retry() and flags.WHICH == "test" %} {{ return(nodes | list) }} {% endif %}
    {% if shelflife.is_retry() %}
        {% do ids.extend(shelflife.query(
            "select distinct asset_id from (" ~ shelflife.stored("builds") ~ ") as builds"
            " where built_at is not null and job = " ~ shelflife.literal(shelflife.job())
        ) | map("first")) %}
        {% do ids.extend(shelflife.exposures_reading(ids)) %}
    {% endif %}
    {% set has_lost_selectors = (
        "retry" in (invocation_args_dict.get("invocation_command") or "").split() and not shelflife.option_words("select")
    ) %}
    {% do ids.extend(shelflife.exposures_being_built() if has_lost_selectors else []) %}
    {% for id in selected_resources if (flags.WHICH == "test" or has_lost_selectors) and id[:5] == "test." and id in graph.nodes %}
        {% set test = graph.nodes[id] %}
        {% do ids.extend([test["attached_node"]] if test.get("attached_node") else test["depends_on"]["nodes"]) %}
    {% endfor %}
    {{ return(ids | select("in", nodes) | unique(case_sensitive=true) | sort) }}
{% endmacro %}


{# The ids that --select names and --exclude does not, or none if that takes more than `named_by` can read. #}
{% macro named_by_options() %}
    {% set selectors, excluded, named = shelflife.option_words("select"), shelflife.option_words("exclude"), {} %}
    {% if not selectors %}
        {# Here it was --exclude or a YAML selector that kept the folder test out of the run. #}
        {{ return([] if excluded and not shelflife.is_retry() else none) }}
    {% endif %}

    {% for words, is_kept in ((selectors, true), (excluded, false)) %}
        {% for word in words %}
            {% set ids = shelflife.named_by(word) %}
            {% if ids is none %} {{ return(none) }} {% endif %}
            {% do named.update(dict.fromkeys(ids, is_kept)) %}
        {% endfor %}
    {% endfor %}
    {{ return(named.items() | selectattr(1) | map("first") | sort) }}
{% endmacro %}
