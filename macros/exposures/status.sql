{# What an exposure's status reads of a verdict. #}
{% macro input_verdict_columns() %}
    {{ return({
        "check_id": "varchar",
        "asset_id": "varchar",
        "group_key": "varchar",
        "status": "varchar",
        "reason": "varchar",
        "message": "varchar",
        "root_causes": "varchar",
        "last_updated_at": "datetime",
        "staleness_seconds": "bigint",
        "stale_at": "datetime",
        "max_staleness_seconds": "bigint",
        "warn_after_seconds": "bigint",
        "older_at": "datetime",
        "asset_name": "varchar",
        "asset_kind": "varchar",
        "lineage_position": "bigint",
    }) }}
{% endmacro %}


{% macro exposure_status_columns() %}
    {{ return({
        "status": "varchar",
        "message": "varchar",
        "root_causes": "varchar",
        "last_updated_at": "datetime",
        "staleness_seconds": "bigint",
        "may_be_older": "boolean",
        "has_limit": "boolean",
        "checked_inputs": "bigint",
        "unchecked_inputs": "bigint",
    }) }}
{% endmacro %}


{#
    A select of `exposure_id` with its status, for the view and the runner alike: its own check's,
    or else the worst finding at its dependencies, and at best `warn` while a check further behind is in
    violation. The first two arguments are selects of `exposure_dependencies`.
#}
{% macro exposure_status(exposures, dependencies, verdicts, now) %}
    {% set severity = (
        "case status when 'error' then 4 when 'fail' then 3 when 'warn' then 2"
        " when 'unchecked' then 1 else 0 end"
    ) %}
    {# An unknown age sorts as the oldest, unless its check passes. #}
    {% set worst_first = severity ~ " desc, as_of is null and status != 'pass' desc, as_of nulls last" %}
    with
        exposures as ({{ exposures }}),

        dependencies as ({{ dependencies }}),

        verdicts as (
            select {{ shelflife.input_verdict_columns() | join(", ") }}
            from ({{ verdicts }}) as judged
        ),

        {{ shelflife.unchecked_tables(now) }},

        findings as (
            select
                dependency_position as found_at,
                status,
                case
                    when coalesce(reason, '') not in ('future_timestamp', 'unmeasured_inputs')
                    then last_updated_at
                end as as_of,
                staleness_seconds as age,
                case
                    when dependency_role = 'own'
                    then message
                    else
                        dependency_name || coalesce(' [' || group_key || ']', '') || ': ' || message
                end as finding,
                coalesce(
                    root_causes,
                    case
                        when dependency_role = 'checked' and status in ('fail', 'error')
                        then dependency_name
                    end
                ) as causes,
                older_at is not null as may_be_older
            from dependencies
            join verdicts on dependency_id = asset_id

            union all

            select
                dependency_position,
                'unchecked',
                null,
                null,
                case
                    when dependency_checks = 0
                    then coalesce(named_table, dependency_name) || ' has no check.'
                    else 'A check of ' || dependency_name || ' was not measured.'
                end,
                null,
                false
            from dependencies
            left join
                (
                    select asset_id, count(distinct check_id) as measured
                    from verdicts
                    group by asset_id
                ) as counted
                on dependency_id = asset_id
            where
                dependency_role = 'unchecked'
                or named_table is not null
                or dependency_checks > coalesce(measured, 0)

            union all

            select *
            from unchecked_tables
        ),

        worst_findings as (
            select *
            from
                (
                    select
                        *,
                        row_number() over (
                            partition by found_at order by {{ worst_first }}, finding
                        ) as place
                    from findings
                ) as ordered
            join dependencies on found_at = dependency_position
            where place = 1
        ),

        links as (
            select
                exposure_id,
                dependency_position,
                dependency_name,
                dependency_role,
                named_table,
                status,
                as_of,
                age,
                finding,
                may_be_older,
                row_number() over (
                    partition by exposure_id
                    order by dependency_role = 'own' desc, {{ worst_first }}, dependency_name
                ) as place
            from ({{ shelflife.upstream_spans("exposures", "exposure_id") }}) as spans
            join worst_findings on dependency_position between first_position and last_position
        ),

        tallies as (
            select
                exposure_id as tallied_id,
                {{ shelflife.on_any_row("dependency_role = 'own'") }} as has_limit,
                {{ shelflife.on_any_row("may_be_older") }} as is_lower_bound,
                {{ shelflife.on_any_row("may_be_older and dependency_role = 'own'") }}
                as holds_older,
                count(case when dependency_role = 'checked' then 1 end) as checked_inputs,
                count(
                    case when dependency_role = 'unchecked' or named_table is not null then 1 end
                ) as unchecked_inputs,
                count(case when place > 1 and status = 'unchecked' then 1 end) as also_unknown,
                count(case when place > 1 and {{ severity }} > 1 then 1 end) as also_in_trouble
            from links
            group by exposure_id
        ),

        blamed as (
            select
                exposure_id as blamed_id,
                {{ shelflife.sorted_list("nullif(" ~ shelflife.cast_as("listed.value", "varchar") ~ ", '...')") }}
                as root_causes
            from
                (
                    select distinct exposure_id, causes
                    from links
                    join tallies on exposure_id = tallied_id
                    join
                        (select distinct found_at, causes from findings) as found
                        on dependency_position = found_at
                    where causes is not null and (dependency_role = 'own' or not has_limit)
                ) as lists
                {{ shelflife.each_item("causes", "listed") }}
            group by exposure_id
        ),

        {% set behind = "(select exposure_id, behind as upstream from exposures) as readers" %}
        violations_behind as (
            select
                exposure_id as reached_id,
                min(asset_name || ' is in violation behind it: ' || message) as violation,
                {{ shelflife.sorted_list("asset_name") }} as violated
            from ({{ shelflife.upstream_spans(behind, "exposure_id") }}) as spans
            join verdicts on lineage_position between first_position and last_position
            where status in ('fail', 'error')
            group by exposure_id
        ),

        decided as (
            select
                exposures.exposure_id,
                coalesce(status, 'unchecked') as status,
                case
                    when not has_limit and status in ('pass', 'unchecked') then violation
                end as violation,
                violated,
                holds_older,
                dependency_name,
                finding,
                as_of,
                case when as_of is not null then age end as age,
                coalesce(has_limit, false) as has_limit,
                is_lower_bound,
                coalesce(checked_inputs, 0) as checked_inputs,
                coalesce(unchecked_inputs, 0) as unchecked_inputs,
                also_unknown,
                also_in_trouble
            from exposures
            left join links on exposures.exposure_id = links.exposure_id and place = 1
            left join tallies on exposures.exposure_id = tallied_id
            left join violations_behind on exposures.exposure_id = reached_id
        )

    select
        exposure_id,
        case when violation is null then status else 'warn' end as status,
        case
            when violation is not null
            then violation
            when has_limit
            then finding
            when checked_inputs = 0
            then 'Nothing that it reads is checked.'
            when status = 'unchecked'
            then
                'Partly checked. '
                || finding
                || {{ shelflife.counted("also_unknown", "more is", "more are", "of unknown age") }}
            when status = 'pass'
            then
                'Every input passes.' || coalesce(
                    ' The oldest data, in '
                    || dependency_name
                    || case when is_lower_bound then ', is at least ' else ', is ' end
                    || {{ shelflife.in_words("age") }}
                    || ' old.',
                    ''
                )
            else
                finding
                || {{ shelflife.counted("also_in_trouble", "more is", "more are", "in trouble") }}
        end as message,
        coalesce(
            nullif(root_causes, ''), case when violation is not null then violated end
        ) as root_causes,
        as_of as last_updated_at,
        age as staleness_seconds,
        coalesce(holds_older or is_lower_bound and not has_limit, false)
        or unchecked_inputs > 0
        or violation is not null as may_be_older,
        has_limit,
        checked_inputs,
        unchecked_inputs
    from decided
    left join blamed on exposure_id = blamed_id
{% endmacro %}


{# A further sentence, such as " 2 inputs have no check.", or nothing if the number is 0. #}
{% macro counted(number, one, many, what) %}
    {{ return(
        "case " ~ number ~ " when 0 then '' when 1 then ' 1 " ~ one ~ " " ~ what ~ ".'"
        ~ " else ' ' || " ~ shelflife.cast_as(number, "varchar") ~ " || ' " ~ many ~ " " ~ what ~ ".' end"
    ) }}
{% endmacro %}
