"""The time and memory of `lastuse compile` beside `iree-compile`, each as a whole process.

Without files it takes the large models and distilgpt2 with its weights inline, which need JAX and
PyTorch. Exits with 1 if a goal is missed.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import large
from benchmarks.processes import TOOLS, cost_of

GOAL = 1.5
MEASURES = {"cpu_seconds": ("CPU s", 1), "seconds": ("wall s", 1), "peak_bytes": ("MiB", large.MIB)}


def default_models(folder):
    models = [large.exported(name, folder) / "model.mlir" for name in large.MODELS]
    if not (folder / "distilgpt2.mlir").exists():
        script = large.ROOT / "examples/torch/export_gpt2.py"
        subprocess.run([sys.executable, script, "input", folder / "distilgpt2"], check=True)
    return [*models, folder / "distilgpt2.mlir"]


def measure(model, repeats):
    """For each measure, our least figure and IREE's."""
    with tempfile.TemporaryDirectory() as folder:
        arguments = [model, *large.HOST_CPU, "-o", Path(folder, "model.vmfb")]
        commands = [[TOOLS / "lastuse", "compile"], [TOOLS / "iree-compile"]]
        rounds = [[cost_of(*command, *arguments) for command in commands] for _ in range(repeats)]
    return {
        what: [min(getattr(cost, what) for cost in side) for side in zip(*rounds, strict=True)]
        for what in MEASURES
    }


def _cell(ours, theirs, unit):
    ratio = f"**{ours / theirs:.2f}**" if ours > GOAL * theirs else f"{ours / theirs:.2f}"
    return f"{ours / unit:.1f} / {theirs / unit:.1f} = {ratio}"


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m benchmarks.compile_cost", description=__doc__)
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="MODEL")
    add("--exports", type=Path, default=Path("build/large"), metavar="DIR", help="keeps the models")
    add("--repeats", type=int, default=2, help="the least counts, so that caches are warm")
    options = parser.parse_args(arguments)
    figures = {
        model.parent.name if model.stem == "model" else model.stem: measure(model, options.repeats)
        for model in options.files or default_models(options.exports)
    }
    rows = [
        [name, *(_cell(*found[what], unit) for what, (_, unit) in MEASURES.items())]
        for name, found in figures.items()
    ]
    print(
        large.markdown(["lastuse / IREE", *(head for head, _ in MEASURES.values())], rows), end=""
    )
    pairs = [pair for found in figures.values() for pair in found.values()]
    return int(any(ours > GOAL * theirs for ours, theirs in pairs))


if __name__ == "__main__":
    sys.exit(main())
