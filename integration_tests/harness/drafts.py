"""Reading what `shelflife suggest` prints and writes."""

import yaml

FOLDERS = "# Merge into dbt_project.yml:\n"


def declarations(*texts):
    """Each test's arguments or `meta.shelflife`, by its asset's name, its source's or its folder's.

    A test's name is under "test". A setting beside a test is under "meta".
    """
    found = {}
    for text in texts:
        commented = text.partition(FOLDERS)[2].partition("\n\n")[0].splitlines()
        for document in map(yaml.safe_load, [text, "\n".join(line[2:] for line in commented)]):
            for key in ("sources", "models", "snapshots", "exposures"):
                section = (document or {}).get(key, [])
                found |= _in_folders(section, "") if isinstance(section, dict) else _in(section, "")
    return found


def _in(entries, prefix):
    found = {}
    for entry in entries:
        name, meta = prefix + entry["name"], entry.get("config", {}).get("meta", {})
        found |= {name: meta["shelflife"]} if "shelflife" in meta else {}
        for test, body in (entry.get("data_tests") or [{}])[0].items():
            beside = {"meta": found[name]} if name in found else {}
            found[name] = {"test": test.removeprefix("shelflife."), **body["arguments"], **beside}
        found |= _in(entry.get("tables", []), f"{name}.")
    return found


def _in_folders(tree, path):
    found = {path: tree["+meta"]["shelflife"]} if "+meta" in tree else {}
    for name, inner in tree.items():
        found |= {} if name.startswith("+") else _in_folders(inner, f"{path}{name}/")
    return found


def written(project):
    """The declarations in a project's own files."""
    files = [*project.path.glob("models/**/*.yml"), *project.path.glob("snapshots/*.yml")]
    return declarations(*(file.read_text() for file in [*files, project.path / "dbt_project.yml"]))


def draft(max_staleness, column_name=None, **more):
    column = {"column_name": column_name} if column_name else {}
    return {**column, "max_staleness": max_staleness, "draft": True, **more}


def on_lineage(max_staleness, **more):
    return draft(max_staleness, clock="lineage", **more)
