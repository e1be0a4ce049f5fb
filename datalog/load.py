"""Loads a rule set, from the cache if its files are unchanged."""

import marshal
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import lastuse.rules
from lastuse.datalog.program import PROGRAMS, Rules
from lastuse.datalog.sources import Sources, read_text, translator_version
from lastuse.support import cache
from lastuse.support.errors import LastuseError

RULES_DIRECTORY = Path(lastuse.rules.__file__).parent

# The rules, and the text of each file outside our folder that they were made from.
_Entry = tuple[Rules, dict[str, str | None]]
_loaded: dict[str, _Entry] = {}


def variants(directory: Path | None = None) -> list[str]:
    """Return the names of the rule variants, sorted."""
    return sorted(path.stem for path in (directory or RULES_DIRECTORY).glob("variants/*.dl"))


def load_rules(
    variant: str = "default", user_rules: Sequence[Path] = (), directory: Path | None = None
) -> Rules:
    """Return `variant` with `user_rules` on top. `directory` stands in for our `rules/`.

    A fault in a rule file is a `LastuseError` with its place. A feature that only Soufflé has is
    not: it is refused when clingo is asked to solve.
    """
    if variant not in (known := variants(directory)):
        raise LastuseError(f"there is no variant {variant!r}; choose from {', '.join(known)}")
    sources = Sources(directory or RULES_DIRECTORY)
    key = cache.key_of(translator_version(), sources.own, variant, list(map(str, user_rules)))
    entry = _loaded.get(key) or _read_entry(key)
    if entry is None or any(read_text(Path(file)) != text for file, text in entry[1].items()):
        from lastuse.datalog.build import build

        entry = build(sources, variant, list(map(Path, user_rules))), sources.tried
        _write_entry(key, entry)
    _loaded[key] = entry
    return entry[0]


@lru_cache(maxsize=4)
def load_widened(rules: Rules) -> Rules:
    """Return the same rules about many programs at once, as `widening` describes."""
    key = cache.key_of(translator_version(), rules.digest, PROGRAMS)
    if entry := _read_entry(key):
        return entry[0]
    from lastuse.datalog.widening import widen

    widened = widen(rules)
    _write_entry(key, (widened, {}))
    return widened


def _write_entry(key: str, entry: _Entry) -> None:
    cache.write("rules", key, marshal.dumps((entry[0].to_data(), entry[1])))


def _read_entry(key: str) -> _Entry | None:
    stored = cache.read("rules", key)
    if stored is None:
        return None
    data, tried = marshal.loads(stored)
    return Rules.from_data(data), tried
