"""Keeps the names that a user declares apart from ours, so that a new name breaks no file.

Where both declare a name, the user's gets the suffix `APART`, in its declaration and wherever the
user's files mean it. The result is plain Soufflé, and messages and tables leave the suffix out.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import replace

from lastuse.datalog import syntax as s
from lastuse.datalog.components import flatten
from lastuse.datalog.grammar import parse
from lastuse.datalog.program import APART
from lastuse.datalog.tokens import Tokens
from lastuse.rules.reserved import RESERVED
from lastuse.support.errors import Place

#: Gives the new spelling of a name, which may be qualified, in a statement.
_Renaming = Callable[[s.Statement, str], str]


def keep_apart(statements: Sequence[s.Statement], own_files: Container[str]) -> list[s.Statement]:
    """Return the program with no name of the user's that hides or repeats one of ours."""
    if all(each.place.file in own_files for each in _nested(statements)):
        return list(statements)
    # Relations are found through components and instances, so those come first.
    for renaming in (_structure_renaming, _relation_renaming):
        statements = list(_renamed(statements, renaming(statements, own_files), own_files))
    return list(statements)


def _nested(statements: Iterable[s.Statement]) -> Iterator[s.Statement]:
    for statement in statements:
        yield statement
        if isinstance(statement, s.Component):
            yield from _nested(statement.body)


def _structure_renaming(statements: Sequence[s.Statement], own_files: Container[str]) -> _Renaming:
    """For types, components and instances."""

    def clashes(kind: type[s.Statement], among: Iterable[s.Statement]) -> set[str]:
        ours = _names(kind, (each for each in _nested(statements) if each.place.file in own_files))
        theirs = _names(kind, (each for each in among if each.place.file not in own_files))
        return (ours & theirs) - RESERVED

    inner = [each for outer in statements for each in _nested([outer]) if each is not outer]
    types = clashes(s.TypeDeclaration, _nested(statements)) | clashes(s.Component, statements)
    instances, inner_instances = (
        clashes(s.Instance, _nested(statements)),
        clashes(s.Instance, inner),
    )

    def rename(statement: s.Statement, name: str) -> str:
        if isinstance(statement, s.Instance) and name == statement.name and name in instances:
            return name + APART
        *path, last = name.split(".")
        path = [
            part + APART * (part in (inner_instances if depth else instances))
            for depth, part in enumerate(path)
        ]
        return ".".join([*path, last + APART * (last in types)])

    return rename


def _names(kind: type[s.Statement], statements: Iterable[s.Statement]) -> set[str]:
    return {
        each.type.name if isinstance(each, s.Component) else each.name
        for each in statements
        if isinstance(each, s.Component | s.Instance | s.TypeDeclaration) and isinstance(each, kind)
    }


def _relation_renaming(statements: Sequence[s.Statement], own_files: Container[str]) -> _Renaming:
    """In a user's file a name means, from the inside out, the user's relation or a reserved one."""
    our_prefixes, scopes = defaultdict(set), defaultdict(list)
    theirs: dict[str, tuple[Place, str]] = {}
    known = set(RESERVED)
    for statement, scope in flatten(statements):
        declared = statement.names if isinstance(statement, s.Declaration) else ()
        if statement.place.file in own_files:
            for name in declared:
                our_prefixes[name].add(scope.prefix)
            continue
        scopes[statement.place].append(scope)
        theirs |= {scope.prefix + name: (statement.place, name) for name in declared}
        if isinstance(statement, s.Override):
            known.add(scope.prefix + statement.relation)
    known.update(theirs)

    def clashes(prefix: str, name: str) -> bool:
        return prefix + name not in RESERVED and any(
            ours.startswith(prefix) or (prefix.startswith(ours) and ours + name not in RESERVED)
            for ours in our_prefixes[name]
        )

    apart = {
        (place, name)
        for full_name, (place, name) in theirs.items()
        if clashes(full_name.removesuffix(name), name)
    }

    def rename(statement: s.Statement, name: str) -> str:
        meant = (scope.resolve(name, known) or "" for scope in scopes[statement.place])
        return name + APART * any(theirs.get(each) in apart for each in meant)

    return rename


def _renamed(
    statements: Iterable[s.Statement], rename: _Renaming, own_files: Container[str]
) -> Iterator[s.Statement]:
    for statement in statements:
        new = statement if statement.place.file in own_files else _respelled(statement, rename)
        if isinstance(statement, s.Component) and isinstance(new, s.Component):
            new = replace(new, body=tuple(_renamed(statement.body, rename, own_files)))
        yield new


def _respelled(statement: s.Statement, rename: _Renaming) -> s.Statement:
    """Works on tokens, because the tree omits what only Soufflé reads.

    A variable or column that is spelled like a renamed relation is renamed with it.
    """
    file = statement.place.file
    text = Tokens(file, statement.text).with_names(lambda name: rename(statement, name))
    if text == statement.text:
        return statement
    [new] = parse(file, text + "}" * isinstance(statement, s.Component))
    if isinstance(statement, s.Declaration) and isinstance(new, s.Declaration):
        new = replace(new, doc=statement.doc)
    return replace(new, place=statement.place)
