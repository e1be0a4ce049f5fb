"""The IR of a model, before and after compiling, with the user's line that each op comes from."""

import re
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lastuse.explanations.compiled.inspection import Inspection
from lastuse.explanations.compiled.places import TAG
from lastuse.explanations.findings.finding import Mark
from lastuse.explanations.report.sources import Spot
from lastuse.frontend.files import starts_with
from lastuse.frontend.locations import python_place
from lastuse.frontend.translator import BYTECODE_MAGIC
from lastuse.frontend.weights import lift_weights
from lastuse.frontend.writer import write_module
from lastuse.ir.core import Operation
from lastuse.ir.dialects import func
from lastuse.ir.module import Module, Source

_ALIAS = re.compile(r"^(#loc\d*) = loc\((.*)\)$", re.MULTILINE)
_LOCATED = re.compile(r" loc\((#loc\d*)\)$")
_TAGGED = re.compile(rf'"{re.escape(TAG)}\d+"')
_KERNEL = re.compile(r"( *)(?:stream|hal|flow)\.executable\S* .*\{$")
_DEVICE = re.compile(r" on\(#hal\.device\.affinity<@__device_0>\)")


class Ir(NamedTuple):
    lines: list[str]
    #: By the number of a line.
    origins: dict[int, Spot]
    #: By `place_of`: the line and the name of each op there.
    ops: dict[Hashable, list[tuple[int, str]]]


def place_of(mark: Mark) -> Hashable:
    """A model without lines, such as one of ONNX, still has names for its ops."""
    return (mark.file, mark.line, mark.column) if mark.line else mark.origin


def given_ir(path: Path) -> Ir:
    """A model as its file has it. Bytecode has no lines."""
    if starts_with(path, BYTECODE_MAGIC):
        return Ir([], {}, {})
    text = lift_weights(path.read_bytes())[0].decode(errors="replace").replace("\r\n", "\n")
    aliases = Module(Operation(""), Source("", ""), locations=dict(_ALIAS.findall(text)))
    lines, origins = text.split("\n"), {}
    for number, line in enumerate(lines, 1):
        if found := _LOCATED.search(line):
            aliases.root.origin = found[1]
            file, python_line = python_place(aliases, aliases.root)
            if python_line:
                origins[number] = Spot(file, python_line)
    return Ir(lines, origins, {})


def compiled_ir(inspection: Inspection) -> Ir:
    """The module with its copies in place, less its kernels, weights and locations."""
    module, places = inspection.placed, inspection.places
    bare = replace(module, weights={}, metadata="")
    text = b"".join(write_module(bare, locations=True)).decode(errors="replace")
    ops = module.root.walk(func.EXECUTABLES)
    tagged = {tag[0]: op for op in ops if (tag := _TAGGED.match(op.origin))}
    by_alias = {
        alias: tagged.get(tag[0])
        for alias, it in _ALIAS.findall(text)
        if (tag := _TAGGED.match(it))
    }
    ir, kernel_end = Ir([], {}, defaultdict(list)), None
    for line in text.split("\n"):
        if kernel_end is not None:
            kernel_end = None if line.startswith(kernel_end) else kernel_end
        elif kernel := _KERNEL.match(line):
            kernel_end = f"{kernel[1]}}}"
            ir.lines.append(f"{line} ... }}")
        elif not _ALIAS.match(line):
            ir.lines.append(_DEVICE.sub("", _LOCATED.sub("", line)))
            if (found := _LOCATED.search(line)) and (op := by_alias.get(found[1])):
                mark = places.mark("", "", places.nearest(op))
                ir.origins[len(ir.lines)] = Spot(mark.file, mark.line)
                ir.ops[place_of(mark)].append((len(ir.lines), op.name))
    return ir
