{#
    What the runner needs, beside the verdicts, to decide a rebuild. None if there is no model.

    `selectors` has the models whose bare name would select others too. `timeless` are the sources
    that opt out. Building one of `replaced` drops the views over it, `stored_views` included.
    `assumed` is that of the lineage plan.
#}
{% macro rebuild_plan(positions, checks, assumed, slots) %}
    {% set nodes, assets = shelflife.outline().nodes, shelflife.lineage_assets() %}
    {% set models, timeless, databases = [], [], {} %}
    {% for id, asset in positions.items() %}
        {% if asset["relation_key"] %}
            {% set place = shelflife.locate(assets[id]["relation"]) %}
            {% do databases.setdefault(place["database"], {}).update({place["schema"]: place}) %}
            {% do models.append(nodes[id]) %}
        {% elif asset["kind"] == "source" and not assets[id]["origins"] %}
            {% do timeless.append(id) %}
        {% endif %}
    {% endfor %}
    {% if not models %} {{ return(none) }} {% endif %}

    {% set listings = [] %}
    {% for database, schemas in databases.items() %}
        {% do listings.append(
            "select " ~ shelflife.catalog_key() ~ " as relation_key from " ~ shelflife.tables_in(database)
            ~ " as listed where " ~ shelflife.catalog_filter(schemas.values() | list)
        ) %}
    {% endfor %}
    {% set dropping = models if shelflife.abilities().rebuilds_drop_views else [] %}
    {% set limits, holdings = shelflife.limits_by_check(checks), shelflife.recorded_holdings(assumed) %}
    {{ return({
        "why_no_hooks": shelflife.why_no_hooks(),
        "selectors": shelflife.exact_selectors(models),
        "timeless": timeless,
        "packaged": models | rejectattr("package_name", "eq", project_name) | map(attribute="unique_id") | list,
        "replaced": dropping | selectattr("config.materialized", "eq", "table") | map(attribute="unique_id") | list,
        "stored_views": dropping | selectattr("config.materialized", "eq", "materialized_view") | map(attribute="unique_id") | list,
        "listings": listings,
        "records": shelflife.tidy(shelflife.build_records()),
        "loadings": shelflife.loadings(models),
        "clock_driven": shelflife.clock_driven(models),
        "tested_together": shelflife.outline().tested_together,
        "limits": limits,
        "holdings": shelflife.tidy(holdings),
        "deadlines": shelflife.tidy(shelflife.rebuild_deadlines(holdings, limits, slots)),
        "first_reads": shelflife.tidy(shelflife.first_reads()),
        "gaps": shelflife.tidy(shelflife.batch_gaps(slots.now)),
        "last_tick": "select max(observed_at) as observed_at from (" ~ shelflife.stored("latest") ~ ") as latest",
    }) }}
{% endmacro %}


{# By id. dbt takes a bare name for a package, a top folder, every version or a file too. #}
{% macro exact_selectors(models) %}
    {% set meanings, selectors = {"shelflife": 1}, {} %}
    {% for node in shelflife.outline().nodes.values() if node["resource_type"] not in ("source", "exposure") %}
        {% do meanings.update({node["name"]: meanings.get(node["name"], 0) + 1}) %}
        {% for folder in node["fqn"][:-1][:2] %} {% do meanings.update({folder: 2}) %} {% endfor %}
    {% endfor %}
    {% for node in models if meanings[node["name"]] > 1 or not shelflife.whole_match("\\w+", node["name"]) %}
        {% set file = node["original_file_path"].replace("\\", "/").split("/")[-1] %}
        {% do selectors.update({node["unique_id"]: (
            "fqn:" ~ shelflife.as_pattern(shelflife.asset_name(node)) ~ ",package:" ~ node["package_name"]
            ~ ",file:" ~ shelflife.as_pattern(file)
        )}) %}
    {% endfor %}
    {{ return(selectors) }}
{% endmacro %}


{# A name as a pattern that matches it, with nothing that dbt would take for an operator. #}
{% macro as_pattern(name) %}
    {% set bracketed = modules.re.sub("([\\[*?@])", "[\\1]", name) %}
    {# dbt v2 takes a + for an operator even between brackets. #}
    {{ return(modules.re.sub("[\\s,]", "?", bracketed).replace("+", "[!0-9a-zA-Z_]")) }}
{% endmacro %}


{# By id, how each table loads and at what pace, where it is no plain one. #}
{% macro loadings(models) %}
    {% set loadings = {} %}
    {% for node in models if node["config"]["materialized"] != "table" or (node["config"]["meta"] or {}).get("shelflife") %}
        {% set config, kind = node["config"], shelflife.loading_of(node) %}
        {% set loading = {"kind": kind, "every": shelflife.model_settings(node, [])["rebuild_every"]} %}
        {% if kind == "batches" %}
            {% do loading.update(batches={
                "size": config["batch_size"],
                "is_made_anew": config.get("full_refresh") == true,
                "lookback": config.get("lookback", 1),
                "begin": shelflife.micros_of(config["begin"]) // 1000000,
                "newest_event": (
                    "select " ~ shelflife.as_utc("max(" ~ config["event_time"] ~ ")") ~ " as newest from " ~ node["relation_name"]
                ),
            } if config.get("batch_size") and config.get("begin") and config.get("event_time") else none) %}
        {% endif %}
        {% do loadings.update({node["unique_id"]: loading} if kind or loading["every"] else {}) %}
    {% endfor %}
    {% for id in shelflife.fed_a_window(loadings) %}
        {% do loadings[id].update(is_fed_a_window=true) %}
    {% endfor %}
    {{ return(loadings) }}
{% endmacro %}


{#
    The ids of the models that have no source behind them and change with the present, as a calendar
    that ends at `current_date` does, and of those that are made from one.
#}
{% macro clock_driven(models) %}
    {% set nodes, assets, fed, driven = shelflife.outline().nodes, shelflife.lineage_assets(), {}, {} %}
    {% for id, parents in shelflife.ancestry(models | map(attribute="unique_id") | list).items() %}
        {% if assets[id]["kind"] == "source" or parents | select("in", fed) | list %}
            {% do fed.update({id: true}) %}
        {% elif parents | select("in", driven) | list or shelflife.goes_by_the_clock(nodes[id], shelflife.code_of(nodes[id])) %}
            {% do driven.update({id: true}) %}
        {% endif %}
    {% endfor %}
    {{ return(driven | list) }}
{% endmacro %}


{# Of the models that could otherwise wait, those whose rows pass a view or a plain table that goes by the clock. #}
{% macro fed_a_window(loadings) %}
    {% set nodes, waiting, fleeting, fed = shelflife.outline().nodes, [], {}, [] %}
    {% for id, loading in loadings.items() if loading["kind"] in ("increments", "batches") %}
        {% do waiting.append(id) %}
    {% endfor %}
    {% for id, parents in shelflife.ancestry(waiting).items() if id[:6] == "model." %}
        {% set is_fed = parents | select("in", fleeting) | list %}
        {% if loadings.get(id, {}).get("kind") %} {% do fed.append(id) if is_fed %}
        {% elif is_fed or shelflife.filters_by_the_clock(shelflife.code_of(nodes[id])) %}
            {% do fleeting.update({id: true}) %}
        {% endif %}
    {% endfor %}
    {{ return(fed) }}
{% endmacro %}


{# Whether it leaves out old rows, as `where ts > now() - interval '3 hours'` does. #}
{% macro filters_by_the_clock(code) %}
    {% set after = "(?i)\\b(?:where|and)\\b[^\\n]*(?:[^<]>|between|[^<>!]=)[^\\n]*" %}
    {{ return(modules.re.search(after ~ shelflife.clock_pattern(), code)) }}
{% endmacro %}
