"""Find each draft's place among the entries of a YAML file, as dbt reads them. Pure."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from msgspec.structs import replace

from ...shared.grouping import grouped
from .entries import TESTS, Draft, Entry
from .yaml_file import Place, UnsafeError, YamlFile
from .yaml_text import Branch


def merged(text: str, drafts: Sequence[Draft]) -> tuple[str, list[Draft]]:
    """The new text, and the drafts in it. An entry that has a Shelflife test gets no second one."""
    file = YamlFile(text)
    by_model = grouped(drafts, lambda draft: repr(draft.entries[0]))

    @cache
    def named(place: Place, key: str) -> Mapping[str, list[Place]]:
        return grouped(file.items(place, key), lambda item: _name(item.data))

    def reached(place: Place, branch: Branch) -> Iterator[tuple[Place, Branch]]:
        """Each entry on the way to the test, with what would be left to add to it."""
        yield place, branch
        for item in named(place, branch[0].key).get(_name(branch[0].content), []):
            if branch[1:] and _is_entry(item, branch[0]):
                yield from reached(item, branch[1:])

    additions, added = [], []
    for draft in drafts:
        place, branch = min(reached(file.root, draft.entries), key=lambda it: len(it[1]))
        if len(branch) == 1 and draft.is_setting:
            place, setting = _home_of_setting(file, place, branch[0])
            branch = [setting]
        elif len(branch) == 1:
            place, test = _home_of_test(place, draft, by_model[repr(draft.entries[0])])
            if any(_is_ours(each) for each in _tests(place.data)):
                continue
            branch = [replace(test, key=_tests_key(place.data))]
        elif draft.is_described:
            raise UnsafeError(f"the name of {draft.label} is not written out, as with Jinja")
        additions.append((place, branch))
        added.append(draft)
    return file.with_branches(additions) if additions else text, added


def _home_of_test(place: Place, draft: Draft, siblings: Sequence[Draft]) -> tuple[Place, Entry]:
    """A version with tests of its own loses the model's. So one that has none shares its check."""
    model, key = place.parent or (place, "")
    if key != "versions" or not _tests(model.data) or not _inherits(place.data):
        return place, draft.entries[-1]
    drafted = {_name(each.entries[1].content): each.entries[-1] for each in siblings}
    tests = [drafted.get(_name(each)) for each in model.data["versions"] if _inherits(each)]
    if tests[0] and all(test and test.content == tests[0].content for test in tests):
        return model, tests[0]
    raise UnsafeError(f"with a test of its own, {draft.label} would lose the model's")


def _home_of_setting(file: YamlFile, place: Place, setting: Entry) -> tuple[Place, Entry]:
    """The innermost of its mappings that is there already, with what is left to add to that."""
    content: Any = setting.content
    if "meta" in place.data:  # dbt refuses a `meta` both beside `config` and in it
        content = content["config"]
    while (key := next(iter(content))) in place.data:
        if key == "shelflife":
            raise UnsafeError("it has a `meta.shelflife` already")
        place, content = file.mapping(place, key), content[key]
    return place, replace(setting, key=key, content=content)


def _name(entry: Mapping[str, object]) -> str:
    return str(entry.get("v", entry.get("name")))


def _is_entry(place: Place, entry: Entry) -> bool:
    return all(str(place.data.get(key)) == str(value) for key, value in entry.content.items())


def _tests_key(entry: Mapping[str, object]) -> str:
    """dbt refuses an entry that has both spellings."""
    return "tests" if "tests" in entry and TESTS not in entry else TESTS


def _tests(entry: Mapping[str, object]) -> list[object]:
    tests = entry.get(_tests_key(entry))
    return tests if isinstance(tests, list) else []


def _inherits(version: Mapping[str, object]) -> bool:
    return version.get(TESTS) is None and not version.get("tests")


def _is_ours(test: object) -> bool:
    names = [test.get("test_name"), *test] if isinstance(test, dict) else [test]
    return any(str(name).startswith("shelflife.") for name in names)
