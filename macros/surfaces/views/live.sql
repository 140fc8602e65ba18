{#
    Write the internal views under the public ones. They are no dbt models: the tables that they
    read are found through `graph`, which makes no edges, so dbt could not order them.
#}
{% macro write_live_views() %}
    {% do shelflife.ensure_state() %}
    {% set project, now = shelflife.read_project(), shelflife.now(for_storage=true) %}
    {% set assets, exposures = shelflife.place_assets() %}
    {% set parts = {"existing": shelflife.existing_parts(), "wanted": []} %}

    {% set dlt, lineage, others = [], [], [] %}
    {% for check in project.checks | sort(attribute="clock") %}
        {% do (
            dlt if check["clock"] == "dlt"
            else lineage if check["clock"] == "lineage" and "refusal" not in check
            else others
        ).append(check) %}
    {% endfor %}
    {% set dlt = shelflife.verdict_parts(dlt, now, parts) %}
    {% set measured = shelflife.union(dlt + shelflife.verdict_parts(others, now, parts), shelflife.live_columns()) %}

    {# A table that is locked just now would stay an error in views that were sound. #}
    {% if shelflife.memory().lock_timeouts and shelflife.views_digest() == shelflife.outline().digest %}
        {{ return("") }}
    {% endif %}

    {% do shelflife.write_inputs(parts) %}
    {% do shelflife.write_view("assets", shelflife.base_view(
        shelflife.row_parts(assets.values(), shelflife.asset_columns(), parts)
    )) %}
    {% do shelflife.write_view("exposures", shelflife.row_parts(exposures, shelflife.exposure_columns(), parts, 200)) %}
    {% do shelflife.write_view("coverage", shelflife.row_parts(shelflife.coverage_rows(), shelflife.coverage_columns(), parts)) %}
    {% do shelflife.write_view("live_dlt", shelflife.placed(shelflife.union(dlt, shelflife.live_columns()))) %}
    {% do shelflife.write_view("live", shelflife.placed(
        shelflife.with_lineage(measured, lineage, assets, now, parts) if lineage else measured
    )) %}
    {% do shelflife.write_view("live_exposures", shelflife.live_exposures(assets, exposures, now, parts)) %}
    {% do shelflife.write_view("live_dynamic_tables", shelflife.union(
        shelflife.write_parts(shelflife.dynamic_table_parts(project, now), parts), shelflife.dynamic_table_columns()
    )) %}

    {% for name in parts.existing if name not in parts.wanted %}
        {% do shelflife.alter("drop view if exists " ~ shelflife.state_relation(name)) %}
    {% endfor %}
    {% do shelflife.sweep_viewable() %}
    {# With such an error in them, the next run writes them again. #}
    {% set digest = "" if shelflife.memory().lock_timeouts else shelflife.outline().digest %}
    {% do shelflife.alter("update " ~ shelflife.state_relation("ledger") ~ " set views_digest = '" ~ digest ~ "'") %}
{% endmacro %}


{% macro internal_views() %}
    {{ return(["live_exposures", "live", "live_dlt", "live_dynamic_tables", "assets", "exposures", "coverage", "inputs"]) }}
{% endmacro %}


{# The digest of the project that the views were written for, or none if there are no views. #}
{% macro views_digest() %}
    {{ return(shelflife.query("select max(views_digest) from (" ~ shelflife.stored("ledger") ~ ") as ledger")[0][0]) }}
{% endmacro %}


{# The columns of a judged check in the live views, for the given features (all by default). #}
{% macro live_columns(features=none) %}
    {% set columns = {} %}
    {% for part in ("rules", "labels", "readings", "findings") %}
        {% do columns.update(shelflife.columns(part, features)) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{# A verdict on checks with these features, as a select of all the live columns. #}
{% macro as_live(verdict, features) %}
    {% set selected = shelflife.cast_to(shelflife.live_columns(), shelflife.live_columns(features)) %}
    {{ return("select " ~ selected ~ "\nfrom (\n" ~ verdict ~ "\n) as verdicts") }}
{% endmacro %}


{# A select list like that of `padded`. PostgreSQL replaces a view only if each column keeps its very type. #}
{% macro cast_to(wanted, present) %}
    {% set types, selected = shelflife.abilities().types, [] %}
    {% for name, type in wanted.items() %}
        {% do selected.append(
            "cast(" ~ (name if name in present else "null") ~ " as " ~ types.get(type, type) ~ ") as " ~ name
        ) %}
    {% endfor %}
    {{ return(selected | join(", ")) }}
{% endmacro %}


{#
    The parts that judge these checks. One that is too long for Snowflake, or that the warehouse
    will not make a view of, is halved until the check at fault stands alone, as an error.
#}
{% macro verdict_parts(checks, now, parts) %}
    {% set written, faults, refused = [], [], [] %}
    {% call(some) shelflife.in_halves(checks, 250, faults) %}
        {% set made = [] %}
        {% call shelflife.attempt("make a view of some checks", quietly=true) %}
            {% set select = shelflife.live_select(some, now) %}
            {% set fits = select | length < shelflife.abilities().longest_statement * 0.8 %}
            {% do made.extend(shelflife.write_parts([select], parts) if fits else []) %}
        {% endcall %}
        {% do written.extend(made) %} {{ "" if made else "no part was made" }}
    {% endcall %}

    {% for check, _ in faults %}
        {% do refused.append(dict(check, refusal=(
            "the warehouse will not make a view that reads " ~ check.relation ~ "; dbt's log file has its error"
        ))) %}
    {% endfor %}
    {% for some in refused | batch(250) %}
        {% do written.extend(shelflife.write_parts([shelflife.live_select(some, now)], parts)) %}
    {% endfor %}
    {{ return(written) }}
{% endmacro %}


{% macro live_select(checks, now) %}
    {% set probes = shelflife.viewable(shelflife.probes(checks).probes, checks) %}
    {% set judged = shelflife.judged(checks, probes, now, shelflife.columns("labels")) %}
    {{ return(shelflife.as_live(judged, shelflife.features(checks))) }}
{% endmacro %}
