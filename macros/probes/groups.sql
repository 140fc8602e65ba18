{#
    A row's group as text, escaped so that no two groups have the same. It is never null: a null
    group_key marks a reading of the whole check.
#}
{% macro group_key(check) %}
    {% set parts = [] %}
    {% for key in check.group_by %}
        {% set text = shelflife.plain_text(key ~ ("\n" if "--" in key else "")) %}
        {% set text = "replace(" ~ text ~ ", '(null)', '((null))')" %}
        {% set text = "replace(" ~ text ~ ", ',', ',,')" if loop.length > 1 else text %}
        {% do parts.append("coalesce(" ~ text ~ ", '(null)')") %}
    {% endfor %}
    {{ return(parts | join(" || ', ' || ")) }}
{% endmacro %}


{#
    The key under which the runner remembers a check's groups. It changes with the relation, group_by or
    where, so that old groups are then forgotten. With allow_empty it is empty, and none are remembered.
#}
{% macro group_set(check) %}
    {% set origin = [shelflife.locate(check.relation).key, check.group_by, check.where or none] %}
    {{ return("" if check.get("allow_empty") else local_md5(tojson(origin))[:16]) }}
{% endmacro %}


{#
    A probe from `per_group`, a select of group_key and `columns`. It adds the groups with no rows that
    are expected or remembered, the latter with their last times, and drops the retired ones. An empty
    table gives one row, and so does a table with too many groups.
#}
{% macro grouped_probe(check, columns, per_group) %}
    {% set most_groups, group_set = 10000, shelflife.group_set(check) %}
    {% set expected, retired, selected = [], [], [] %}
    {% for group in check.expected_groups %}
        {% do expected.append({"expected_key": group}) %}
    {% endfor %}
    {% for group in check.retired_groups %}
        {% do retired.append(shelflife.literal(group)) %}
    {% endfor %}
    {% for name in columns %}
        {% do selected.append(
            "case when found_key is null then last_" ~ name ~ " else " ~ name ~ " end as " ~ name
            if name.startswith("newest_")
            else name
        ) %}
    {% endfor %}

    {% set named = "coalesce(found_key, expected_key)" if expected else "found_key" %}
    {% set sql %}
        select *
        from (
            with
                found_groups as (select *, group_key as found_key from ({{ per_group }}) as per_group),
                seen_groups as (
                    select
                        group_key as seen_key,
                        newest_utc as last_newest_utc,
                        newest_local as last_newest_local,
                        newest_day as last_newest_day
                    from ({{ shelflife.stored("groups") }}) as remembered
                    where check_id = {{ shelflife.literal(check.check_id) }} and group_set = '{{ group_set }}'
                ),
                all_groups as (
                    select *
                    from found_groups
                    {% if expected %}
                        full join ({{ shelflife.rows(expected, {"expected_key": "varchar"}) }}) as expected_groups
                            on found_key = expected_key
                    {% endif %}
                    full join seen_groups on {{ named }} = seen_key
                    {% if retired %}
                        where coalesce({{ named }}, seen_key) not in ({{ retired | join(", ") }})
                    {% endif %}
                )
            select
                {{ shelflife.literal(check.check_id) }} as check_id,
                coalesce({{ named }}, seen_key) as group_key,
                '{{ group_set }}' as group_set,
                case
                    when too_many then 'query_failed'
                    when found_key is null and seen_key is not null then 'lost_group'
                    {% if expected %} when found_key is null and expected_key is not null then 'missing_group' {% endif %}
                end as problem,
                case
                    when too_many
                    then 'group_by gives over {{ most_groups }} groups, so group by something coarser'
                end as detail,
                {{ selected | join(", ") }}
            from (select count(*) > {{ most_groups }} as too_many from all_groups) as counted
            left join all_groups on not too_many
        ) as measured
    {% endset %}
    {{ return({
        "checks": [check.check_id],
        "columns": ["check_id", "group_key", "group_set", "problem", "detail"] + columns,
        "sql": shelflife.tidy(sql),
    }) }}
{% endmacro %}
