{#
    What the user typed and dbt left out of `graph`. dbt v1 keeps it in its manifest. Without one,
    these macros find only what the runner hands them.

    The YAML entries of models, seeds and snapshots that dbt passes over: those that name no node,
    as `orphans`, each with its tests, and a `freshness:` outside `config:`, by package and name.
#}
{% macro passed_over(names) %}
    {% set manifest = shelflife.manifest() %}
    {% set found = {"orphans": [] if manifest else shelflife.orphans_from_runner(), "freshness": {} } %}
    {% for file in (manifest.files.values() | selectattr("dfy") if manifest else []) %}
        {% for kind, entries in file.dfy.items() if kind in ("models", "seeds", "snapshots") %}
            {% for entry in entries or [] if "freshness" in entry or entry["name"] not in names %}
                {% if entry.name in names %}
                    {% do found.freshness.update({(file.project_name, entry.name): entry}) %}
                    {% elif "model.shelflife." ~ entry.name not in graph.nodes and "{" not in entry.name
                    and not manifest.disabled_lookup.find(entry.name, none) %}
                    {% do found.orphans.append((
                        shelflife.stand_in(kind[:-1], entry, file.project_name, file.path.original_file_path),
                        shelflife.parsed_tests(file, kind, entry),
                    )) %}
                {% endif %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# The Shelflife tests that dbt parsed from an entry that names no node. #}
{% macro parsed_tests(file, kind, entry) %}
    {% set manifest, tests = shelflife.manifest(), [] %}
    {% for id in file.data_tests.get(kind, {}).get(entry.name, []) | sort %}
        {% set test = manifest.nodes.get(id) or manifest.disabled.get(id, [none])[0] %}
        {% if test and "shelflife_check" in test.config.meta and test.unrendered_config.get("enabled") is not false %}
            {% do tests.append(test.to_dict(omit_none=false)) %}
        {% endif %}
    {% endfor %}
    {{ return(tests) }}
{% endmacro %}


{# Each `meta.shelflife` in a dbt_project.yml, by kind of node and folder. The root project's come last. #}
{% macro folder_declarations() %}
    {% set known = shelflife.memory().folder_declarations %}
    {% if "all" not in known %}
        {% do known.update(all={}) %}
        {% set projects = adapter.config.load_dependencies().values() if shelflife.manifest() else [] %}
        {% for project in projects | rejectattr("project_name", "eq", project_name) | list
            + projects | selectattr("project_name", "eq", project_name) | list %}
            {% for kind in ("model", "seed", "snapshot", "source", "exposure") %}
                {% do shelflife.find_declarations(project[kind ~ "s"], [kind], known.all) %}
            {% endfor %}
        {% endfor %}
    {% endif %}
    {{ return(known.all) }}
{% endmacro %}


{% macro find_declarations(tree, path, found) %}
    {% for key, value in tree.items() if value is mapping %}
        {% if key in ("+meta", "meta") and value.get("shelflife") is mapping %}
            {% do found.update({path | join("/"): value.shelflife}) %}
        {% elif not (key | string).startswith("+") %}
            {% do shelflife.find_declarations(value, path + [key], found) %}
        {% endif %}
    {% endfor %}
{% endmacro %}


{# Whether dbt wrote the time of its parse into this SQL, from Jinja in one of these files. #}
{% macro has_frozen_time(sql, file_ids) %}
    {% set manifest, known, re = shelflife.manifest(), shelflife.memory().sql_with_times, modules.re %}
    {% for id in file_ids + ["dbt_project.yml"] if manifest and (id in manifest.files or id == "dbt_project.yml") %}
        {% if id not in known %}
            {% set tree = manifest.files[id].dfy if id in manifest.files else adapter.config.unrendered.project_dict %}
            {% do known.update({id: shelflife.sql_texts(tree) if shelflife.tells_time(tree | string) else []}) %}
        {% endif %}
        {% for text in known[id] if sql not in known[id] and shelflife.tells_time(text) %}
            {% set words = [] %}
            {% for plain in re.split("(?s)[{].*[}]", text) %}
                {% do words.append(re.escape(plain | trim)) %}
            {% endfor %}
            {% if shelflife.whole_match(words | join("(?s:.*)"), sql | trim) %}
                {{ return(true) }}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}


{% macro tells_time(jinja) %}
    {{ return(modules.re.search("run_started_at|modules[.]datetime", jinja) is not none and "{" in jinja) }}
{% endmacro %}


{# Every filter and column in a tree of YAML. #}
{% macro sql_texts(tree) %}
    {% set texts = [] %}
    {% for key, value in (tree.items() if tree is mapping else zip(tree, tree)) %}
        {% if value is string %}
            {% set is_sql = key in ("where", "+where", "filter", "column_name", "loaded_at_field", "+loaded_at_field") %}
            {% do texts.extend([value] if is_sql else []) %}
        {% elif value is iterable %} {% do texts.extend(shelflife.sql_texts(value)) %}
        {% endif %}
    {% endfor %}
    {{ return(texts) }}
{% endmacro %}


{# The values of the variables that the project read, and that are named like secrets. The longest come first. #}
{% macro secret_values() %}
    {% set manifest, values = shelflife.manifest(), [] %}
    {% set config = adapter.config if manifest else none %}
    {% for read in ([manifest.env_vars, config.project_env_vars, config.profile_env_vars] if manifest else []) %}
        {% for name, value in read.items() if value | length > 3
            and modules.re.search("(?i)pass|pwd|secret|token|credential|key", name) %}
            {% do values.append((value | length, value)) %}
        {% endfor %}
    {% endfor %}
    {# For a `dbt:` action, the runner adds those that it knows. #}
    {% for number in range(env_var("SHELFLIFE_SECRETS", "0") | int) %}
        {% set value = env_var("SHELFLIFE_SECRET_" ~ number) %}
        {% do values.append((value | length, value)) %}
    {% endfor %}
    {{ return(values | sort(reverse=true) | map("last") | list) }}
{% endmacro %}


{# The names of the assets whose Shelflife test is disabled, which only dbt v1 shows. #}
{% macro with_disabled_tests() %}
    {% set manifest, names = shelflife.manifest(), [] %}
    {% for nodes in (manifest.disabled.values() if manifest else []) %}
        {% for node in nodes if node.test_metadata and node.test_metadata.namespace == "shelflife" %}
            {% do names.extend(node.sources | map("join", ".")) %}
            {% do names.extend(node.refs | map(attribute="name")) %}
        {% endfor %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}
