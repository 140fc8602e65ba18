"""The event lines for a finished `dbt test` or `dbt build`, from its artifacts alone."""

import json
import re
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

from msgspec import Struct

from ..shared.errors import ShelflifeError
from .output import events
from .planning.checks import FOLDER_TEST
from .verdicts import SEVERITY

LARGEST_ARTIFACT = 512 * 2**20
_VERSIONS = {"run-results": 6, "manifest": 12}
_LAST_HOOK = ("operation.shelflife.", f"{FOLDER_TEST}_at_end")  # see `shelflife.let_retry_judge`
_IDLE = "-- no folder checks to enforce"
_MACRO_STACK = re.compile(r"> in macro|\n\(in ")
_BUILD_OUTCOME = re.compile(r" folder_checks_(pass|warn|fail)\b")


class FinishedTests(Struct, frozen=True):
    finished_at: datetime
    statuses: list[str]
    findings: list[events.Event]
    skipped: int


def read_tests(path: Path) -> FinishedTests:
    """The Shelflife tests in a run_results.json, with their assets from the manifest beside it."""
    results = _artifact(path, "run-results")
    manifest = _artifact(path.with_name("manifest.json"), "manifest")
    try:
        if not any("compiled_code" in result for result in results["results"]):
            _fill_in_for_v2(results, path)
        finished = _tests(results, manifest)
    except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
        raise ShelflifeError(
            f"{path} does not match the manifest.json beside it ({error!r}). Run `dbt test` again."
        ) from error
    if not finished.statuses:
        raise ShelflifeError(
            f"{path} holds no Shelflife test that ran ({finished.skipped} skipped)."
            " Run `dbt test` or `dbt build` first."
        )
    return finished


def _fill_in_for_v2(results: dict[str, Any], path: Path) -> None:
    """dbt v2's results hold neither hooks nor compiled SQL, but it leaves the SQL in files."""
    listed = results["results"]
    if listed and all(result.get("message") == "Compilation Error" for result in listed):
        raise ShelflifeError(
            f"{path} gives every node the same error, as dbt v2 does when a hook fails. If that"
            " was the folder checks, dbt's output lists them, and so does `shelflife check`."
        )
    compiled = path.parent / "compiled" / "shelflife"
    for result in listed:
        has_finding = result["status"] in {"warn", "fail", "error"}
        if result["unique_id"] == FOLDER_TEST and not has_finding:
            file = next(compiled.rglob("shelflife_folder_checks.sql"), None)
            result["compiled_code"] = file.read_text("utf-8") if file else _IDLE
    for file in compiled.rglob("shelflife-on-run-end-*.sql") if listed else ():
        hook = {"unique_id": f"operation.shelflife.{file.stem}", "status": "success"}
        listed.append(hook | {"compiled_code": file.read_text("utf-8")})


def _tests(results: dict[str, Any], manifest: dict[str, Any]) -> FinishedTests:
    generated_at = datetime.fromisoformat(results["metadata"]["generated_at"])
    at = generated_at.astimezone(UTC).replace(tzinfo=None)
    nodes = manifest["nodes"] | manifest["sources"]
    statuses, findings, skipped = [], [], 0
    for result in results["results"]:
        id_, status = result["unique_id"], result["status"]
        if status_at_end := _folders_at_end(result):
            statuses.append(status_at_end)
            if status_at_end != "pass":
                name = FOLDER_TEST.rpartition(".")[2]
                findings.append(events.finding([], name, at, status_at_end, reason="test_failed"))
        if not id_.startswith("test.") or (status == "pass" and id_ not in nodes):
            continue
        test = nodes[id_]
        declared = (test["config"].get("meta") or {}).get("shelflife_check")
        if declared is None and not _judged_folders(result):
            continue
        if status not in SEVERITY:  # skipped, or only compiled
            skipped += 1
            continue
        statuses.append(status)
        if status != "pass":
            asset, name = _names(test, declared, nodes) if declared else ([], test["name"])
            message = " ".join(_MACRO_STACK.split(result.get("message") or "")[0].split())
            more = {"reason": "test_failed", "message": message if status == "error" else None}
            findings.append(events.finding(asset, name, at, status, **more))
    return FinishedTests(at, statuses, findings, skipped)


def _judged_folders(result: dict[str, Any]) -> bool:
    """Every project has the folder test, which passes even if there is no folder check."""
    is_idle = result["status"] == "skipped" or _IDLE in (result.get("compiled_code") or "")
    return result["unique_id"] == FOLDER_TEST and not is_idle


def _folders_at_end(result: dict[str, Any]) -> str | None:
    """How the hook that ends a `dbt build` judged the folder checks of the models it built."""
    is_ours = result["unique_id"].startswith(_LAST_HOOK)
    outcome = _BUILD_OUTCOME.search(result.get("compiled_code") or "")
    return outcome[1] if is_ours and outcome else None


def _names(
    test: dict[str, Any], declared: dict[str, Any], nodes: dict[str, Any]
) -> tuple[list[str], str]:
    parents = sorted(test["depends_on"]["nodes"], key=lambda id_: id_.startswith("source."))
    asset = nodes[test.get("attached_node") or parents[-1]]
    version = "" if asset.get("version") is None else f".v{asset['version']}"
    source = f"{asset['source_name']}." if "source_name" in asset else ""
    default_name = f"{source}{asset['name']}{version}.{declared['label']}"
    table = asset["identifier"] if source else asset["alias"]
    name = declared["name"] + version if "name" in declared else default_name
    return [asset["database"], asset["schema"], table], name


def _artifact(path: Path, kind: str) -> dict[str, Any]:
    try:
        if path.stat().st_size > LARGEST_ARTIFACT:
            raise ShelflifeError(f"{path} is over the limit of 512 MB.")
        content: dict[str, Any] = json.loads(path.read_bytes(), object_pairs_hook=_unique_keys)
        schema = str(content["metadata"]["dbt_schema_version"])
    except OSError as error:
        raise ShelflifeError(
            f"Cannot read {path}: {error.strerror}. Run `dbt test` or `dbt build` first."
        ) from error
    except RecursionError as error:
        raise ShelflifeError(f"{path} nests too deeply to be dbt's {kind}.") from error
    except ValueError as error:
        raise ShelflifeError(f"{path} is not JSON as dbt writes it: {error}.") from error
    except (KeyError, TypeError):
        schema = ""

    match = re.search(r"/([a-z-]+)/v([0-9]+)\.json", schema)
    if not match or (match[1], int(match[2])) != (kind, _VERSIONS[kind]):
        found = f"dbt's {match[1]} v{match[2]}" if match else "no dbt artifact"
        raise ShelflifeError(
            f"{path} is {found}. Shelflife needs {kind} v{_VERSIONS[kind]}, from dbt 1.10 or later."
        )
    return content


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content = dict(pairs)
    if len(content) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        repeated = next(key for key, after in pairwise(keys) if key == after)
        raise ValueError(f"the key `{repeated}` is there twice")
    return content
