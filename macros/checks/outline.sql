{#
    The project as dbt parsed it: the nodes that data flows through, Shelflife's tests by the node
    that they test, the nodes that the user's tests compare (`tested_together`), the `foreign` models
    of other projects, and a digest that changes whenever a check or an edge could have.

    dbt serialises a node on each access, so this is the one scan of `graph`. It makes no check,
    which lets a run of one model pay for that model's checks alone.
#}
{% macro outline() %}
    {% set outline = shelflife.memory().outline %}
    {% if outline %} {{ return(outline) }} {% endif %}

    {% set nodes, tests, test_names, names = {}, {}, {}, {} %}
    {% set together, foreign = [], {} %}
    {% set may_be_elsewhere = shelflife.may_override_source() %}
    {% set facts = [shelflife.format_version(), shelflife.stored_settings(), shelflife.folder_declarations()] %}
    {% for some in (graph.sources, graph.nodes, graph.get("functions", {})) %}
        {% for id in some | sort(case_sensitive=true) %}
            {% set kind = id[:5] %}
            {% if kind == "test." %}
                {% set test = some[id] %}
                {% set config = test["config"] %}
                {# dbt only warns of a test whose model is misspelt, and may leave it in the graph. #}
                {% if config["enabled"] and test["depends_on"]["nodes"] and (
                    "shelflife_check" in (config["meta"] or ())
                    or "test_metadata" in test and test["test_metadata"]["namespace"] == "shelflife"
                ) %}
                    {% set tested = shelflife.tested_asset_id(test) %}
                    {% do tests.setdefault(tested, []).append(test) %}
                    {% do test_names.setdefault(test["name"], []).append(nodes.get(tested, {}).get("version")) %}
                    {% do facts.append(
                        (id, test["description"], config["severity"], config["where"], config["meta"])
                    ) %}
                {% elif config["enabled"] and test["depends_on"]["nodes"] | length > 1 %}
                    {% do together.append({"tested": test.get("attached_node"), "nodes": test["depends_on"]["nodes"]}) %}
                {% endif %}
            {% elif kind in ("model", "sourc", "seed.", "snaps", "funct") and id[:16] != "model.shelflife." %}
                {% set node = shelflife.where_dbt_reads(some[id]) if kind == "sourc" and may_be_elsewhere else some[id] %}
                {% do nodes.update({id: node}) %}
                {% do foreign.update({} if node["original_file_path"] else {id: true}) %}
                {% do names.update({} if kind == "sourc" else {node["name"]: true}) %}
                {% do facts.append((
                    id,
                    node["relation_name"],
                    node["config"]["meta"],
                    node["config"]["materialized"],
                    (node["config"]["group"], node["config"]["loaded_at_field"], node["config"]["tags"]),
                    node["unrendered_config"]["freshness"],
                    node["depends_on"]["nodes"] if kind not in ("sourc", "seed.") else none,
                    (node["freshness"], node["loaded_at_field"], node["loaded_at_query"]),
                )) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% set exposures = graph.exposures | sort(case_sensitive=true) %}
    {% for id in exposures %}
        {% do nodes.update({id: shelflife.exposure_node(graph.exposures[id], names)}) %}
        {% do facts.append(nodes[id]) %}
    {% endfor %}

    {% set passed_over = shelflife.passed_over(names) %}
    {% do facts.append(passed_over.freshness) %}
    {% for node, its_tests in passed_over.orphans if (
        its_tests or node.config.meta.get("shelflife") or node.unrendered_config.get("freshness")
    ) %}
        {% do nodes.update({node.unique_id: node}) %} {% do tests.update({node.unique_id: its_tests}) %}
        {# The views are written without those that only the runner finds. #}
        {% do facts.append((node, its_tests | map(attribute="unique_id") | list)) if shelflife.is_dbt_v1() %}
    {% endfor %}

    {% do outline.update(
        nodes=nodes,
        exposures=exposures,
        tests=tests,
        test_names=test_names,
        tested_together=together,
        foreign=foreign,
        freshness=passed_over.freshness,
        digest=local_md5(facts | string),
    ) %}
    {{ return(outline) }}
{% endmacro %}


{#
    A source at the place that source() gives it. A project may override that macro, and on dbt v2
    nothing else knows that a source is a file.
#}
{% macro where_dbt_reads(node) %}
    {% set found, metas = [], (node["config"]["meta"], node.get("meta"), node.get("source_meta")) %}
    {% set has_location = metas | select | selectattr("external_location") | list %}
    {% call shelflife.attempt("call source() for " ~ node["source_name"] ~ "." ~ node["name"], "It reads the declared table.") %}
        {# Where two packages declare one name, a hook's source() finds only the first. #}
        {% set declared = builtins.source(node["source_name"], node["name"]) %}
        {% set is_this_one = (declared.schema ~ "." ~ declared.identifier) | lower == (node["schema"] ~ "." ~ node["identifier"]) | lower %}
        {% do found.append(source(node["source_name"], node["name"])) if is_this_one or has_location %}
    {% endcall %}
    {% if not found or found[0] is string %}
        {# Under these options, text is a subquery that leaves rows out. #}
        {% set is_whole = found and not (flags.EMPTY or shelflife.time_options()["is_sample"]) %}
        {{ return(dict(node, relation_name=found[0] | trim) if is_whole else node) }}
    {% endif %}

    {% set read = found[0] %}
    {% set place = {"database": read.database or node["database"], "schema": read.schema, "identifier": read.identifier} %}
    {{ return(
        dict(node, relation_name=read | string) if has_location
        else node if place.values() | list == [node["database"], node["schema"], node["identifier"]]
        else dict(node, relation_name=read.include(database=true).render(), is_elsewhere=true, **place)
    ) }}
{% endmacro %}


{# The ids of the nodes that a node reads. #}
{% macro parents_of(node) %}
    {{ return(
        node.get("depends_on", {}).get("nodes", []) | select("in", shelflife.outline().nodes) | sort
    ) }}
{% endmacro %}


{# The same for every node, by id. #}
{% macro all_parents() %}
    {% set parents = {} %}
    {% for id, node in shelflife.outline().nodes.items() %}
        {% do parents.update({id: shelflife.parents_of(node)}) %}
    {% endfor %}
    {{ return(parents) }}
{% endmacro %}


{#
    What kind of thing a node is to its data: source, seed, table, view, ephemeral, dynamic_table or
    exposure. Only a table keeps what it read until dbt builds it again. A model of another project,
    as dbt Mesh and dbt-loom add them, has no file here, and is a source to this one.
#}
{% macro asset_kind(node) %}
    {% if not node["original_file_path"] %} {{ return("source") }} {% endif %}
    {% if node["config"]["materialized"] == "materialized_view" %}
        {{ return("view" if shelflife.abilities().refreshes_materialized_views else "table") }}
    {% endif %}
    {% set kinds = {
        "view": "view",
        "table_function": "view",
        "ephemeral": "ephemeral",
        "function": "ephemeral",
        "dynamic_table": "dynamic_table",
    } %}
    {{ return(
        node["resource_type"] if node["resource_type"] in ("source", "seed", "exposure")
        else kinds.get(node["config"]["materialized"], "table")
    ) }}
{% endmacro %}


{# Whether an asset is an installed package's. That may be another team's project, which their job builds. #}
{% macro is_packaged(id) %} {{ return(id.split(".")[1] != project_name) }} {% endmacro %}


{% macro asset_name(node) %}
    {{ return(
        node["source_name"] ~ "." ~ node["name"] if node["resource_type"] == "source"
        else node["name"] ~ ".v" ~ node["version"] if node.get("version") is not none
        else node["name"]
    ) }}
{% endmacro %}
