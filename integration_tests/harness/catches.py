"""What the macro `attempt` has caught. A test fails on a catch that its `catches` mark lacks."""

import re

_CATCH = re.compile(r"Shelflife could not (.+?)(?:\. |$)", re.MULTILINE)
_BY_CHANCE = "make a view at the first try"  # a race with the models of the same run
_purposes = set()


def note(text):
    _purposes.update(_CATCH.findall(text))


def take_unexpected(expected):
    """The purposes noted since the last call, but for those that start like an expected one."""
    allowed = (*expected, _BY_CHANCE)
    unexpected = sorted(purpose for purpose in _purposes if not purpose.startswith(allowed))
    _purposes.clear()
    return unexpected


class Log:
    """dbt's log file, which has the quiet catches too."""

    def __init__(self, path):
        self.path, self.seen = path, b""

    def read_new(self):
        """A file that dbt has rolled over, or a test has deleted, is new as a whole."""
        whole = self.path.read_bytes() if self.path.is_file() else b""
        new, self.seen = whole.removeprefix(self.seen), whole
        return new.decode(errors="replace")
