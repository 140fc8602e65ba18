{#
    Only the holdings that can decide a verdict are kept, so that 1,000 sources cost a few rows.
    Of those under the same limits, the oldest fails first, and the newest shows whether the inputs
    have moved. Jinja also keeps the next three oldest, in case an edit loosens the first one's limit.

    Every slow origin is kept, because its data is late once newer data has waited, whatever its age.
#}
{% macro decisive(holdings) %}
    {% set alike, kept = {}, [] %}
    {% set slow = dict.fromkeys(shelflife.slow_among(holdings) | map(attribute="origin") | list) %}
    {% for holding in holdings | sort(attribute="input_name", case_sensitive=true) | sort(attribute="as_of") %}
        {% set limits = (
            holding["kind"], holding["problem"], holding["own_seconds"], holding["own_rule"],
            holding["path_seconds"], holding["path_rules"], holding["origin"] if holding["origin"] in slow else none,
        ) %}
        {% do alike.setdefault(limits, []).append(holding) %}
    {% endfor %}
    {% for some in alike.values() %}
        {% if some[0]["kind"] in ("source", "model") %}
            {% set oldest = (some | unique(attribute="origin", case_sensitive=true) | list)[:4] %}
            {% set has_newer = some[-1]["as_of"] > oldest[-1]["as_of"] %}
            {% do kept.extend(oldest + some[-1:] if has_newer else oldest) %}
        {% else %} {% do kept.append(some[0]) %}
        {% endif %}
    {% endfor %}
    {{ return(kept) }}
{% endmacro %}


{# In SQL, only the oldest and the newest, for each value of `keys`. Dropped rows still count toward `last_arrived_at`. #}
{% macro decisive_sql(holdings, keys) %}
    {% set alike = (
        "partition by " ~ keys ~ ", kind, problem, own_seconds, own_rule,"
        ~ " path_seconds, path_rules, case when " ~ shelflife.is_slow_sql() ~ " then origin end"
    ) %}
    select *
    from
        (
            select
                *,
                max(arrived_at) over ({{ alike }}) as last_arrived_at,
                row_number() over ({{ alike }} order by as_of, input_name, via_name) as oldest,
                row_number() over (
                    {{ alike }} order by as_of desc, input_name, via_name
                ) as youngest
            from {{ holdings }}
        ) as ranked
    where oldest = 1 or youngest = 1
{% endmacro %}


{# The origins or holdings that are slow: their own limit may be looser than some check's on the lineage clock. #}
{% macro slow_among(items) %}
    {% set tightest, slow = shelflife.tightest_lineage_limit(), [] %}
    {% for item in items if tightest is not none and (item["own_rule"] or item["own_seconds"] > tightest) %}
        {% do slow.append(item) %}
    {% endfor %}
    {{ return(slow) }}
{% endmacro %}


{% macro is_slow_sql() %}
    {{ return("own_rule != '' or own_seconds > " ~ (shelflife.tightest_lineage_limit() or 0)) }}
{% endmacro %}
