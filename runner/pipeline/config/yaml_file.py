"""A YAML file as text, lists and dicts, within stated limits."""

import re
from pathlib import Path
from typing import Any

import yaml

from ...shared.errors import ShelflifeError
from .schema import Bare
from .secret import mask_urls, remember_variables

LARGEST_FILE = 2**20
DEEPEST_NESTING = 20

_BARE = re.compile(r"(?ai)|~|null|true|false|-?(0|[1-9]\d{0,18})(\.\d+)?")
_NAMED = re.compile(r"(alias|anchor|handle) '.*'")  # a password may start with *, & or !


class _Loader(yaml.BaseLoader):
    """Every scalar stays the text that was typed: `no`, `010` and `1:30` included."""

    path: tuple[str, ...] = ()  # the keys down to the node: ("", "triggers", "name", "body")

    def compose_node(self, parent: Any, index: Any) -> Any:  # noqa: ANN401
        self.path += (index.value.lower() if isinstance(index, yaml.ScalarNode) else "",)
        if len(self.path) > DEEPEST_NESTING:
            problem = f"it nests deeper than the limit of {DEEPEST_NESTING}"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=self.get_mark())
        node = super().compose_node(parent, index)
        is_in_body = "body" in self.path[3:-1] and index is not None  # a key has no index
        if is_in_body and isinstance(node, yaml.ScalarNode) and not node.style:
            node.value = Bare(node.value) if _BARE.fullmatch(node.value) else node.value
        self.path = self.path[:-1]
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping, seen = super().construct_mapping(node, deep), set()
        for key, _ in node.value:
            if key.value.lower() in seen:
                problem = f"the key `{mask_urls(key.value)}` is there twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value.lower())
        merged = mapping.pop("<<", [])
        for base in merged if isinstance(merged, list) else [merged]:
            mapping = (base if isinstance(base, dict) else {"<<": base}) | mapping
        return mapping


def load(path: Path) -> object:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise ShelflifeError(f"{path.name} is over the limit of 1 MB.")
        content = path.read_bytes()
    except OSError as error:
        raise ShelflifeError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        return yaml.load(content, _Loader)  # noqa: S506 - it builds only text, lists and dicts
    except yaml.YAMLError as error:
        remember_variables(content.decode(errors="replace"))  # they stay masked until it is mended
        if not isinstance(error, yaml.MarkedYAMLError):
            raise ShelflifeError(f"{path.name} is not text in UTF-8. Save it as UTF-8.") from None
        # Its own text would quote the line, which may hold a secret.
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = ' Put quotes around "{{ ... }}".' if "unhashable" in str(error.problem) else ""
        problem = _NAMED.sub(r"\1", str(error.problem))
        raise ShelflifeError(f"{path.name}{line}: {problem}.{hint}") from None
