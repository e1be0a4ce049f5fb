"""Finds and reads rule files."""

import os
import sys
from functools import cache
from pathlib import Path

from lastuse.rules.moved import MOVED
from lastuse.rules.reserved import RESERVED
from lastuse.support.cache import key_of
from lastuse.support.errors import LastuseError, Place

# Messages call our files `rules/...`, wherever the package is installed.
OWN_PREFIX = "rules/"


@cache
def translator_version() -> str:
    """Return a hash of the code that reads rules, on which all that is cached of them depends."""
    code = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    return key_of(sys.version, code, MOVED, sorted(RESERVED))


def read_text(path: Path) -> str | None:
    """Return the text of a rule file, or None if there is no such file."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise LastuseError(f"cannot read the rules: {error.strerror}", Place(str(path))) from None
    except ValueError as error:
        raise LastuseError(f"cannot read the rules: {error}", Place(str(path))) from None


class Sources:
    """Our rule files, all read at once, and the user's, read as they are asked for."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory.resolve()
        self.own = {
            OWN_PREFIX + path.relative_to(self._directory).as_posix(): read_text(path) or ""
            for path in sorted(self._directory.rglob("*.dl"))
        }
        # Every other path that was tried, with None where there was no file.
        self.tried: dict[str, str | None] = {}
        self._names: dict[str, str] = {}

    def text(self, file: str) -> str:
        return self.own[file] if file in self.own else self.tried[file] or ""

    def find(self, path: Path) -> str | None:
        """Return the one name under which the file at `path` is known, if it exists."""
        file = f"./{path}" if str(path) in self.own else str(path)
        self.tried[file] = read_text(path)
        if self.tried[file] is None:
            return None
        real = Path(os.path.realpath(path))
        if real.is_relative_to(self._directory):
            own = OWN_PREFIX + real.relative_to(self._directory).as_posix()
            if own in self.own:
                return own
        return self._names.setdefault(str(real), file)

    def find_included(self, path: str, including: str) -> str | None:
        """Look beside the including file, then among our files, as Soufflé's `-I` would."""
        beside = Path(including).parent / path
        if including not in self.own and (found := self.find(beside)):
            return found
        candidates = [beside] if including in self.own else []
        for candidate in [*candidates, Path(OWN_PREFIX, MOVED.get(os.path.normpath(path), path))]:
            if (own := Path(os.path.normpath(candidate)).as_posix()) in self.own:
                return own
        return None
