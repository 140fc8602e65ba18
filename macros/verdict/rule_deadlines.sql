{#
    A limit with a rule cannot be added to a time as seconds can. So these CTEs run the verdict on a
    made-up check for each rule and each time in `starts`, and take its `stale_at` as the deadline.

    A build that is scheduled for 06:00 takes data from before 06:00. So under the schedule of a
    reader, data is late at the second scheduled time after it: `updates` is 2. Under its origin's own
    schedule, it is late at the first.
#}
{% macro rule_deadlines(limits, starts, rules, now) %}
    {% set features = ["core", "zone", "updates"] %}
    {% for feature in ("calendar", "schedule") if rules | selectattr(feature, "defined") | list %}
        {% do features.append(feature) %}
    {% endfor %}
    {% set columns = dict(shelflife.columns("rules", features), rule_key="varchar") %}
    {% do columns.pop("check_id") %}
    {% set readings = shelflife.columns("readings", features) %}
    {% set subjects %}
        select
            asked_rule || ' ' || {{ shelflife.cast_as("asked_from", "varchar") }} || ' ' || {{ shelflife.cast_as("updates", "varchar") }} as check_id,
            asked_rule,
            asked_from,
            updates,
            rules.*,
            {{ shelflife.padded(readings, ["newest_utc", "observed_at"]) }}
        from (
            select
                *,
                {{ shelflife.from_epoch_micros("asked_from") }} as newest_utc,
                {{ shelflife.from_epoch_micros("asked_from") }} as observed_at
            from asked
        ) as asked
        join ({{ shelflife.rows(rules, columns) }}) as rules on asked_rule = rule_key
    {% endset %}

    starts as (
        {% for time in starts.values() %}
            {{ "union" if not loop.first }}
            select kind, {{ limits | join("_rule, ") }}_rule, path_rules, {{ time }} as starts_at
            from waiting
            where problem is null and {{ time }} is not null
        {% endfor %}
    ),

    path_limits as (
        select
            path_rules, starts_at, {{ shelflife.cast_as("listed.value", "varchar") }} as path_rule
        from
            (select distinct path_rules, starts_at from starts) as paths
            {{ shelflife.each_item("path_rules", "listed") }}
    ),

    asked as (
        select own_rule as asked_rule, counts_from as asked_from, 1 as updates
        from waiting
        where problem is null
        {% for limit in limits %}
            union
            select {{ limit }}_rule, starts_at, case when kind = 'own' then 1 else 2 end
            from starts
        {% endfor %}
        union
        select path_rule, starts_at, 2
        from path_limits
    ),

    rule_deadlines as (
        select asked_rule, asked_from, updates, {{ shelflife.micros("stale_at") }} as deadline
        from ({{ shelflife.verdict(subjects, features, now, explained=false) }}) as verdicts
    ),

    path_deadlines as (
        select path_rules as asked_rules, asked_from, max(deadline) as deadline
        from path_limits
        join rule_deadlines on path_rule = asked_rule and starts_at = asked_from and updates = 2
        group by path_rules, asked_from
    )
{% endmacro %}


{# Give each holding its own_deadline, and one for each limit and start, such as fail_aged and path_waited. #}
{% macro join_deadlines(limits, starts) %}
    left join
        rule_deadlines as own_deadline
        on own_rule = own_deadline.asked_rule
        and counts_from = own_deadline.asked_from
        and own_deadline.updates = 1
    {% for start, time in starts.items() %}
        {% for limit in limits %}
                {% set name = limit ~ "_" ~ start %}
            left join
                rule_deadlines as {{ name }}
                on {{ limit }}_rule = {{ name }}.asked_rule
                and {{ time }} = {{ name }}.asked_from
                and case when kind = 'own' then 1 else 2 end = {{ name }}.updates
        {% endfor %}
        left join
            path_deadlines as path_{{ start }}
            on path_rules = path_{{ start }}.asked_rules
            and {{ time }} = path_{{ start }}.asked_from
    {% endfor %}
{% endmacro %}
