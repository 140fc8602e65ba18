{# The match of a regular expression with the whole of a text, or none. dbt v2's own gives up on `a|ab`. #}
{% macro whole_match(pattern, text) %}
    {{ return(modules.re.search("^(?:" ~ pattern ~ ")$(?!\n)", text)) }}
{% endmacro %}


{# The words of an option on dbt's command line. v1 gives a list, and v2 one text with `fqn:` before names. #}
{% macro option_words(name) %}
    {% set given = invocation_args_dict.get(name) or [] %}
    {{ return((given if given is string else given | join(" ")).replace("fqn:", "").split()) }}
{% endmacro %}
