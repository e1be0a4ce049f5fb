"""Seeded random flow programs whose closures capture more, and more widely, than they need.

`@main` takes two tensors and a number. Every tensor holds i32, and has 8 elements or `%n` of them,
which is 4 to 7. No program traps, and each element of each result is defined.
"""

from dataclasses import dataclass
from typing import NamedTuple

LOAD = "iree_tensor_ext.dispatch.tensor.load"
STORE = "iree_tensor_ext.dispatch.tensor.store"
STATIC, DYNAMIC = "tensor<8xi32>", "tensor<?xi32>"


class Named(NamedTuple):
    name: str
    type: str

    def typed(self, extent="%n"):
        return f"{self.type}{{{extent}}}" if "?" in self.type else self.type


@dataclass(eq=False)
class Binding:
    """An argument of a dispatch. `outer` is None for a result that is not tied."""

    outer: Named | None
    name: str
    tensor: str
    access: str
    #: The name that loads and stores use, which `flow.dispatch.tie_shape` may have given.
    alias: str = ""

    @property
    def type(self):
        return f"!iree_tensor_ext.dispatch.tensor<{self.access}:{self.tensor}>"


class Writer:
    def __init__(self, rng):
        self.rng = rng
        self.lines = []
        self.count = 0
        self.tensors = [Named("%a", STATIC), Named("%b", STATIC)]
        self.scalars = ["%x"]

    def fresh(self, stem):
        self.count += 1
        return f"%{stem}{self.count}"

    def emit(self, text, stem="v"):
        name = self.fresh(stem)
        self.lines.append(f"{name} = {text}")
        return name

    def chance(self, probability):
        return self.rng.random() < probability

    def tensor(self, type=None):
        fitting = [each for each in self.tensors if type in (None, each.type)]
        return self.rng.choice(fitting[-4:] if self.chance(0.7) else fitting)

    def scalar(self):
        return self.rng.choice(self.scalars)

    def operator(self):
        return self.rng.choice(["arith.addi", "arith.muli", "arith.subi", "arith.xori"])

    def empty(self, type, extent):
        return self.emit(f"tensor.empty({extent if '?' in type else ''}) : {type}")

    def fill(self, scalar, type, extent):
        empty = self.empty(type, extent)
        return self.emit(f"linalg.fill ins({scalar} : i32) outs({empty} : {type}) -> {type}")

    def combine(self, inputs, scalar, type, destination):
        """An elementwise op over `inputs` and `scalar`."""
        arguments = [self.fresh("in") for _ in inputs]
        maps = ", ".join(["affine_map<(d0) -> (d0)>"] * (len(inputs) + 1))
        result = self.emit(
            f'linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel"]}} '
            f"ins({', '.join(inputs)} : {', '.join([type] * len(inputs))}) "
            f"outs({destination} : {type}) {{"
        )
        listed = ", ".join(f"{name}: i32" for name in (*arguments, self.fresh("out")))
        self.lines.append(f"^bb0({listed}):")
        for argument in arguments:
            scalar = self.emit(f"{self.operator()} {argument}, {scalar} : i32")
        self.lines += [f"linalg.yield {scalar} : i32", f"}} -> {type}"]
        return result


def host_scalar(w):
    if w.chance(0.6):
        w.scalars.append(w.emit(f"arith.constant {w.rng.randint(-9, 9)} : i32", "k"))
    else:
        w.scalars.append(w.emit(f"{w.operator()} {w.scalar()}, {w.scalar()} : i32"))


def host_tensor(w):
    kind = w.rng.choice(["dense", "splat", "fill", "slice", "dynamic"])
    type = DYNAMIC if kind in ("slice", "dynamic") else STATIC
    if kind == "dense":
        name = w.emit(f"arith.constant dense<{w.rng.choices(range(99), k=8)}> : {type}", "dense")
    elif kind == "splat":
        name = w.emit(f"arith.constant dense<{w.rng.randint(0, 9)}> : {type}", "splat")
    elif kind == "fill":
        name = w.fill(w.scalar(), type, "")
    elif kind == "slice":
        source = w.tensor(STATIC).name
        name = w.emit(f"tensor.extract_slice {source}[0] [%n] [1] : {STATIC} to {DYNAMIC}")
    else:
        name = w.emit(f"flow.tensor.splat {w.scalar()} : {DYNAMIC}{{%n}}")
    w.tensors.append(Named(name, type))


