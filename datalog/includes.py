"""Composes a variant, the public relations and the user's files into one list of statements."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from lastuse.datalog import syntax as s
from lastuse.datalog.grammar import parse
from lastuse.datalog.program import INSTANCE, PUBLIC_FILE
from lastuse.datalog.sources import OWN_PREFIX, Sources
from lastuse.support.errors import LastuseError, Place


def compose(sources: Sources, variant: str, user_rules: Sequence[Path]) -> list[s.Statement]:
    """Return the whole program, with every `.include` replaced by what it names."""
    variant_file = f"{OWN_PREFIX}variants/{variant}.dl"
    component = "".join(word.capitalize() for word in variant.replace("_", "-").split("-"))
    expander = _Expander(sources)
    statements = expander.file(variant_file)
    statements += parse(variant_file, f".comp Variant : {component} {{}}")
    if PUBLIC_FILE in sources.own:
        statements += expander.file(PUBLIC_FILE)
    for path in user_rules:
        file = sources.find(path)
        if file is None:
            raise LastuseError("no such rule file", Place(str(path)))
        if file not in expander.seen:
            statements += expander.file(file)
    if not any(isinstance(each, s.Instance) and each.name == INSTANCE for each in statements):
        statements += parse(variant_file, f".init {INSTANCE} = Variant")
    return statements


class _Expander:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._entered_once: set[str] = set()
        self._open_includes: list[Place] = []
        self.seen: set[str] = set()

    def file(self, file: str) -> list[s.Statement]:
        self.seen.add(file)
        return list(self._expand(parse(file, self._sources.text(file))))

    def _expand(self, statements: Iterable[s.Statement]) -> Iterator[s.Statement]:
        for statement in statements:
            match statement:
                case s.Once():
                    if statement.place.file in self._entered_once:
                        return
                    self._entered_once.add(statement.place.file)
                case s.Include():
                    yield from self._include(statement)
                case s.Component():
                    yield replace(statement, body=tuple(self._expand(statement.body)))
                case _:
                    yield statement

    def _include(self, include: s.Include) -> list[s.Statement]:
        file = self._sources.find_included(include.path, include.place.file)
        if file is None:
            raise LastuseError(f"cannot find the included file {include.path!r}", include.place)
        # The second time round, a `.once` in another file of the cycle may still end it.
        if self._open_includes.count(include.place) > 1:
            message = f"{include.path!r} includes itself; start it with .once"
            raise LastuseError(message, include.place)
        self._open_includes.append(include.place)
        statements = self.file(file)
        self._open_includes.pop()
        return statements
