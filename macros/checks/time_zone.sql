{# The IANA spelling of a zone's name, in whatever letter case it was typed. #}
{% macro time_zone(given, slips) %}
    {% set name = given | string | trim %}
    {% if name == "UTC" %} {{ return(name) }} {% endif %}

    {# PostgreSQL would take these for offsets with no summer time. dbt v2 lists no zones, but finds one. #}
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
