"""Says what a page was made with."""

import os
import shlex
from collections.abc import Iterator, Mapping

#: The flags that are given once for each item, and by which name.
_REPEATED = {"rules": "rules", "ops": "ops", "relations": "relation"}
#: They change nothing in a page.
_SILENT = ("timing",)


def flag_texts(options: Mapping[str, object]) -> Iterator[str]:
    """Each keyword argument that is set, as the flag that it stands for."""
    for name, value in options.items():
        flag = f"--{_REPEATED.get(name, name).replace('_', '-')}"
        if value is None and name == "max_inlined_constant_bytes":
            yield f"{flag} none"
        elif value is True and name not in _SILENT:
            yield flag
        elif isinstance(value, str | int | os.PathLike):
            yield from [f"{flag} {shlex.quote(str(value))}"] * (not isinstance(value, bool))
        elif isinstance(value, list | tuple | range | set):
            items = list(map(str, value))
            joined = items if name in _REPEATED else [",".join(items)] * bool(items)
            yield from (f"{flag} {shlex.quote(item)}" for item in joined)
