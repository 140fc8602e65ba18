{# A select of the `measured` verdicts, and of those on the lineage clock that follow them. #}
{% macro with_lineage(measured, checks, assets, now, parts) %}
    {# A run writes the views before its models and after, and these parts cannot change between. #}
    {% set fixed = shelflife.memory().lineage_parts %}
    {% if not fixed %}
        {% do fixed.update(shelflife.lineage_parts(checks, assets, parts)) %}
    {% endif %}
    {% do parts.wanted.extend(fixed.names) %}
    {% do shelflife.store_assumed_holdings(fixed.tables) %}

    {% set refreshes = shelflife.verdict_parts(fixed.implied, now, parts) %}
    {% set inputs = shelflife.union(["measured"] + refreshes) %}
    {% set held = shelflife.held_now(
        fixed.reach, fixed.suppliers, inputs, shelflife.stored("holdings"), now
    ) %}
    {% set probe = shelflife.lineage_probe(fixed.builds, held, shelflife.limit_rules(), shelflife.stored("sightings"), now) %}
    {% set subjects = shelflife.subjects(fixed.declared, [probe], fixed.features) %}
    {% set verdict = shelflife.tidy(shelflife.verdict(subjects, fixed.features, now)) %}
    {{ return(
        "with measured as (" ~ measured ~ ")\nselect * from measured\nunion all\n"
        ~ shelflife.as_live(verdict, fixed.features)
    ) }}
{% endmacro %}


{# Write the parts that follow from the project alone. Returns their selects and `names`. #}
{% macro lineage_parts(checks, assets, parts) %}
    {% set parts = dict(parts, wanted=[]) %}
    {% set reach, features = shelflife.reach(checks, assets), shelflife.features(checks) %}
    {% set declared = dict(shelflife.columns("rules", features), **shelflife.columns("labels")) %}
    {% set builds = [] %}
    {% for some in checks | batch(1000) %}
        {% do builds.append(shelflife.own_builds(some, shelflife.probes(some).probes)) %}
    {% endfor %}
    {{ return({
        "builds": shelflife.union(shelflife.write_parts(builds, parts)),
        "reach": shelflife.row_parts(reach.reach, shelflife.reach_columns(), parts),
        "suppliers": shelflife.row_parts(reach.suppliers, shelflife.supplier_columns(), parts),
        "declared": shelflife.row_parts(checks, declared, parts, 500),
        "names": parts.wanted,
        "features": features,
        "tables": reach.tables,
        "implied": reach.inputs | selectattr("is_implied") | list,
    }) }}
{% endmacro %}


{#
    The views read all that is stored and nothing else, so store what must be assumed of these tables
    in place of what they held under other declarations. Those that this run has yet to build can wait
    for its end, when most will have holdings of their own.
#}
{% macro store_assumed_holdings(ids) %}
    {% set assumed = shelflife.assumed_tables(ids | reject("in", shelflife.yet_to_be_built()) | list) %}
    {% if assumed %}
        {% do shelflife.store_holdings(assumed) %} {% do shelflife.sweep_holdings() %}
    {% endif %}
{% endmacro %}
