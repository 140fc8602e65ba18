"""Everything outside the warehouse that a plan is compiled from, and whether it has changed."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from msgspec import Struct

_SOURCE_SUFFIXES = (".sql", ".yml", ".yaml", ".py", ".csv", ".md", ".jinja", ".jinja2", ".j2")
# Finds a variable's name, or its prefix if the rest is computed. YAML may have escaped the quotes.
_ENV_VAR = re.compile(rb"""env_var\b(?:\s*\(\s*[\\'"]+(\w+)[\\'"]+\s*(?:([,)])|~\s*\w+\s*[,)]))?""")
# A shell, systemd or a container sets these anew for each run.
_PER_RUN = {
    *("_", "OLDPWD", "SHLVL", "HOSTNAME", "INVOCATION_ID", "JOURNAL_STREAM", "SYSTEMD_EXEC_PID"),
    *("TRIGGER_TIMER_REALTIME_USEC", "TRIGGER_TIMER_MONOTONIC_USEC"),
}


class Inputs(Struct, frozen=True):
    folders: tuple[str, ...]
    files: tuple[str, ...]
    env_vars: tuple[str, ...]
    env_prefixes: tuple[str, ...]  # of computed names. "" if a name could be anything
    dotenv: str | None

    def paths(self) -> Iterator[str]:
        yield from self.files
        yield from _sources(self.folders)

    def variable_names(self, present: Iterable[str]) -> set[str]:
        computed = {name for name in present if name.startswith(self.env_prefixes)} - _PER_RUN
        return computed.union(self.env_vars)

    def fingerprint(self) -> tuple[str, int]:
        """A digest of the inputs as they are now, and when the last of the files changed."""
        stamps = []
        for path in self.paths():
            with suppress(OSError):  # many are optional, and one that dbt cannot see is no input
                stat = os.stat(path)  # noqa: PTH116 - thousands of files; a Path costs more
                stamps.append((stat.st_ctime_ns, stat.st_mtime_ns, stat.st_size, path))
        values = [(name, os.environ.get(name)) for name in sorted(self.variable_names(os.environ))]
        last_edit = max((stamp[0] for stamp in stamps), default=0)
        return sha256(ascii((sorted(stamps), values)).encode()).hexdigest(), last_edit


def find_inputs(
    folders: Iterable[Path], files: Iterable[Path], cli_vars: str, dotenv: str | None
) -> Inputs:
    """dbt does not say which variables it read, so they are sought in all that it renders."""
    all_folders, all_files = _sorted(folders), _sorted(files)
    names, prefixes = set[str](), set[str]()
    for text in _texts([*all_files, *_sources(all_folders)], cli_vars):
        for name, is_whole in _ENV_VAR.findall(text):
            (names if is_whole else prefixes).add(name.decode())
    return Inputs(all_folders, all_files, tuple(sorted(names)), tuple(sorted(prefixes)), dotenv)


def _texts(paths: Iterable[str], cli_vars: str) -> Iterator[bytes]:
    yield os.fsencode(cli_vars)
    for path in map(Path, paths):
        if path.suffix.lower() in _SOURCE_SUFFIXES and path.suffix.lower() != ".csv":
            with suppress(OSError):  # as in `fingerprint`
                yield path.read_bytes()


def _sorted(paths: Iterable[Path]) -> tuple[str, ...]:
    return tuple(sorted({str(path.absolute()) for path in paths}))


def _sources(folders: Iterable[str]) -> Iterator[str]:
    for folder in folders:
        for parent, _, names in os.walk(folder, followlinks=True):
            yield from (f"{parent}/{n}" for n in names if n.lower().endswith(_SOURCE_SUFFIXES))
