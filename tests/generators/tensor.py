"""Random programs on small tensors of i32, with all the ops that `bufferize` models.

`@main` terminates, and returns a digest of what it has read followed by tensors. Old values are
observed beside the final ones, so a write that is wrongly in place changes a result. With the
feature `arguments` it takes an i32 and some tensors, for which `random_inputs` gives values;
without, it takes nothing. An empty tensor is never read.
"""

from tests.generators import tensor_sources, tensor_writes
from tests.generators.stream_writer import Program
from tests.generators.tensor_control import CONSTRUCTS, Bundle, read, statement
from tests.generators.tensor_writer import TensorFunction, listed

_TABLES = (
    tensor_sources.CREATORS,
    tensor_sources.DERIVERS,
    tensor_writes.OVERWRITERS,
    tensor_writes.UPDATERS,
    CONSTRUCTS,
)
#: `tensor.empty`, `tensor.insert`, `tensor.extract` and `linalg.fill` are always there.
FEATURES = frozenset(feature for table in _TABLES for _, _, feature in table if feature) | {
    "dynamic_offsets",
    "gathers",
    "multiple_results",
    "rank_reduction",
    "recursion",
    "strides",
    "writable_arguments",
}


def program(rng, size=12, features=FEATURES):
    """The text of a module of up to `size` statements, drawn from the `random.Random` given."""
    if unknown := set(features) - FEATURES:
        raise ValueError(f"unknown features: {sorted(unknown)}")
    state = Program(rng, size, frozenset(features))
    main = _main(state)
    return "\n".join([*state.parts, main]) + "\n"


def _main(state):
    f = TensorFunction(state, "%seed")
    f.arguments, arguments = [], ["%seed: i32"] * f.has("arguments")
    if not arguments:
        f.digest = f.i32(f.below(1000))
    # A draw before each statement lets Hypothesis delete one without changing the others.
    while state.budget > 0 and f.below(4 * state.budget + 8):
        statement(f)
    returned = []
    for tensor in f.live():
        if f.one_in(4):
            read(f, tensor)
        elif not f.one_in(6):
            returned.append(tensor)
    results = Bundle(f.digest, returned + returned[-1:] * f.one_in(8))
    f.line(f"return {results.typed}")
    for tensor in f.arguments:
        attribute = " {bufferization.writable = true}" * f.sometimes("writable_arguments", 4)
        arguments.append(f"{tensor.name}: {tensor.type}{attribute}")
    return f.text(f"func.func public @main({listed(arguments)}) -> ({results.types})")
