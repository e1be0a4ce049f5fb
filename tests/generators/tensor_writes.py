"""Ops of random tensor programs that have a destination. Each returns the new value of `target`."""

from tests.generators.tensor_sources import blank, fill, pick, pick_like
from tests.generators.tensor_writer import Tensor, Window, listed, names, types


def insert(f, target):
    place = f"{target.name}[{f.position(target.shape)}]"
    return f.define(target, f"tensor.insert {f.scalar()} into {place} : {target.type}")


def insert_slice(f, target):
    """The source may be a slice of the target, at the same place or at another."""
    window = f.window(target)
    if window.part.rank == target.rank and target not in f.blanks and f.one_in(3):
        part = f.extract_slice(target, f.window(target, window.part.shape))
    else:
        part = f.use_up(pick(f, window.part.shape))
    return f.insert_slice(part, target, window)


def _loops(count):
    return [f"d{loop}" for loop in range(count)]


def generic(f, inputs, outputs, loops, compute, reduced=()):
    """Operands are pairs of a tensor and its indices. `compute` makes the yielded words."""
    maps = listed(
        f"affine_map<({listed(loops)}) -> ({listed(row)})>" for _, row in inputs + outputs
    )
    kinds = listed('"reduction"' if loop in reduced else '"parallel"' for loop in loops)
    ins, outs = ([tensor for tensor, _ in group] for group in (inputs, outputs))
    results = [tensor.named(f.name("t")) for tensor in outs]
    operands = (
        f"ins({names(ins)} : {types(ins)}) " * bool(ins) + f"outs({names(outs)} : {types(outs)})"
    )
    head = f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
    f.line(f"{names(results)} = {head} {operands} {{")
    words = [f.name("x") for _ in ins + outs]
    with f.scope(region=True):
        f.line(f"^bb0({listed(f'{word}: i32' for word in words)}):")
        yielded = compute(words[: len(ins)], words[len(ins) :])
        f.line(f"linalg.yield {listed(yielded)} : {listed(['i32'] * len(outs))}")
    f.line(f"}} -> ({types(outs)})")
    return results


def _loop_word(f, loop):
    return f.word(f.emit("n", f"linalg.index {loop} : index"))


def _input(f, target, shape):
    """Often the very tensor that is written."""
    if shape == target.shape and target not in f.blanks and f.one_in(3):
        return target
    return f.use_up(pick(f, shape))


def _indexed_input(f, target):
    """Read element for element, transposed, reversed or broadcast."""
    shape, row = target.shape, _loops(target.rank)
    style = f.below(8) if target.rank and f.has("permuted_maps") else 0
    if style == 5:
        shape, row = shape[::-1], row[::-1]
    elif style == 6:
        row[0] = f"{shape[0] - 1} - d0"
    elif style == 7:
        shape, row = shape[1:], row[1:]
    return _input(f, target, shape), row


def elementwise(f, target):
    loops, outputs = _loops(target.rank), [target]
    inputs = [_indexed_input(f, target) for _ in range(f.choose([1, 2, 0]))]
    if f.sometimes("multiple_results", 4):
        second = blank(f, target) if f.one_in(3) else _input(f, target, target.shape)
        outputs.append(second)
    accumulates = [output not in f.blanks and f.one_in(2) for output in outputs]
    table = _input(f, target, target.shape) if f.sometimes("gathers", 6) else None

    def compute(words, old):
        words = words + [word for word, used in zip(old, accumulates, strict=True) if used]
        if loops and f.one_in(3):
            words.append(_loop_word(f, f.below(len(loops))))
        if table:
            words.append(f.element(table))
        return [f.mix(words) for _ in outputs]

    first, *others = generic(f, inputs, [(output, loops) for output in outputs], loops, compute)
    f.resources += others
    return first


def _named(f, name, inputs, target, suffix=None):
    operands = f"ins({names(inputs)} : {types(inputs)}) outs({target.name} : {target.type})"
    return f.define(target, f"linalg.{name} {operands} {suffix or f'-> {target.type}'}")


def copy(f, target):
    return _named(f, "copy", [f.cast(_input(f, target, target.shape), target)], target)


def transpose(f, target):
    if target.rank != 2:
        return copy(f, target)
    like = Tensor("", target.shape[::-1], frozenset(1 - axis for axis in target.dynamic))
    source = f.cast(_input(f, target, like.shape), like)
    return _named(f, "transpose", [source], target, "permutation = [1, 0]")


def contraction(f, target):
    if target.rank > 2:
        return insert(f, target)
    inner = f.choose([2, 4])
    shapes = (*target.shape[:1], inner), (inner, *target.shape[1:])
    inputs = [_input(f, target, shape) for shape in shapes]
    return _named(f, ("dot", "matvec", "matmul")[target.rank], inputs, target)


