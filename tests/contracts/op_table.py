"""Prints docs/op_table.md, from the records and the backend. Usage: python -m tests.contracts.op_table"""

from collections import defaultdict

from lastuse.backend.translate import TERMINATORS, TRANSLATORS
from lastuse.ir.dialects import control, func, tensor
from lastuse.ir.ops import BUILT_IN
from lastuse.ir.ops.linalg import STRUCTURED
from lastuse.ir.ops.record import UNKNOWN, Effect

_HEAD = """# The ops that lastuse knows

`python -m tests.contracts.op_table` writes this page. An op that is *modelled* has a record of what it
does; any other may read, write and keep all that it is given, unless [you describe it](ops.md). An op
*runs* if the NumPy backend has it. It *bufferizes* if `bufferize` takes away any tensor that it has.
Ops that only declare a symbol or end a block are left out.

| dialect | modelled | runs | bufferizes | ops |
|---|---|---|---|---|"""
_BORDERS = {tensor.TO_BUFFER, tensor.TO_TENSOR, "bufferization.dealloc_tensor"}
_LOWERED = _BORDERS | control.CHOICES | control.SEQUENTIAL_LOOPS | func.CALLS


def page():
    groups = defaultdict(list)
    for name in sorted({*BUILT_IN, *TRANSLATORS} - TERMINATORS):
        record = BUILT_IN.get(name, STRUCTURED if name.startswith("linalg.") else UNKNOWN)
        if not record.effects & (Effect.DECLARES | Effect.TERMINATOR):
            dialect, _, op = name.partition(".")
            is_modelled = name in _BORDERS or not record.effects & Effect.UNMODELLED
            is_lowered = name in _LOWERED or (record.on_memrefs and dialect != "index")
            groups[dialect, not is_modelled, name not in TRANSLATORS, not is_lowered].append(op)
    rows = [
        f"| `{dialect}` | {' | '.join('' if lacks else 'yes' for lacks in gaps)} | {', '.join(f'`{op}`' for op in ops)} |"
        for (dialect, *gaps), ops in sorted(groups.items())
    ]
    return "\n".join([_HEAD, *rows]) + "\n"


if __name__ == "__main__":
    print(page(), end="")
