{#
    This run's --event-time-start and --event-time-end, whether it has --sample, and any `sample_end`.
    dbt v2 shows none of them as an argument, so there they are read from the command and the environment.
#}
{% macro time_options() %}
    {% set given, re = invocation_args_dict, modules.re %}
    {% if shelflife.is_dbt_v1() %}
        {{ return({
            "start": given.get("event_time_start"),
            "end": given.get("event_time_end"),
            "is_sample": true if given.get("sample") else false,
            "sample_end": (given.get("sample") or {})["end"] or none,
        }) }}
    {% endif %}

    {% set typed = [
        given.get("invocation_command"),
        "--event-time-start=" ~ env_var("DBT_EVENT_TIME_START", ""),
        "--event-time-end=" ~ env_var("DBT_EVENT_TIME_END", ""),
        "--sample " ~ env_var("DBT_SAMPLE", "") if env_var("DBT_SAMPLE", "") else "",
    ] | join("\n") %}
    {% set options = {"is_sample": true if re.search("\\s--sample[ =]", typed) else false} %}
    {% for name, lead in {"start": "--event-time-start[ =]", "end": "--event-time-end[ =]", "sample_end": "--sample.*?end\\W+"}.items() %}
        {% set found = re.search(lead ~ "([0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9:.+-]+)?)", typed) %}
        {% do options.update({name: found.group(1) if found else none}) %}
    {% endfor %}
    {{ return(options) }}
{% endmacro %}
