"""What running an op does besides giving its results. An op in no table here is not modelled."""

import re
from collections.abc import Callable
from enum import IntFlag
from functools import cache

from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import stream
from lastuse.ir.dialects.traps import TRAP_TESTS, structured_may_trap


class Effect(IntFlag):
    """Memory is what a memref, a stream resource or a dispatch binding refers to."""

    NONE = 0
    CONSTANT = 1 << 0
    TERMINATOR = 1 << 1
    #: It may stop the program, have undefined behaviour, or never finish.
    TRAPS = 1 << 2
    #: It runs its regions, so it also has the effects of the ops in them.
    REGIONS = 1 << 3
    ALLOCATES = 1 << 4
    READS = 1 << 5
    WRITES = 1 << 6
    FREES = 1 << 7
    READS_GLOBAL = 1 << 8
    WRITES_GLOBAL = 1 << 9
    #: It has the effects of its callee.
    CALLS = 1 << 10
    #: It prints, checks, waits or hands something to the world outside.
    OBSERVABLE = 1 << 11
    #: It defines a symbol, and is not run where it stands.
    DECLARES = 1 << 12
    UNMODELLED = 1 << 13


_READ = Effect.READS | Effect.TRAPS
_WRITE = Effect.WRITES | Effect.TRAPS

