"""Each proposal as dbt's YAML has it: which file, which entries in it, and the test."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath

from msgspec import Struct

from ...shared.durations import in_words
from ...shared.grouping import grouped
from .candidates import Omission
from .inventory import Asset, Inventory
from .names import dbt_name, is_plain
from .proposals import Proposal, Waiver

NEW_FILE = "_shelflife.yml"
TESTS = "data_tests"


class Placeholder(str):
    """A limit that is marked as one."""


class Entry(Struct, frozen=True):
    """An item of the list under `key`, such as `{name: orders}` under `tables`."""

    key: str
    content: Mapping[str, object]
    comments: tuple[str, ...] = ()
    is_setting: bool = False  # it is then no item: the content is the key, with its value


class Draft(Struct, frozen=True):
    label: str
    file: str | None  # from the project's folder; none for a table that dbt does not know
    is_described: bool  # whether the file has the asset's entry already
    entries: tuple[Entry, ...]  # each inside the one before, and the test or the setting last
    is_placeholder: bool = False
    blind_spot: str | None = None  # what it lets pass unseen, which the output must say

    @property
    def is_setting(self) -> bool:
        return self.entries[-1].is_setting


class Suggestions(Struct, frozen=True):
    drafts: Sequence[Draft]
    omissions: Sequence[Omission] = ()
    remarks: Sequence[str] = ()  # on the limits that are declared


def as_drafts(
    proposals: Sequence[Proposal], waivers: Sequence[Waiver], inventory: Inventory
) -> list[Draft]:
    """In the order in which they are printed."""
    declared = [
        _declared(asset, _test(p, inventory), _blind_spot(p), p.limit.is_placeholder)
        for p in proposals
        if (asset := p.candidate.asset)
    ]
    declared += [_declared(waiver.asset, _setting(waiver), waiver.summary) for waiver in waivers]
    return [
        *_new_sources([p for p in proposals if not p.candidate.asset], inventory),
        *sorted(declared, key=lambda d: (d.is_described, d.file, d.entries[0].content["name"])),
    ]


def _blind_spot(proposal: Proposal) -> str | None:
    label = proposal.candidate.label
    if proposal.is_reference:
        return f"{label} is reference data, so its readers accept data up to {proposal.limit} old."
    if proposal.clock == "build":
        return f"{label} is timed by its builds alone, since not all that it reads is measured."
    return None


def _setting(waiver: Waiver) -> Entry:
    content = {"config": {"meta": {"shelflife": waiver.value}}}
    return Entry("config", content, (waiver.note,), is_setting=True)


def _declared(
    asset: Asset, last: Entry, blind_spot: str | None, is_placeholder: bool = False
) -> Draft:
    if asset.source_name:
        entries = [
            Entry("sources", {"name": asset.source_name}),
            Entry("tables", {"name": asset.name}),
        ]
    else:
        entries = [Entry(f"{asset.kind}s", {"name": asset.name})]
        entries += [] if asset.version is None else [Entry("versions", {"v": asset.version})]
    return Draft(
        asset.label,
        asset.yaml_path or str(PurePath(asset.path).parent / NEW_FILE),
        bool(asset.yaml_path),
        (*entries, last),
        is_placeholder,
        blind_spot,
    )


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
            yield Draft(label, None, False, entries, limit.is_placeholder)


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
    arguments, limit = dict[str, object](), proposal.limit
    if proposal.column and not proposal.candidate.has_own_clock:
        name = proposal.column.name
        is_bare = is_plain(name, inventory.unquoted_case)
        arguments["column_name"] = name.lower() if is_bare else inventory.quoted(name)
    if proposal.clock:
        arguments["clock"] = proposal.clock
    duration = in_words(limit.seconds)
    arguments["max_staleness"] = Placeholder(duration) if limit.is_placeholder else duration
    if limit.on_weekdays:
        arguments["calendar"] = "weekdays"
    if proposal.is_reference:
        arguments["reference_data"] = True
    test = {f"shelflife.{proposal.candidate.test}": {"arguments": arguments}}
    return Entry(TESTS, test, proposal.notes)
