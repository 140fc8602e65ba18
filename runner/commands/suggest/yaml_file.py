"""A user's YAML file, to which lines can be added. Pure: text in, text out.

A file that is loaded and dumped again has its lines refolded and its indentation evened out. So
the parser only says where the new lines go, and every old line stays as it was.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from math import inf
from typing import Any

import yaml
from msgspec import Struct
from msgspec.structs import replace
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from ...shared.grouping import grouped
from .entries import TESTS
from .yaml_text import Branch, Indents, as_lines

_MARK = "\N{BYTE ORDER MARK}"
_LINE_END = re.compile(r"\r\n?|\n")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)")
_DASH = re.compile(r"( *)-( +(?=[^\s#]))?")
_ALIAS = re.compile(r"\*([^\s,\]}]+)")


class UnsafeError(Exception):
    """Why a file must be left as it is."""


class Place(Struct, frozen=True, eq=False):
    """A mapping in the file: where it is written, and what dbt reads there."""

    node: MappingNode
    data: dict[str, Any]
    indents: Indents  # those of the list that it is in
    parent: tuple["Place", str] | None = None  # with the key of that list or mapping

    def pair(self, key: str) -> tuple[Node, Node] | None:
        """Of a key that is there twice, the last counts."""
        return next((pair for pair in reversed(self.node.value) if pair[0].value == key), None)

    @property
    def order(self) -> float:
        """Of what is added here, among all that is added to the file."""
        return self.node.start_mark.index if self.parent else inf

    @property
    def column(self) -> int:
        return int(self.node.value[0][0].start_mark.column) if self.node.value else 0


class YamlFile:
    def __init__(self, text: str) -> None:
        self._mark, text = _MARK * text.startswith(_MARK), text.removeprefix(_MARK)
        self._line_end = first[0] if (first := _LINE_END.search(text)) else "\n"
        self._lacks_end = bool(text) and not text.endswith(("\r", "\n"))
        text += self._line_end * self._lacks_end
        self._lines: list[str] = _LINE.findall(text)
        self._starts = [0, *accumulate(map(len, self._lines))]
        self._aliases = set(_ALIAS.findall(text))
        # Each place is made once, so that all that is added to it goes in together.
        self._items: dict[tuple[Place, str], Mapping[str, list[Place]]] = {}
        self._mappings: dict[tuple[Place, str], Place] = {}
        try:
            data = _load(text)
            # dbt allows a tab between words, and this parser does not.
            node = YAML(typ="safe", pure=True).compose(text.replace("\t", " "))
        except (yaml.YAMLError, YAMLError, ValueError) as error:
            mark = getattr(error, "problem_mark", None)
            raise UnsafeError(f"{f'line {mark.line + 1}' if mark else 'it'} is not YAML") from None
        if data is None:
            node, data = MappingNode("", []), {}
        if not isinstance(data, dict):
            raise UnsafeError("it is not a mapping")
        self.root = Place(node, data, Indents(mapping=next(_mapping_indents(node), 2)))

    def items(self, place: Place, key: str) -> Mapping[str, list[Place]]:
        """The mappings in the list under a key, by name."""
        if not ((pair := place.pair(key)) and isinstance(pair[1], SequenceNode)):
            return {}
        if (place, key) not in self._items:
            indents = self._indents(place, key)
            items = (
                Place(node, data, indents, (place, key))
                for node, data in zip(pair[1].value, place.data[key], strict=True)
                if isinstance(data, dict)
            )
            self._items[place, key] = grouped(items, lambda item: name_of(item.data))
        return self._items[place, key]

    def mapping(self, place: Place, key: str) -> Place:
        """The mapping under a key that the place has."""
        if not (pair := place.pair(key)):
            raise self._unsafe(place.node, f"takes `{key}` from an anchor")
        if not isinstance(pair[1], MappingNode):
            raise self._unsafe(pair[0], f"gives `{key}` a value that is not a mapping")
        found = Place(pair[1], place.data[key], place.indents, (place, key))
        return self._mappings.setdefault((place, key), found)

    def require_room(self, place: Place, key: str) -> None:
        """Raises unless the place can take this key, or the list under it one more item."""
        self._require_own_lines(place, key)
        if (pair := place.pair(key)) and not isinstance(pair[1], SequenceNode) and pair[1].value:
            raise self._unsafe(pair[0], f"gives `{key}` a value that is not a list")

    def with_branches(self, additions: Sequence[tuple[Place, Branch]]) -> str:
        """The text, with each branch at the end of its list or mapping. Call it once."""
        insertions = []
        for (place, key), some in grouped(additions, lambda it: (it[0], it[1][0].key)).items():
            lines = as_lines([it[1] for it in some], self._indents(place, key), place.column)
            is_new_key = key not in place.data
            at = self._line_for_key(place, key) if is_new_key else self._line_for_item(place, key)
            gap = [""] * bool(at and place is self.root and (is_new_key or place.data[key]))
            # Of those that go on one line, the innermost comes first.
            insertions.append((at, -place.column, is_new_key, gap + lines[not is_new_key :]))
            value = _load("\n".join(lines))[key]
            place.data[key] = value if is_new_key else [*(place.data[key] or []), *value]

        before = [""] * (len(self._lines) + 1)
        for at, *_, lines in sorted(insertions):
            before[at] += "".join(line + self._line_end for line in lines)
        text = "".join(new + old for new, old in zip(before, [*self._lines, ""], strict=True))
        if not _reads_as(text, self.root.data):
            raise UnsafeError("new lines would change the meaning of the old")
        keeps_its_end = self._lacks_end and not before[-1]
        return self._mark + (text.removesuffix(self._line_end) if keeps_its_end else text)

    def _require_own_lines(self, place: Place, key: str) -> None:
        """The list, and all that it is in, must take more lines and be this asset's alone."""
        if place.parent:
            self._require_own_lines(*place.parent)
        pair = place.pair(key)
        for node in [place.node, *(pair[1:] if pair else [])]:
            if node.anchor in self._aliases:
                raise self._unsafe(node, f"is shared through the anchor &{node.anchor}")
            if getattr(node, "flow_style", False):
                raise self._unsafe(node, "is in flow style, with brackets or braces")
        if key in place.data and not pair:
            raise self._unsafe(place.node, f"takes `{key}` from an anchor")

    def _unsafe(self, node: Node, why: str) -> UnsafeError:
        return UnsafeError(f"line {self._line_of(node.start_mark) + 1} {why}")

    def _indents(self, place: Place, key: str) -> Indents:
        if (pair := place.pair(key)) and isinstance(pair[1], SequenceNode) and pair[1].value:
            lines = range(self._line_of(pair[0].start_mark) + 1, self._end_of(place, key))
            if dash := next(filter(None, (_DASH.match(self._lines[at]) for at in lines)), None):
                offset = len(dash[1]) - place.column
                return replace(place.indents, dash=offset, item=offset + 1 + len(dash[2] or " "))
        return place.indents

    def _line_for_key(self, place: Place, key: str) -> int:
        """Tests and settings go above columns and tables, lest they be taken for the last one's."""
        if not place.node.value:
            return len(self._lines)
        later = [node for node, _ in place.node.value[1:] if node.value in {"columns", "tables"}]
        if later and key in {TESTS, "config"}:
            return self._above_comments(self._line_of(later[0].start_mark), place.column)
        return self._above_comments(self._end_of(place), place.column)

    def _line_for_item(self, place: Place, key: str) -> int:
        dash = place.column + self._indents(place, key).dash * bool(place.data[key])
        return self._above_comments(self._end_of(place, key), dash)

    def _end_of(self, place: Place, key: str | None = None) -> int:
        """The line of whatever follows the key's value, or the whole mapping."""
        keys = [node for node, _ in place.node.value]
        pair = place.pair(key) if key else None
        if later := pair and keys[keys.index(pair[0]) + 1 :]:
            return self._line_of(later[0].start_mark)
        return self._line_of(place.node.end_mark)

    def _above_comments(self, at: int, column: int) -> int:
        """Leave blank lines and comments with what follows. Deeper ones may be part of a text."""
        while at and re.match(rf" {{0,{column}}}[#\r\n]", self._lines[at - 1]):
            at -= 1
        return at

    def _line_of(self, mark: Any) -> int:  # noqa: ANN401
        return bisect_right(self._starts, mark.index) - 1


def name_of(entry: Mapping[str, object]) -> str:
    return str(entry.get("v", entry.get("name")))


def _load(text: str) -> Any:  # noqa: ANN401
    """With the parser that dbt uses."""
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))  # noqa: S506


def _reads_as(text: str, data: Mapping[str, object]) -> bool:
    try:
        return bool(_load(text) == data)
    except (yaml.YAMLError, RecursionError):
        return False


def _mapping_indents(root: Node) -> Iterator[int]:
    """How far in each mapping stands from its key."""
    nodes = [root]
    for node in nodes:
        if isinstance(node, MappingNode):
            for key, value in node.value:
                if isinstance(value, MappingNode) and not (value.flow_style or value.anchor):
                    yield max(value.start_mark.column - key.start_mark.column, 2)
                nodes += [] if value.anchor else [value]
        elif isinstance(node, SequenceNode):
            nodes += [item for item in node.value if not item.anchor]
