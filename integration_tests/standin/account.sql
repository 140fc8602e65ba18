-- What a new stand-in holds, in DuckDB's SQL. A macro in standin.functions replaces the Snowflake
-- function of that name; one in standin.metadata, the view of that name in information_schema.
attach ':memory:' as standin;
create schema standin.public;
create schema standin.functions;
create schema standin.metadata;

-- Fixtures. Nothing refreshes a dynamic table here: tests write the state they want.
create table standin.public.dynamic_tables (
    "NAME" text,
    "SCHEMA_NAME" text,
    "DATABASE_NAME" text,
    "QUALIFIED_NAME" text,
    "TARGET_LAG_SEC" bigint,
    "TARGET_LAG_TYPE" text,
    "SCHEDULING_STATE" json,
    "MEAN_LAG_SEC" bigint,
    "MAXIMUM_LAG_SEC" bigint,
    "TIME_ABOVE_TARGET_LAG_SEC" bigint,
    "TIME_WITHIN_TARGET_LAG_RATIO" double,
    "LATEST_DATA_TIMESTAMP" timestamptz,
    "LAST_COMPLETED_REFRESH_STATE" text,
    "LAST_COMPLETED_REFRESH_STATE_CODE" text,
    "LAST_COMPLETED_REFRESH_STATE_MESSAGE" text,
    "EXECUTING_REFRESH_QUERY_ID" text
);
create table standin.public.last_altered (
    table_catalog text, table_schema text, table_name text, last_altered timestamptz
);

-- Names and types. See CASE_MARK in errors.py for chr(8203).
create macro standin.functions.unmarked(name) as replace(name, chr(8203), '');
create macro standin.functions.type_name(duckdb_type) as case
    when duckdb_type = 'TIMESTAMP WITH TIME ZONE' then 'TIMESTAMP_LTZ(9)'
    when duckdb_type like 'TIMESTAMP%' then 'TIMESTAMP_NTZ(9)'
    when duckdb_type like '%[]' then 'ARRAY'
    when duckdb_type like '%INT%' then 'NUMBER(38,0)'
    when duckdb_type like 'DECIMAL%' then replace(duckdb_type, 'DECIMAL', 'NUMBER')
    when duckdb_type in ('DOUBLE', 'FLOAT') then 'FLOAT'
    when duckdb_type = 'VARCHAR' then 'VARCHAR(16777216)'
    when duckdb_type = 'JSON' then 'VARIANT'
    else trim(duckdb_type, '"')
end;
create macro standin.functions."system$typeof"(x) as
    standin.functions.type_name(typeof(x)) || case
        when typeof(x) in ('VARCHAR', 'JSON', '"NULL"') then '[LOB]'
        when typeof(x) = 'DATE' then '[SB4]'
        when typeof(x) = 'BOOLEAN' then '[SB1]'
        when typeof(x) in ('DOUBLE', 'FLOAT') then '[DOUBLE]'
        else '[SB16]'
    end;
create macro standin.functions.as_text(x) as
    case when typeof(x) = 'JSON' then to_json(x) ->> '$' else x::text end;
create macro standin.functions.try_cast_takes_only_text(x varchar) as x;
-- DuckDB has no way to take a collation off, but bytes have none.
create macro standin.functions.without_collation(x) as decode(encode(x));
-- This fails to bind for text that has a collation, since DuckDB cannot combine two.
create macro standin.functions.uncollated(x) as decode(encode(rtrim(x::text, '' collate noaccent)));

-- Reading times. As on Snowflake, try_to_* take only text, read whole numbers as epochs, and the
-- _ntz forms drop an offset without converting.
create macro standin.functions.from_epoch(n) as make_timestamp((case
    when abs(n) < 31536000000 then n * 1000000
    when abs(n) < 31536000000000 then n * 1000
    when abs(n) < 31536000000000000 then n
    else n // 1000
end)::bigint);
create macro standin.functions.iso(x) as regexp_replace(trim(x), ' ([+-][0-9:]+|Z)$', '\1');
create macro standin.functions.try_to_timestamp_ntz(x) as case
    when regexp_full_match(x, '-?[0-9]{1,19}')
    then standin.functions.from_epoch(try_cast(x as hugeint))
    when regexp_matches(x, '^ *[0-9]{4}-') then try_cast(standin.functions.iso(x) as timestamp)
