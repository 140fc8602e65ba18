{#
    Times that dbt took, in microseconds by the warehouse's clock. None is the present.
    Unless the `running` clock is asked for, a shelflife_now in dbt_project.yml stands in for it.
#}
{% macro warehouse_times(times, running=false) %}
    {% set clock, found = shelflife.memory().clock, [] %}
    {% if not clock %}
        {% set there, stored = shelflife.query(
            "select " ~ shelflife.micros(shelflife.utc_now()) ~ " as there, "
            ~ shelflife.micros(shelflife.now(for_storage=true)) ~ " as for_storage"
        )[0] %}
        {% do clock.update(
            ahead=there - shelflife.micros_of(none),
            frozen=stored if shelflife.frozen_time(for_storage=true) else none,
        ) %}
    {% endif %}
    {% set is_frozen = clock["frozen"] is not none and not running %}
    {% for time in shelflife.micros_of_each(times) %}
        {% do found.append(clock["frozen"] if is_frozen else time + clock["ahead"]) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{% macro warehouse_time() %} {{ return(shelflife.warehouse_times([none])[0]) }} {% endmacro %}


{#
    Times in microseconds. dbt v1 gives them as objects and v2 as ISO 8601 text, in UTC unless they
    have an offset. None is this machine's present.
#}
{% macro micros_of_each(times) %}
    {% set datetime, found = modules.datetime.datetime, [] %}
    {% set pattern = "^(....)-(..)-(..)(?:.(..):(..)(?::(..)(?:[.]([0-9]+))?)?)?(?:([+-])(..):?(..)?)?" %}
    {% for time in times %}
        {% set parts = modules.re.search(pattern, (time or datetime.now(modules.pytz.utc)) | string).groups() %}
        {% set n = parts[:6] | map("int") | list %}
        {% set offset = (parts[8] | int * 60 + parts[9] | int) * (-60 if parts[7] == "-" else 60) %}
        {% set seconds = datetime(n[0], n[1], n[2], n[3], n[4], n[5], tzinfo=modules.pytz.utc).timestamp() %}
        {% do found.append((seconds | int - offset) * 1000000 + (((parts[6] or "") ~ "000000")[:6]) | int) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{% macro micros_of(time) %} {{ return(shelflife.micros_of_each([time])[0]) }} {% endmacro %}
