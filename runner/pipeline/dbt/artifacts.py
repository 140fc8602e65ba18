"""dbt writes its options, and the variables that it read, into its artifacts.

So the runner's dbt calls work in a private folder, and only what is free of secrets is kept.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ...shared.console import warning_of
from ...shared.redaction import Secrets

PARSE = "partial_parse.msgpack"


@contextmanager
def private_folder(
    keep_in: Path, secrets: Secrets, *seeds: Path, keep: str = "**/*"
) -> Iterator[Path]:
    """It starts with a copy of each seed that exists. Of two with one name, the later wins."""
    with TemporaryDirectory(prefix="shelflife-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        for seed in seeds:
            with warning_of("Cannot reuse a file of dbt's last run", OSError):
                if seed.exists():
                    shutil.copy(seed, folder)
        try:
            yield folder
        finally:
            for file in filter(Path.is_file, folder.glob(keep)):
                with warning_of("Cannot keep a file that dbt wrote", OSError):
                    _keep(file.read_bytes(), keep_in / file.relative_to(folder), secrets)


def _keep(content: bytes, path: Path, secrets: Secrets) -> None:
    """Text is masked. A binary file cannot be, so one that holds a secret is not kept."""
    try:
        content = secrets.redact(content.decode()).encode()
    except UnicodeDecodeError:
        if secrets.are_in(content.decode(errors="replace")):
            return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_bytes(content)
    draft.replace(path)
