"""Each proposal as dbt's YAML has it: which file, which entries in it, and the check.

A check goes in a `meta.shelflife` where it can, since that adds no node to dbt's graph.
"""

from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePath
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ...shared.durations import in_words
from ...shared.grouping import grouped
from .candidates import Omission
from .defaults import Default, Drafted, find_defaults
from .inventory import Asset, Inventory
from .names import dbt_name, is_plain
from .proposals import Proposal, Waiver

NEW_FILE = "_shelflife.yml"
PROJECT_FILE = "dbt_project.yml"
TESTS = "data_tests"
HOW_TO_CONFIRM = "A Shelflife check with `draft: true` only warns. Delete that to confirm it."


class Entry(Struct, frozen=True):
    """An item of the list under `key`, such as `{name: orders}` under `tables`."""

    key: str
    content: Any = None
    comments: tuple[str, ...] = ()
    is_item: bool = True  # if not, it is the key itself, and any content is its value


class Draft(Struct, frozen=True):
    label: str
    file: str | None  # from the project's folder; none for a table that dbt does not know
    is_described: bool  # whether the file has the asset's entry already
    entries: tuple[Entry, ...]  # each inside the one before, and the test or the setting last
    checks: int = 1  # how many it makes
    is_placeholder: bool = False
    blind_spots: tuple[str, ...] = ()  # what it lets pass unseen, which the output must say
    otherwise: tuple["Draft", ...] = ()  # the same in another form, if this cannot be written


class Suggestions(Struct, frozen=True):
    drafts: Sequence[Draft]
    omissions: Sequence[Omission] = ()
    remarks: Sequence[str] = ()  # on the limits that are declared


def as_drafts(
    proposals: Sequence[Proposal],
    spare: Sequence[Proposal],
    waivers: Sequence[Waiver],
    followed: Collection[str],
    inventory: Inventory,
) -> tuple[list[Draft], set[str]]:
    """The drafts in the order in which they are printed, and the ids whose waivers are among them.

    A waiver is needed on what the lineage clock has `followed`, or to escape a source's default.
    """
    assets = {asset.id: asset for asset in inventory.assets}
    wanted = {w.asset.id: w for w in waivers if w.asset.id in followed}
    declared = {p.asset_id: p for p in proposals if p.asset_id}
    in_meta = _in_meta(declared, wanted, inventory)
    in_tests = {id_: p for id_, p in declared.items() if id_ not in in_meta}
    possible = {w.asset.id: w for w in waivers if w.asset.source_name} | wanted
    defaults = find_defaults(
        inventory.assets, Drafted(in_meta, in_tests, {p.asset_id: p for p in spare}, possible)
    )
    wanted |= {it.id: possible[it.id] for d in defaults for it in d.members if it.id in possible}

    singles = {
        id_: _as_meta(assets[id_], p, wanted.get(id_), inventory) for id_, p in in_meta.items()
    }
    drafts = [_as_default(d, [singles.pop(p.asset_id) for p in d.agreed]) for d in defaults]
    drafts += singles.values()
    drafts += [_as_test(assets[id_], p, inventory) for id_, p in in_tests.items()]
    drafts += [_as_setting(waiver) for id_, waiver in wanted.items() if id_ not in in_meta]
    drafts.sort(key=lambda draft: (draft.is_described, draft.file, draft.label))
    new_sources = _new_sources([p for p in proposals if not p.asset_id], inventory)
    return [*new_sources, *drafts], set(wanted)


def _in_meta(
    proposals: dict[str, Proposal], waivers: dict[str, Waiver], inventory: Inventory
) -> dict[str, Proposal]:
    """Not beside a model whose own has no clock: dbt v2 could no longer tell what that inherits."""
    models = (asset for asset in inventory.assets if asset.kind in {"model", "snapshot"})
    unsafe = {model.fqn[:-1] for model in models if model.inherits_clock}
    return {
        id_: proposal
        for id_, proposal in proposals.items()
        if proposal.candidate.test == "fresh" and (asset := proposal.candidate.asset)
        if asset.takes_settings and not (id_ in waivers and waivers[id_].value is False)
        if asset.kind in {"source", "exposure"} or asset.fqn[:-1] not in unsafe
    }


def _as_test(asset: Asset, proposal: Proposal, inventory: Inventory) -> Draft:
    draft = _on(asset, _test(proposal, inventory))
    return replace(
        draft, is_placeholder=proposal.limit.is_placeholder, blind_spots=_blind_spots(proposal)
    )


def _as_meta(
    asset: Asset, proposal: Proposal, waiver: Waiver | None, inventory: Inventory
) -> Draft:
    forms = [_as_test(asset, proposal, inventory), *([_as_setting(waiver)] if waiver else [])]
    # dbt v2 needs the clock named, since it does not show what a folder says.
    is_model = proposal.follows_lineage and asset.kind != "exposure"
    value = ({"clock": "lineage"} if is_model else {}) | _arguments(proposal, inventory)
    if waiver and waiver.value:
        value |= waiver.value
    comment = " ".join(text for form in forms for text in form.entries[-1].comments)
    return replace(
        forms[0],
        entries=_on(asset, *_setting(["config", "meta"], value, comment)).entries,
        blind_spots=tuple(spot for form in forms for spot in form.blind_spots),
        otherwise=() if asset.kind == "exposure" else tuple(forms),
    )


