"""Reads the named programs. Each starts with `== name: kinds`, the kinds of fault that it has.

They are in the shorthands of stream and tensor programs, with the forms below on top.
"""

import re
from pathlib import Path
from typing import NamedTuple

from tests.bufferize import shorthand as tensor_shorthand
from tests.generators import stream_shorthand

_VALUE, _EXTERNAL = r"(%[\w#]+)", "!stream.resource<external>{%c16}"
_CONSTANTS = " ".join(f"%c{n} = arith.constant {n} : index" for n in (0, 4, 16))


def _region(found):
    result, done, deed, source, after = found.groups()
    wait = f"await({after}) => " if after else ""
    inner, work = f"{result}_in", f"stream.async.clone {result}_in : R{{%c16}} -> R{{%c16}}"
    if deed == "write":
        work = f"stream.async.fill {result}_word, {inner}[%c0 to %c4 for %c4] : i32 -> {inner} as R{{%c16}}"
    return (
        f"{result}_word = arith.constant 7 : i32 {result}, {done} = stream.async.execute {wait}"
        f"with({source} as {inner}: R{{%c16}}) -> {source if deed == 'write' else 'R'}{{%c16}} {{"
        f" {result}_out = {work} stream.yield {result}_out : R{{%c16}} }} => T"
    )


def _delivery(found):
    result, source, handle, is_lost = found.groups()
    target = f"{result}_copy" if is_lost else f"{result}_place"
    return (
        f"{result}_place = stream.tensor.import consume {handle} : !hal.buffer_view"
        f" -> tensor<4xi32> in {_EXTERNAL} "
        + f"{target} = stream.async.clone {result}_place : {_EXTERNAL} -> {_EXTERNAL} "
        * bool(is_lost)
        + f"{result} = stream.async.update {source}, {target}[%c0 to %c16] : R{{%c16}}"
        f" -> {target} as {_EXTERNAL}"
    )


_STREAM_FORMS = {
    rf"{_VALUE} {_VALUE} = async (read|write) {_VALUE}(?: after {_VALUE})?": _region,
    rf"{_VALUE} = deliver {_VALUE} {_VALUE}( to a copy)?": _delivery,
    rf"= await {_VALUE} {_VALUE}": r"= stream.timepoint.await \1 => \2 : R{%c16}",
    rf"= join {_VALUE} {_VALUE}": r"= stream.timepoint.join max(\1, \2) => T",
    r"\bT\b": "!stream.timepoint",
    "CONSTANTS": _CONSTANTS,
    " ;": "",
}


class Program(NamedTuple):
    text: str
    kinds: frozenset


def _expand(family, body):
    if family in ("tensor", "memref"):
        return "!m = memref<4xi32>\n" + tensor_shorthand.expand(body)
    for pattern, replacement in _STREAM_FORMS.items():
        body = re.sub(pattern, replacement, body)
    return stream_shorthand.expand(body)


def _load():
    for path in sorted((Path(__file__).parent / "programs").glob("*.txt")):
        for entry in re.split(r"(?m)^== ", path.read_text())[1:]:
            title, _, body = entry.partition("\n")
            name, _, kinds = title.partition(":")
            yield name, Program(_expand(path.stem, body), frozenset(kinds.split()))


PROGRAMS = dict(_load())