#: By effect, then by the prefix that the names share. `TRAP_TESTS` adds the traps that depend on
#: operands or types.
_TABLES: dict[Effect, dict[str, str]] = {
    Effect.CONSTANT: {
        "arith": "constant",
        "index": "constant bool.constant",
        "llvm": "mlir.undef",
        "ub": "poison",
    },
    Effect.TERMINATOR: {
        "affine": "yield",
        "cf": "br cond_br switch",
        "flow": "return executable_end",
        "func": "return",
        "hal": "return",
        "linalg": "yield",
        "memref": "alloca_scope.return",
        "scf": "yield condition reduce.return",
        "stream": "return yield executable.end",
        "tensor": "yield",
        "util": "return",
        "vector": "yield",
    },
    Effect.TERMINATOR | Effect.REGIONS: {"scf": "reduce forall.in_parallel"},
    Effect.NONE: {
        "affine": "apply min max linearize_index delinearize_index",
        "arith": """addf addi addui_extended andi bitcast ceildivsi ceildivui cmpf cmpi divf divsi
            divui extf extsi extui floordivsi fptosi fptoui index_cast index_castui maximumf maxnumf
            maxsi maxui minimumf minnumf minsi minui mulf muli mulsi_extended mului_extended negf
            ori remf remsi remui select shli shrsi shrui sitofp subf subi truncf trunci uitofp
            xori""",
        "complex": "abs add conj create div exp im log mul neg re sqrt sub",
        "flow": "dispatch.workgroup.count dispatch.workgroup.id dispatch.workgroup.size",
        "hal": "element_type encoding_type buffer_view.element_type buffer_view.rank",
        "index": """add and casts castu ceildivs ceildivu cmp divs divu floordivs maxs maxu mins
            minu mul or rems remu shl shrs shru sizeof sub xor""",
        "iree_tensor_ext": "dispatch.workgroup_count_from_slice dispatch.workload.ordinal",
        "linalg": "index",
        "math": """absf absi acos acosh asin asinh atan atan2 atanh cbrt ceil clampf copysign cos
            cosh ctlz ctpop cttz erf erfc exp exp2 expm1 floor fma fpowi isfinite isinf isnan
            isnormal log log10 log1p log2 powf round roundeven rsqrt sin sincos sinh sqrt tan tanh
            trunc""",
        "memref": """cast collapse_shape dim expand_shape get_global memory_space_cast rank subview
            transpose""",
        "stream": "resource.size tensor.sizeof timepoint.immediate timepoint.join",
        "tensor": """bitcast cast collapse_shape concat dim empty expand_shape extract extract_slice
            from_elements insert insert_slice rank splat""",
        "util": "null cmp.eq cmp.ne sizeof",
        "vector": """bitcast broadcast constant_mask contract create_mask deinterleave extract
            extract_strided_slice fma from_elements insert insert_strided_slice interleave
            multi_reduction outerproduct reduction scan shape_cast shuffle splat step to_elements
            transpose""",
    },
    Effect.TRAPS: {
        "flow": """dispatch tensor.bitcast tensor.clone tensor.empty tensor.load tensor.reshape
            tensor.slice tensor.splat tensor.store tensor.tie_shape tensor.transfer
            tensor.update""",
        "hal": "buffer_view.dim",
        "math": "ipowi",
        "memref": "assume_alignment reinterpret_cast view",
        "tensor": "gather reshape scatter",
        "util": "align assume.int",
    },
    Effect.REGIONS: {
        "affine": "for if parallel",
        "scf": "execute_region for if index_switch parallel",
        "tensor": "generate pad",
    },
    Effect.REGIONS | Effect.TRAPS: {
        "flow": "dispatch.region dispatch.workgroups",
        "scf": "forall while",
    },
    Effect.ALLOCATES: {"bufferization": "alloc_tensor", "memref": "alloc alloca"},
    Effect.ALLOCATES | _READ: {"bufferization": "clone"},
    Effect.ALLOCATES | Effect.TRAPS: {
        "stream": """async.alloca async.constant async.splat tensor.constant tensor.empty
            tensor.splat"""
    },
    Effect.ALLOCATES | _READ | _WRITE: {
        "stream": """async.cast async.clone async.copy async.dispatch async.fill async.slice
            async.store async.transfer async.update"""
    },
    Effect.ALLOCATES | _READ | _WRITE | Effect.REGIONS: {
        "stream": "async.concurrent async.execute"
    },
    Effect.READS: {"affine": "load", "memref": "load", "vector": "transfer_read"},
    Effect.WRITES: {"affine": "store", "memref": "store", "vector": "transfer_write"},
    _READ: {
        "affine": "vector_load",
        "iree_tensor_ext": "dispatch.tensor.load",
        "stream": "async.load tensor.load",
        "vector": "expandload gather load maskedload",
    },
    _WRITE: {
        "affine": "vector_store",
        "iree_tensor_ext": "dispatch.tensor.store",
        "vector": "compressstore maskedstore scatter store",
    },
    _READ | _WRITE: {"memref": "atomic_rmw copy"},
    Effect.FREES: {"memref": "dealloc"},
    Effect.READS_GLOBAL: {"util": "global.load"},
    Effect.WRITES_GLOBAL: {"util": "global.store"},
    Effect.CALLS: {"func": "call", "util": "call"},
    Effect.OBSERVABLE | Effect.TRAPS: {"cf": "assert", "hal": "buffer_view.assert"},
    Effect.OBSERVABLE: {"tensor": "parallel_insert_slice", "vector": "print"},
    Effect.OBSERVABLE | _READ | _WRITE: {
        "bufferization": "materialize_in_destination",
        "flow": "tensor.trace",
        "hal": """devices.get fence.await fence.create fence.join fence.signal tensor.barrier
            tensor.export tensor.import""",
        "stream": """async.call async.collective resource.subview tensor.export tensor.import
            timepoint.await timepoint.barrier timepoint.chain_external timepoint.export
            timepoint.import""",
        "util": "optimization_barrier unfoldable_constant",
    },
    Effect.DECLARES: {
        "builtin": "module",
        "flow": "executable func",
        "func": "func",
        "hal": "executable",
        "memref": "global",
        "stream": "async.func executable",
        "util": "func global initializer",
    },
}

_BY_NAME = {
    f"{prefix}.{name}": effect
    for effect, table in _TABLES.items()
    for prefix, names in table.items()
    for name in names.split()
}
_RUN_AT_ONCE = frozenset(
    {
        "bufferization.to_buffer",
        "func.call_indirect",
        "memref.alloca_scope",
        "memref.generic_atomic_rmw",
        "vector.mask",
    }
)
_AWAITED_BY = {"async.execute": "async.await", "gpu.launch": "gpu.wait"}
_BUFFER_KINDS = ("memref", "resource", "binding")
_ACCESSES = Effect.READS | Effect.WRITES
_LINALG_WITHOUT_REGION = frozenset({"linalg.softmax", "linalg.pack", "linalg.unpack"})


