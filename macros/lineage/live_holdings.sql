{# The columns of a hold that are weighed. `newest_now` is the newest value that its origin has now. #}
{% macro held_columns() %}
    {{ return({
        "check_id": "varchar",
        "kind": "varchar",
        "origin": "varchar",
        "input_name": "varchar",
        "via_name": "varchar",
        "problem": "varchar",
        "as_of": "bigint",
        "counts_from": "bigint",
        "newest": "bigint",
        "newest_now": "bigint",
        "arrived_at": "bigint",
        "own_seconds": "bigint",
        "own_rule": "varchar",
        "path_seconds": "bigint",
        "path_rules": "varchar",
    }) }}
{% endmacro %}


{#
    A select of what each check holds now, from selects of its `reach` and `suppliers`, of the
    verdicts on the `inputs`, and of the tables' `holdings`.
#}
{% macro held_now(reach, suppliers, inputs, holdings, now) %}
    {% set now = shelflife.micros(now) %}
    {% set is_anothers = "built_at is null and suppliers.kind != 'build'" %}
    {% set is_known = "built_at is not null and holdings.kind is not null" %}
    with
        reach as ({{ reach }}),

        input_times as ({{ shelflife.input_times(inputs) }}),

        suppliers as (
            select
                listed.*,
                coalesce(built_by, '') as built_by,
                {{ shelflife.micros("built_at") }} as built_at
            from ({{ suppliers }}) as listed
            left join
                ({{ shelflife.last_builds(shelflife.stored("builds")) }}) as builds
                on relation_key = built_key
        ),

        offers as (
            select
                lineage_position,
                part,
                kind,
                origin,
                input_name,
                cast(null as varchar) as via_name,
                cast(null as varchar) as via_if_read_now,
                case
                    when kind != 'unchecked' and input_check is null
                    then 'query_failed'
                    else problem
                end as problem,
                case when kind = 'unchecked' then {{ now }} else as_of end as as_of,
                case when kind = 'unchecked' then {{ now }} else counts_from end as counts_from,
                newest_now as newest,
                nullif(newest_now, 0) as arrived_at,
                own_seconds,
                own_rule,
                0 as path_seconds,
                '' as path_rules
            from suppliers
            left join input_times on origin = input_check
            where
                part != 'holdings'
                and problem is distinct from 'unmeasured_inputs'
                or {{ is_anothers }}
                and kind = 'unchecked'

            union all

            select
                lineage_position,
                part,
                case when {{ is_known }} then holdings.kind else 'build' end,
                holdings.origin,
                case when {{ is_known }} then holdings.input_name else suppliers.input_name end,
                case when {{ is_known }} then via_name end,
                case
                    when {{ is_known }}
                    then
                        case
                            when {{ now }} - built_at > waited
                            then suppliers.input_name
                            else via_name
                        end
                end,
                case
                    when {{ is_known }}
                    then problem
                    when built_at is null
                    then 'never_built'
                    else 'unrecorded'
                end,
                least(as_of, built_at),
                case when as_of > built_at then built_at else counts_from end,
                newest,
                built_at,
                holdings.own_seconds,
                holdings.own_rule,
                path_seconds,
                path_rules
            from suppliers
            left join
                ({{ holdings }}) as holdings
                on suppliers.relation_key = holdings.relation_key
                and built_by = invocation_id
            where
                part = 'holdings'
                and holdings.kind is distinct from 'none'
                and not ({{ is_anothers }})
        ),

        {# Views that read the same things share the work. A span of one needs no range join. #}
        spans as ({{ shelflife.upstream_spans("reach", "part, upstream") }}),

        gathered as (
            select upstream, offers.*
            from spans
            join offers on spans.part = offers.part and lineage_position = first_position
            union all
            select upstream, offers.*
            from spans
            join
                offers
                on spans.part = offers.part
                and lineage_position > first_position
                and lineage_position <= last_position
            where first_position < last_position
        ),

        {# As in `decisive`, each slow origin is kept. #}
        {% set is_slow = "own_rule != '' or own_seconds > " ~ (shelflife.tightest_lineage_limit() or 0) %}
        {% set alike = (
            "partition by upstream, part, kind, problem, own_seconds, own_rule, path_seconds,"
            ~ " path_rules, case when " ~ is_slow ~ " then origin end"
        ) %}
        ranked as (
            select
                *,
                max(arrived_at) over ({{ alike }}) as last_arrived_at,
                row_number() over ({{ alike }} order by as_of, input_name, via_name) as oldest,
                row_number() over (
                    {{ alike }} order by as_of desc, input_name, via_name
                ) as youngest
            from gathered
        ),

        decisive as (
            select *
            from ranked
            left join
                (select input_check, newest_now from input_times where problem is null) as present
                on origin = input_check
            where oldest = 1 or youngest = 1
        )

    select
        check_id,
        kind,
        origin,
        input_name,
        case
            when is_own
            then decisive.via_name
            when decisive.part = 'holdings'
            then via_if_read_now
            when input_name != reach.via_name
            then reach.via_name
        end as via_name,
        problem,
        as_of,
        counts_from,
        newest,
        newest_now,
        last_arrived_at as arrived_at,
        own_seconds,
        own_rule,
        greatest(reach.path_seconds, decisive.path_seconds) as path_seconds,
        reach.path_rules || ',' || decisive.path_rules as path_rules
    from reach
    join decisive on reach.part = decisive.part and reach.upstream = decisive.upstream
{% endmacro %}