def _bindings(w, type):
    """The inputs and the outputs of a dispatch."""
    outers = [w.tensor(type) for _ in range(w.rng.randint(1, 3))]
    outers += w.rng.choices(outers, k=w.rng.randint(0, 2))
    inputs = [
        Binding(outer, w.fresh("read"), type, w.rng.choice(["readonly", "readwrite"]))
        for outer in outers
    ]
    outputs, tied = [], set(outers) if w.chance(0.7) else set()
    for _ in range(w.rng.randint(1, 3)):
        outer = w.tensor(type)
        if w.chance(0.5) and outer not in tied:
            tied.add(outer)
            outputs.append(Binding(outer, w.fresh("tied"), type, "readwrite"))
        else:
            access = w.rng.choice(["writeonly", "readwrite"])
            outputs.append(Binding(None, w.fresh("new"), type, access))
    return inputs, outputs


def _body(w, inputs, outputs, scalars, extent):
    type = inputs[0].tensor
    size = extent if "?" in type else "8"

    def where(binding, offset=0, size=size):
        typed = Named("", binding.type).typed(extent)
        return f"{binding.alias}, offsets = [{offset}], sizes = [{size}], strides = [1]", typed

    def load(binding):
        return w.emit("{} {} : {} -> {}".format(LOAD, *where(binding), type))

    def store(value, binding, type=type, **part):
        place, typed = where(binding, **part)
        w.lines.append(f"{STORE} {value}, {place} : {type} -> {typed}")

    for binding in (*inputs, *outputs):
        binding.alias = binding.name
        if "?" in type and w.chance(0.4):
            binding.alias = w.emit(f"flow.dispatch.tie_shape {binding.name} : {where(binding)[1]}")
    loaded = [load(binding) for binding in inputs[:1] + [b for b in inputs[1:] if w.chance(0.8)]]
    loaded += [load(binding) for binding in outputs if binding.outer and w.chance(0.4)]
    for binding in outputs:
        how = w.rng.choice(["whole", "whole", "part", "none"]) if binding.outer else "whole"
        if how == "whole":
            picked = w.rng.sample(loaded, min(len(loaded), w.rng.randint(1, 3)))
            store(w.combine(picked, w.rng.choice(scalars), type, w.empty(type, extent)), binding)
        elif how == "part":
            part = w.fill(w.rng.choice(scalars), "tensor<2xi32>", "")
            store(part, binding, "tensor<2xi32>", offset=w.rng.randint(0, 2), size=2)
        if binding.access == "readwrite" and w.chance(0.15):
            loaded.append(load(binding))


def workgroups(w):
    type = w.tensor().type
    inputs, outputs = _bindings(w, type)
    scalars = [(w.scalar(), w.fresh("s")) for _ in range(w.rng.randint(1, 3))]
    extents = [w.fresh("n") for _ in range(w.rng.randint(1, 2))]
    captures = [(b.outer, b.name, b.type) for b in (*inputs, *outputs) if b.outer]
    captures += [(Named(outer, "i32"), inner, "i32") for outer, inner in scalars]
    captures += [(Named("%n", "index"), inner, "index") for inner in extents]
    w.rng.shuffle(captures)
    # The custom syntax ties a result to the first capture with its name.
    captures.sort(key=lambda each: each[1].startswith("%read") and each[0] in _tied(outputs))

    arguments = [f"{name}: {type}" for _, name, type in captures]
    arguments += [f"{b.name}: {b.type}" for b in outputs if not b.outer]
    returned = [Named(b.outer.name if b.outer else "", type) for b in outputs]
    listed = [f"{r.name} as {r.typed()}" if r.name else r.typed() for r in returned]
    from_slice = w.chance(0.7)
    results = [w.fresh("r") for _ in outputs]
    w.lines.append(
        f"{', '.join(results)} = flow.dispatch.workgroups[{'%n' if from_slice else '%c1'}]"
        f"({', '.join(outer.name for outer, _, _ in captures)}) : "
        f"({', '.join(outer.typed() for outer, _, _ in captures)}) -> ({', '.join(listed)}) = "
        f"({', '.join(arguments)}) {{"
    )
    extent = w.rng.choice(extents)
    if from_slice:
        extent = w.emit(f"iree_tensor_ext.dispatch.workload.ordinal {extent}, 0 : index")
    _body(w, inputs, outputs, [inner for _, inner in scalars], extent)
    load, counts = w.fresh("load"), [w.fresh("count") for _ in range(3)]
    w.lines += ["flow.return", f"}} count({load}: index) -> (index, index, index) {{"]
    if from_slice:
        w.lines.append(
            f"{', '.join(counts)} = iree_tensor_ext.dispatch.workgroup_count_from_slice({load})"
        )
    else:
        counts = [load] * 3
    w.lines += [f"flow.return {', '.join(counts)} : index, index, index", "}"]
    w.tensors += [Named(name, type) for name in results if w.chance(0.7)]