end;
create macro standin.functions.try_to_timestamp_tz(x) as case
    when regexp_full_match(x, '-?[0-9]{1,19}')
    then timezone('UTC', standin.functions.from_epoch(try_cast(x as hugeint)))
    when regexp_matches(x, '^ *[0-9]{4}-') then try_cast(standin.functions.iso(x) as timestamptz)
end;
create macro standin.functions.to_timestamp_ntz(x) as case
    when regexp_full_match(x::text, '-?[0-9]{1,19}([.][0-9]+)?')
    then standin.functions.from_epoch(x::text::hugeint)
    else standin.functions.iso(x::text)::timestamp
end, (n, scale) as make_timestamp((n::decimal(38, 6) * (10 ^ (6 - scale))::decimal(10, 3))::bigint);

-- Functions whose DuckDB namesakes differ on nulls or on no match.
create macro standin.functions.regexp_substr(subject, pattern) as
    regexp_extract_all(subject, pattern)[1],
    (subject, pattern, start, nth) as regexp_extract_all(subject[start:], pattern)[nth],
    (subject, pattern, start, nth, flags) as regexp_extract_all(
        subject[start:], pattern, contains(flags, 'e')::int, replace(flags, 'e', '')
    )[nth],
    (subject, pattern, start, nth, flags, part) as
    regexp_extract_all(subject[start:], pattern, part, replace(flags, 'e', ''))[nth];
create macro standin.functions.array_size(x) as json_array_length(to_json(x))::bigint;

create macro standin.functions.current_warehouse() as 'STANDIN';
create macro standin.functions.current_session() as getvariable('session_id')::text;
create macro standin.functions."system$wait"(amount, unit) as
    sleep_ms(amount * case unit when 'MILLISECONDS' then 1 when 'SECONDS' then 1000 end);

-- information_schema, and the answers to show and describe.
create macro standin.metadata.schemata(db) as table
select database_name as "CATALOG_NAME", standin.functions.unmarked(schema_name) as "SCHEMA_NAME"
from duckdb_schemas()
where database_name = db and schema_name != 'main';

create macro standin.metadata.tables(db) as table
select
    t.table_catalog as "TABLE_CATALOG",
    standin.functions.unmarked(t.table_schema) as "TABLE_SCHEMA",
    standin.functions.unmarked(t.table_name) as "TABLE_NAME",
    t.table_type as "TABLE_TYPE",
    'SYSADMIN' as "TABLE_OWNER",
    'NO' as "IS_DYNAMIC",
    'NO' as "IS_ICEBERG",
    null::text as "COMMENT",
    null::text as "CLUSTERING_KEY",
    null::bigint as "ROW_COUNT",
    null::bigint as "BYTES",
    coalesce(altered.last_altered, now()) as "LAST_ALTERED"
from system.information_schema.tables as t
left join standin.public.last_altered as altered using (table_catalog, table_schema, table_name)
where t.table_catalog = db;

create macro standin.metadata.columns(db) as table
select
    database_name as "TABLE_CATALOG",
    standin.functions.unmarked(schema_name) as "TABLE_SCHEMA",
    standin.functions.unmarked(table_name) as "TABLE_NAME",
    standin.functions.unmarked(column_name) as "COLUMN_NAME",
    column_index as "ORDINAL_POSITION",
    replace(split_part(standin.functions.type_name(data_type), '(', 1), 'VARCHAR', 'TEXT')
    as "DATA_TYPE",
    numeric_scale as "NUMERIC_SCALE",
    case when is_nullable then 'YES' else 'NO' end as "IS_NULLABLE",
    comment as "COMMENT"
from duckdb_columns()
where database_name = db and not internal;
