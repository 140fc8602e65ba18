{#
    Holdings are stored with the digest of the project that they were worked out under, and every
    edit changes that digest. But most edits, such as a new `ref` or a mart's own limit, change no
    table's holdings. The view `inputs` says what was declared when the views were last written, so
    only the tables downstream of a declaration that has changed since then are outdated.

    This is a condition on a row of `holdings`: whether it is right under today's declarations.
#}
{% macro is_current_holding() %}
    {% set known, digest = shelflife.memory().is_current_holding, shelflife.outline().digest %}
    {% if not known %}
        {% set untouched = shelflife.views_digest() not in (none, digest) and shelflife.untouched_by_edit() %}
        {% do known.update(condition="(digest = '" ~ digest ~ "' or " ~ (untouched or "false") ~ ")") %}
    {% endif %}
    {{ return(known["condition"]) }}
{% endmacro %}


{# The condition that a row is from before the edit, and that the edit leaves it right. None if no row can be. #}
{% macro untouched_by_edit() %}
    {% set select = "select digest, input_id, declared from " ~ shelflife.state_relation("inputs") %}
    {% set earlier = [] if shelflife.query_error(select) else shelflife.query(select) %}
    {% set earlier_digest = earlier[0] | first if earlier else none %}
    {% if earlier_digest in (none, shelflife.outline().digest) %} {{ return(none) }} {% endif %}

    {% set before, changed = {}, [] %}
    {% for _, id, declared in earlier %} {% do before.update({id: declared}) %} {% endfor %}
    {% for row in shelflife.input_rows() if before.pop(row["input_id"], none) != row["declared"] %}
        {% do changed.append(row["input_id"]) %}
    {% endfor %}
    {% set removed = before | list %}
    {% set touched = shelflife.touched_tables(changed + removed) if changed or removed else [] %}

    {# What a table with no recorded build holds is assumed from its edges, so any edit may change it. #}
    {{ return(
        "digest = '" ~ earlier_digest ~ "' and invocation_id != '' and relation_key not in"
        ~ " (select touched_key from (" ~ shelflife.rows(touched, {"touched_key": "varchar"}) ~ ") as touched)"
    ) }}
{% endmacro %}


{# As rows of `touched_key`: the tables downstream of these nodes in the code, and any whose holdings name one. #}
{% macro touched_tables(ids) %}
    {% set lineage, changed = shelflife.ancestry(shelflife.outline().nodes | list), [] %}
    {% for id in ids %} {% do changed.append({"changed_id": id}) %} {% endfor %}
    {% set holders %}
        with
            changed as ({{ shelflife.rows(changed, {"changed_id": "varchar"}) }}),
            holdings as ({{ shelflife.stored("holdings") }})
        select relation_key from holdings join changed on changed_id = input_id
        union
        select relation_key from holdings join changed on changed_id = via_id
        union
        select relation_key from holdings join changed on {{ shelflife.contains("path_ids", "changed_id") }}
        where path_ids != ''
    {% endset %}
    {% set assets, keys, rows = shelflife.lineage_assets(), [], [] %}
    {% for id in shelflife.with_descendants(ids, lineage) if id in lineage %}
        {% do keys.append(assets[id]["relation_key"]) %}
    {% endfor %}
    {% for key in dict.fromkeys(keys + shelflife.query(holders) | map("first") | list) if key %}
        {% do rows.append({"touched_key": key}) %}
    {% endfor %}
    {{ return(rows) }}
{% endmacro %}


{# A row of the view `inputs` for each node whose declarations can change the holdings of its readers. #}
{% macro input_rows() %}
    {% set outline, rows = shelflife.outline(), [] %}
    {% set assets = shelflife.lineage_assets(outline.nodes) %}
    {% for id, node in outline.nodes.items() %}
        {% set asset, has_meta = assets[id], "shelflife" in (node["config"]["meta"] or ()) %}
        {% set origins = shelflife.origins_with_refresh(asset) if asset["kind"] == "dynamic_table" else asset["origins"] %}
        {% set declared = [
            origins,
            origins and shelflife.slow_among(origins),
            asset["measured_checks"],
            asset["reference_limits"],
            has_meta and shelflife.opts_out(node),
            has_meta and node["config"]["materialized"] == "incremental" and shelflife.model_settings(node, [])["allow_no_new_rows"],
        ] %}
        {% if declared | select | list %}
            {% do rows.append({"input_id": id, "declared": local_md5(declared | string), "digest": outline.digest}) %}
        {% endif %}
    {% endfor %}
    {{ return(rows) }}
{% endmacro %}


{# Give today's digest to the holdings that an edit has left right, and then write today's declarations. #}
{% macro write_inputs(parts) %}
    {% set digest = "'" ~ shelflife.outline().digest ~ "'" %}
    {% do shelflife.alter(
        "update " ~ shelflife.state_relation("holdings") ~ " set digest = " ~ digest
        ~ " where digest != " ~ digest ~ " and " ~ shelflife.is_current_holding()
    ) %}
    {% set columns = dict.fromkeys(["input_id", "declared", "digest"], "varchar") %}
    {% do shelflife.write_view("inputs", shelflife.row_parts(shelflife.input_rows(), columns, parts)) %}
{% endmacro %}


{# Outdated holdings with today's limits: that of the origin, and those of the assets that each is known to have passed. #}
{% macro under_current_limits(holdings) %}
    {% set nodes, current = shelflife.outline().nodes, [] %}
    {% for holding in holdings %}
        {% set passed = (holding["path_ids"].split(",") + [holding["via_id"]]) | select("in", nodes) | list %}
        {% set assets = shelflife.lineage_assets(passed) if passed else {} %}
        {% for origin in shelflife.current_origins(holding) %}
            {% set stages = [dict(holding, path_seconds=0, path_rules="", path_ids="", **origin)] %}
            {% for id in passed if assets[id]["reference_limits"] %}
                {% do stages.extend(shelflife.through_limits(stages[-1:], [assets[id]["reference_limits"] | min], id)) %}
            {% endfor %}
            {% do current.append(stages[-1]) %}
        {% endfor %}
    {% endfor %}
    {{ return(current) }}
{% endmacro %}


{#
    The origins that an outdated holding has today. It is [] if the holding no longer counts, and [{}]
    if it stays as it is, as when its input has been renamed or removed: the data is still in the table.
#}
{% macro current_origins(holding) %}
    {% set node, unchanged = shelflife.outline().nodes.get(holding["input_id"]), [{}] %}
    {% if holding["kind"] == "build" %} {{ return(unchanged if holding["problem"] else []) }}
    {% elif not node %} {{ return(unchanged) }}
    {% elif holding["kind"] == "no_new_rows" %}
        {{ return([] if shelflife.model_settings(node, [])["allow_no_new_rows"] else unchanged) }}
    {% elif holding["origin"].startswith("named ") %}
        {{ return([] if shelflife.opts_out(node) else unchanged) }}
    {% endif %}

    {% set id = shelflife.with_sources_for_foreign([holding["input_id"]]) | first %}
    {% set origins = shelflife.origins_with_refresh(shelflife.lineage_asset(id)) %}
    {{ return(origins | selectattr("origin", "eq", holding["origin"]) | list or origins) }}
{% endmacro %}
