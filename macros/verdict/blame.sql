{#
    A select of (blamed_id, blamed_group) with next_step, root_cause, root_causes and advice.
    `causes` is none if every suspect is a source, which can wait only for its dlt pipeline.
#}
{% macro blame(suspects, causes, now) %}
    {% set longest_list = 10000 %}
    with
        effects as (
            select
                *,
                status in ('fail', 'error') as is_violation,
                {{ shelflife.own_step() }} as own_step,
                {{ shelflife.dead_pipeline() }} as dead_pipeline
            from ({{ suspects }}) as suspects
        ),

        linked as (
            {% if causes %}{{ shelflife.with_causes("effects", causes, now) }}
            {% else %}
                select
                    *,
                    dead_pipeline as root_cause,
                    dead_pipeline as all_causes,
                    dead_pipeline as awaited,
                    'mend_source' as awaited_step,
                    {{ shelflife.cast_as("null", "varchar") }} as broken,
                    {{ shelflife.cast_as("null", "varchar") }} as broken_by
                from effects
            {% endif %}
        ),

        stepped as (
            select
                *,
                case
                    when not is_violation
                    then null
                    when broken is not null
                    then 'mend_build'
                    when awaited is not null and own_step = 'rebuild'
                    then 'mend_source'
                    else own_step
                end as next_step
            from linked
        )

    select
        check_id as blamed_id,
        group_key as blamed_group,
        next_step,
        root_cause,
        case
            when length(all_causes) > {{ longest_list }}
            then regexp_replace(substr(all_causes, 1, {{ longest_list }}), ',[^,]*$', ',...')
            else all_causes
        end as root_causes,
        case
            next_step
            when 'mend_check'
            then 'Mend the check, or what keeps it from being measured.'
            when 'rebuild'
            then
                case
                    when asset_kind = 'exposure'
                    then
                        'Rebuild what it reads, with dbt build --select +exposure:'
                        || replace(asset_name, 'exposure:', '')
                    else 'Rebuild it, with dbt build --select +' || asset_name
                end
                || '.'
            when 'mend_build'
            then
                case
                    when coalesce(broken_by, '') = ''
                    then 'Mend the refresh of ' || coalesce(broken, asset_name) || '.'
                    when substr(broken_by, length(broken_by)) in ('.', '?', '!')
                    then 'Mend the build of ' || broken || ': ' || broken_by
                    else 'Mend the build of ' || broken || ': ' || broken_by || '.'
                end
            when 'mend_source'
            then
                case
                    when awaited_step = 'mend_check'
                    then 'Mend the check of ' || awaited || ', or what keeps it from being measured'
                    when awaited like 'dlt:%'
                    then 'Chase the dlt pipeline ' || substr(awaited, 5)
                    when awaited is not null
                    then 'Chase the data of ' || awaited
                    when asset_kind = 'source'
                    then 'Chase the data of ' || asset_name
                    else 'Chase the sources behind it'
                end
                || '.'
        end as advice
    from stepped
{% endmacro %}


{# The rows of a CTE of effects, each with all its causes, the chief one, and any that a rebuild must wait for. #}
{% macro with_causes(effects, causes, now) %}
    {% set if_broken = "case when is_awaited and cause_step = 'mend_build' then precedence end" %}
    with
        spans as ({{ shelflife.upstream_spans(effects, "lineage_position") }}),

        links as (
            select
                check_id,
                group_key,
                cause,
                cause_age,
                cause_height,
                cause_error,
                cause_step,
                is_named,
                {# Whether a rebuild would fail, or meet data that is still too old. #}
                cause_error is not null
                or cause_step != 'rebuild'
                and clock != 'build'
                and cause_age > coalesce(max_staleness_seconds, 0)
                and (clock != 'lineage' or cause_age > path_seconds) as is_awaited
            from {{ effects }} as effects
            join spans on effects.lineage_position = spans.lineage_position
            join ({{ causes }}) as causes on cause_position between first_position and last_position
            where cause_error is null or is_violation

            union all

            select
                check_id,
                group_key,
                asset_name,
                coalesce(
                    {{ shelflife.seconds_between("built_at", now) }}, {{ shelflife.unknown_age() }}
                ),
                -1,
                build_error,
                'mend_build',
                true,
                true
            from {{ effects }} as effects
            where is_violation and build_error is not null

            union all

            select
                check_id,
                group_key,
                dead_pipeline,
                {{ shelflife.unknown_age() }},
                -1,
                null,
                'mend_source',
                true,
                true
            from {{ effects }} as effects
            where dead_pipeline is not null
        ),

        {# The oldest cause explains most. Of equals, the furthest upstream is taken. #}
        precedences as (
            select
                cause as ranked_cause,
                row_number() over (
                    order by max(cause_age) desc, max(cause_height) desc, cause
                ) as precedence
            from links
            group by cause
        ),

        blamed as (
            select
                check_id as linked_id,
                group_key as linked_group,
                {{ shelflife.min_by("cause", "case when is_named then precedence end") }}
                as root_cause,
                {{ shelflife.sorted_list("case when is_named then cause end") }} as all_causes,
                {{ shelflife.min_by("cause", if_broken) }} as broken,
                {{ shelflife.min_by("coalesce(cause_error, '')", if_broken) }} as broken_by,
                {{ shelflife.min_by("cause", "case when is_awaited then precedence end") }}
                as awaited,
                {{ shelflife.min_by("cause_step", "case when is_awaited then precedence end") }}
                as awaited_step
            from links
            join precedences on cause = ranked_cause
            group by check_id, group_key
        )

    select *
    from {{ effects }} as effects
    left join
        blamed on check_id = linked_id and {{ shelflife.is_same("group_key", "linked_group") }}
{% endmacro %}


{# A select of verdicts with their assets' places. #}
{% macro placed(verdicts) %}
    select
        verdicts.*,
        {{ shelflife.asset_columns() | reject("in", ["placed_id", "placed_name"]) | join(", ") }}
    from ({{ verdicts }}) as verdicts
    left join {{ shelflife.state_relation("assets") }} as assets on asset_id = placed_id
{% endmacro %}


{# A select of placed verdicts with their blame, for the views. #}
{% macro blamed(verdicts) %}
    {% if not execute %} {{ return("") }} {% endif %}
    {% set columns, now = shelflife.suspect_columns(), shelflife.now(for_storage=true) %}
    {% set of_builds = ["asset_name", "lineage_position", "height", "built_at", "build_error"] %}
    with
        placed as ({{ verdicts }}),

        last_builds as (
            {{ shelflife.last_builds("select * from " ~ shelflife.state_relation("builds")) }}
        ),

        suspects as (
            select {{ columns | join(", ") }}
            from placed
            left join last_builds on relation_key = built_key
            union all
            select {{ shelflife.padded(columns, of_builds) }}
            from
                (
                    select *, placed_name as asset_name
                    from {{ shelflife.state_relation("assets") }}
                ) as assets
            join last_builds on relation_key = built_key
            where build_error is not null
        ),

        causes as (
            {{ shelflife.causes(
                "select * from suspects",
                "select lineage_position from suspects"
                " where height > 0 and coalesce(status, 'fail') in ('fail', 'error')",
                now,
            ) }}
        ),

        blame as (
            {{ shelflife.blame(
                "select * from suspects where status is not null", "select * from causes", now
            ) }}
        )

    select placed.*, next_step, root_cause, root_causes, advice
    from placed
    left join blame on check_id = blamed_id and {{ shelflife.is_same("group_key", "blamed_group") }}
{% endmacro %}
