"""Reads the user's descriptions of their own ops, and checks them against the program."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from lastuse.frontend import files
from lastuse.ir.core import Operation
from lastuse.ir.module import Module
from lastuse.ir.ops import BUILT_IN
from lastuse.ir.ops.record import Effect, Operands, Record, everything, stored
from lastuse.support.errors import LastuseError, Place

_OPERAND_KEYS = ("reads", "writes", "replaces", "views", "measures")
_FLAGS = {"pure": False, "traps": True, "on_memrefs": False}
_KEYS = (*_OPERAND_KEYS, "allocates", *_FLAGS)
_MOST_BYTES = 1 << 22


class Description(NamedTuple):
    record: Record
    #: The operands under each key of the file.
    listed: Mapping[str, Operands]
    place: Place
    #: What the file says, for the record of a batch.
    table: Mapping[str, Any]


def load_descriptions(paths: Iterable[files.PathName]) -> dict[str, Description]:
    """The ops that the TOML files describe, by name."""
    found: dict[str, Description] = {}
    for path in paths:
        file = _File(path)
        for name, table in file.tables():
            if name in BUILT_IN:
                raise file.error(f"lastuse already models {name}", name)
            if name in found:
                raise file.error(f"{name} is already described at {found[name].place}", name)
            found[name] = file.description(name, table)
    return found


class _File:
    def __init__(self, path: files.PathName) -> None:
        self.name = files.input_name(path)
        data = files.read_file(path, _MOST_BYTES)
        try:
            self.text = data.decode("utf-8-sig")
            self.content = tomllib.loads(self.text)
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise LastuseError("this is not UTF-8 text", Place(self.name, line)) from None
        except RecursionError:
            raise LastuseError("the brackets nest too deeply", Place(self.name)) from None
        except tomllib.TOMLDecodeError as error:
            message, _, where = str(error).rpartition(" (at ")
            position = [*map(int, re.findall(r"\d+", where))] or [self.text.count("\n") + 1]
            raise LastuseError(message, Place(self.name, *position)) from None

    def tables(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """`[toy.scale]` and `["toy.scale"]` name the same op."""
        pending = [("", self.content)]
        for name, table in pending:
            inner = {key: value for key, value in table.items() if isinstance(value, dict)}
            own = {key: value for key, value in table.items() if key not in inner}
            pending += [(f"{name}.{key}".lstrip("."), value) for key, value in inner.items()]
            if "." in name and (own or not inner):
                yield name, own
            elif own or (name and not inner):
                advice = "each op is a table with its full name, such as [toy.scale]"
                raise self.error(advice, name, "" if name else next(iter(own)))

    def description(self, name: str, table: dict[str, Any]) -> Description:
        for key, value in table.items():
            if key not in _KEYS:
                raise self.error(f"unknown key `{key}`; the keys are {', '.join(_KEYS)}", name, key)
            if wanted := _wanted(key, value):
                raise self.error(f"`{key}` must be {wanted}", name, key)
        flags = _FLAGS | table
        listed: dict[str, Any] = {key: tuple(table.get(key, ())) for key in _OPERAND_KEYS}
        if table.get("reads") == "all":
            listed["reads"] = everything
        if not set(listed["replaces"]) <= set(listed["writes"]):
            raise self.error(
                "what is under `replaces` must be under `writes` too", name, "replaces"
            )
        updated = tuple(index for index in listed["writes"] if index not in listed["replaces"])
        reads = listed["reads"]
        record = Record(
            Effect.NONE if flags["pure"] else Effect.OBSERVABLE,
            traps=flags["traps"],
            reads=reads if callable(reads) else reads + updated,
            writes=listed["writes"],
            replaces=listed["replaces"],
            views=listed["views"],
            measures=listed["measures"],
            allocates=tuple(table.get("allocates", ())),
            on_memrefs=flags["on_memrefs"],
            dense=everything,
            delivers=True,
        )
        return Description(record, listed, self.place(name), table)

    def error(self, message: str, op: str, key: str = "") -> LastuseError:
        return LastuseError(message, self.place(op, key))

    def place(self, op: str, key: str = "") -> Place:
        """`tomllib` keeps no positions, so look for the table's heading, and then for its key."""
        lines = self.text.split("\n")
        bare = [re.sub(r"""[\s"']""", "", line) for line in lines]
        starts = (f"[{op}]", f"{op}=", f"{op}.", f"{op.rpartition('.')[2]}=")
        heads = (at for start in starts for at, line in enumerate(bare) if line.startswith(start))
        head = next(heads, 0)
        keyed = (at for at in range(head, len(bare)) if key and f"{key}=" in bare[at].split("#")[0])
        at = next(keyed, head)
        return Place(self.name, at + 1, len(lines[at]) - len(lines[at].lstrip()) + 1)


def _wanted(key: str, value: Any) -> str | None:
    """What `value` should have been, if it is not."""
    if key in _FLAGS:
        return None if isinstance(value, bool) else "true or false"
    if key == "reads" and value == "all":
        return None
    is_list = isinstance(value, list) and all(type(index) is int for index in value)
    if not is_list or len(set(value)) < len(value):
        return "a list of different indices, such as [0, 2]" + ', or "all"' * (key == "reads")
    return "a list of indices from 0" if key == "allocates" and min(value, default=0) < 0 else None


def check_described_ops(
    module: Module, ops: Iterable[Operation], descriptions: Mapping[str, Description]
) -> None:
    """A description must account for each buffer that its op takes or gives."""
    for op in ops:
        if (described := descriptions.get(op.name)) and (fault := _misfit(op, described)):
            raise module.error(
                op, f"{op.name} does not fit its description at {described.place}: {fault}"
            )


def _misfit(op: Operation, description: Description) -> str | None:
    if op.regions or op.successors:
        return "an op with regions or successors cannot be described"
    record, listed = description.record, description.listed
    for key, indices in listed.items():
        for index in () if callable(indices) else indices:
            if not stored(op, (index,)):
                return f"`{key}` lists operand {index}, which is no tensor, memref or resource"
    covered = {index for indices in listed.values() for index in stored(op, indices)}
    for index in stored(op, everything):
        if index not in covered:
            return f"no key lists operand {index}, a {op.operands[index].type}"
    return _result_misfit(op, record)


def _result_misfit(op: Operation, record: Record) -> str | None:
    written, sources = record.written(op), stored(op, record.views)
    if len({*written, *sources}) < len(written) + len(sources):
        return "an operand is written or viewed twice"
    made = {result.index for result in record.made(op)}
    for index in sorted(made ^ set(record.allocates)):
        if index in made:
            return f"result {index} is new storage only if `allocates` lists it"
        return f"`allocates` lists result {index}, which is no tensor, memref or resource"
    tied, viewed = record.tied(op), record.viewed(op)
    for index in written + sources:
        operand = op.operands[index]
        results = [op.results[r].type for r, at in (tied | viewed).items() if at == index]
        if index in written and operand.type.kind in ("tensor", "resource"):
            if results != [operand.type]:
                return f"operand {index} is written, so a result must have its type, {operand.type}"
        elif index in sources and [type.kind for type in results] != [operand.type.kind]:
            return f"operand {index} is viewed, so a result must be a {operand.type.kind}"
        elif index in sources and index and operand.type.kind == "tensor":
            return "only operand 0 can be a viewed tensor"
    return None
