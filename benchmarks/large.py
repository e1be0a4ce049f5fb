"""Run time and peak memory of the large models, compiled by lastuse, by IREE and by XLA.

Needs JAX. Writes large.md, large.json and large.svg. Missed goals are in bold.
"""

import argparse
import json
import operator
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

import matplotlib.figure

import lastuse
from benchmarks.processes import TOOLS

ROOT = Path(__file__).parent.parent
MODELS = (
    "cond_state",
    "conjugate_gradient",
    "embedding_sgd",
    "gauss_solve",
    "heat_stencil",
    "kv_decoder",
    "mlp_adam",
    "resnet_blocks",
)
HOST_CPU = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
)
SETTINGS = {"": [], ", caching": ["--caching"], ", two threads": ["--threads=2"]}
MIB = 2**20


def exported(name, folder):
    """The folder of a model, which is written only once."""
    if not (folder / name / "expected.npz").exists():
        subprocess.run(
            [sys.executable, ROOT / "examples/large/models.py", folder, name], check=True
        )
    return folder / name


def _calls(*arguments):
    command = [sys.executable, "-m", "benchmarks.calls", *arguments]
    return json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout)


def measure(model, output, rounds):
    """The figures of each compiler in each setting. The sides take turns, and the best round counts."""
    modules = {side: output / f"{model.name}.{side}.vmfb" for side in ("lastuse", "IREE")}
    lastuse.compile(model / "model.mlir", modules["lastuse"], flags=HOST_CPU)
    stock = [TOOLS / "iree-compile", model / "model.mlir", *HOST_CPU, "-o", modules["IREE"]]
    subprocess.run(stock, check=True)
    runs = {
        side + setting: [vmfb, *flags]
        for setting, flags in SETTINGS.items()
        for side, vmfb in modules.items()
    } | {"XLA": []}
    found = [{run: _calls(model, *runs[run]) for run in runs} for _ in range(rounds)]
    return {run: min((each[run] for each in found), key=lambda it: it["seconds"]) for run in runs}


def _ratios(figures, what, above, below):
    return [runs[above][what] / runs[below][what] for runs in figures.values()]


def summary(figures):
    """Rows of a measure, its value, how it must compare with its goal, and that goal."""

    def speed(peer, setting=""):
        return _ratios(figures, "seconds", peer + setting, "lastuse" + setting)

    def peak(peer):
        return geometric_mean(_ratios(figures, "peak_bytes", "lastuse", peer))

    ours = [runs["lastuse"] for runs in figures.values()]
    churn = max(max(run["allocated_bytes"] - MIB, 0) / run["peak_bytes"] for run in ours)
    return [
        ("speed over IREE", geometric_mean(speed("IREE")), "at least", 5.5),
        ("the same, caching allocator", geometric_mean(speed("IREE", ", caching")), "at least", 2.8),
        ("the same, two threads", geometric_mean(speed("IREE", ", two threads")), "at least", 1),
        ("speed over XLA", geometric_mean(speed("XLA")), "at least", 1),
        ("peak memory, of IREE's", peak("IREE"), "at most", 0.62),
        ("peak memory, of XLA's", peak("XLA"), "", ""),
        ("least speed over IREE, any setting", min(min(speed("IREE", s)) for s in SETTINGS), "at least", 1),
        ("most bytes allocated in a call, less 1 MiB, of the peak", churn, "at most", 1.5),
    ]  # fmt: skip


def is_missed(value, relation, goal):
    return bool(relation) and {"at least": operator.lt, "at most": operator.gt}[relation](
        value, goal
    )


def markdown(heads, rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in [heads, ["---"] * len(heads), *rows])


def tables(figures):
    def table(title, what, unit, runs):
        rows = [
            [name, *(f"{its[run][what] / unit:.1f}" for run in runs)]
            for name, its in figures.items()
        ]
        return markdown([title, *runs], rows)

    means = [
        [
            measure,
            f"**{value:.2f}**" if is_missed(value, *goal) else f"{value:.2f}",
            "{} {}".format(*goal),
        ]
        for measure, value, *goal in summary(figures)
    ]
    sides = ["lastuse", "IREE", "XLA"]
    return "\n".join(
        [
            markdown(["over all models", "lastuse", "goal"], means),
            table("milliseconds", "seconds", 1e-3, list(next(iter(figures.values())))),
            table("peak MiB", "peak_bytes", MIB, sides),
            table("MiB allocated in a call", "allocated_bytes", MIB, sides),
        ]
    )


def plot(figures):
    """Bars as shares of IREE's figure, since the models differ a hundredfold. Labels are absolute."""
    page = matplotlib.figure.Figure(figsize=(9, 1 + 0.6 * len(figures)), layout="constrained")
    panels = [("seconds", "run time", 1e-3, "ms"), ("peak_bytes", "peak memory", MIB, "MiB")]
    colours = {"lastuse": "C0", "IREE": "0.72", "XLA": "C1"}
    for axes, (what, title, unit, symbol) in zip(
        page.subplots(1, 2, sharey=True), panels, strict=True
    ):
        for offset, (side, colour) in enumerate(colours.items(), -1):
            shares = _ratios(figures, what, side, "IREE")
            labels = [f"{runs[side][what] / unit:,.1f} {symbol}" for runs in figures.values()]
            places = [row + 0.28 * offset for row in range(len(figures) + 1)]
            bars = axes.barh(
                places, [*shares, geometric_mean(shares)], 0.26, color=colour, label=side
            )
            axes.bar_label(bars, [*labels, f"{geometric_mean(shares):.2f}"], padding=3, fontsize=8)
        axes.set(xticks=[], frame_on=False, xlim=(0, 1.2 * axes.get_xlim()[1]))
        axes.set_yticks(range(len(figures) + 1), [*figures, "geometric mean"])
        axes.set_ylim(len(figures) + 0.6, -0.6)
        axes.tick_params(length=0)
        axes.set_title(f"{title}, as a share of IREE's", loc="left")
    page.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    return page


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m benchmarks.large", description=__doc__)
    add = parser.add_argument
    add("-o", "--output", type=Path, default=Path("build/figures"), metavar="DIR")
    add("--exports", type=Path, default=Path("build/large"), metavar="DIR", help="keeps the models")
    add("--models", nargs="+", choices=MODELS, default=MODELS)
    add("--rounds", type=int, default=2, help="each takes the least of 7 calls, in a new process")
    options = parser.parse_args(arguments)
    output = options.output.absolute()
    output.mkdir(parents=True, exist_ok=True)
    figures = {
        name: measure(exported(name, options.exports.absolute()), output, options.rounds)
        for name in options.models
    }
    print(tables(figures), end="")
    (output / "large.md").write_text(tables(figures))
    (output / "large.json").write_text(json.dumps(figures, indent=1))
    plot(figures).savefig(output / "large.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
