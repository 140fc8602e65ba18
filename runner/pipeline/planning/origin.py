"""What a plan is compiled from, by content, so that any checkout of it can use the same plan."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from hashlib import file_digest, pbkdf2_hmac, sha256
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ...shared.redaction import secrets_in
from ..dbt.executable import Dbt
from ..dbt.packages import read_packages
from ..dbt.profile import Profile, read_profile, renderer_for
from ..dbt.project import Project, Target
from ..dbt.variables import dbt_setting, dotenv_places, environment, find_dotenv
from .inputs import Inputs, find_inputs

# These name paths, which differ between checkouts. The files there count by their content.
_PLACE = re.compile(r"DBT_(ENGINE_)?((PROJECT|PROFILES)_DIR|\w+_PATH|STATE)")
_KEY_FILES = {"private_key_path", "sslkey"}
_FILES = {*_KEY_FILES, "sslcert", "sslrootcert"}
_ROUNDS = 100_000  # so that guessing a password from the stored name is slow


class Origin(Struct, frozen=True):
    target: Target
    inputs: Inputs
    fingerprint: str  # of the inputs, from before they were read
    digest: bytes  # of the project and the login. It is never stored, and signs the plan
    has_credential: bool  # if not, whoever has the project's files can sign

    @property
    def name(self) -> str:
        return f"plan-{sha256(self.digest).hexdigest()}"


def read_origin(project: Project, dbt: Dbt) -> Origin:
    dotenv = find_dotenv(dbt.version)
    profile = read_profile(project, dotenv)
    project = project.on(profile.target)
    own = project_inputs(project, dotenv)
    inputs = with_machine(own, project, dbt)
    fingerprint, _ = inputs.fingerprint()

    variables = environment(dotenv)
    state = [(file.name, _hashed(file)) for file in _state_files(project, variables)]
    files = sorted((os.path.relpath(f, project.directory), _hashed(f)) for f in own.paths())
    options = project.profile, project.target, project.vars, project.select, project.exclude
    facts = files, state, options, _login(profile), sorted(_variables(own, variables))
    digest = pbkdf2_hmac("sha256", ascii(facts).encode(), b"shelflife plan", _ROUNDS)
    has_key_file = any(profile.settings.get(key) for key in _KEY_FILES)
    has_credential = has_key_file or any(secrets_in(profile.settings))
    return Origin(profile.target, inputs, fingerprint, digest, has_credential)


def project_inputs(project: Project, dotenv: str | None) -> Inputs:
    """The files of the project and its packages, and the variables that they read."""
    packages = read_packages(project.directory, renderer_for(project, dotenv))
    files = [file for package in packages for file in package.files]
    folders = [folder for package in packages for folder in package.folders]
    return find_inputs(folders, files, project.vars or "", dotenv)


def with_machine(own: Inputs, project: Project, dbt: Dbt) -> Inputs:
    """Add this machine's inputs: dbt, its settings, the profile and an earlier run's artifacts."""
    files = [Path(dbt.program), Path("profiles.yml"), Path(f"{project.profiles_dir}/profiles.yml")]
    files += [*dotenv_places(), *_state_files(project, environment(own.dotenv))]
    more = find_inputs([], files, "", None)
    return replace(
        own,
        files=own.files + more.files,
        env_vars=own.env_vars + more.env_vars,
        env_prefixes=(*own.env_prefixes, *more.env_prefixes, "DBT_"),
    )


def _state_files(project: Project, variables: Mapping[str, str]) -> list[Path]:
    """The artifacts of an earlier run, which a selector such as `state:modified` reads."""
    folder = dbt_setting("STATE", variables)
    if not (folder and (project.select or project.exclude)):
        return []
    names = ("manifest.json", "run_results.json", "sources.json")
    return [Path(project.directory, folder, name) for name in names]


def _hashed(path: str | Path) -> str | None:
    """None if it is no file that dbt could read."""
    with suppress(OSError), Path(path).open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
    return None


def _login(profile: Profile) -> tuple[str, dict[str, object]]:
    """The target's settings, with the content of a key's file in place of its path."""
    return profile.target.adapter, {
        key: _hashed(Path(value).expanduser()) if value and key in _FILES else value
        for key, value in sorted(profile.settings.items())
    }


def _variables(own: Inputs, variables: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Those that the project reads, and dbt's own settings. dbt lets no model read its secrets."""
    read = own.variable_names(variables)
    for name, value in variables.items():
        is_setting = name.startswith("DBT_") and not _PLACE.fullmatch(name)
        counts = name in read or (is_setting and not any(secrets_in(value, name)))
        if counts and not name.startswith("DBT_ENV_SECRET"):
            yield name, value
