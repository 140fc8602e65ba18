"""The SQL that is known to be valid on Snowflake. The stand-in refuses all else.

Add to these lists only what Snowflake's documentation describes, and give test_standin.py an
answer for it wherever DuckDB's could differ.
"""


def words(text):
    """Upper-case entries. A `+` joins the words of a phrase."""
    return frozenset(word.upper().replace("+", " ") for word in text.split())


# Words and symbols with a meaning of their own. Any other word is a name.
KEYWORDS = words("""
    :: || >= <= <> != => all alter and any as asc asof autoincrement begin between case cluster+by
    collate column comment commit constraint copy create cross cube current_date current_schema
    current_time current_timestamp current_user database default delete desc describe distinct drop
    else end escape except execute exists false fetch first for foreign+key from full function grant
    group+by grouping+sets having ilike in inner insert intersect into is join lateral left like
    limit localtime localtimestamp match_condition merge minus natural next not null offset on or
    order+by outer over overwrite partition partition+by pivot primary+key qualify range recursive
    references regexp rename replace revoke right rlike role rollback rollup row rows sample schema
    select session set show some table tablesample temp temporary then top true truncate union
    unique unpivot update use using values view warehouse when where with
""")

# Words that sqlglot lets by as names, and Snowflake only in quotes.
RESERVED = words("""
    all any check column connect current following group increment minus of order row rows sample
    set some start table to trigger unique update values whenever
""")

TYPES = words("""
    array bigint binary boolean byteint char char+varying character character+varying date datetime
    dec decimal double double+precision float float4 float8 int integer interval nchar number
    numeric nvarchar object real smallint string text time timestamp timestamp_ltz timestamp_ntz
    timestamp_tz timestampltz timestampntz timestamptz tinyint varbinary varchar variant
""")

FUNCTIONS = words("""
    all any case exists some table

    any_value approx_count_distinct array_agg array_unique_agg avg booland_agg boolor_agg count
    count_if grouping hash_agg listagg max max_by median min min_by mode object_agg percentile_cont
    percentile_disc stddev stddev_pop stddev_samp sum var_pop var_samp variance

    conditional_change_event conditional_true_event cume_dist dense_rank first_value lag last_value
    lead nth_value ntile percent_rank rank ratio_to_report row_number

    booland boolnot boolor coalesce decode equal_null greatest greatest_ignore_nulls iff ifnull
    least least_ignore_nulls nullif nullifzero nvl nvl2 zeroifnull

    abs bitand bitor bitshiftleft bitshiftright bitxor ceil div0 div0null exp floor ln log mod pow
    power random round sign sqrt square trunc truncate uniform width_bucket

    ascii bit_length char charindex chr collate concat concat_ws contains endswith hash initcap
    left len length lower lpad ltrim md5 md5_hex octet_length position regexp_count regexp_instr
    regexp_like regexp_replace regexp_substr regexp_substr_all repeat replace reverse right rlike
    rpad rtrim sha1 sha2 space split split_part startswith strtok substr substring translate trim
    unicode upper uuid_string

    add_months convert_timezone date date_from_parts date_part date_trunc dateadd datediff day
    dayname dayofmonth dayofweek dayofweekiso dayofyear extract hour last_day minute month monthname
    months_between next_day previous_day quarter second sysdate time_from_parts time_slice timeadd
    timediff timestamp_from_parts timestamp_ntz_from_parts timestampadd timestampdiff week weekiso
    year yearofweekiso

    cast to_array to_boolean to_char to_date to_decimal to_double to_json to_number to_time
    to_timestamp to_timestamp_ltz to_timestamp_ntz to_timestamp_tz to_varchar to_variant try_cast
    try_to_boolean try_to_date try_to_decimal try_to_double try_to_number try_to_time
    try_to_timestamp try_to_timestamp_ltz try_to_timestamp_ntz try_to_timestamp_tz

    array_append array_cat array_compact array_construct array_construct_compact array_contains
    array_distinct array_except array_flatten array_generate_range array_intersection array_max
    array_min array_position array_prepend array_size array_slice array_sort array_to_string
    arrays_overlap get get_path is_null_value json_extract_path_text object_construct
    object_construct_keep_null object_keys parse_json try_parse_json typeof

    dynamic_tables flatten generator query_history seq4 seq8 split_to_table

    current_database current_date current_role current_schema current_time current_timestamp
    current_session current_user current_warehouse system$typeof system$wait
""")

# sqlglot's node for each piece of syntax, with the parts that it may have.
CLAUSES = {
    "Between": "this low high",
    "CTE": "this alias",
    "Create": "this kind expression exists replace properties clone",
    "Delete": "this using where",
    "Distinct": "expressions",
    "Group": "expressions all cube rollup grouping_sets",
    "In": "this expressions query",
    "Insert": "this expression overwrite",
    "Join": "this on using side kind method match_condition",
    "Lateral": "this alias",
    "Limit": "expression",
    "Merge": "this using on whens",
    "Select": """
        with_ distinct expressions from_ joins where group having qualify order limit offset
    """,
    "Table": "this db catalog alias joins pivots sample",
    "Update": "this expressions from_ where",
    "Window": "this over partition_by order spec",
    "WindowSpec": "kind start start_side end end_side",
    "With": "expressions recursive",
}
JOINS = words("asof cross full inner left natural outer right")

# The nodes that may have any part.
SYNTAX = words("""
    Alter AlterColumn AlterRename AlterSession AlterSet Clone Command Comment Commit Describe Drop
    RenameColumn Rollback Set SetItem Show Transaction TruncateTable Use When Whens

    ClusterProperty CopyGrantsProperty DynamicProperty MaterializedProperty Properties Property
    SchemaCommentProperty SecureProperty TemporaryProperty TransientProperty

    AutoIncrementColumnConstraint CollateColumnConstraint ColumnConstraint ColumnDef
    CommentColumnConstraint DataType DataTypeParam DefaultColumnConstraint NotNullColumnConstraint
    PrimaryKey PrimaryKeyColumnConstraint Schema UniqueColumnConstraint

    Alias Cube Except Fetch From GroupingSets Having IgnoreNulls Intersect LimitOptions Offset Order
    Ordered Pivot Qualify RespectNulls Rollup Subquery TableAlias TableFromRows TableSample Union
    Values Where WithinGroup

    Add All And Any Array Boolean Bracket Case Cast Collate Column Div Dot DPipe EQ Escape Exists
    GT GTE Identifier If ILike Interval Is JSONExtract JSONPath JSONPathKey JSONPathRoot
    JSONPathSubscript Kwarg Like Literal LT LTE Mod Mul Neg NEQ Not Null NullSafeEQ NullSafeNEQ Or
    Paren PropertyEQ RawString RegexpLike Star Struct Sub Tuple Var

    ArgMax ArgMin Ceil Chr CurrentDate CurrentSchema CurrentTime CurrentTimestamp CurrentUser
    DecodeCase Extract Floor GroupConcat Initcap JSONKeyValue JSONObject Localtime Localtimestamp
    StrPosition Substring TimeToUnix Trim TryCast
""")

# The types that try_cast can give. It takes only text.
TRY_CAST_TYPES = TYPES - words("array binary object variant")
