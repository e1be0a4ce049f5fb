"""Changes the operands and ties of a dispatch, and with them the bindings of its kernel."""

from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

from lastuse.ir.attributes import Symbol
from lastuse.ir.builder import Builder, clone, set_segments
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import flow, stream
from lastuse.ir.dialects.kernels import Kernel, kernel_of, result_positions
from lastuse.ir.symbols import SymbolTables
from lastuse.ir.syntax import quote, split_list
from lastuse.ir.types import signature_text


class Part(NamedTuple):
    """A range of a resource, in the order in which a dispatch lists its operands."""

    resource: Value
    size: Value
    offset: Value
    end: Value
    length: Value


def whole(at: Builder, resource: Value, size: Value) -> Part:
    return Part(resource, size, at.integer(0), size, size)


def part_at(dispatch: Operation, index: int) -> Part:
    position = [binding.operand for binding in stream.bindings(dispatch)].index(index)
    return Part(dispatch.operands[index], *(group[position] for group in dispatch.segments()[2:6]))


def append_operand(dispatch: Operation, part: Part) -> int:
    """Returns its index."""
    groups = dispatch.segments()
    for group, value in zip(groups[1:6], part, strict=True):
        group.append(value)
    set_segments(dispatch, groups)
    return len(groups[0]) + len(groups[1]) - 1


def set_part(dispatch: Operation, index: int, part: Part) -> None:
    position = [binding.operand for binding in stream.bindings(dispatch)].index(index)
    groups = dispatch.segments()
    groups[1][index - len(groups[0])] = part.resource
    for group, value in zip(groups[2:6], part[1:], strict=True):
        group[position] = value
    for result, tied in stream.ties(dispatch).items():
        if tied == index:
            groups[-1][result], dispatch.results[result].type = part.size, part.resource.type
    set_segments(dispatch, groups)


def add_ties(dispatch: Operation, added: Mapping[int, int]) -> None:
    """Tie results to operands, both by index."""
    tied, first = {**stream.ties(dispatch), **added}, stream.first_argument(dispatch)
    listed = (tied[at] - first if at in tied else -1 for at in range(len(dispatch.results)))
    dispatch.set_attr("tied_operands", f"[{', '.join(f'{at} : index' for at in listed)}]")


def tie_to_allocation(result: Value) -> Operation:
    """Let an op of its own allocate `result`, and return that op. The kernel stays as it is.

    Tied bindings come before the others, so each untied result before this one is tied too.
    """
    dispatch = result.producer
    assert dispatch is not None
    at = Builder.before(dispatch)
    affinity = {"affinity": it} if (it := stream.own_affinity(dispatch)) else None
    for each in [untied for untied in result_positions(dispatch) if untied.index <= result.index]:
        size = stream.result_sizes(dispatch)[each.index]
        storage = at.create(stream.ALLOCA, [size], [each.type], affinity).result
        add_ties(dispatch, {each.index: append_operand(dispatch, whole(at, storage, size))})
    allocation = dispatch.operands[stream.ties(dispatch)[result.index]].producer
    assert allocation is not None
    return allocation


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
        self._edit(dispatch, ("apart", position), lambda it: _split_binding(it, position, added))
        append_operand(dispatch, part_at(dispatch, index))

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
            export = self._symbols.members(version)[entry_point.path[1]]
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


def _split_binding(kernel: Kernel, position: int, added: int) -> None:
    binding, body = kernel.binding(position), kernel.function.body
    assert binding is not None and binding.producer is not None
    loads, argument = kernel.racing_loads(position), body.arguments[position]
    twin = body.add_argument(argument.type)
    body.arguments.insert(added, body.arguments.pop())
    body.remove_arguments(())
    subspan = Builder.after(binding.producer).insert(clone(binding.producer, {argument: twin}))
    subspan.result.type = flow.with_access(binding.type, "readonly")
    for load in loads:
        load.set_operand(0, subspan.result)
    _resign(kernel.function, lambda listed: [*listed[:added], listed[position], *listed[added:]])


def _resign(function: Operation, rearrange: Callable[[list[str]], list[str]]) -> None:
    types = [argument.type for argument in function.body.arguments]
    function.set_attr("function_type", signature_text(types, ()))
    if stated := function.attr_text("arg_attrs"):
        function.set_attr("arg_attrs", f"[{', '.join(rearrange(split_list(stated[1:-1])))}]")
