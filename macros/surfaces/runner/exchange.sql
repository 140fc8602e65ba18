{#
    Print the reply of `plan` or `inventory` as JSON. dbt v1 masks the value of every secret
    variable in what is printed, even one that is also a schema's name, which would break the SQL.
    So the runner asks for a spacer between the characters, and does its own masking.
#}
{% macro print_for_runner(reply) %}
    {% do print(tojson(reply) | replace("", env_var("SHELFLIFE_SPACER", ""))) %}
{% endmacro %}


{#
    The unique ids that the runner's --select and --exclude leave, or none if it has neither.
    They come as short digests, in several variables, to fit what a process may be given.
#}
{% macro runner_selection() %}
    {% set parts = env_var("SHELFLIFE_SELECTED_PARTS", "") %}
    {% if not parts %} {{ return(none) }} {% endif %}
    {% set digests, selected = {}, [] %}
    {% for part in range(parts | int) %}
        {% for digest in env_var("SHELFLIFE_SELECTED_" ~ part).split(" ") %}
            {% do digests.update({digest: true}) %}
        {% endfor %}
    {% endfor %}
    {% for id in graph.nodes | list + graph.sources | list + graph.exposures | list if local_md5(id)[:14] in digests %}
        {% do selected.append(id) %}
    {% endfor %}
    {{ return(selected) }}
{% endmacro %}
