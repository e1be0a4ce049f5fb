"""What a program computes, in NumPy. No array is ever written after it is made."""

from dataclasses import replace

import numpy as np

DTYPES = {"i1": np.bool_, "i16": np.int16, "i32": np.int32, "f32": np.float32}
CALLS = 4
#: An f32 holds every whole number below this.
_EXACT = 2**24
_ELEMENTWISE = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "maximum": np.maximum,
    "xor": np.bitwise_xor,
    "and": np.bitwise_and,
    "remainder": np.fmod,
    "less": np.less,
    "select": np.where,
}


def _window(starts, shape, dynamic):
    """A start of None is the next of the `dynamic` operands. All starts are within bounds."""
    dynamic = iter(dynamic)
    starts = [int(next(dynamic)) if start is None else start for start in starts]
    return tuple(slice(start, start + size) for start, size in zip(starts, shape, strict=True))


def _compute(op, *arrays):
    shape, given = op.results[0].shape, op.attributes
    match op.kind, arrays:
        case "constant", ():
            return np.resize(given["elements"], shape)
        case "convert" | "barrier", (x,):
            return x
        case "reshape", (x,):
            return x.reshape(shape)
        case "transpose", (x,):
            return x.transpose(given["order"])
        case "reverse", (x,):
            return np.flip(x, given["axis"])
        case "broadcast", (x,):
            return np.broadcast_to(np.expand_dims(x, given["new_axes"]), shape)
        case "stride", (x,):
            return x.take(range(given["start"], x.shape[given["axis"]], 2), given["axis"])
        case "slice", (x, *dynamic):
            return x[_window(given["starts"], shape, dynamic)]
        case "update", (x, part, *dynamic):
            x = x.copy()
            x[_window(given["starts"], part.shape, dynamic)] = part
            return x
        case "concatenate", parts:
            return np.concatenate(parts, given["axis"])
        case "pad", (x,):
            return np.pad(x, given["widths"], constant_values=given["filler"])
        case "sum", (x,):
            return x.sum(given["axes"], dtype=x.dtype)
        case "sort", (x,):
            return np.sort(x, given["axis"])
        case "matmul", (x, y):
            return x @ y
        case "gather", (x, indices):
            return x[indices]
        case "scatter", (x, indices, rows):
            x = x.copy()
            if given["adds"]:
                np.add.at(x, indices, rows)
            else:
                x[indices] = rows
            return x
    return _ELEMENTWISE[op.kind](*arrays)


def _typed(op, array):
    array = np.asarray(array).astype(DTYPES[op.results[0].type.element])
    assert array.shape == op.results[0].shape, op
    return array


class Oracle:
    """One instance of a program, whose globals last from call to call."""

    def __init__(self, program):
        self.program = program
        self.state = {number: _typed(op, _compute(op)) for number, op in program.globals.items()}
        self.values = {}

    def __call__(self, arguments):
        """The results, and what each mutated argument holds afterwards."""
        results = self._block(self.program.body, arguments)
        return results, {old: self.values[new] for old, new in self.program.mutations.items()}

    def _block(self, block, arguments):
        self.values.update(zip(block.arguments, arguments, strict=True))
        for op in block.ops:
            results = self._op(op, [self.values[operand] for operand in op.operands])
            self.values.update(zip(op.results, results, strict=True))
        return [self.values[value] for value in block.yields]

    def _op(self, op, operands):
        match op.kind:
            case "load":
                return [self.state[op.attributes["number"]]]
            case "store":
                self.state[op.attributes["number"]] = operands[0]
                return []
            case "branch":
                return self._block(op.blocks[0 if operands[0] else 1], [])
            case "loop":
                (limit, *carried), (body, *conditions) = operands, op.blocks
                for step in range(limit):
                    if not all(self._block(condition, carried)[0] for condition in conditions):
                        break
                    carried = self._block(body, [np.array(step, np.int32), *carried])
                return carried
        if op.results[0].type.element == "f32" and _largest_step(op, operands) >= _EXACT:
            raise FloatingPointError(op)
        return [_typed(op, _compute(op, *operands))]


def _largest_step(op, operands):
    """A bound on what `op` computes on its way, in whichever order it adds."""
    adding = replace(op, kind="add") if op.kind == "subtract" else op
    return _compute(adding, *map(np.abs, operands)).max()


def calls(program):
    """Seeded arguments for several calls of one instance, each with what `Oracle` makes of them."""
    rng, oracle = np.random.default_rng(0), Oracle(program)
    for _ in range(CALLS):
        given = {
            a: np.array(rng.integers(-40, 41, a.shape), DTYPES[a.type.element])
            for a in program.body.arguments
        }
        yield given, *oracle(list(given.values()))


def is_exact(program):
    """Whether no call rounds a float."""
    try:
        return bool(list(calls(program)))
    except FloatingPointError:
        return False
