"""Drafts as one YAML document to print. Whatever is not a declaration is a comment."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ...pipeline.causes import causes_in_words
from ...shared.grouping import grouped
from .candidates import Omission
from .entries import HOW_TO_CONFIRM, PROJECT_FILE, TESTS, Draft, Suggestions
from .yaml_text import Branch, Indents, as_lines, wrapped

_NAMES_SHOWN = 8


def schema_yml(suggestions: Suggestions) -> str:
    return _joined([*_preface(suggestions.drafts), "version: 2"], *_blocks(suggestions, ()))


def leftovers(suggestions: Suggestions, written: Sequence[Draft]) -> str:
    """With no preface, for what is left after `--write`."""
    return _joined(*_blocks(suggestions, written))


def counted(drafts: Sequence[Draft]) -> str:
    checks, placeholders = sum(d.checks for d in drafts), sum(d.is_placeholder for d in drafts)
    words = f"{_count(len(drafts), 'draft')} for {_count(checks, 'check')}"
    return f"{words}, with {_count(placeholders, 'placeholder')}" if placeholders else words


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listed(labels: Sequence[str]) -> str:
    return causes_in_words(labels, _NAMES_SHOWN)


def _preface(drafts: Sequence[Draft]) -> list[str]:
    if not drafts:
        return _comment("Shelflife found nothing that lacks a check and could take one.")
    if any(draft.is_described for draft in drafts):
        by_hand = 'move each entry marked "Merge into" to that file, and save the rest'
    else:
        by_hand = "save this"
    return [
        *_comment(f"Shelflife made {counted(drafts)}."),
        *_comment(HOW_TO_CONFIRM),
        *_comment(
            f"Add --write to put them in the project. Or {by_hand} as a new .yml file among your"
            " models."
        ),
    ]


def _blocks(suggestions: Suggestions, written: Sequence[Draft]) -> Iterator[list[str]]:
    folders = [draft for draft in suggestions.drafts if draft.file == PROJECT_FILE]
    others = [draft for draft in suggestions.drafts if draft.file != PROJECT_FILE]
    sections = grouped(others, lambda draft: draft.entries[0].key)
    for key in ("sources", "models", "snapshots", "exposures"):
        if key in sections:
            yield as_lines(list(map(_with_its_file, sections[key])), Indents())
    if folders:  # as a comment, since the document has a `models:` already
        lines = as_lines([draft.entries for draft in folders], Indents())
        yield [f"# Merge into {PROJECT_FILE}:", *(f"# {line}" for line in lines)]
    blind_spots = [spot for d in (*written, *suggestions.drafts) for spot in d.blind_spots]
    yield _list("Where old data can pass", blind_spots)
    yield _list("Limits to look at again", suggestions.remarks)
    yield _list("Left out", list(_left_out(suggestions.omissions)))


def _with_its_file(draft: Draft) -> Branch:
    first, *middle, test = draft.entries
    if draft.is_described:
        first = replace(first, comments=(f"Merge into {draft.file}",))
    if middle and middle[0].key == "versions" and test.key == TESTS:
        warning = "A version with tests of its own loses the model's, so repeat those here."
        test = replace(test, comments=(warning, *test.comments))
    return first, *middle, test


def _left_out(omissions: Sequence[Omission]) -> Iterator[str]:
    for why, some in grouped(omissions, lambda omission: omission.why).items():
        yield f"{listed([omission.label for omission in some])}. {why}."


def _list(heading: str, items: Sequence[str]) -> list[str]:
    lines = [line for item in items for line in _comment(item, bullet="- ")]
    return [f"# {heading}:", *lines] if items else []


def _comment(text: str, bullet: str = "") -> list[str]:
    return [f"# {line}" for line in wrapped(text, bullet=bullet)]


def _joined(*blocks: list[str]) -> str:
    return "\n\n".join("\n".join(block) for block in blocks if block)
