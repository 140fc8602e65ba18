{#
    Enforces the checks that models and exposures get from meta.shelflife, since dbt cannot attach
    a test to a folder or an exposure. `dbt build` may run it before the models, so those being built,
    and the exposures that they feed, are left to the last hook. With no hooks they are judged as they
    stand, and at worst warn.
#}
{{ config(shelflife.test_config()) }}

{% set checks, selects = [], [] %}
{% if execute %}
    {% set building = dict.fromkeys(shelflife.to_be_built()) %}
    {% do checks.extend(shelflife.standing_checks(
        shelflife.read_project().assets | reject("in", building), building
    )) %}
    {% do checks.extend(shelflife.exposure_checks(
        shelflife.outline().exposures | reject("in", shelflife.exposures_being_built())
    )) %}
    {% if shelflife.why_no_hooks() %}
        {% for check in shelflife.standing_checks(building, building) + shelflife.exposure_checks(shelflife.exposures_being_built()) %}
            {% do checks.append(dict(check, severity="warn")) %}
        {% endfor %}
    {% endif %}
{% endif %}

{% for some in checks | batch(250) %}
    select *
    from
        ({{ shelflife.test_checks(some, is_recorded=true) }}) as outcomes
        {{ "order by outcome" if loop.last else "union all" }}
{% else %} {{ shelflife.no_outcomes("no folder checks to enforce") }}
{% endfor %}
