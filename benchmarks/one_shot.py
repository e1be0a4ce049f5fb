"""`bufferize` beside MLIR's One-Shot Bufferize on the models: allocations, copies and peak bytes.

Allocations and copies are counted in the text. Both outputs are then run on the NumPy backend.
One-Shot frees nothing itself, so its run is of its output after `FREEING`. Cleaning up first gives
it fewer allocations and more copies, so both `SETTINGS` are shown. Ours are the default passes.
"""

import re
import shlex
import subprocess
import tempfile
from pathlib import Path

import lastuse

MODELS = Path(__file__).parent.parent / "examples" / "models"
MLIR_OPT = "mlir-opt-22"
ONE_SHOT = (
    "--eliminate-empty-tensors",
    "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops "
    "function-boundary-type-conversion=identity-layout-map",
    "--cse",
    "--canonicalize",
)
#: The flags that come before `ONE_SHOT`.
SETTINGS = {"One-Shot": (), "One-Shot, cleaned up first": ("--canonicalize", "--cse")}
FREEING = ("--buffer-deallocation-pipeline", "--optimize-allocation-liveness")
COUNTED_OPS = {"allocations": "memref.alloc", "copies": "memref.copy"}
COLUMNS = (*COUNTED_OPS, "executed copies", "copied bytes", "peak bytes")


def mlir_opt(text, *flags):
    done = subprocess.run(
        [MLIR_OPT, *flags], input=text, capture_output=True, text=True, check=True
    )
    return done.stdout


def with_borrowed_arguments(text):
    """The model, with each argument of `@main` marked as not writable."""
    return re.sub(
        r"func\.func public @main\(.*?\) ->",
        lambda head: re.sub(r"tensor<[^>]*>", r"\g<0> {bufferization.writable = false}", head[0]),
        text,
    )


def by_one_shot(model, first=()):
    return mlir_opt(with_borrowed_arguments((model / "tensor.mlir").read_text()), *first, *ONE_SHOT)


def static_counts(*texts):
    """How often each of `COUNTED_OPS` occurs in all the texts together."""
    whole = "\n".join(texts)
    return [len(re.findall(rf"\b{name}\b", whole)) for name in COUNTED_OPS.values()]


def run_counts(text, model):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "bufferized.mlir"
        path.write_text(text)
        outcome = lastuse.run(path, inputs=model / "inputs.npz", as_is=True, syntax_tool=MLIR_OPT)
    return [outcome.copies, outcome.copied_bytes, outcome.peak_bytes]


def measure():
    rows = []
    for model in sorted(path for path in MODELS.iterdir() if path.is_dir()):
        ours = lastuse.optimize(model / "tensor.mlir")
        outputs = [("lastuse", ours, ours)]
        for tool, first in SETTINGS.items():
            theirs = by_one_shot(model, first)
            outputs.append((tool, theirs, mlir_opt(theirs, *FREEING)))
        for tool, counted, run in outputs:
            counts = static_counts(counted) + run_counts(run, model)
            rows.append(
                {"model": model.name, "tool": tool, **dict(zip(COLUMNS, counts, strict=True))}
            )
    return rows


def main():
    import pandas as pd

    table = pd.DataFrame(measure())
    totals = table.groupby("tool")[list(COLUMNS)].sum().astype(float)
    totals.loc["ours over the better"] = totals.loc["lastuse"] / totals.loc[list(SETTINGS)].min()
    print(table.to_string(index=False), totals.round(2).to_string(), sep="\n\n")
    print("\nlastuse: opt, with its default passes (cleanup, hoist, bufferize)")
    for tool, first in SETTINGS.items():
        print(f"{tool}: {shlex.join([*first, *ONE_SHOT])}, and to run {shlex.join(FREEING)}")


if __name__ == "__main__":
    main()
