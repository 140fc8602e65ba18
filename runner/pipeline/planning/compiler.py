"""Have the user's dbt run a macro of the package."""

import json
import re
from functools import partial
from pathlib import Path

import msgspec

from ...shared.console import spinner, warn_once
from ...shared.errors import ShelflifeError, as_shelflife_error
from ...shared.redaction import Secrets, secrets_in
from ..dbt import unused_entries
from ..dbt.artifacts import PARSE, private_folder
from ..dbt.errors import cannot_load, scrub
from ..dbt.executable import Dbt, DbtError, Output, running_dbt
from ..dbt.packages import read_packages
from ..dbt.profile import Profile, profile_in, read_profile, renderer_for
from ..dbt.project import Project
from ..dbt.variables import environment, find_dotenv
from ..warehouse.duckdb_file import require_file, when_free
from .cache import Reply
from .origin import project_inputs, with_machine
from .reply import CompileError, different_releases
from .selection import remarks_on, remarks_on_plan, select

_SPACER = "~"  # see `shelflife.print_for_runner`
_ABOUT_THE_PROFILE = re.compile(r"Credentials in profile|profiles\.yml")
_ABOUT_PACKAGES = re.compile(r"(packages|dependencies)\.yml")
# What the warehouse said of a probe, in the JSON rows of its SQL.
_DETAIL = re.compile(r'(?<="detail": ")(?:[^"\\]|\\.)*')


def run_macro(project: Project, macro: str, lock_timeout: float) -> bytes:
    """A `Reply` as JSON. `lock_timeout` is the seconds to wait for a DuckDB file."""
    target = None
    try:
        with spinner("dbt is compiling the checks"), running_dbt() as dbt:
            dotenv = find_dotenv(dbt.version)
            profile = read_profile(project, dotenv)
            if profile.local_file:
                require_file(profile.local_file)  # or dbt would make an empty one
            target = profile.target
            try:
                reply = _ask(dbt, project.on(target), profile, dotenv, macro, lock_timeout)
            except DbtError as error:
                raise _explained(error, project.on(target), dotenv) from None
    except (ShelflifeError, OSError) as error:
        raise CompileError(str(as_shelflife_error(error)), target) from None
    return msgspec.json.encode(reply)


def _ask(
    dbt: Dbt,
    project: Project,
    profile: Profile,
    dotenv: str | None,
    macro: str,
    lock_timeout: float,
) -> Reply[msgspec.Raw]:
    variables = environment(dotenv)
    in_variables = frozenset(secrets_in(variables))
    secrets = Secrets(in_variables.union(secrets_in(profile.settings)))
    kept = Path(project.work_dir, "plan")
    parses = Path(project.target_path, PARSE), kept / PARSE  # the runner's own wins if both exist
    with private_folder(kept, secrets, *parses, keep=PARSE) as artifacts:
        resolve = partial(select, dbt, artifacts=artifacts, variables=variables)
        selection = resolve(project)
        command = ["run-operation", f"shelflife.{macro}", *project.dbt_words(str(artifacts))]
        for_macro = selection.as_variables() | {"SHELFLIFE_SPACER": _SPACER}
        output = when_free(partial(dbt.run, command, for_macro), lock_timeout)
        if orphans := unused_entries.as_variables(project.directory, output.unused):
            output = when_free(partial(dbt.run, command, for_macro | orphans), lock_timeout)
        printed = _printed(output)
        for caught in output.caught:
            warn_once(secrets.redact(caught))
        remarks = [*remarks_on(selection)]
        if macro == "plan":
            remarks += remarks_on_plan(printed, project, selection, resolve)
    printed = _redacted(printed, secrets) if macro == "plan" else printed
    return Reply(
        msgspec.Raw(printed),
        target=profile.target,
        inputs=with_machine(project_inputs(project, dotenv), project, dbt),
        remarks=tuple(remarks),
        holds_credential=Secrets(secrets.values - in_variables).are_in(printed),
    )


def _printed(output: Output) -> str:
    if spaced := [text for text in output.printed if text.startswith(f"{_SPACER}{{")]:
        return spaced[-1][1::2]
    raise different_releases("its macro printed no reply")


def _explained(error: DbtError, project: Project, dotenv: str | None) -> ShelflifeError:
    if _ABOUT_THE_PROFILE.search(str(error)):
        return cannot_load(profile_in(str(project.profiles_dir)), error)
    packages = read_packages(project.directory, renderer_for(project, dotenv))
    is_installed = any(package.name == "shelflife" for package in packages)
    if not is_installed and not _ABOUT_PACKAGES.search(str(error)):
        return ShelflifeError(
            "The project does not have the shelflife package."
            " Add it to packages.yml and run `dbt deps`."
        )
    return ShelflifeError(scrub(error))


def _redacted(plan: str, secrets: Secrets) -> str:
    """Mask what is only for people to read. The SQL that is run must stay as it is."""
    if not secrets.are_in(plan):
        return plan
    parts = json.loads(plan)
    for probe in parts["probes"]:
        probe["sql"] = _DETAIL.sub(lambda detail: secrets.redact(detail[0]), probe["sql"])
    for check in parts["checks"]:
        for key in ("description", "relation", "runbook"):
            check[key] = check[key] and secrets.redact(check[key])
    return json.dumps(parts)
