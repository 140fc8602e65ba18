{# The seconds by which a tick may come late. #}
{% macro tick_delay() %} {{ return(120) }} {% endmacro %}


{# A gap between ticks of up to so many seconds may be a runner's choice, and not an outage. #}
{% macro longest_pause() %} {{ return(30 * 60 + shelflife.tick_delay()) }} {% endmacro %}
