{#
    A view or a plan would keep for ever the time that Jinja writes into a loaded_at_query. So the
    query is also rendered for later moments, and each literal that moves with them becomes SQL's own
    present. They lie in each season and in the next year, so a rounded time or a local one is refused.
#}
{% macro render_with_running_time(query, source_id) %}
    {% set now, moved = run_started_at.replace(microsecond=0), [] %}
    {% set first = shelflife.render_once(query, source_id, now)[0] %}
    {% for days in ((122, 244, 400) if first else ()) %}
        {% set apart = days * 86400 + 7 * 3600 + 671 %}
        {% set later = shelflife.render_once(query, source_id, now + modules.datetime.timedelta(seconds=apart))[0] %}
        {% do moved.append(shelflife.moved_times(first, later, apart) if later else none) %}
    {% endfor %}
    {% if moved and none not in moved and moved.count(moved[0]) == moved | length %}
        {{ return((shelflife.with_running_time(first, moved[0], now), none)) }}
    {% endif %}
    {{ return((
        none,
        shelflife.render_once(query, source_id)[1] or "Jinja's time would freeze, so use current_timestamp in loaded_at_query",
    )) }}
{% endmacro %}


{# A query in parts, with its SQL in the even places and its times in the odd ones. #}
{% macro split_at_times(query) %}
    {% set time = "(?i)((?:\\btimestamp(?:tz)? *)?'[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-9.]+(?:Z|[+-][0-9:]+)?')" %}
    {{ return(modules.re.split(time, query)) }}
{% endmacro %}


{# The places of the times that lie so many seconds `apart` in two renderings. None if anything else moves. #}
{% macro moved_times(first, later, apart) %}
    {% set places = [] %}
    {% for part, other in zip(shelflife.split_at_times(first), shelflife.split_at_times(later)) %}
        {% if part == other %}
        {% elif loop.index is even and shelflife.micros_of(other.split("'")[1]) - shelflife.micros_of(part.split("'")[1]) == apart * 1000000 %}
            {% do places.append(loop.index0) %}
        {% else %} {{ return(none) }}
        {% endif %}
    {% endfor %}
    {{ return(places) }}
{% endmacro %}


{# A query that was rendered `now`, with the time in each of these places counted from SQL's own present. #}
{% macro with_running_time(query, places, now) %}
    {% set sql = [] %}
    {% for part in shelflife.split_at_times(query) %}
        {% if loop.index0 in places %}
            {% set written = part.split("'")[1] %}
            {% set is_zoned = modules.re.search("[Zz+-]", written[19:]) and shelflife.gives_zoned_time(query) %}
            {% set present = "current_timestamp" if is_zoned else shelflife.utc_now() %}
            {% do sql.append(shelflife.add_seconds(present, (shelflife.micros_of(written) - shelflife.micros_of(now)) // 1000000)) %}
        {% else %} {% do sql.append(part) %}
        {% endif %}
    {% endfor %}
    {{ return(sql | join) }}
{% endmacro %}


{# A literal takes the type of the column beside it, which is most likely the one that the query gives. #}
{% macro gives_zoned_time(query) %}
    {% set select = "select * from (" ~ shelflife.without_semicolon(query) ~ "\n) as asked limit 0" %}
    {{ return(
        not shelflife.query_error(select) and shelflife.kind_of(shelflife.column_types(select).values() | first) == "zoned"
    ) }}
{% endmacro %}
