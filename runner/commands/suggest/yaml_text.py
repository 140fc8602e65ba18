"""Entries as lines of YAML, with their comments."""

import textwrap
from collections.abc import Mapping, Sequence
from io import StringIO
from sys import maxsize

from msgspec import Struct
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from ...shared.grouping import grouped
from .entries import Entry

_WIDTH = 100

Branch = Sequence[Entry]
"""Entries, each inside the one before."""


class Indents(Struct, frozen=True):
    mapping: int = 2  # from a key to the keys under it
    dash: int = 2  # from a key to the dashes of its list
    item: int = 4  # from a key to what follows those dashes


class _AsDbtReads(VersionedResolver):
    """YAML 1.1, in which a table named `no` or `1:30` needs quotes."""

    processing_version = (1, 1)


def as_lines(branches: Sequence[Branch], indents: Indents, column: int = 0) -> list[str]:
    """The branches as one tree, whose top keys stand at `column`."""
    yaml, text = YAML(), StringIO()
    yaml.Resolver, yaml.width = _AsDbtReads, maxsize
    yaml.indent(mapping=indents.mapping, sequence=indents.item, offset=indents.dash)

    def filled(
        content: Mapping[str, object], branches: Sequence[Branch], left: int
    ) -> CommentedMap:
        tree = CommentedMap({key: _styled(value) for key, value in content.items()})
        for alike in grouped(filter(None, branches), lambda branch: repr(branch[0])).values():
            entry, inner = alike[0][0], [branch[1:] for branch in alike]
            indent = left + indents.dash * entry.is_item
            above = [line for it in entry.comments for line in wrapped(it, column + indent)]
            at: str | int
            if entry.is_item:
                holder = tree.setdefault(entry.key, CommentedSeq())
                at, above = len(holder), [""] * bool(holder and column + left == 0) + above
                holder.append(filled(entry.content, inner, left + indents.item))
            else:
                holder, at = tree, entry.key
                tree[at] = (
                    filled({}, inner, left + indents.mapping)
                    if inner[0]
                    else _styled(entry.content, on_one_line=True)
                )
            if above:
                before = "".join(f"{line}\n" for line in above)
                holder.yaml_set_comment_before_after_key(at, before, indent=indent)
        return tree

    yaml.dump(filled({}, branches, 0), text)
    return [line and " " * column + line for line in text.getvalue().split("\n")[:-1]]


def wrapped(text: str, column: int = 0, bullet: str = "") -> list[str]:
    """The text of a comment, which cannot leave it, nor hold a character that YAML refuses."""
    return textwrap.wrap(
        text if text.isprintable() else "".join(map(_escaped, text)),
        max(_WIDTH - column - len("# "), _WIDTH // 2),
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _escaped(character: str) -> str:
    return character if character.isprintable() else ascii(character)[1:-1]


def _styled(value: object, *, on_one_line: bool = False) -> object:
    if isinstance(value, Mapping):
        styled = CommentedMap(
            {k: _styled(v, on_one_line=k == "arguments") for k, v in value.items()}
        )
        if on_one_line:
            styled.fa.set_flow_style()
        return styled
    if isinstance(value, str):  # double quotes are the one style that escapes a line break
        return str(value) if value.isprintable() else DoubleQuotedScalarString(value)
    return value
