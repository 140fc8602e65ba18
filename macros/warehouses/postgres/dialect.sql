{#
    current_timestamp is fixed for a whole transaction, so nothing would age for a reader that keeps one open.
    Arrays can be hashed, where `is not distinct from` compares every pair of rows.
    A table's copy is emptied and not dropped, since views may depend on it.
#}
{% macro postgres__shelflife_dialect() %}
    {{ return({
        "utc_now": "timezone('UTC', statement_timestamp())",
        "plain_text": "(cast({0} as text) collate \"default\")",
        "matches": "({0} ~ '^(?:{1})$')",
        "contains": "(strpos({0}, {1}) > 0)",
        "is_same": "array[{0}] = array[{1}]",
        "type_of": "pg_typeof({0})::text",
        "has_type": "pg_typeof({0})::text = {1}",
        "max_by": "(array_agg({0} order by {1} desc) filter (where ({0}) is not null and ({1}) is not null))[1]",
        "min_by": "(array_agg({0} order by {1} asc) filter (where ({0}) is not null and ({1}) is not null))[1]",
        "sorted_list": "(string_agg(distinct ({0}) collate \"C\", ',' order by ({0}) collate \"C\") collate \"default\")",
        "copy_table": "create table if not exists {1} (like {0}); delete from {1}; insert into {1} select * from {0}",
    }) }}
{% endmacro %}
