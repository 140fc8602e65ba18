{#
    After a blue-green swap: the last builds in the schema or database `built_in` count for this
    target's models in `published_in`. Their record may be in this history, in that of the target
    which built them, or in one that was swapped along with them.
#}
{% macro record_swap(built_in=none, published_in=none) %}
    {% set moves = shelflife.swapped_relations(built_in, published_in) %}
    {% do shelflife.ensure_state() %} {% do shelflife.claim_home() %}
    {% set homes = shelflife.homes_of_swap(built_in, published_in) %}
    {% set builds = shelflife.stored_in("builds", homes) %}

    {% set standing, swapped = shelflife.query(
        "select distinct relation_key, invocation_id, built_from from (" ~ builds ~ ") as builds"
        ~ " join (" ~ shelflife.last_builds(builds) ~ ") as last_builds on relation_key = built_key and invocation_id = built_by"
        ~ " where outcome in ('success', 'empty')"
    ), [] %}
    {% for key, run, reads in standing if key in moves["relations"] %}
        {% set moved_reads = {} %}
        {% for read, name in fromjson(reads or "{}").items() %}
            {% do moved_reads.update({moves["reads"].get(read, read): name}) %}
        {% endfor %}
        {% do swapped.append({
            "old_key": key, "old_run": run, "new_key": moves["relations"][key], "new_reads": reads and tojson(moved_reads)
        }) %}
    {% endfor %}
    {% if not swapped %}
        {% do shelflife.refuse(
            "record_swap",
            "no build in " ~ built_in ~ " is recorded in " ~ homes | join(" or ") ~ ". Give `built_in` the name that dbt built in.",
        ) %}
    {% endif %}

    {% set swapped = shelflife.not_yet_swapped(swapped) %}
    {% for some in swapped | batch(500) %} {% do shelflife.copy_swapped(some, homes) %} {% endfor %}
    {% do shelflife.copy_unless_stored("sightings", shelflife.stored_in("sightings", homes), ["sighted_origin", "sighted_newest"]) %}
    {% do shelflife.note_changed_definition() %}
    {% do shelflife.write_own_views() if shelflife.views_digest() is not none %}
    {% do log("Shelflife: " ~ swapped | length ~ " build(s) in " ~ built_in ~ " now count for " ~ published_in ~ ".", info=true) %}
{% endmacro %}


{# From the old name to the new, for each asset in `published_in`: the keys of its relation, and those by which it is read. #}
{% macro swapped_relations(built_in, published_in) %}
    {% if built_in is not string or published_in is not string or built_in | lower == published_in | lower %}
        {% do shelflife.refuse(
            "record_swap", "it needs two schemas or two databases. Write it like --args '{built_in: next, published_in: live}'."
        ) %}
    {% endif %}
    {% set moves = {"relations": {}, "reads": {} } %}
    {% for id in shelflife.assets_among(shelflife.outline().nodes) %}
        {% set node = shelflife.outline().nodes[id] %}
        {% set old = node["relation_name"] and shelflife.before_swap(node, built_in, published_in) %}
        {% if old %}
            {% set relation = api.Relation.create(old["database"], old["schema"], node["alias"]).render() %}
            {% do moves["relations"].update({shelflife.locate(relation)["key"]: shelflife.locate(node["relation_name"])["key"]}) %}
            {% do moves["reads"].update({shelflife.node_key({"relation_name": relation}): shelflife.node_key(node)}) %}
        {% endif %}
    {% endfor %}
    {% if not moves["relations"] %}
        {% do shelflife.refuse(
            "record_swap",
            "the target " ~ target.name ~ " has no model in " ~ published_in ~ ". Call it on the target whose models are there.",
        ) %}
    {% endif %}
    {{ return(moves) }}
{% endmacro %}


{# The database and schema that a place had before the swap, or none if it took no part. #}
{% macro before_swap(place, built_in, published_in) %}
    {{ return(
        {"database": place["database"], "schema": built_in} if place["schema"] | lower == published_in | lower
        else {"database": built_in, "schema": place["schema"]} if place["database"] | lower == published_in | lower
        else none
    ) }}
{% endmacro %}


{# The histories that may have the builds. For a history in live_shelflife, that includes next_shelflife. #}
{% macro homes_of_swap(built_in, published_in) %}
    {% set home, homes = shelflife.state_home(), {} %}
    {% set suffix = home.schema[published_in | length:] if (home.schema | lower).startswith(published_in | lower) else "" %}
    {% for database, schema in (
        (home.database, home.schema),
        (home.database, built_in ~ suffix),
        (home.database, published_in),
        (built_in, home.schema),
    ) %}
        {% set other = api.Relation.create(database=database, schema=schema) %}
        {% do homes.setdefault(shelflife.schema_key(other), other) if shelflife.stored_format(other) %}
    {% endfor %}
    {{ return(homes.values() | list) }}
{% endmacro %}


{% macro stored_in(name, homes) %}
    {% set selects = [] %}
    {% for home in homes %} {% do selects.append(shelflife.stored(name, home)) %} {% endfor %}
    {{ return(selects | join("\nunion all ")) }}
{% endmacro %}


{# Leave out builds that an earlier swap has copied. Copying them again would hide any build made since. #}
{% macro not_yet_swapped(swapped) %}
    {% set runs, selects, new = shelflife.is_among("invocation_id", swapped | map(attribute="old_run")), [], [] %}
    {% for name in ("builds", "earlier_builds") %}
        {% do selects.append("select relation_key || ' ' || invocation_id from " ~ shelflife.state_relation(name) ~ " where " ~ runs) %}
    {% endfor %}
    {% set known = dict.fromkeys(shelflife.query(selects | join(" union ")) | map("first") | list) %}
    {% for build in swapped if build["new_key"] ~ " " ~ build["old_run"] not in known %}
        {% do new.append(build) %}
    {% endfor %}
    {{ return(new) }}
{% endmacro %}


{# Each build becomes its relation's latest attempt, whatever was built in place since. #}
{% macro copy_swapped(swapped, homes) %}
    {% set listed = shelflife.rows(swapped, dict.fromkeys(["old_key", "old_run", "new_key", "new_reads"], "varchar")) %}
    {% set changes = {"relation_key": "new_key", "built_from": "new_reads", "attempted_at": shelflife.utc_now()} %}
    {% set selects = {} %}
    {% for name in ("holdings", "builds") %}
        {% set selected = [] %}
        {% for column in shelflife.state_tables()[name] %}
            {% do selected.append(changes.get(column, column) ~ " as " ~ column) %}
        {% endfor %}
        {% do selects.update({name: (
            "select distinct " ~ selected | join(", ") ~ " from (" ~ shelflife.stored_in(name, homes) ~ ") as recorded"
            ~ " join (" ~ listed ~ ") as swapped on relation_key = old_key and invocation_id = old_run"
        )}) %}
    {% endfor %}
    {% do shelflife.copy_unless_stored("holdings", selects["holdings"], ["relation_key", "invocation_id"]) %}
    {% do shelflife.alter(
        shelflife.insert_into("builds", shelflife.state_tables().builds | list) ~ " " ~ selects["builds"]
        ~ " where outcome in ('success', 'empty')"
    ) %}
{% endmacro %}


{% macro copy_unless_stored(name, select, key) %}
    {% set same = [] %}
    {% for column in key %}
        {% do same.append("kept." ~ column ~ " = copied." ~ column) %}
    {% endfor %}
    {% do shelflife.alter(
        shelflife.insert_into(name, shelflife.state_tables()[name] | list) ~ " select * from (" ~ select ~ ") as copied"
        ~ " where not exists (select 1 from " ~ shelflife.state_relation(name) ~ " as kept where " ~ same | join(" and ") ~ ")"
    ) %}
{% endmacro %}
