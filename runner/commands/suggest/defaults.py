"""One default for a folder of models, or for a source, whose members agree on a check. Pure."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from ...shared.grouping import grouped
from .inventory import Asset
from .names import is_writable
from .proposals import Proposal, Waiver

_MOST_SPARE = 3  # models that take a default without needing it, for each one that needs it


class Default(Struct, frozen=True):
    folder: tuple[str, ...]  # as under `models:` in dbt_project.yml; empty for a source
    members: Sequence[Asset]
    agreed: Sequence[Proposal]  # the drafts that it stands for, any placeholders first
    spare: int  # how many other models take it


class Drafted(Struct, frozen=True):
    """What each asset is about to be given, by id."""

    in_meta: Mapping[str, Proposal]
    in_tests: Mapping[str, Proposal]
    spare: Mapping[str, Proposal]
    waivers: Mapping[str, Waiver]


def find_defaults(assets: Sequence[Asset], drafted: Drafted) -> list[Default]:
    tables = [asset for asset in assets if asset.source_name]
    sources = grouped(tables, lambda table: (table.package, table.yaml_path, table.source_name))
    models = [a for a in assets if a.kind == "model" and a.materialized != "ephemeral"]
    return [
        *filter(None, (_default((), members, drafted) for members in sources.values())),
        *_in_folder((), models, drafted),
    ]


def _in_folder(folder: tuple[str, ...], models: Sequence[Asset], drafted: Drafted) -> list[Default]:
    """The folder's own default if that saves more entries than those of its subfolders."""
    depth = len(folder)
    inner = grouped((m for m in models if m.fqn[depth:]), lambda model: model.fqn[depth])
    below = [
        default
        for name, some in inner.items()
        if some[1:] and is_writable(name) and not name.startswith("+")
        for default in _in_folder((*folder, name), some, drafted)
    ]
    own = _default(folder, models, drafted) if folder else None
    return [own] if own and _saved([own]) > _saved(below) else below


def _saved(defaults: Sequence[Default]) -> int:
    return sum(len(default.agreed) - 1 for default in defaults)


def _default(folder: tuple[str, ...], members: Sequence[Asset], drafted: Drafted) -> Default | None:
    """The check that most of the drafts agree on, if it is right for every member that takes it."""
    drafts = [drafted.in_meta[it.id] for it in members if it.id in drafted.in_meta]
    plain = [draft for draft in drafts if draft.asset_id not in drafted.waivers]
    agreed = max(grouped(plain, _terms).values(), key=len, default=[])
    if len(agreed) < max(2, len(drafts) / 2):
        return None
    takers = [it for it in members if not _has_its_own(it, agreed[0], drafted)]
    needed = {draft.asset_id for draft in agreed}
    beside = {it.fqn[:-1] for it in members if it.id in needed}
    if len(takers) > _MOST_SPARE * len(agreed) or any(it.fqn[:-1] not in beside for it in takers):
        return None  # it would mostly check the middle, or reach into a folder such as staging
    if not all(_could_keep(drafted.spare.get(it.id), agreed[0]) for it in takers):
        return None
    agreed = sorted(agreed, key=lambda draft: not draft.limit.is_placeholder)
    return Default(folder, members, agreed, len(takers))


def _terms(draft: Proposal) -> tuple[object, ...]:
    """Drafts agree if they would be written alike, and all or none of them would warn at once."""
    column = draft.named_column and draft.named_column.name
    return column, draft.clock, draft.limit.bare, draft.is_reference, draft.is_late


def _has_its_own(member: Asset, default: Proposal, drafted: Drafted) -> bool:
    """Whether it has, or is about to have, a declaration that the default cannot alter."""
    if draft := drafted.in_meta.get(member.id):  # one with no clock would take the default's column
        return not (draft.candidate.has_own_clock and default.named_column)
    waiver = drafted.waivers.get(member.id)
    is_drafted = member.id in drafted.in_tests or (waiver is not None and waiver.value is False)
    return (is_drafted or member.has_test or member.has_meta) and not member.inherits_clock


def _could_keep(spare: Proposal | None, default: Proposal) -> bool:
    is_plain = default.follows_lineage and not default.is_reference
    return is_plain and spare is not None and spare.limit.is_within(default.limit)
