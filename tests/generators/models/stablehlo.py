"""A program as StableHLO, with the marks of donation that JAX writes."""

from tests.generators.models.printer import Printer, dense, listed, tensor

_INDEX = "tensor<i32>"


def _types(values):
    return listed(tensor(value.type) for value in values)


def _signature(op):
    return f"({_types(op.operands)}) -> {tensor(op.results[0].type)}"


def _plain(name, op, attributes=""):
    return f"stablehlo.{name} {listed(op.operands)}{attributes} : {_signature(op)}"


class StableHlo(Printer):
    def function(self):
        program, body = self.program, self.program.body
        marks = dict.fromkeys(program.donors, " {jax.buffer_donor = true}")
        marks |= {a: f" {{tf.aliasing_output = {at} : i32}}" for a, at in program.aliases.items()}
        arguments = listed(f"{a}: {tensor(a.type)}{marks.get(a, '')}" for a in body.arguments)
        self.line(f"func.func public @{program.name}({arguments}) -> ({_types(body.yields)}) {{")
        self.ops(body, lambda values: self.line(f"return {listed(values)} : {_types(values)}"))
        self.line("}")

    def elementwise(self, op, *_):
        return _plain(op.kind, op)

    def less(self, op, x, y):
        return f"stablehlo.compare LT, {x}, {y}, SIGNED : {_signature(op)}"

    def constant(self, op, **_):
        return f"stablehlo.constant {dense(op)} : {tensor(op.results[0].type)}"

    def _scalar(self, number, element="i32"):
        return self.temporary(f"stablehlo.constant dense<{number}> : tensor<{element}>")

    def barrier(self, op, x):
        return f"stablehlo.optimization_barrier {x} : {tensor(x.type)}"

    def transpose(self, op, _, order):
        return _plain("transpose", op, f", dims = {list(order)}")

    def reverse(self, op, x, axis):
        return f"stablehlo.reverse {x}, dims = [{axis}] : {tensor(x.type)}"

    def broadcast(self, op, _, new_axes):
        kept = [axis for axis in range(len(op.results[0].shape)) if axis not in new_axes]
        return _plain("broadcast_in_dim", op, f", dims = {kept}")

    def stride(self, op, x, axis, start):
        ranges = (f"{start}:{n}:2" if at == axis else f"0:{n}" for at, n in enumerate(x.shape))
        return _plain("slice", op, f" [{listed(ranges)}]")

    def _starts(self, starts, dynamic):
        dynamic = iter(dynamic)
        return listed(next(dynamic) if start is None else self._scalar(start) for start in starts)

    def slice(self, op, x, *dynamic, starts):
        [part] = op.results
        if not dynamic:
            ranges = (f"{at}:{at + n}" for at, n in zip(starts, part.shape, strict=True))
            return _plain("slice", op, f" [{listed(ranges)}]")
        types = f"({tensor(x.type)}, {listed([_INDEX] * len(starts))}) -> {tensor(part.type)}"
        at = self._starts(starts, dynamic)
        return f"stablehlo.dynamic_slice {x}, {at}, sizes = {list(part.shape)} : {types}"

    def update(self, op, x, part, *dynamic, starts):
        types = f"({_types([x, part])}, {listed([_INDEX] * len(starts))}) -> {tensor(x.type)}"
        at = self._starts(starts, dynamic)
        return f"stablehlo.dynamic_update_slice {x}, {part}, {at} : {types}"

    def concatenate(self, op, *_, axis):
        return _plain("concatenate", op, f", dim = {axis}")

    def pad(self, op, x, widths, filler):
        low, high = map(list, zip(*widths, strict=True))
        return (
            f"stablehlo.pad {x}, {self._scalar(filler, x.type.element)}, low = {low}, high = {high}, "
            f"interior = {[0] * len(low)} : ({tensor(x.type)}, tensor<{x.type.element}>) -> {_types(op.results)}"
        )

    def sum(self, op, x, axes):
        return (
            f"stablehlo.reduce({x} init: {self._scalar(0, x.type.element)}) applies stablehlo.add across "
            f"dimensions = {list(axes)} : ({tensor(x.type)}, tensor<{x.type.element}>) -> {_types(op.results)}"
        )

    def matmul(self, op, *_):
        return _plain("dot_general", op, ", contracting_dims = [1] x [0]")

    def sort(self, op, x, axis):
        one = f"tensor<{x.type.element}>"
        return (
            f'"stablehlo.sort"({x}) <{{dimension = {axis} : i64, is_stable = true}}> ({{ ^bb0(%a: {one}, %b: {one}): '
            f"%c = stablehlo.compare LT, %a, %b, SIGNED : ({one}, {one}) -> tensor<i1> "
            f"stablehlo.return %c : tensor<i1> }}) : {_signature(op)}"
        )

    def _column(self, indices):
        type = f"tensor<{indices.shape[0]}x1xi32>"
        return self.temporary(
            f"stablehlo.reshape {indices} : ({_types([indices])}) -> {type}"
        ), type

    def gather(self, op, x, indices):
        column, type = self._column(indices)
        return (
            f'"stablehlo.gather"({x}, {column}) <{{dimension_numbers = #stablehlo.gather<'
            f"offset_dims = {list(range(1, len(x.shape)))}, collapsed_slice_dims = [0], start_index_map = [0], "
            f"index_vector_dim = 1>, slice_sizes = array<i64: {listed((1, *x.shape[1:]))}>}}> "
            f": ({tensor(x.type)}, {type}) -> {_types(op.results)}"
        )

    def scatter(self, op, x, indices, rows, adds):
        (column, type), one = self._column(indices), f"tensor<{x.type.element}>"
        body = (
            f"%c = stablehlo.add %a, %b : {one} stablehlo.return %c"
            if adds
            else "stablehlo.return %b"
        )
        return (
            f'"stablehlo.scatter"({x}, {column}, {rows}) <{{scatter_dimension_numbers = #stablehlo.scatter<'
            f"update_window_dims = {list(range(1, len(x.shape)))}, inserted_window_dims = [0], "
            f"scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = {str(not adds).lower()}}}> "
            f"({{ ^bb0(%a: {one}, %b: {one}): {body} : {one} }}) "
            f": ({tensor(x.type)}, {type}, {tensor(rows.type)}) -> {tensor(x.type)}"
        )

    def load(self, op, number):
        return f"util.global.load {self.symbol(number)} : {_types(op.results)}"

    def store(self, op, x, number):
        self.line(f"util.global.store {x}, {self.symbol(number)} : {tensor(x.type)}")

    def branch(self, op, condition):
        def finish(values):
            self.line(f"stablehlo.return {listed(values)} : {_types(values)}")

        self.line(f'{listed(op.results)} = "stablehlo.if"({condition}) ({{')
        self.ops(op.blocks[0], finish)
        self.line("}, {")
        self.ops(op.blocks[1], finish)
        self.line(f"}}) : (tensor<i1>) -> ({_types(op.results)})")

    def loop(self, op, limit, *carried):
        body, *conditions = op.blocks
        step, types = body.arguments[0], _types(body.arguments)

        def header(arguments):
            return f"^bb0({listed(f'{a}: {tensor(a.type)}' for a in arguments)}):"

        def test(values):
            going = self.temporary(
                f"stablehlo.compare LT, {step}, {limit}, SIGNED : ({_INDEX}, {_INDEX}) -> tensor<i1>"
            )
            for value in values:
                going = self.temporary(f"stablehlo.and {going}, {value} : tensor<i1>")
            self.line(f"stablehlo.return {going} : tensor<i1>")

        def advance(values):
            following = self.temporary(f"stablehlo.add {step}, {self._scalar(1)} : {_INDEX}")
            self.line(f"stablehlo.return {following}, {listed(values)} : {types}")

        condition = conditions[0] if conditions else type(body)(body.arguments[1:], (), ())
        firsts = f"{self._scalar(0)}, {listed(carried)}"
        self.line(f'{self.name()}, {listed(op.results)} = "stablehlo.while"({firsts}) ({{')
        self.line(header([step, *condition.arguments]))
        self.ops(condition, test)
        self.line(f"}}, {{ {header(body.arguments)}")
        self.ops(body, advance)
        self.line(f"}}) : ({types}) -> ({types})")
