"""Parses Snowflake's SQL, and refuses whatever vocabulary.py does not list."""

import re
from pathlib import Path
from typing import ClassVar

from sqlglot import TokenType, exp
from sqlglot.dialects.snowflake import Snowflake
from sqlglot.errors import ParseError
from sqlglot.parsers.snowflake import SnowflakeParser

from integration_tests.standin import vocabulary
from integration_tests.standin.errors import CASE_MARK, SnowflakeError, unknown

ACCOUNT_SQL = Path(__file__).with_name("account.sql").read_text()
EMULATED = {
    name.upper() for name in re.findall(r'macro standin\.functions\."?([\w$]+)', ACCOUNT_SQL)
}
PARTS = {getattr(exp, node): set(parts.split()) for node, parts in vocabulary.CLAUSES.items()}
NODES = PARTS.keys() | {getattr(exp, n) for n in dir(exp) if n.upper() in vocabulary.SYNTAX}
TRY_CAST_TYPES = {exp.DataType.build(t, "snowflake").this for t in vocabulary.TRY_CAST_TYPES}
QUOTED = re.compile(
    r"""\$\$(?P<raw>.*?)\$\$|'(?:[^'\\]++|\\.)*+'|"[^"]*"|(?:--|//)[^\n]*|/\*.*?\*/""", re.DOTALL
)


class KnownSnowflake(Snowflake):
    class Tokenizer(Snowflake.Tokenizer):
        KEYWORDS: ClassVar = {
            word: token
            for word, token in Snowflake.Tokenizer.KEYWORDS.items()
            if word in vocabulary.KEYWORDS or word in vocabulary.TYPES
        }


class Parser(SnowflakeParser):
    """Refuses what can no longer be told apart in the tree. Emulated calls stay as written."""

    FUNCTIONS: ClassVar = {k: v for k, v in SnowflakeParser.FUNCTIONS.items() if k not in EMULATED}

    def expression(self, instance, token=None, comments=None):
        """Syntax comes this way, and the nodes that stand for a known function do not."""
        if type(instance) not in NODES and type(instance) is not exp.Anonymous:
            raise unknown(f"Unknown syntax {type(instance).__name__}.", "SYNTAX")
        return super().expression(instance, token, comments)

    def _parse_function_call(self, *arguments, **keywords):
        name, is_call = self._curr.text.upper(), self._next.token_type == TokenType.L_PAREN
        call = super()._parse_function_call(*arguments, **keywords)
        if call and is_call and name not in vocabulary.FUNCTIONS:
            raise unknown(f"Unknown function {name}.", "FUNCTIONS")
        return call

    def _parse_from(self, *arguments, consume_pipe=False, **keywords):
        if consume_pipe:  # sqlglot asks for this only at the start of a query
            self.raise_error("A query starts with select")
        return super()._parse_from(*arguments, **keywords)

    def _parse_order(self, this=None, skip_order_token=False):
        is_argument = this and self._prev.token_type != TokenType.L_PAREN
        if is_argument and self._curr.token_type == TokenType.ORDER_BY:
            self.raise_error("An aggregate is ordered by within group")
        return super()._parse_order(this, skip_order_token)


def parse(sql, *, ignores_quoted_case=False):
    """The one statement in `sql`, with its names folded as Snowflake folds them."""
    dialect = KnownSnowflake()
    try:
        statements = Parser(dialect=dialect).parse(*tokenize(dialect, sql))
    except ParseError as error:
        where = error.errors[0] if error.errors else {"description": error, "highlight": ""}
        fault = f"Syntax error at '{where['highlight']}': {where['description']}."
        raise unknown(fault, "KEYWORDS or TYPES") from error
    statements = [s for s in statements if s and not isinstance(s, exp.Semicolon)]
    if len(statements) != 1:
        raise SnowflakeError(
            f"Actual statement count {len(statements)} did not match the desired statement count 1."
        )
    for node in statements[0].walk():
        if type(node) is exp.Identifier:
            fold(node, ignores_quoted_case)
        elif type(node) in RULES:
            RULES[type(node)](node)
    return statements[0]


def tokenize(dialect, sql):
    """Tokens and their text. What is between $$ goes round sqlglot, which is slow to read it."""
    texts = []

    def set_aside(quoted):
        if quoted["raw"] is None:
            return quoted[0]
        texts.append(quoted["raw"])
        return f"$${len(texts) - 1}$$"

    rest = QUOTED.sub(set_aside, sql)
    tokens = dialect.tokenize(rest)
    if texts and tokens[0].token_type == TokenType.EXECUTE:  # all that follows is one token
        return dialect.tokenize(sql), sql
    for token in tokens:
        if token.token_type == TokenType.RAW_STRING:
            token.text = texts[int(token.text)]
    return tokens, rest


def fold(identifier, ignores_quoted_case):
    keeps_case = identifier.quoted and not ignores_quoted_case
    name = identifier.name if keeps_case else identifier.name.upper()
    if not identifier.quoted and name in vocabulary.RESERVED:
        raise SnowflakeError(f"SQL compilation error:\nsyntax error: unexpected '{name}'.")
    identifier.args.update(this=name if name == name.upper() else name + CASE_MARK, quoted=True)


def check_parts(node):
    for part, value in node.args.items():
        if value and part not in PARTS[type(node)]:
            raise unknown(f"Unknown part `{part}` of {type(node).__name__}.", "CLAUSES")


def check_join(node):
    check_parts(node)
    for word in {node.method, node.side, node.kind} - vocabulary.JOINS - {""}:
        raise unknown(f"Unknown join {word}.", "JOINS")


def check_type(node):
    if node.this == exp.DataType.Type.USERDEFINED or node.find_ancestor(exp.DataType):
        raise unknown(f"Unknown type {node.sql()}.", "TYPES")


def check_try_cast(node):
    if node.to.this not in TRY_CAST_TYPES:
        raise unknown(f"try_cast cannot give {node.to.sql()}.", "TRY_CAST_TYPES")


def check_is(node):
    if not isinstance(node.expression, exp.Null):
        raise SnowflakeError("SQL compilation error:\n`is` takes only null or `distinct from`.")


def check_listagg(node):
    order = node.this
    if isinstance(order, exp.Order) and isinstance(order.this, exp.Distinct):
        for key in order.expressions:
            if key.this not in order.this.expressions:
                fault = f"[{key.this.sql()}] is not a valid order by expression"
                raise SnowflakeError(f"SQL compilation error:\n{fault}")


def check_subquery(node):
    """Its documented subqueries have a limit only if they are scalar, or in a from clause.

    None in a select list is correlated. That is seen here only where a column names its table.
    """
    has_limit = isinstance(node.parent, exp.In) and node.this.args.get("limit")
    if has_limit or (is_selected(node) and names_an_outer_table(node)):
        raise SnowflakeError("SQL compilation error:\nUnsupported subquery type.")


def is_selected(node):
    while node.parent and not isinstance(node.parent, exp.Select):
        node = node.parent
    return bool(node.parent) and node.arg_key == "expressions"


def names_an_outer_table(node):
    own = {it.alias_or_name.lower() for it in node.find_all(exp.Table, exp.TableAlias)}
    return any(it.table and it.table.lower() not in own for it in node.find_all(exp.Column))


RULES = dict.fromkeys(PARTS, check_parts) | {
    exp.Subquery: check_subquery,
    exp.DataType: check_type,
    exp.GroupConcat: check_listagg,
    exp.Is: check_is,
    exp.Join: check_join,
    exp.TryCast: check_try_cast,
}
