{# The time that this run loads of a microbatch model, as {batches_from, batches_until} in microseconds. #}
{% macro batches_loaded(node) %}
    {% set config, given = node["config"], shelflife.time_options() %}
    {% set now = shelflife.warehouse_times([run_started_at])[0] %}
    {% set until = [now, shelflife.micros_of(given["end"]) if given["end"] else now] | min %}
    {% set is_first = node["unique_id"] not in shelflife.memory().existing_models or shelflife.is_fully_refreshed(node) %}
    {{ return({
        "batches_from": (
            shelflife.batch_start(shelflife.micros_of(given["start"]), config["batch_size"], 0) if given["start"]
            else 0 if is_first
            else shelflife.batch_start(now, config["batch_size"], 1 if config.get("lookback") is none else config["lookback"])
        ),
        "batches_until": until,
    }) }}
{% endmacro %}


{# The start of the batch that lies so many before the one of this time. #}
{% macro batch_start(micros, size, before) %}
    {% if size in ("hour", "day") %}
        {% set length = (3600 if size == "hour" else 86400) * 1000000 %}
        {{ return((micros // length - before) * length) }}
    {% endif %}
    {% set time = modules.datetime.datetime.fromtimestamp(micros // 1000000, modules.pytz.utc) %}
    {% set months = (time.year - before) * 12 if size == "year" else time.year * 12 + time.month - 1 - before %}
    {{ return(shelflife.micros_of("%04d-%02d-01" | format(months // 12, months % 12 + 1))) }}
{% endmacro %}


{# Whether a microbatch run stopped more than one batch short of the present. #}
{% macro is_backfill(config) %}
    {% set end = shelflife.time_options()["end"] %}
    {% if not end %} {{ return(false) }} {% endif %}
    {% set hours = {"hour": 1, "day": 24, "month": 31 * 24, "year": 366 * 24}[config.batch_size] %}
    {{ return(shelflife.warehouse_times([run_started_at])[0] - shelflife.micros_of(end) > hours * 3600 * 1000000) }}
{% endmacro %}
