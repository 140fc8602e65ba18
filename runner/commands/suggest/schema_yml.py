"""Drafts as one YAML document to print. Whatever is not a declaration is a comment."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ...shared.grouping import grouped
from .candidates import Omission
from .entries import Draft, Suggestions
from .yaml_text import Branch, Indents, as_lines, wrapped

_NAMES_SHOWN = 8


def schema_yml(suggestions: Suggestions) -> str:
    return _joined([*_preface(suggestions.drafts), "version: 2"], *_blocks(suggestions, ()))


def leftovers(suggestions: Suggestions, written: Sequence[Draft]) -> str:
    """With no preface, for what is left after `--write`."""
    return _joined(*_blocks(suggestions, written))


def counted(drafts: Sequence[Draft]) -> str:
    settings = sum(draft.is_setting for draft in drafts)
    checks, placeholders = len(drafts) - settings, sum(draft.is_placeholder for draft in drafts)
    counts = [(settings, "setting"), (checks, "check")]
    words = " and ".join(f"{n:,} {noun}{'s' * (n != 1)}" for n, noun in counts if n)
    return f"{words}, {placeholders:,} with a placeholder for a limit" if placeholders else words


def listed(labels: Sequence[str]) -> str:
    more = f" and {len(labels) - _NAMES_SHOWN:,} more" if len(labels) > _NAMES_SHOWN else ""
    return ", ".join(labels[:_NAMES_SHOWN]) + more


def _preface(drafts: Sequence[Draft]) -> list[str]:
    if not drafts:
        return _comment("Shelflife found nothing that lacks a check and could take one.")
    if any(draft.is_described for draft in drafts):
        by_hand = (
            'move each entry marked "Merge into" to that file, since dbt allows an asset only one,'
            " and save the rest"
        )
    else:
        by_hand = "save this"
    return [
        *_comment(f"Shelflife drafted {counted(drafts)}."),
        *_comment(
            f"Add --write to put them in the project. Or {by_hand} as a new .yml file among your"
            " models."
        ),
    ]


def _blocks(suggestions: Suggestions, written: Sequence[Draft]) -> Iterator[list[str]]:
    sections = grouped(suggestions.drafts, lambda draft: draft.entries[0].key)
    for key in ("sources", "models", "snapshots"):
        if key in sections:
            yield as_lines(list(map(_with_its_file, sections[key])), Indents())
    blind_spots = [d.blind_spot for d in (*written, *suggestions.drafts) if d.blind_spot]
    yield _list("Where old data can pass", blind_spots)
    yield _list("Limits to look at again", suggestions.remarks)
    yield _list("Left out", list(_left_out(suggestions.omissions)))


def _with_its_file(draft: Draft) -> Branch:
    first, *middle, test = draft.entries
    if draft.is_described:
        first = replace(first, comments=(f"Merge into {draft.file}",))
    if middle and middle[0].key == "versions" and not draft.is_setting:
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