def _tied(outputs):
    return [binding.outer for binding in outputs]


def _padded(w, source):
    """Two cheap producers, the second of which uses a scalar in its region alone."""
    part = w.emit(f"tensor.extract_slice {source}[1] [6] [1] : {STATIC} to tensor<6xi32>")
    padded = w.emit(f"tensor.pad {part} low[1] high[1] {{")
    w.lines += [f"^bb0({w.fresh('i')}: index):", f"tensor.yield {w.scalar()} : i32"]
    w.lines.append(f"}} : tensor<6xi32> to {STATIC}")
    return padded


def region(w):
    first = w.tensor()
    type, inputs = first.type, [first.name, w.tensor(first.type).name]
    if type == STATIC and w.chance(0.3):
        inputs.append(_padded(w, w.tensor(STATIC).name))
    scalar = w.scalar()
    if w.chance(0.3):
        source = w.tensor()
        scalar = w.emit(f"tensor.extract {source.name}[%c1] : {source.type}")
    destination = w.empty(type, "%n") if w.chance(0.6) else w.tensor(type).name
    results = [w.fresh("r") for _ in range(w.rng.randint(1, 3))]
    types = ", ".join([first.typed()] * len(results))
    w.lines.append(f"{', '.join(results)} = flow.dispatch.region -> ({types}) {{")
    made = [w.combine(inputs, scalar, type, destination)]
    if w.chance(0.5):
        made.append(
            w.combine([made[0], w.tensor(type).name], w.scalar(), type, w.empty(type, "%n"))
        )
    returned = ", ".join(w.rng.choices(made, k=len(results)))
    w.lines += [f"flow.return {returned} : {', '.join([type] * len(results))}", "}"]
    w.tensors += [Named(name, type) for name in results if w.chance(0.7)]


def _nested(w, depth, carried=()):
    outer = w.tensors, w.scalars
    w.tensors, w.scalars = [*w.tensors, *carried], list(w.scalars)
    statements(w, w.rng.randint(1, 2), depth + 1)
    w.lines.append(f"scf.yield {w.tensor(STATIC).name} : {STATIC}")
    w.tensors, w.scalars = outer


def control(w, depth):
    if w.chance(0.5):
        carried = w.fresh("carried")
        name = w.emit(
            f"scf.for {w.fresh('i')} = %c0 to %rest step %c1 "
            f"iter_args({carried} = {w.tensor(STATIC).name}) -> ({STATIC}) {{"
        )
        _nested(w, depth, [Named(carried, STATIC)])
    else:
        condition = w.emit(f"arith.cmpi slt, {w.scalar()}, {w.scalar()} : i32")
        name = w.emit(f"scf.if {condition} -> ({STATIC}) {{")
        _nested(w, depth)
        w.lines.append("} else {")
        _nested(w, depth)
    w.lines.append("}")
    w.tensors.append(Named(name, STATIC))


def statements(w, count, depth=0):
    for _ in range(count):
        for prepare in w.rng.choices([host_scalar, host_tensor], k=w.rng.randint(0, 2)):
            prepare(w)
        if depth < 2 and w.chance(0.2):
            control(w, depth)
        else:
            (workgroups if w.chance(0.65) else region)(w)


def program(rng):
    """Return the text of a module."""
    w = Writer(rng)
    w.lines += [f"%c{number} = arith.constant {number} : index" for number in (0, 1, 3, 4)]
    w.lines += [
        "%wide = arith.index_cast %x : i32 to index",
        "%rest = arith.andi %wide, %c3 : index",
        "%n = arith.addi %rest, %c4 : index",
    ]
    statements(w, rng.randint(2, 6))
    returned = w.tensors[-3:]
    types = ", ".join(each.type for each in returned)
    return "\n".join(
        [
            f"util.func public @main(%a: {STATIC}, %b: {STATIC}, %x: i32) -> ({types}) {{",
            *w.lines,
            f"util.return {', '.join(each.name for each in returned)} : {types}",
            "}\n",
        ]
    )
