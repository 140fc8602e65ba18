{#
    The statements that lead to each format from the one before, starting from nothing.

    Each can be repeated, and the ledger's comes last. So a migration that is killed, or that the
    hook and the runner start at once, is simply run again.
#}
{% macro migrations() %}
    {% set migrations, ledger = [], shelflife.state_relation("ledger") %}
    {% for version in range(1, shelflife.format_version() + 1) %}
        {% set statements = [] %}
        {% for name, formats in shelflife.table_formats().items() if version in formats %}
            {% do statements.extend(
                shelflife.add_columns(name, formats[version], is_new=version == formats | min)
            ) %}
        {% endfor %}
        {% do statements.append(
            "update " ~ ledger ~ " set format_version = " ~ version ~ " where format_version < " ~ version
            if version > 1
            else "insert into " ~ ledger ~ " (format_version, tick) select 1, 0"
            " where not exists (select 1 from " ~ ledger ~ ")"
        ) %}
        {% do migrations.append([]) %}
        {% for statement in statements %}
            {% do migrations[-1].append(shelflife.one_at_a_time(statement)) %}
        {% endfor %}
    {% endfor %}
    {{ return(migrations) }}
{% endmacro %}


{# The statements that give a stored table these columns. #}
{% macro add_columns(name, columns, is_new) %}
    {% set table, definitions = shelflife.state_relation(name), [] %}
    {% for column, type in columns.items() %}
        {% set definition = column ~ " " ~ (type == "varchar" and shelflife.abilities().stored_text or shelflife.type(type)) %}
        {% do definitions.append(
            definition if is_new else "alter table " ~ table ~ " add column if not exists " ~ definition
        ) %}
    {% endfor %}
    {{ return(
        ["create table if not exists " ~ table ~ " (" ~ definitions | join(", ") ~ ")"] if is_new
        else definitions
    ) }}
{% endmacro %}


{# The format of the history in a schema, or 0 if there is none. #}
{% macro stored_format(home) %}
    {% set known, ledger = shelflife.memory().formats, shelflife.state_relation("ledger", home) %}
    {% if ledger not in known %}
        {% set version = "select max(format_version) from " ~ ledger %}
        {% do known.update({
            ledger: 0 if shelflife.query_error(version) else (shelflife.query(version)[0][0] or 0) | int
        }) %}
    {% endif %}
    {{ return(known[ledger]) }}
{% endmacro %}


{# Bring the stored tables up to the present format, and refuse those of a later release. #}
{% macro ensure_state() %}
    {% do shelflife.follow_views() if shelflife.environment().get("next_home") %}
    {% set home = shelflife.state_home() %}
    {% set stored = shelflife.stored_format(home) %}
    {% if stored > shelflife.format_version() %}
        {% set complaint = "a later release wrote this history, in format " ~ stored ~ ". Upgrade the package." %}
        {# The hooks carry on past the refusal, and cannot read its message. #}
        {% if not shelflife.memory().later_format %}
            {% do shelflife.memory().later_format.update(is_said=true) %}
            {% do log("Shelflife: " ~ home ~ ": " ~ complaint, info=true) %}
        {% endif %}
        {% do shelflife.refuse(home, complaint) %}
    {% elif not (stored or shelflife.has_schema(home)) %}
        {% do shelflife.alter(shelflife.create_schema_statement(home)) %}
    {% endif %}
    {% if stored < shelflife.format_version() %}
        {% for statement in shelflife.migrations()[stored:] | sum(start=[]) %}
            {% do adapter.execute(shelflife.as_dbts_role(statement)) %}
        {% endfor %}
        {% do shelflife.memory().formats.clear() %}
        {% do log(
            "Shelflife: a new history starts in " ~ home ~ ". If it had one, something has dropped it:"
            ~ " have any clean-up spare the tables named shelflife__*.",
            info=true,
        ) if not stored %}
    {% endif %}
{% endmacro %}


{# The head of an insert into a stored table. #}
{% macro insert_into(name, columns) %}
    {{ return("insert into " ~ shelflife.state_relation(name) ~ " (" ~ columns | join(", ") ~ ")") }}
{% endmacro %}


{# While the history is in an older format, a select that finds a row once it has been upgraded. #}
{% macro upgrade_tripwires() %}
    {% set version = shelflife.format_version() %}
    {% if shelflife.stored_format(shelflife.state_home()) >= version %} {{ return([]) }} {% endif %}
    {{ return(["select 1 from " ~ shelflife.state_relation("ledger") ~ " where format_version = " ~ version]) }}
{% endmacro %}
