{#
    Holdings are stored with the digest of the project that they were worked out under, and every
    edit changes that digest. But most edits, such as a new `ref` or a mart's own limit, change what
    no table holds. The view `inputs` says what was declared when the views were last written, so
    only the tables behind which a declaration has changed since then need be worked out again.
#}
{% macro input_columns() %}
    {{ return({"input_id": "varchar", "declared": "varchar", "digest": "varchar"}) }}
{% endmacro %}


{# A row of those columns for each node that has a say in what its readers hold. #}
{% macro input_rows() %}
    {% set outline, rows = shelflife.outline(), [] %}
    {% set steps, tightest = shelflife.steps(outline.nodes), shelflife.tightest_lineage_limit() %}
    {% for id, node in outline.nodes.items() %}
        {% set step, has_meta = steps[id], "shelflife" in (node["config"]["meta"] or ()) %}
        {% set refresh = step["kind"] == "dynamic_table" and shelflife.refresh_of(step) %}
        {% set origins = step["origins"] + ([refresh.origin] if refresh else []) %}
        {% set declared = [
            origins,
            tightest is not none and origins | selectattr("own_seconds", "gt", tightest) | list,
            step["measured"],
            step["limits"],
            has_meta and shelflife.opts_out(node),
            has_meta and node["config"]["materialized"] == "incremental" and shelflife.model_settings(node, [])["allow_no_new_rows"],
        ] %}
        {% if declared | select | list %}
            {% do rows.append({"input_id": id, "declared": local_md5(declared | string), "digest": outline.digest}) %}
        {% endif %}
    {% endfor %}
    {{ return(rows) }}
{% endmacro %}


{# A condition on a row of `holdings`: whether it is right under today's declarations. #}
{% macro is_current_holding() %}
    {% set known, digest = shelflife.memory().current_holdings, shelflife.outline().digest %}
    {% if not known %}
        {% set untouched = shelflife.views_digest() not in (none, digest) and shelflife.untouched_by_edit() %}
        {% do known.update(condition="(digest = '" ~ digest ~ "' or " ~ (untouched or "false") ~ ")") %}
    {% endif %}
    {{ return(known["condition"]) }}
{% endmacro %}


{# The condition that a row is from before the edit, and that the edit leaves it right. None if no row can be. #}
{% macro untouched_by_edit() %}
    {% set select = "select input_id, declared, digest from " ~ shelflife.state_relation("inputs") %}
    {% set earlier = [] if shelflife.query_error(select) else shelflife.query(select) %}
    {% if not earlier or earlier[0][2] == shelflife.outline().digest %}
        {{ return(none) }}
    {% endif %}

    {% set before, changed = {}, [] %}
    {% for id, declared, _ in earlier %} {% do before.update({id: declared}) %} {% endfor %}
    {% for row in shelflife.input_rows() if before.pop(row["input_id"], none) != row["declared"] %}
        {% do changed.append(row["input_id"]) %}
    {% endfor %}
    {% set touched = shelflife.touched_tables(changed + before | list) if changed or before else [] %}

    {# What a table with no recorded build holds is assumed from its edges, so any edit may change it. #}
    {{ return(
        "digest = '" ~ earlier[0][2] ~ "' and invocation_id != '' and relation_key not in"
        ~ " (select touched_key from (" ~ shelflife.rows(touched, {"touched_key": "varchar"}) ~ ") as touched)"
    ) }}
{% endmacro %}


{# As rows of `touched_key`: the tables that read these nodes, and any that were built when they did. #}
{% macro touched_tables(ids) %}
    {% set steps, reached, keys, changed = shelflife.steps(), dict.fromkeys(ids), {}, [] %}
    {% for id, parents in shelflife.ancestry(shelflife.outline().nodes | list).items() %}
        {% if id in reached or parents | select("in", reached) | list %}
            {% do reached.update({id: none}) %} {% do keys.update({steps[id]["relation_key"]: none}) %}
        {% endif %}
    {% endfor %}

    {% for id in ids %} {% do changed.append({"changed_id": id}) %} {% endfor %}
    {% set holders %}
        with
            changed as ({{ shelflife.rows(changed, {"changed_id": "varchar"}) }}),
            holdings as ({{ shelflife.stored("holdings") }})
        select relation_key from holdings join changed on changed_id = input_id
        union
        select relation_key from holdings join changed on changed_id = via_id
        union
        select relation_key from holdings join changed on position(changed_id in path_ids) > 0
        where path_ids != ''
    {% endset %}
    {% do keys.update(dict.fromkeys(shelflife.query(holders) | map("first") | list)) %}

    {% set rows = [] %}
    {% for key in keys if key %} {% do rows.append({"touched_key": key}) %} {% endfor %}
    {{ return(rows) }}
{% endmacro %}


{# Give today's digest to the holdings that an edit has left right, and then note today's declarations. #}
{% macro write_inputs(parts) %}
    {% set digest = "'" ~ shelflife.outline().digest ~ "'" %}
    {% do shelflife.alter(
        "update " ~ shelflife.state_relation("holdings") ~ " set digest = " ~ digest
        ~ " where digest != " ~ digest ~ " and " ~ shelflife.is_current_holding()
    ) %}
    {% do shelflife.write_view("inputs", shelflife.row_parts(shelflife.input_rows(), shelflife.input_columns(), parts)) %}
{% endmacro %}
