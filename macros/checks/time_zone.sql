{# The IANA spelling of a zone's name, in whatever letter case it was typed. #}
{% macro time_zone(given, slips) %}
    {% set name = given | string | trim %}
    {% if name == "UTC" %} {{ return(name) }} {% endif %}

    {# PostgreSQL reads these names as fixed offsets. dbt v2 has no list of zones, but can look one up. #}
    {% set links = {"CET": "Europe/Brussels", "MET": "Europe/Brussels", "EET": "Europe/Athens", "WET": "Europe/Lisbon"} %}
    {% set zones = modules.pytz.all_timezones or [] %}
    {% if not zones %}
        {% call shelflife.attempt("find the time zone " ~ name, quietly=true) %} {% do zones.append(modules.pytz.timezone(name) | string) %} {% endcall %}
    {% endif %}
    {% for zone in ([name] if name in zones else zones) if zone.lower() == name.lower() %}
        {{ return(links.get(zone, zone)) }}
    {% endfor %}
    {% do slips.append(
        "`" ~ given ~ "` is not an IANA time zone. Write it like `timezone: Europe/Berlin`."
    ) %}
    {{ return("UTC") }}
{% endmacro %}
