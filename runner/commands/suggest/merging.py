"""Find each draft's place among the entries of a YAML file, as dbt reads them. Pure."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ...shared.grouping import grouped
from .entries import HOW_TO_CONFIRM, TESTS, Draft, Entry
from .yaml_file import Place, UnsafeError, YamlFile, name_of
from .yaml_text import Branch


class Merged(Struct, frozen=True):
    """A draft is in neither list if its entry has a Shelflife test."""

    text: str
    added: list[Draft]
    refused: list[tuple[Draft, str]]  # each with the reason


_Addition = tuple[Place, Branch]


def merged(text: str, drafts: Sequence[Draft], hint: str = HOW_TO_CONFIRM) -> Merged:
    """The `hint` is a comment for the first check, unless the file has it already."""
    file, by_model = YamlFile(text), grouped(drafts, lambda draft: repr(draft.entries[0]))
    additions, added, refused = list[_Addition](), list[Draft](), list[tuple[Draft, str]]()
    for draft in drafts:
        try:
            if addition := _home_of(file, draft, by_model[repr(draft.entries[0])]):
                file.require_room(addition[0], addition[1][0].key)
                additions.append(addition)
                added.append(draft)
        except UnsafeError as error:
            refused.append((draft, str(error)))

    checks = [n for n, draft in enumerate(added) if draft.checks]
    if checks and hint not in " ".join(text.replace("#", " ").split()):
        first = min(checks, key=lambda n: additions[n][0].order)
        place, (*outer, last) = additions[first]
        additions[first] = place, [*outer, replace(last, comments=(hint, *last.comments))]
    return Merged(file.with_branches(additions) if additions else text, added, refused)


def _home_of(file: YamlFile, draft: Draft, siblings: Sequence[Draft]) -> _Addition | None:
    place, branch = min(_reached(file, file.root, draft.entries), key=lambda it: len(it[1]))
    if not branch[0].is_item:
        return None if draft.checks and _has_ours(place) else _home_of_key(file, place, branch)
    if not branch[1:]:
        place, test = _home_of_test(place, draft, siblings)
        return None if _has_ours(place) else (place, [replace(test, key=_tests_key(place.data))])
    if draft.is_described:
        raise UnsafeError(f"the name of {draft.label} is not written out, as with Jinja")
    return place, branch


def _reached(file: YamlFile, place: Place, branch: Branch) -> Iterator[_Addition]:
    """Each entry on the way to the check, with what would be left to add to it."""
    yield place, branch
    if branch[0].is_item and branch[1:]:
        for item in file.items(place, branch[0].key).get(name_of(branch[0].content), []):
            if _is_entry(item, branch[0]):
                yield from _reached(file, item, branch[1:])


def _home_of_test(place: Place, draft: Draft, siblings: Sequence[Draft]) -> tuple[Place, Entry]:
    """A version with tests of its own loses the model's. So one that has none shares its check."""
    model, key = place.parent or (place, "")
    if key != "versions" or not _tests(model.data) or not _inherits(place.data):
        return place, draft.entries[-1]
    drafted = {name_of(each.entries[1].content): each.entries[-1] for each in siblings}
    tests = [drafted.get(name_of(each)) for each in model.data["versions"] if _inherits(each)]
    if tests[0] and all(test and test.content == tests[0].content for test in tests):
        return model, tests[0]
    raise UnsafeError(f"with a test of its own, {draft.label} would lose the model's")


def _home_of_key(file: YamlFile, place: Place, keys: Branch) -> _Addition:
    """The innermost of its mappings that is there already, with what is left to add to that."""
    if keys[0].key == "config" and "meta" in place.data:
        keys = keys[1:]  # dbt refuses a `meta` both beside `config` and in it
    while keys[0].key in place.data:
        if not keys[1:]:
            raise UnsafeError("it has a `meta.shelflife` already")
        place, keys = file.mapping(place, keys[0].key), keys[1:]
    return place, keys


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


def _has_ours(place: Place) -> bool:
    return any(map(_is_ours, _tests(place.data)))


def _is_ours(test: object) -> bool:
    names = [test.get("test_name"), *test] if isinstance(test, dict) else [test]
    return any(str(name).startswith("shelflife.") for name in names)