def is_buffer(value: Value) -> bool:
    """Whether `value` refers to memory that ops may change."""
    return value.type.kind in _BUFFER_KINDS


def _is_elementwise_on_tensors(op: Operation) -> bool:
    is_scalar_op = len(op.operands) > 1 and op.name.startswith(("arith.", "math."))
    return is_scalar_op and op.operands[-1].type.kind == "tensor"


def effects_of(op: Operation) -> Effect:
    """The effects of `op` itself, without those of its regions or its callee."""
    found = _BY_NAME.get(op.name)
    test: Callable[[Operation], bool] | None = TRAP_TESTS.get(op.name)
    if found is None:
        if not _is_structured(op):
            return Effect.UNMODELLED
        found = _ACCESSES | Effect.REGIONS if op.regions else _ACCESSES
        test = structured_may_trap
    elif _is_elementwise_on_tensors(op) and structured_may_trap(op):
        return found | Effect.TRAPS
    if _accesses(found) and not any(map(is_buffer, op.operands)):
        found &= ~_ACCESSES
    return found | Effect.TRAPS if test and test(op) else found


def is_modelled(op: Operation) -> bool:
    """False for an op that may read, write and keep all that it is given, and may trap."""
    return op.name in _BY_NAME or _is_structured(op)


def synchronises(op: Operation) -> bool:
    """Whether `op` may order accesses with other threads. An unknown op is judged by its name."""
    return op.name == "memref.atomic_rmw" or (not is_modelled(op) and _names_a_wait(op.name))


@cache
def _names_a_wait(name: str) -> bool:
    words = r"barrier|fence|(?<!a)sync|wait|atomic|arrive|flush|critical|lock(?<!block)|cmpxchg"
    return bool(re.search(words, name, re.IGNORECASE))


def may_run_later(op: Operation) -> bool:
    """Whether `op` may use what it is given or captures after it has ended."""
    if is_modelled(op) or op.name in _RUN_AT_ONCE:
        return False
    return bool(op.regions) or any(result.type.kind in ("other", "memref") for result in op.results)


def awaiting_op(op: Operation) -> Operation | None:
    """The first op of its block that waits until the late work of `op` is done."""
    users = (user for result in op.results for user, _ in result.uses)
    waits = [it for it in users if it.parent is op.parent and it.name == _AWAITED_BY.get(op.name)]
    # A `gpu.wait` that gives a token does not block.
    blocking = (it for it in waits if it.name != "gpu.wait" or not it.results)
    return min(blocking, key=lambda wait: wait.id, default=None)


def is_pure(op: Operation) -> bool:
    """Whether `op` has no regions, changes nothing, and gives equal results for equal operands.

    It may still trap.
    """
    return not effects_of(op) & ~(Effect.CONSTANT | Effect.TRAPS)


def read_buffers(op: Operation) -> list[Value]:
    """The operands whose memory an op with `Effect.READS` may read."""
    if op.name == "memref.copy":
        return op.operands[:1]
    if _is_structured(op) and op.regions and len(op.body.arguments) == len(op.operands):
        pairs = zip(op.operands, op.body.arguments, strict=True)
        return [operand for operand, element in pairs if element.uses and is_buffer(operand)]
    return list(filter(is_buffer, op.operands))


def written_buffers(op: Operation) -> list[Value]:
    """The operands whose memory an op with `Effect.WRITES` may write."""
    operands = op.operands
    if op.name == "memref.copy":
        operands = operands[1:]
    elif _is_structured(op) and op.attr_text("operandSegmentSizes"):
        operands = op.segments()[1]
    elif op.name.startswith("stream.async.") and not _BY_NAME[op.name] & Effect.OBSERVABLE:
        operands = [operands[index] for index in stream.ties(op).values()]
    return list(filter(is_buffer, operands))


@cache
def _accesses(effect: Effect) -> bool:
    return bool(effect & _ACCESSES)


def _is_structured(op: Operation) -> bool:
    """Every `linalg` op with a body reads its inputs and writes its destinations."""
    return op.name.startswith("linalg.") and (bool(op.regions) or op.name in _LINALG_WITHOUT_REGION)