def reduction(f, target):
    loops = _loops(target.rank + 1)
    inputs = [(f.use_up(pick(f, (*target.shape, 2))), loops)]
    if f.one_in(3):
        inputs.append((_input(f, target, target.shape), loops[:-1]))

    def compute(words, old):
        return [f.emit("x", f"arith.addi {old[0]}, {f.mix(words)} : i32")]

    return generic(f, inputs, [(target, loops[:-1])], loops, compute, loops[-1:])[0]


def checksum(f, tensor):
    """An i32 that depends on every element of `tensor` and on where it is."""
    loops, total = _loops(tensor.rank), fill(f, blank(f, Tensor("", ())))

    def compute(words, old):
        place = f.mix([_loop_word(f, loop) for loop in range(tensor.rank)])
        doubled = f.emit("x", f"arith.addi {place}, {place} : i32")
        odd = f.emit("x", f"arith.ori {doubled}, {f.i32(1)} : i32")
        term = f.emit("x", f"arith.muli {words[0]}, {odd} : i32")
        return [f.emit("x", f"arith.addi {old[0]}, {term} : i32")]

    return f.element(generic(f, [(tensor, loops)], [(total, [])], loops, compute, loops)[0])


def _transfer(f, tensor, shape, whole):
    """The indices, the mask and the attributes for a transfer of a vector of `shape`."""
    axes = list(range(tensor.rank - len(shape), tensor.rank))
    if len(axes) == 2 and not whole and f.one_in(3):
        axes.reverse()
    sizes = dict(zip(axes, shape, strict=True))
    inside = [whole or (sizes[axis] <= tensor.shape[axis] and f.one_in(2)) for axis in axes]
    room = list(tensor.shape)
    for axis, is_inside in zip(axes, inside, strict=True):
        room[axis] -= (sizes[axis] - 1) * is_inside
    mask = ""
    if not whole and f.one_in(4):
        ends = listed(f.opaque(f.below(sizes[axis] + 1)) for axis in sorted(axes))
        type = f"vector<{''.join(f'{sizes[axis]}x' for axis in sorted(axes))}i1>"
        mask = ", " + f.emit("m", f"vector.create_mask {ends} : {type}")
    map = f"affine_map<({listed(_loops(tensor.rank))}) -> ({listed(f'd{axis}' for axis in axes)})>"
    attributes = f"{{in_bounds = {str(inside).lower()}, permutation_map = {map}}}"
    return f"{tensor.name}[{f.position(room)}]", f"{mask} {attributes}"


def transfer(f, target):
    """Read a vector, add to it, and write it. It covers the whole of a blank target."""
    if not target.rank:
        return fill(f, target)
    whole = target in f.blanks or f.one_in(4)
    shape = target.shape if whole else (2,) * (1 + f.below(min(target.rank, 2)))
    type = f"vector<{''.join(f'{n}x' for n in shape)}i32>"
    source = _input(f, target, target.shape)
    place, rest = _transfer(f, source, shape, whole)
    read = f"vector.transfer_read {place}, {f.i32(9)}{rest} : {source.type}, {type}"
    vector, addend = (
        f.emit("v", read),
        f.emit("v", f"vector.broadcast {f.scalar()} : i32 to {type}"),
    )
    vector = f.emit("v", f"arith.addi {vector}, {addend} : {type}")
    place, rest = _transfer(f, target, shape, whole)
    return f.define(
        target, f"vector.transfer_write {vector}, {place}{rest} : {type}, {target.type}"
    )


def materialize(f, target):
    source = pick_like(f, target)
    text = f"{source.name} in {target.name} : ({source.type}, {target.type}) -> {target.type}"
    return f.define(target, f"bufferization.materialize_in_destination {text}")


def rows(whole, start, count):
    """The window of `count` indices of the first axis."""
    part = Tensor("", (count, *whole.shape[1:]))
    offsets = [start] + [0] * (whole.rank - 1)
    return Window(f"[{listed(offsets)}] {list(part.shape)} {[1] * whole.rank}", part)


def assemble(f, target):
    """Compute two parts, each in an empty tensor or in its slice, and insert them."""
    if not target.rank or target.shape[0] < 2:
        return fill(f, target)
    half = target.shape[0] // 2
    windows = [rows(target, 0, half), rows(target, half, target.shape[0] - half)]
    parts = []
    for window in windows:
        if f.one_in(3):
            f.blanks.append(f.extract_slice(target, window))
        parts.append(f.keep(f.choose([fill, elementwise])(f, blank(f, window.part))))
    for part, window in zip(parts, windows, strict=True):
        target = f.insert_slice(f.use_up(part), target, window)
    return target


#: Each writes all of a blank target, and reads none of it.
OVERWRITERS = [
    (fill, 2, None),
    (elementwise, 6, "linalg"),
    (copy, 1, "linalg"),
    (transpose, 1, "permuted_maps"),
    (transfer, 2, "vectors"),
    (assemble, 1, "slices"),
    (materialize, 1, "materialize"),
]
UPDATERS = [
    (insert, 6, None),
    (insert_slice, 4, "slices"),
    (contraction, 1, "reductions"),
    (reduction, 1, "reductions"),
]
