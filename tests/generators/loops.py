"""Random loop nests with aliases, traps and empty ranges.

No program traps as it is written. It divides by a size, or indexes with a size less one, only where
a loop or a test has shown the size to be positive.
"""

from dataclasses import dataclass, replace
from itertools import count

from tests.generators.loops_frame import BUFFER, SIZES, TENSOR, frame


@dataclass
class Scope:
    """What may be used at one point. Indices are from 0 to 3."""

    numbers: list[str]
    #: Indices that affine ops accept, as they are written there, with their values.
    affine: dict[str, str]
    indices: list[str]
    buffers: list[tuple[str, str]]
    positive: tuple[str, ...] = ()
    total: str = "%k0"
    tensor: str | None = None
    depth: int = 0
    may_write: bool = True

    def inner(self, **changes):
        lists = {
            name: getattr(self, name).copy() for name in ("numbers", "affine", "indices", "buffers")
        }
        return replace(self, depth=self.depth + 1, **lists, **changes)


def program(rng):
    return _Writer(rng).program()


class _Writer:
    def __init__(self, rng):
        self.rng, self.lines, self.names = rng, [], count()
        # A program keeps to a few kinds of statement, or nearly everything would conflict.
        extras = [self.divide, self.vector, self.call, self.view, self.whole, self.box, self.check]
        self.simple = [self.load, self.store, self.update, self.compute, *rng.sample(extras, 3)]
        loops = [self.affine_for, self.scf_for, self.scf_while, self.parallel, self.branch]
        self.nested = [rng.choice(loops[:3]), *rng.sample(loops, 3)]

    def program(self):
        buffers, text = frame(self.rng)
        constants = {str(k): f"%c{k}" for k in range(3)}
        affine = constants | {f"symbol({size})": size for size in SIZES}
        scope = Scope(["%k1", "%k3", "%x"], affine, list(affine.values()), buffers, tensor="%t")
        for _ in range(self.rng.randint(1, 2)):
            self.nested[0](scope)
        return text("\n".join(self.lines), scope.total, scope.tensor)

    def emit(self, text):
        self.lines.append(f"  {text}")

    def fresh(self):
        return f"%v{next(self.names)}"

    def define(self, text):
        name = self.fresh()
        self.emit(f"{name} = {text}")
        return name

    def chance(self, probability):
        return self.rng.random() < probability

    def number(self, scope):
        return self.rng.choice(scope.numbers[-3:] if self.chance(0.6) else scope.numbers)

    def observe(self, scope, value):
        scope.numbers.append(value)
        scaled = self.define(f"arith.muli {scope.total}, %k3 : i32")
        scope.total = self.define(f"arith.addi {scaled}, {value} : i32")

    def body(self, scope):
        for _ in range(self.rng.randint(1, 3)):
            is_nested = scope.depth < 3 and self.chance(0.35)
            self.rng.choice(self.nested if is_nested else self.simple)(scope)

    def index(self, scope):
        if scope.positive and self.chance(0.3):
            return self.define(f"arith.subi {self.rng.choice(scope.positive)}, %c1 : index")
        index = self.rng.choice(scope.indices)
        return self.define(f"arith.addi {index}, %c2 : index") if self.chance(0.2) else index

    def place(self, scope):
        """A dialect, and an element as its loads and stores spell it."""
        buffer, type = self.rng.choice(scope.buffers)
        if self.chance(0.5):
            return "memref", f"{buffer}[{self.index(scope)}] : {type}"
        index = f"{self.rng.choice(list(scope.affine))} + {self.rng.choice([0, 0, 1, 2])}"
        if scope.positive and self.chance(0.3):
            index = f"symbol({self.rng.choice(scope.positive)}) - 1"
        return "affine", f"{buffer}[{index}] : {type}"

    def load(self, scope):
        self.observe(scope, self.define("{}.load {}".format(*self.place(scope))))

    def store(self, scope):
        if scope.may_write:
            dialect, element = self.place(scope)
            self.emit(f"{dialect}.store {self.number(scope)}, {element}")

    def update(self, scope):
        dialect, element = self.place(scope)
        old = self.define(f"{dialect}.load {element}")
        new = self.define(f"arith.addi {old}, {self.number(scope)} : i32")
        if self.chance(0.3):
            self.rng.choice(self.simple[:2])(scope)
        if scope.may_write:
            self.emit(f"{dialect}.store {new}, {element}")
        self.observe(scope, old)

    def compute(self, scope):
        if self.chance(0.4):
            text = f"arith.index_cast {self.rng.choice(scope.indices)} : index to i32"
        else:
            name = self.rng.choice(["addi", "muli", "xori"])
            text = f"arith.{name} {self.number(scope)}, {self.number(scope)} : i32"
        self.observe(scope, self.define(text))

    def divide(self, scope):
        size = self.rng.choice(scope.positive or ["%c2"])
        if self.chance(0.3):
            part = self.define(f"affine.apply affine_map<()[s0] -> (3 floordiv s0)>()[{size}]")
            scope.affine[part] = part
            self.load(scope)
            return
        divisor = self.define(f"arith.index_cast {size} : index to i32")
        name = self.rng.choice(["divsi", "remui", "ceildivsi"])
        self.observe(scope, self.define(f"arith.{name} {self.number(scope)}, {divisor} : i32"))

    def check(self, scope):
        if scope.positive:
            test = self.define(f"arith.cmpi sgt, {self.rng.choice(scope.positive)}, %c0 : index")
            self.emit(f'cf.assert {test}, "empty"')

    def changed_vector(self, scope, source, index, type):
        old = self.define(f"vector.transfer_read {source}[{index}], %x : {type}, vector<4xi32>")
        self.observe(scope, self.define(f"vector.reduction <add>, {old} : vector<4xi32> into i32"))
        added = self.define(f"vector.broadcast {self.number(scope)} : i32 to vector<4xi32>")
        return self.define(f"arith.addi {old}, {added} : vector<4xi32>")

    def vector(self, scope):
        """Some lanes may be out of bounds."""
        (buffer, type), index = self.rng.choice(scope.buffers), self.index(scope)
        new = self.changed_vector(scope, buffer, index, type)
        if scope.may_write and self.chance(0.7):
            self.emit(f"vector.transfer_write {new}, {buffer}[{index}] : vector<4xi32>, {type}")

    def plain_buffer(self, scope):
        return self.rng.choice([name for name, type in scope.buffers if type == BUFFER])

    def call(self, scope):
        name = self.rng.choice(["peek", "square", *["poke", "tick"] * scope.may_write])
        operand, type = (
            (self.plain_buffer(scope), BUFFER) if name[0] == "p" else (self.number(scope), "i32")
        )
        self.observe(scope, self.define(f"func.call @{name}({operand}) : ({type}) -> i32"))

    def view(self, scope):
        buffer, type = self.plain_buffer(scope), BUFFER
        kind = self.rng.randrange(3)
        if kind == 0:
            test = self.define(f"arith.cmpi eq, {self.rng.choice(scope.indices)}, %c1 : index")
            text = f"arith.select {test}, {buffer}, {self.plain_buffer(scope)} : {type}"
        elif kind == 1:
            type = "memref<?xi32>"
            text = f"memref.cast {buffer} : {BUFFER} to {type}"
        else:
            type = "memref<6xi32, strided<[1], offset: ?>>"
            offset = self.define(f"arith.minsi {self.rng.choice(scope.indices)}, %c2 : index")
            text = f"memref.subview {buffer}[{offset}] [6] [1] : {BUFFER} to {type}"
        scope.buffers += [(self.define(text), type)] * 2
        self.rng.choice(self.simple[:3])(scope)

    def whole(self, scope):
        first, second = self.plain_buffer(scope), self.plain_buffer(scope)
        if not scope.may_write:
            return
        if self.chance(0.5):
            self.emit(f"linalg.fill ins({self.number(scope)} : i32) outs({first} : {BUFFER})")
            return
        scratch = self.define(f"memref.alloc() : {BUFFER}")
        self.emit(f"memref.copy {first}, {scratch} : {BUFFER} to {BUFFER}")
        self.update(replace(scope.inner(), buffers=[(scratch, BUFFER)]))
        self.emit(f"memref.copy {scratch}, {second} : {BUFFER} to {BUFFER}")
        self.emit(f"memref.dealloc {scratch} : {BUFFER}")

    def box(self, scope):
        """Reads and writes part of the carried tensor."""
        tensor, index, kind = scope.tensor, self.index(scope), self.rng.randrange(4)
        if tensor is None:
            return
        if kind == 0:
            new = self.changed_vector(scope, tensor, index, TENSOR)
            text = f"vector.transfer_write {new}, {tensor}[{index}] : vector<4xi32>, {TENSOR}"
        elif kind == 1:
            self.observe(scope, self.define(f"tensor.extract {tensor}[{index}] : {TENSOR}"))
            text = f"tensor.insert {scope.total} into {tensor}[{index}] : {TENSOR}"
        else:
            where, part = f"{tensor}[{index}] [2] [1]", "tensor<2xi32>"
            old = self.define(f"tensor.extract_slice {where} : {TENSOR} to {part}")
            self.observe(scope, self.define(f"tensor.extract {old}[%c1] : {part}"))
            if kind == 2:
                blank = self.define(f"tensor.empty() : {part}")
                old = self.define(
                    f"linalg.fill ins({self.number(scope)} : i32) outs({blank} : {part}) -> {part}"
                )
            new = self.define(f"tensor.insert {scope.total} into {old}[%c{kind - 2}] : {part}")
            text = f"tensor.insert_slice {new} into {where} : {part} into {TENSOR}"
        scope.tensor = self.define(text)

    def bounds(self, scope, choices):
        """A start, an end, and the sizes that are positive if the range is not empty."""
        start = self.rng.choice(choices) if self.chance(0.3) else "%c0"
        end = self.rng.choice([*SIZES, "%c3", self.rng.choice(choices)])
        return start, end, (*scope.positive, *[end] * (end in SIZES))

    def carried(self, scope, inner):
        """The types that a region gives, and the assignments that bring them into `inner`."""
        if self.box not in self.simple or self.chance(0.2):
            inner.tensor = None
        inner.total = self.fresh()
        start = f"{inner.total} = {'%k1' if scope.depth and self.chance(0.4) else scope.total}"
        if inner.tensor is None:
            return "i32", start
        inner.tensor = self.fresh()
        return f"i32, {TENSOR}", f"{start}, {inner.tensor} = {scope.tensor}"

    def open(self, scope, inner, text):
        scope.total = self.fresh()
        if inner.tensor is None:
            self.emit(f"{scope.total} = {text} {{")
        else:
            scope.tensor = self.fresh()
            self.emit(f"{scope.total}, {scope.tensor} = {text} {{")

    def finish(self, inner, dialect, types, end="}"):
        self.body(inner)
        self.emit(
            f"{dialect}.yield {', '.join(filter(None, [inner.total, inner.tensor]))} : {types}"
        )
        self.emit(end)

    def affine_for(self, scope):
        start, end, positive = self.bounds(scope, list(scope.affine.values()))
        inner, variable = scope.inner(positive=positive), self.fresh()
        inner.affine[variable] = variable
        inner.indices.append(variable)
        lower = f"affine_map<(d0) -> (d0)>({start})"
        upper = f"min affine_map<(d0) -> (d0, {self.rng.choice([2, 3, 3])})>({end})"
        types, starts = self.carried(scope, inner)
        self.open(
            scope,
            inner,
            f"affine.for {variable} = {lower} to {upper} iter_args({starts}) -> ({types})",
        )
        self.finish(inner, "affine", types)

    def scf_for(self, scope):
        start, end, positive = self.bounds(scope, scope.indices)
        inner, variable, step = scope.inner(positive=positive), self.fresh(), self.rng.choice("112")
        inner.indices.append(variable)
        types, starts = self.carried(scope, inner)
        self.open(
            scope,
            inner,
            f"scf.for {variable} = {start} to {end} step %c{step} iter_args({starts}) -> ({types})",
        )
        self.finish(inner, "scf", types)

    def scf_while(self, scope):
        start, end, positive = self.bounds(scope, scope.indices)
        test, inner = scope.inner(tensor=None), scope.inner(positive=positive, tensor=None)
        counter, variable, inner.total = self.fresh(), self.fresh(), self.fresh()
        types, starts = self.carried(scope, test)
        self.open(
            scope,
            test,
            f"scf.while ({starts}, {counter} = {start}) : ({types}, index) -> ({types}, index)",
        )
        self.lines[-1] = self.lines[-1].replace(" = ", f", {self.fresh()} = ", 1)
        if self.chance(0.5):
            self.rng.choice(self.simple)(test)
        goes_on = self.define(f"arith.cmpi slt, {counter}, {end} : index")
        self.emit(f"scf.condition({goes_on}) {test.total}, {counter} : i32, index")
        self.emit(f"}} do {{\n  ^bb0({inner.total}: i32, {variable}: index):")
        inner.indices.append(variable)
        self.body(inner)
        following = self.define(f"arith.addi {variable}, %c1 : index")
        self.emit(f"scf.yield {inner.total}, {following} : i32, index\n  }}")

    def parallel(self, scope):
        """A sum whose iterations write nothing, so that their order does not matter."""
        is_affine = self.chance(0.5)
        start, end, positive = self.bounds(
            scope, list(scope.affine.values()) if is_affine else scope.indices
        )
        inner = scope.inner(positive=positive, may_write=False, tensor=None, total="%k0")
        variable, result, left, right = (self.fresh() for _ in range(4))
        inner.indices.append(variable)
        head = f"({variable}) = ({start}) to ({end})"
        if is_affine:
            inner.affine[variable] = variable
            self.emit(f'{result} = affine.parallel {head} reduce ("addi") -> (i32) {{')
            self.finish(inner, "affine", "i32")
        else:
            self.emit(f"{result} = scf.parallel {head} step (%c1) init (%k1) -> i32 {{")
            self.body(inner)
            self.emit(f"scf.reduce({inner.total} : i32) {{\n  ^bb0({left}: i32, {right}: i32):")
            self.emit(
                f"scf.reduce.return {self.define(f'arith.addi {left}, {right} : i32')} : i32\n  }}\n  }}"
            )
        self.observe(scope, result)

    def branch(self, scope):
        is_affine, is_negated = self.chance(0.5), self.chance(0.3)
        index = self.rng.choice([*SIZES, *(scope.affine.values() if is_affine else scope.indices)])
        if is_affine:
            head = (
                f"affine.if affine_set<(d0) : ({'-d0' if is_negated else 'd0 - 1'} >= 0)>({index})"
            )
        else:
            predicate = "sle" if is_negated else "sgt"
            head = "scf.if " + self.define(f"arith.cmpi {predicate}, {index}, %c0 : index")
        known = (*scope.positive, *[index] * (index in SIZES))
        arms = [scope.inner(positive=known, tensor=None), scope.inner(tensor=None)]
        first, second = reversed(arms) if is_negated else arms
        result, dialect = self.fresh(), head.partition(".")[0]
        self.emit(f"{result} = {head} -> (i32) {{")
        first.total = second.total = "%k1" if self.chance(0.5) else scope.total
        self.finish(first, dialect, "i32", "} else {")
        self.finish(second, dialect, "i32")
        self.observe(scope, result)
