{#
    A project can send every target's views to one schema. The environment whose models they judge
    claims it in the ledger, and any other keeps its history in its own schema.

    Returns the `home` of this target's history, and where they apply the `claim` that a run should
    store, a `remark` for a guest, the `next_home` of a history that has yet to follow its views,
    and a `tripwire` for a change of owner or of home.
#}
{% macro environment() %}
    {% set known = shelflife.memory().environment %}
    {% if known %} {{ return(known) }} {% endif %}

    {% set found = shelflife.find_environment() %}
    {% set former = shelflife.former_home(found["home"]) %}
    {% do known.update(found if not former else dict(
        found,
        home=former,
        next_home=found["home"],
        tripwire="select 1 from " ~ shelflife.state_relation("ledger", found["home"]),
    )) %}
    {{ return(known) }}
{% endmacro %}


{% macro find_environment() %}
    {% set shared, own = shelflife.views_home(), api.Relation.create(target.database, target.schema) %}
    {% set mine = {"target": target.name, "schema": shelflife.schema_key(target)} %}
    {% if (shelflife.schema_key(shared) ~ "_").startswith(mine.schema ~ "_") %}
        {% set is_custom = graph.nodes.get("model.shelflife.freshness_status", {}).get("config", {}).get("schema") %}
        {{ return({"home": shared, "claim": tojson(mine)} if is_custom else {"home": shared}) }}
    {% endif %}
    {{ return(shelflife.settle_claim(shared, own, mine)) }}
{% endmacro %}


{# The same where the views are outside this target's schemas, so that another may have claimed them. #}
{% macro settle_claim(shared, own, mine) %}
    {% set schemas = shelflife.asset_schemas() %}
    {% do mine.update(schemas=schemas | sort) %}

    {% set ledger = shelflife.state_relation("ledger", shared) %}
    {% set stored = shelflife.query("select environment from (" ~ shelflife.stored("ledger", shared) ~ ") as ledger") %}
    {% set stored = stored[0][0] if stored else none %}
    {% set owner = fromjson(stored) if stored else {"target": "default"} %}
    {% set rank, owners_rank = shelflife.rank_of_target(target.name), shelflife.rank_of_target(owner.target) %}
    {% set is_guest = (
        false if shelflife.setting("take_over") or rank > owners_rank or owner.get("schema") == mine.schema
        else shelflife.was_built_elsewhere(shared, schemas) if not stored
        else rank == 0 and owners_rank > 0 or shelflife.has_moved(owner.get("schemas", [owner.schema]), schemas)
    ) %}

    {% set found = {"home": own if is_guest else shared} %}
    {% do found.update(tripwire="select 1 from " ~ ledger ~ " where environment != " ~ shelflife.literal(stored or "")) %}
    {% if is_guest %}
        {% do found.update(remark=(
            "The views and the history in " ~ shared ~ " are another environment's, so this one keeps its history in "
            ~ own ~ " and leaves them alone. If they should be this one's, run dbt once with"
            " --vars '{shelflife_take_over: true}'."
        )) %}
    {% elif not stored or rank >= owners_rank or shelflife.setting("take_over") %}
        {% do found.update(claim=tojson(mine), taken_from=owner.target if stored and owner.schema != mine.schema) %}
    {% endif %}
    {{ return(found) }}
{% endmacro %}


{# The keys of the schemas that the project's assets are in, as those of a dict. #}
{% macro asset_schemas() %}
    {% set schemas = {} %}
    {% for node in shelflife.outline().nodes.values() if node["relation_name"] and "refusal" not in node %}
        {% do schemas.update({shelflife.schema_key(node): true}) %}
    {% endfor %}
    {{ return(schemas) }}
{% endmacro %}


{% macro schema_key(place) %}
    {{ return((place.database ~ "." ~ place.schema) | lower) }}
{% endmacro %}


{# Developers install a package first, so production takes over from them by its name. #}
{% macro rank_of_target(name) %}
    {% set words = modules.re.findall("[a-z]+", name | lower) %}
    {{ return(
        0 if words | select("in", ["dev", "development", "ci", "pr", "local"]) | list
        else 2 if words in (["prod"], ["production"])
        else 1
    ) }}
{% endmacro %}


{# Whether each has tables in a schema where the other has none. A schema that is only new is no move. #}
{% macro has_moved(theirs, ours) %}
    {{ return(theirs | reject("in", ours) | list != [] and ours | reject("in", theirs) | list != []) }}
{% endmacro %}


{# In a history that nobody has claimed, whether a model was mostly built outside these schemas. #}
{% macro was_built_elsewhere(home, schemas) %}
    {% for id, key in shelflife.usual_relations(shelflife.stored("builds", home)) %}
        {% if key.rpartition(".")[0] | lower not in schemas %} {{ return(true) }} {% endif %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}


{# (id, relation key) for each of the project's assets in a select of builds: where it was built most. #}
{% macro usual_relations(builds) %}
    {% set select %}
        select asset_id, {{ shelflife.max_by("relation_key", "builds") }}
        from (
            select asset_id, relation_key, count(*) as builds
            from ({{ builds }}) as builds
            group by asset_id, relation_key
        ) as counted
        group by asset_id
    {% endset %}
    {{ return(shelflife.query(select) | selectattr("0", "in", shelflife.outline().nodes) | list) }}
{% endmacro %}


{# Store this environment's claim, or tell a guest where its history goes. #}
{% macro claim_home() %}
    {% set environment = shelflife.environment() %}
    {% if "claim" in environment %}
        {% set claim = shelflife.literal(environment.pop("claim")) %}
        {% if environment.get("taken_from") %}
            {% do log("Shelflife: this target takes " ~ environment.home ~ " over from " ~ environment.taken_from ~ ".", info=true) %}
        {% endif %}
        {% do shelflife.alter(
            "update " ~ shelflife.state_relation("ledger") ~ " set environment = " ~ claim
            ~ " where coalesce(environment, '') != " ~ claim
        ) %}
        {% elif "remark" in environment and not environment.get("is_told") %}
        {% do log("Shelflife: " ~ environment.remark, info=true) %} {% do environment.update(is_told=true) %}
    {% endif %}
{% endmacro %}