def _as_setting(waiver: Waiver) -> Draft:
    draft = _on(waiver.asset, *_setting(["config", "meta"], waiver.value, waiver.note))
    return replace(draft, checks=0, blind_spots=(waiver.summary,))


def _as_default(default: Default, singles: Sequence[Draft]) -> Draft:
    first, count = singles[0], len(singles) + default.spare
    source, *_, setting = first.entries
    alike = all(single.entries[-1].comments == setting.comments for single in singles)
    comment = f"{'' if alike else f'As for {first.label}. '}{setting.comments[0]}"
    if default.folder:
        keys = ["models", *default.folder, "+meta"]
        label, file, above = "/".join(default.folder[1:] or default.folder), PROJECT_FILE, []
    else:
        keys = ["config", "meta"]
        label, file, above = source.content["name"], first.file or "", [source]
    return Draft(
        f"{label} ({count:,} {'models' if default.folder else 'tables'})",
        file,
        True,
        (*above, *_setting(keys, setting.content, comment)),
        count,
        first.is_placeholder,
        tuple(spot for single in singles for spot in single.blind_spots),
        tuple(singles),
    )


def _blind_spots(proposal: Proposal) -> tuple[str, ...]:
    label, limit = proposal.candidate.label, proposal.limit
    if proposal.is_reference:
        return (f"{label} is reference data, so its readers accept data up to {limit} old.",)
    if proposal.clock == "build":
        return (f"{label} is timed by its builds alone, since not all that it reads is measured.",)
    return ()


def _setting(keys: Sequence[str], value: object, comment: str) -> list[Entry]:
    outer = [Entry(key, is_item=False) for key in keys]
    return [*outer, Entry("shelflife", value, (comment,), is_item=False)]


def _on(asset: Asset, *inner: Entry) -> Draft:
    if asset.source_name:
        entries = [
            Entry("sources", {"name": asset.source_name}),
            Entry("tables", {"name": asset.name}),
        ]
    else:
        entries = [Entry(f"{asset.kind}s", {"name": asset.name})]
        entries += [] if asset.version is None else [Entry("versions", {"v": asset.version})]
    file = asset.yaml_path or str(PurePath(asset.path).parent / NEW_FILE)
    return Draft(asset.label, file, bool(asset.yaml_path), (*entries, *inner))


def _new_sources(proposals: Sequence[Proposal], inventory: Inventory) -> Iterator[Draft]:
    """A dataset that is already a source keeps its name: dbt lets a source span files."""
    known = [(a.source_name, a) for a in inventory.assets if a.source_name]
    names = {(a.key or "").lower().rpartition(".")[0]: source for source, a in known}
    taken = {source for source, _ in known}
    datasets = grouped(proposals, lambda proposal: proposal.candidate.table.dataset)
    for (database, schema), some in datasets.items():
        place = {"database": database, "schema": schema}
        if database.lower() == inventory.databases[0].name.lower():
            del place["database"]  # so that the source follows the target
        name = names.get(f"{database}.{schema}".lower()) or dbt_name(schema, taken)
        source = Entry("sources", _named(name, place, inventory))
        tables = {asset.name for its_source, asset in known if its_source == name}
        for proposal in some:
            table = proposal.candidate.table.name
            named = _named(dbt_name(table, tables), {"identifier": table}, inventory)
            entries = source, Entry("tables", named), _test(proposal, inventory)
            label, limit = proposal.candidate.label, proposal.limit
            yield Draft(label, None, False, entries, is_placeholder=limit.is_placeholder)


def _named(name: str, parts: dict[str, str], inventory: Inventory) -> dict[str, object]:
    """A source or a table, with those parts of its relation that its name does not imply."""
    content: dict[str, object] = {"name": name}
    exact = [key for key, part in parts.items() if not is_plain(part, inventory.unquoted_case)]
    for key, part in parts.items():
        spelt = part if key in exact else part.lower()
        if spelt != name or key == "database":
            content[key] = spelt
    if exact and inventory.unquoted_case == "upper":  # elsewhere dbt quotes every name
        content["quoting"] = dict.fromkeys(exact, True)
    return content


def _test(proposal: Proposal, inventory: Inventory) -> Entry:
    test = {f"shelflife.{proposal.candidate.test}": {"arguments": _arguments(proposal, inventory)}}
    comment = " ".join(proposal.notes)
    is_unmarked = proposal.limit.is_placeholder and "Placeholder" not in comment
    return Entry(TESTS, test, (f"Placeholder. {comment}" if is_unmarked else comment,))


def _arguments(proposal: Proposal, inventory: Inventory) -> dict[str, object]:
    arguments, limit = dict[str, object](), proposal.limit
    if column := proposal.named_column:
        is_bare = is_plain(column.name, inventory.unquoted_case)
        arguments["column_name"] = column.name.lower() if is_bare else inventory.quoted(column.name)
    if proposal.clock:
        arguments["clock"] = proposal.clock
    arguments["max_staleness"] = in_words(limit.seconds)
    if limit.on_weekdays:
        arguments["calendar"] = "weekdays"
    if proposal.is_reference:
        arguments["reference_data"] = True
    return arguments | {"draft": True}
