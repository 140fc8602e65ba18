{% macro snowflake__shelflife_viewable(probes, checks) %}
    {% set sound, faults, survey = [], [], {"problems": {} } %}
    {% call(some) shelflife.in_halves(probes, 250, faults) %}
        {% set error = shelflife.snowflake__view_error(shelflife.trial_of(some)) %}
        {% do sound.extend([] if error else some) %} {{ error or "" }}
    {% endcall %}
    {% for probe, error in faults %} {% do shelflife.give_up(probe, error, survey) %} {% endfor %}
    {{ return(sound + ([shelflife.problem_probe(survey.problems.items())] if faults else [])) }}
{% endmacro %}


{#
    Why the public views could not read a select, or none. A select may use secondary roles, but `create
    view` only the primary one. Views also nest at most 20 deep, and ours take four levels. The only
    test is to create them, so this makes four temporary views.
#}
{% macro snowflake__view_error(select) %}
    {% for level in range(4) %}
        {% set error = shelflife.snowflake__error_of(
            "create or replace temporary view " ~ shelflife.state_relation("trial_" ~ level) ~ " as\n"
            ~ ("select * from " ~ shelflife.state_relation("trial_" ~ (level - 1)) if level else select)
        ) %}
        {% if error %}
            {{ return(
                "the live views cannot read it, though dbt test and the runner may;"
                " grant it to the primary role of dbt, or check a table under fewer views: " ~ error
            ) }}
        {% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}
