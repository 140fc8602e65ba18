{#
    SQL that differs only in its spelling. Each is a template for the macro of the same name in this
    folder, which says what it must do. {0} is that macro's first argument. A warehouse gives those that it spells otherwise.
#}
{% macro dialect() %}
    {% set known = shelflife.memory().dialect if execute else {} %}
    {% if not known %}
        {% do known.update({
            "utc_now": "timezone('UTC', current_timestamp)",
            "zoned_to_utc": "timezone('UTC', {0})",
            "as_utc": "(timestamp '1970-01-01' + (extract(epoch from {0}) * 1000000) * interval '1 microsecond')",
            "utc_to_local": "timezone({1}, timezone('UTC', {0}))",
            "local_to_utc": "timezone('UTC', timezone({1}, {0}))",
            "add_seconds": "({0} + ({1}) * interval '1 second')",
            "add_days": "{0} + {1}",
            "start_of": "date_trunc('{0}', {1})",
            "micros_between": "cast(extract(epoch from {1} - {0}) * 1000000 as bigint)",
            "days_between": "({1} - {0})",
            "from_epoch_micros": "(timestamp '1970-01-01' + ({0}) * interval '1 microsecond')",
            "iso_weekday": "extract(isodow from {0})",
            "plain_text": "cast({0} as varchar)",
            "matches": "regexp_like({0}, '^({1})$')",
            "contains": "contains({0}, {1})",
            "nth_part": "nullif(split_part({0}, '{1}', {2}), '')",
            "json_text": "(cast({0} as json) ->> '{1}')",
            "greatest": "greatest({0})",
            "least": "least({0})",
            "is_same": "{0} is not distinct from {1}",
            "type_of": "typeof({0})",
            "has_type": "typeof({0}) = {1}",
            "max_by": "max_by({0}, {1})",
            "min_by": "min_by({0}, {1})",
            "sorted_list": "string_agg(distinct {0}, ',' order by {0})",
            "median": "percentile_cont(0.5) within group (order by {0})",
            "each_number": "cross join generate_series({0}, {1} - 1) as {2}(value)",
            "each_item": "cross join unnest(string_to_array({0}, ',')) as {1}(value)",
            "copy_table": "create or replace table {1} as select * from {0}",
            "delete_matching": "delete from {0} as stored using ({1}) as given where {2}",
            "update_matching": "update {0} set {3} from ({1}) as given where {2}",
        }) %}
        {% do known.update(adapter.dispatch("shelflife_dialect", "shelflife")()) %}
    {% endif %}
    {{ return(known) }}
{% endmacro %}


{% macro default__shelflife_dialect() %}
    {% do shelflife.default__shelflife_abilities() %}
{% endmacro %}
