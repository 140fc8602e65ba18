{#
    Keep a rebuild and another dbt run from building one model at once.

    Each run records its start before it looks for others, so of two that start together at least
    one sees the other. A rebuild then gives way and builds nothing. Any other run waits for the
    rebuild, if they share a model to which each would add rows. A rebuild never waits, so no two
    runs wait for each other.

    It stops dbt only for a run that it has found, and never because a statement failed.
#}
{% macro start_run() %}
    {% set reasons_to_stop = [] %}
    {% call shelflife.attempt("record that this run has started") %}
        {% do shelflife.take_lease() %}
    {% endcall %}
    {% call shelflife.attempt("look for other runs of the same models") %}
        {% set rivals = shelflife.rival_runs() if shelflife.memory().leased_models else {} %}
        {% if rivals and shelflife.is_rebuild() %} {% do shelflife.give_way(rivals, reasons_to_stop) %}
        {% elif rivals %} {% do shelflife.wait_for_rebuilds(rivals, reasons_to_stop) %}
        {% endif %}
    {% endcall %}
    {% if reasons_to_stop %}
        {% do shelflife.record_end() if not shelflife.is_rebuild() %}
        {% do shelflife.refuse("this run builds nothing", reasons_to_stop[0] ~ ".") %}
    {% endif %}
{% endmacro %}


{# The open runs that this one must not overlap, by id, each with a `model` that both mean to build. #}
{% macro rival_runs() %}
    {% set select = (
        "select invocation_id, assets, " ~ shelflife.micros("started_at") ~ " as started"
        ~ " from (" ~ shelflife.open_runs() ~ ") as runs"
        ~ " where invocation_id != " ~ shelflife.literal(invocation_id)
        ~ ("" if shelflife.is_rebuild() else " and is_rebuild")
    ) %}
    {% set others, at_risk, rivals = shelflife.query(select), {}, {} %}
    {% if not others %} {{ return({}) }} {% endif %}

    {% set made_anew = shelflife.made_anew() %}
    {% for id, key in shelflife.memory().leased_models.items() %}
        {% set node = shelflife.outline().nodes[id] %}
        {% if shelflife.is_rebuild() or node["config"]["materialized"] not in made_anew %}
            {% do at_risk.update({key: shelflife.asset_name(node)}) %}
        {% endif %}
    {% endfor %}
    {% for id, assets, started in others %}
        {% for key in (fromjson(assets).values() | select("in", at_risk) | sort)[:1] %}
            {% set time = modules.datetime.datetime.fromtimestamp(started | int // 1000000, modules.pytz.utc) %}
            {% do rivals.update({id: {"model": at_risk[key], "started": time.strftime("%H:%M") ~ " UTC"} }) %}
        {% endfor %}
    {% endfor %}
    {{ return(rivals) }}
{% endmacro %}


{# One of these runs that is neither over nor dead, with its `life`, or none. See `run_lease`. #}
{% macro live_rival(rivals) %}
    {% set lease, now = shelflife.run_lease(), shelflife.now(for_storage=true) %}
    {% for _ in range(lease["looks"]) %}
        {% set lives = shelflife.lives_of(rivals, now) %}
        {% for id, life in lives.items() if life != "dead" %}
            {% do shelflife.write_and_commit(shelflife.renew_run(id, now)) if life == "alive" %}
            {{ return(dict(rivals[id], life=life)) }}
        {% endfor %}
        {% if not lives %} {{ return(none) }} {% endif %}
        {% do adapter.execute(shelflife.sleep_statement(lease["pause"])) %}
    {% endfor %}
    {% for id in rivals %}
        {% do shelflife.write_and_commit(shelflife.forget_run(id)) %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}


{# By id, for those that are still open. If the warehouse will not show signs of life, they are unseen. #}
{% macro lives_of(runs, now) %}
    {% set answers, lives = [], {} %}
    {% set select = "select invocation_id, life from ({}) as runs" %}
    {% call shelflife.attempt("see whether other runs are alive", quietly=true) %}
        {% do answers.append(shelflife.query(select.format(shelflife.runs_with_life(shelflife.signs_of_life(), now)))) %}
    {% endcall %}
    {% for id, life in (
        answers[0] if answers
        else shelflife.query(select.format(shelflife.runs_with_life(shelflife.default__shelflife_signs_of_life(), now)))
    ) if id in runs %}
        {% do lives.update({id: life}) %}
    {% endfor %}
    {{ return(lives) }}
{% endmacro %}


{# Stop this rebuild for a live rival. Its row stays as `held`, which tells the runner that nothing has failed. #}
{% macro give_way(rivals, reasons_to_stop) %}
    {% set rival = shelflife.live_rival(rivals) %}
    {% if rival %}
        {% set reason = "another dbt run, started at " ~ rival["started"] ~ ", is building " ~ rival["model"] %}
        {% do reasons_to_stop.append(reason) %} {% do shelflife.record_state("held", reason) %}
    {% endif %}
{% endmacro %}


{# At the time limit this run stops, unless its role cannot see whether the rebuild is still alive. #}
{% macro wait_for_rebuilds(rivals, reasons_to_stop) %}
    {% set given, slips = shelflife.setting("rebuild_wait"), [] %}
    {% set seconds = shelflife.duration(given, slips, "shelflife_rebuild_wait") %}
    {% do log("Shelflife: var " ~ slips[0] ~ " It is taken as 1h.", info=true) if slips %}
    {% set limit = "1h" if slips else given %}
    {% set deadline = shelflife.micros_of(none) + (3600 if slips else seconds) * 1000000 %}

    {% set turns = 99999 %}
    {% for turn in range(turns) %}
        {% set rival = shelflife.live_rival(rivals) %}
        {% if not rival %} {% break %} {% endif %}
        {% set words = "a rebuild, started at " ~ rival["started"] ~ ", is building " ~ rival["model"] %}
        {% if turn == 0 %}
            {% do log("Shelflife: " ~ words ~ ". This run waits for it, for up to " ~ limit ~ ".", info=true) %}
        {% endif %}
        {% if shelflife.micros_of(none) < deadline and turn < turns - 1 %}
            {% do shelflife.record_state("waiting") %} {% do adapter.execute(shelflife.sleep_statement(2)) %}
        {% elif rival["life"] == "unseen" %}
            {% do log("Shelflife: this role cannot see whether that rebuild still runs, so this run goes on.", info=true) %}
            {% break %}
        {% else %}
            {% do reasons_to_stop.append(
                words ~ ", and has not ended in " ~ limit ~ ". Building it twice at once could double rows."
                ~ " Run this again later, or raise var shelflife_rebuild_wait"
            ) %}
            {% break %}
        {% endif %}
    {% endfor %}
    {% do shelflife.record_state("building") %}
{% endmacro %}
