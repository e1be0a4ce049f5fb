"""Changes the bindings of a kernel, together with the operands of a dispatch of it."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import cast

from lastuse.ir.attributes import DYNAMIC, Symbol, array_text
from lastuse.ir.builder import Builder, clone, set_segments
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import flow, linalg, stream
from lastuse.ir.dialects.kernels import Kernel, kernel_of, result_positions
from lastuse.ir.symbols import SymbolTables
from lastuse.ir.syntax import quote, split_list
from lastuse.ir.types import INDEX, parse_type, shaped_type, signature_text
from lastuse.rewrite.dispatches import add_ties, append_operand, part_at, set_part, whole
from lastuse.rewrite.slices import add


class Kernels:
    """Gives dispatches edited versions of their kernels. Equal edits share one executable."""

    def __init__(self) -> None:
        self._symbols = SymbolTables()
        self._versions: dict[Hashable, Symbol] = {}

    def overwrite(self, dispatch: Operation, operands: Mapping[int, int]) -> None:
        """Make each of these results over its operand, through one binding.

        IREE promises the code generator that no two bindings overlap.
        """
        first, positions = stream.first_argument(dispatch), result_positions(dispatch)
        pairs = tuple((at - first, positions[dispatch.results[r]]) for r, at in operands.items())
        self._edit(dispatch, ("in_place", pairs), lambda kernel: _merge_bindings(kernel, pairs))
        add_ties(dispatch, operands)
        for index in operands.values():
            set_part(dispatch, index, part_at(dispatch, index))

    def read_apart(self, dispatch: Operation, index: int) -> None:
        """Let the loads that race with the stores to operand `index` read another operand."""
        position, added = index - stream.first_argument(dispatch), len(dispatch.segments()[1])
        self._edit(
            dispatch,
            ("apart", position),
            lambda it: _split_binding(it, position, it.racing_loads(position), added),
        )
        append_operand(dispatch, part_at(dispatch, index))

    def read_by_rows(self, dispatch: Operation, index: int) -> None:
        """Give each load from operand `index` a slice of just its rows, as a new operand."""
        kernel, first = kernel_of(dispatch, self._symbols), stream.first_argument(dispatch)
        assert kernel is not None
        position, added = index - first, len(dispatch.segments()[1])
        self._edit(dispatch, ("rows", position), lambda it: _narrow(it, position, added))
        at, (source, size, *_) = Builder.before(dispatch), part_at(dispatch, index)
        affinity = {"affinity": it} if (it := stream.own_affinity(dispatch)) else None
        for number, rows in enumerate(kernel.row_loads(position)):
            if isinstance(rows.start, int):
                offset = at.integer(rows.start * rows.row_bytes)
            else:
                factors = [dispatch.operands[first + rows.start.index], at.integer(rows.row_bytes)]
                offset = at.create("arith.muli", factors, [INDEX]).result
            length = at.integer(rows.rows * rows.row_bytes)
            operands = [source, size, offset, add(at, offset, length), length]
            part = whole(
                at, at.create(stream.SLICE, operands, [source.type], affinity).result, length
            )
            if number:
                append_operand(dispatch, part)
            else:
                set_part(dispatch, index, part)

    def fuse_paste(self, dispatch: Operation, paste: Operation) -> None:
        """Let `dispatch` stand for `paste`, which only copies its result into another buffer."""
        kernel, first = kernel_of(paste, self._symbols), stream.first_argument(paste)
        found = kernel.paste() if kernel else None
        assert found is not None
        edit = ("pasting", tuple(paste.attr("entry_points")))
        self._edit(dispatch, edit, lambda it: _store_as(it, found.store))
        dispatch.move_before(paste)
        target = part_at(paste, first + found.target)
        index = append_operand(dispatch, target)
        groups = dispatch.segments()
        groups[1] += [paste.operands[first + position] for position in found.offsets]
        set_segments(dispatch, groups)
        add_ties(dispatch, {0: index})
        set_part(dispatch, index, target)
        paste.result.replace_uses(dispatch.result)
        paste.erase()

    def _edit(
        self, dispatch: Operation, edit: tuple[str, Hashable], apply: Callable[[Kernel], None]
    ) -> None:
        (entry_point,) = dispatch.attr("entry_points")
        if (entry_point, edit) not in self._versions:
            kernel = kernel_of(dispatch, self._symbols)
            assert kernel is not None
            original, twins = kernel.executable, dict[Value, Value]()
            table = self._symbols.members(original.block.parent_op)
            name = f"{entry_point.path[0]}_{edit[0]}"
            while name in table:
                name += "_"
            table[name] = version = Builder.after(original).insert(clone(original, twins))
            version.set_attr("sym_name", quote(name))
            version.set_attr("sym_visibility", '"private"')
            function = twins[kernel.function.body.arguments[0]].block.parent_op
            apply(Kernel(function))
            # Linking puts the exports of all executables into one.
            exported = entry_point.path[1] + name.removeprefix(entry_point.path[0])
            export = SymbolTables().members(version)[entry_point.path[1]]
            for other in [op for op in version.body if op.name == export.name and op is not export]:
                other.erase()
            export.set_attr("function_ref", str(Symbol((exported,))))
            for op in (export, function):
                op.set_attr("sym_name", quote(exported))
            self._versions[entry_point, edit] = Symbol((name, exported))
        dispatch.set_attr("entry_points", f"[{self._versions[entry_point, edit]}]")


def _merge_bindings(kernel: Kernel, pairs: tuple[tuple[int, int], ...]) -> None:
    for read, written in pairs:
        kept, gone = kernel.binding(read), kernel.binding(written)
        assert kept is not None and gone is not None and gone.producer is not None
        ((load, _),), ((store, _),) = kept.uses, gone.uses
        _make_destination(load.result, store.operands[0])
        kept.type = flow.with_access(kept.type, "readwrite")
        gone.replace_uses(kept)
        gone.producer.erase()
    removed = {written for _, written in pairs}
    kernel.function.body.remove_arguments(removed)
    _resign(
        kernel.function, lambda listed: [it for at, it in enumerate(listed) if at not in removed]
    )


def _make_destination(read: Value, result: Value) -> None:
    """Let the `linalg.generic` of `result` read its destination, in place of the input `read`.

    IREE would use a destination that is not read for what earlier ops of the kernel compute.
    """
    loop = result.producer
    assert loop is not None
    (inputs, outputs), elements = loop.segments(), loop.body.arguments
    gone = {index for index, value in enumerate(inputs) if value is read}
    for index in gone:
        elements[index].replace_uses(elements[len(inputs) + result.index])
    loop.body.remove_arguments(gone)
    outputs[result.index] = read
    set_segments(loop, [[value for value in inputs if value is not read], outputs])
    maps = enumerate(split_list((loop.attr_text("indexing_maps") or "")[1:-1]))
    loop.set_attr("indexing_maps", f"[{', '.join(it for at, it in maps if at not in gone)}]")


def _split_binding(kernel: Kernel, position: int, loads: list[Operation], added: int) -> None:
    """Let `loads` read a new argument, number `added`."""
    binding, body = kernel.binding(position), kernel.function.body
    assert binding is not None and binding.producer is not None
    argument = body.arguments[position]
    twin = body.add_argument(argument.type)
    body.arguments.insert(added, body.arguments.pop())
    body.remove_arguments(())
    subspan = Builder.after(binding.producer).insert(clone(binding.producer, {argument: twin}))
    subspan.result.type = flow.with_access(binding.type, "readonly")
    for load in loads:
        load.set_operand(0, subspan.result)
    _resign(kernel.function, lambda listed: [*listed[:added], listed[position], *listed[added:]])


def _narrow(kernel: Kernel, position: int, added: int) -> None:
    found = kernel.row_loads(position)
    for number, rows in enumerate(found[1:], added):
        _split_binding(kernel, position, [rows.load], number)
    for rows in found:
        load, binding = rows.load, rows.load.operands[0]
        _retype(binding, [rows.rows, *binding.type.shape[1:]])
        groups = load.segments()
        offsets = list(load.attr("static_offsets"))
        groups[2] = groups[2][offsets[0] == DYNAMIC :]
        set_segments(load, groups)
        load.set_attr("static_offsets", array_text([0, *offsets[1:]], "i64"))


def _store_as(kernel: Kernel, pasting: Operation) -> None:
    """Store the one result as `pasting` does in another kernel, with new arguments for offsets."""
    body = kernel.function.body
    binding = kernel.binding(len(body.arguments) - 1)
    assert binding is not None
    ((store, _),) = binding.uses
    (pasted,), (target,), _, offsets, _, _ = pasting.segments()
    if store.operands[0].type is not pasted.type:
        _reshape(kernel, pasted.type.shape)
    binding.type = target.type
    added = [body.add_argument(INDEX) for _ in offsets]
    set_segments(store, [store.operands[:1], [binding], [], added, [], []])
    for name in ("static_offsets", "static_sizes", "static_strides"):
        store.set_attr(name, pasting.attr_text(name))
    _resign(kernel.function, lambda listed: [*listed, *["{}"] * len(added)])


def _reshape(kernel: Kernel, shape: Sequence[int | None]) -> None:
    """Give `shape` to all but the scalars of a kernel that works element by element."""
    axes = ", ".join(f"d{axis}" for axis in range(len(shape)))
    for op in kernel.function.body:
        for value in (it for it in op.results if it.type.kind == "tensor" and it.type.shape):
            value.type = shaped_type("tensor", shape, value.type.element)
        if op.name == flow.LOAD and op.result.type.shape:
            _retype(op.operands[0], shape)
            set_segments(op, [op.operands[:1], [], [], [], []])
            op.set_attr("static_offsets", array_text([0] * len(shape), "i64"))
            op.set_attr("static_sizes", array_text(cast(list[int], shape), "i64"))
            op.set_attr("static_strides", array_text([1] * len(shape), "i64"))
        elif op.name == linalg.GENERIC:
            maps = (
                f"affine_map<({axes}) -> ({axes if it.type.shape else ''})>" for it in op.operands
            )
            op.set_attr("indexing_maps", f"[{', '.join(maps)}]")
            parallel = ["#linalg.iterator_type<parallel>"] * len(shape)
            op.set_attr("iterator_types", f"[{', '.join(parallel)}]")


def _retype(binding: Value, shape: Sequence[int | None]) -> None:
    tensor = shaped_type("tensor", shape, binding.type.element)
    binding.type = parse_type(binding.type.text.replace(str(binding.type.inner), tensor.text))


def _resign(function: Operation, rearrange: Callable[[list[str]], list[str]]) -> None:
    types = [argument.type for argument in function.body.arguments]
    function.set_attr("function_type", signature_text(types, ()))
    if stated := function.attr_text("arg_attrs"):
        function.set_attr("arg_attrs", f"[{', '.join(rearrange(split_list(stated[1:-1])))}]")
