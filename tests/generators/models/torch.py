"""A program in the torch dialect, with mutated arguments and buffers as Turbine writes them."""

from tests.generators.models.builder import resized
from tests.generators.models.printer import Printer, dense, listed, tensor
from tests.generators.models.program import Type, Value

_DTYPE_CODES = {"i32": 3, "i64": 4, "f32": 6}
_BINARY = {
    "add": "add.Tensor",
    "subtract": "sub.Tensor",
    "multiply": "mul.Tensor",
    "maximum": "maximum",
    "xor": "bitwise_xor.Tensor",
    "and": "bitwise_and.Tensor",
    "remainder": "remainder.Tensor",
    "less": "lt.Tensor",
    "select": "where.self",
    "matmul": "mm",
}
_MAY_KEEP_ALL = ("slice", "update", "pad")


def _signed(type):
    return type._replace(element={"i32": "si32", "i64": "si64"}.get(type.element, type.element))


def _vtensor(type, kind="vtensor"):
    return f"!torch.{kind}<[{','.join(map(str, type.shape))}],{_signed(type).element}>"


def _types(values):
    return listed(_vtensor(value.type) for value in values)


class Torch(Printer):
    def function(self):
        program, body = self.program, self.program.body
        arguments = listed(
            f"{a}.box: {_vtensor(a.type, 'tensor')}"
            if a in program.mutations
            else f"{a}: {_vtensor(a.type)}"
            for a in body.arguments
        )
        self.line(
            f"func.func @{program.name}({arguments}) -> ({_types(body.yields)}) "
            "attributes {torch.assume_strict_symbolic_shapes} {"
        )
        for old in program.mutations:
            self.line(f"  {old} = torch.copy.to_vtensor {old}.box : {_vtensor(old.type)}")
        self.ops(body, self._return)
        self.line("}")

    def _return(self, values):
        for old, new in self.program.mutations.items():
            if self._may_fold_to_another_argument(new, old):
                # IREE's import of torch crashes on `x.copy_(y)`. This folds only after that step.
                new = self._step("maximum", old.type, new, new)
            types = f"{_vtensor(old.type)}, {_vtensor(old.type, 'tensor')}"
            self.line(f"torch.overwrite.tensor.contents {new} overwrites {old}.box : {types}")
        self.line(f"return {listed(values)} : {_types(values)}")

    def _may_fold_to_another_argument(self, value, argument):
        if value in self.program.body.arguments:
            return value != argument
        op = next(op for op in self.program.body.ops if value in op.results)
        whole = op.operands[op.kind == "update" :][:1] if op.kind in _MAY_KEEP_ALL else ()
        return any(
            x.type == value.type and self._may_fold_to_another_argument(x, argument) for x in whole
        )

    def _operand(self, given):
        """The name and the type of a value, or of a constant or list made for a Python object."""
        if isinstance(given, Value):
            return given, _vtensor(given.type)
        if given is None:
            return self.temporary("torch.constant.none"), "!torch.none"
        if isinstance(given, int):
            kind = type(given).__name__
            return self.temporary(f"torch.constant.{kind} {str(given).lower()}"), f"!torch.{kind}"
        items = [self._operand(item) for item in given]
        kind = "vtensor" if given and isinstance(given[0], Value) else "int"
        names, types = listed(name for name, _ in items), listed(each for _, each in items)
        text = f"torch.prim.ListConstruct {names} : ({types}) -> !torch.list<{kind}>"
        return self.temporary(text), f"!torch.list<{kind}>"

    def _aten(self, name, type, *operands):
        names, types = zip(*map(self._operand, operands), strict=True)
        return f"torch.aten.{name} {listed(names)} : {listed(types)} -> {_vtensor(type)}"

    def _value(self, type, text):
        value = Value(f"t{next(self._numbers)}", type)
        self.line(f"{value} = {text}")
        return value

    def _step(self, name, type, *operands):
        return self._value(type, self._aten(name, type, *operands))

    def elementwise(self, op, *operands):
        alpha = [1] * (op.kind in ("add", "subtract"))
        return self._aten(_BINARY[op.kind], op.results[0].type, *operands, *alpha)

    def _literal(self, type, contents):
        return f"torch.vtensor.literal({contents} : {tensor(_signed(type))}) : {_vtensor(type)}"

    def constant(self, op, **_):
        return self._literal(op.results[0].type, dense(op))

    def _converted(self, x, element):
        type = Type(x.shape, element)
        return self._aten("to.dtype", type, x, _DTYPE_CODES[element], False, False, None)

    def convert(self, op, x):
        return self._converted(x, op.results[0].type.element)

    def reshape(self, op, x):
        return self._aten("view", op.results[0].type, x, op.results[0].shape)

    def transpose(self, op, x, order):
        return self._aten("permute", op.results[0].type, x, order)

    def reverse(self, op, x, axis):
        return self._aten("flip", x.type, x, [axis])

    def broadcast(self, op, x, new_axes):
        for axis in new_axes:
            shape = (*x.shape[:axis], 1, *x.shape[axis:])
            x = self._step("unsqueeze", Type(shape, x.type.element), x, axis)
        return self._aten("expand", op.results[0].type, x, op.results[0].shape, False)

    def stride(self, op, x, axis, start):
        return self._aten("slice.Tensor", op.results[0].type, x, axis, start, x.shape[axis], 2)

    def _narrowings(self, x, shape, starts):
        """For each axis on which a part is narrower, the view that is cut there and how."""
        axes = [axis for axis, size in enumerate(shape) if size < x.shape[axis]] or [0]
        for axis in axes:
            bounds = (axis, starts[axis], starts[axis] + shape[axis], 1)
            yield x, bounds
            if axis != axes[-1]:
                type = Type(resized(x.shape, axis, shape[axis]), x.type.element)
                x = self._step("slice.Tensor", type, x, *bounds)

    def slice(self, op, x, starts):
        *_, (view, bounds) = self._narrowings(x, op.results[0].shape, starts)
        return self._aten("slice.Tensor", op.results[0].type, view, *bounds)

    def update(self, op, x, part, starts):
        (_, outermost), *inner = self._narrowings(x, part.shape, starts)
        for view, bounds in reversed(inner):
            part = self._step("slice_scatter", view.type, view, part, *bounds)
        return self._aten("slice_scatter", x.type, x, part, *outermost)

    def concatenate(self, op, *parts, axis):
        return self._aten("cat", op.results[0].type, parts, axis)

    def pad(self, op, x, widths, filler):
        flat = [width for pair in reversed(widths) for width in pair]
        return self._aten("constant_pad_nd", op.results[0].type, x, flat, filler)

    def sum(self, op, x, axes):
        code = _DTYPE_CODES[x.type.element]
        return self._aten("sum.dim_IntList", op.results[0].type, x, axes, False, code)

    def _wide(self, indices):
        return self._value(Type(indices.shape, "i64"), self._converted(indices, "i64"))

    def gather(self, op, x, indices):
        return self._aten("index_select", op.results[0].type, x, 0, self._wide(indices))

    def scatter(self, op, x, indices, rows, adds):
        return self._aten("index_put", x.type, x, [self._wide(indices)], rows, adds)

    def load(self, op, number):
        type = op.results[0].type
        plain = self.temporary(f"util.global.load {self.symbol(number)} : {tensor(type)}")
        return f"torch_c.from_builtin_tensor {plain} : {tensor(type)} -> {_vtensor(type)}"

    def store(self, op, x, number):
        types = f"{_vtensor(x.type)} -> {tensor(x.type)}"
        plain = self.temporary(f"torch_c.to_builtin_tensor {x} : {types}")
        self.line(f"util.global.store {plain}, {self.symbol(number)} : {tensor(x.type)}")

    def branch(self, op, condition):
        def finish(values):
            self.line(f"torch.prim.If.yield {listed(values)} : {_types(values)}")

        types = f"{_vtensor(condition.type)} -> !torch.bool"
        truth = self.temporary(f"torch.aten.Bool.Tensor {condition} : {types}")
        self.line(f"{listed(op.results)} = torch.prim.If {truth} -> ({_types(op.results)}) {{")
        self.ops(op.blocks[0], finish)
        self.line("} else {")
        self.ops(op.blocks[1], finish)
        self.line("}")

    def loop(self, op, limit, *carried):
        [body] = op.blocks
        step, types = body.arguments[0], _types(body.arguments)
        wide = self._wide(limit)
        count = self.temporary(f"torch.aten.Int.Tensor {wide} : {_types([wide])} -> !torch.int")
        always, _ = self._operand(True)
        zero, one = (
            self._value(step.type, self._literal(step.type, f"dense<{n}>")) for n in (0, 1)
        )

        def advance(values):
            following = self._step("add.Tensor", step.type, step, one, 1)
            self.line(
                f"torch.prim.Loop.condition {always}, iter({following}, {listed(values)} : {types})"
            )

        results, firsts = f"{self.name()}, {listed(op.results)}", listed([zero, *carried])
        self.line(f"{results} = torch.prim.Loop {count}, {always}, init({firsts}) {{")
        arguments = listed(f"{a}: {_vtensor(a.type)}" for a in body.arguments)
        self.line(f"^bb0({self.name()}: !torch.int, {arguments}):")
        self.ops(body, advance)
        self.line(f"}} : (!torch.int, !torch.bool, {types}) -> ({types})")
