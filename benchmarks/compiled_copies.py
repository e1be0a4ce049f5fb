"""Counts the `stream.cmd.copy` that each model has once IREE has scheduled it.

Our side is `examples/compile_model.py --stock-passes`, which replaces IREE's copy-on-write and both
its elisions, and nothing else. The peer is the same file through IREE's own passes.
"""

import tempfile
from pathlib import Path

from examples import compile_model as glue
from tests.support import MODELS

IREE_COPY_ON_WRITE = [
    glue.in_functions("iree-stream-materialize-copy-on-write", "canonicalize"),
    "iree-stream-elide-async-copies",
]


def count(model):
    """Ours, and IREE's."""
    source, flags = model / "stream.mlir", glue.DEFAULT_TARGET
    options, _ = glue.parse_arguments([str(source), "-o", "unused", "--stock-passes"])
    with tempfile.TemporaryDirectory() as folder:
        steps = {step: Path(folder, f"{step}.mlir") for step in glue.STEPS} | {"stream": source}
        glue.stream_phase(options, flags, steps)
        theirs = Path(folder, "iree.mlir")
        passes = IREE_COPY_ON_WRITE + glue.stock_passes(flags, second_elision=True)
        glue.run_passes(source, theirs, passes, flags)
        return glue.count_copies(steps["scheduled"]), glue.count_copies(theirs)


def main():
    for model in MODELS:
        ours, theirs = count(model)
        print(f"{model.name:20} lastuse {ours:3}  IREE {theirs:3}")


if __name__ == "__main__":
    main()
