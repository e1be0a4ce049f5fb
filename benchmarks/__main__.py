"""Writes the main figures of the passes, as figures.md and figures.svg in a folder."""

import argparse
from pathlib import Path

import matplotlib.figure

from benchmarks import elide_chain, headlines
from tests.support import MODELS


def table(figures):
    lines = ["| measure | lastuse | peer | ratio | method |", "|---|---|---|---|---|"]
    for measure, ours, peer, peer_name, method in figures:
        beside = f"{peer_name} is not installed" if peer is None else f"{peer:g}, {peer_name}"
        ratio = f"{ours / peer:.2f}" if peer else ""
        lines.append(f"| {measure} | {ours:g} | {beside} | {ratio} | {method} |")
    return "\n".join(lines)


def plot(figures):
    """The units differ, so each figure has an axis of its own."""
    page = matplotlib.figure.Figure(figsize=(7, 1.1 * len(figures)), layout="constrained")
    for axes, figure in zip(page.subplots(len(figures)), figures, strict=True):
        bars = {"lastuse": figure.lastuse}
        if figure.peer is not None:
            bars[figure.peer_name] = figure.peer
        axes.bar_label(axes.barh(list(bars), bars.values(), color=["C0", "0.7"]), padding=3)
        axes.set_title(figure.measure, loc="left")
        axes.set(xticks=[], ylim=(1.5, -0.5), frame_on=False)
    return page


def main(arguments=None):
    models = {model.name: model for model in MODELS}
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("build/figures"), metavar="DIR")
    parser.add_argument("--models", nargs="+", choices=models, default=list(models))
    parser.add_argument("--ops", type=int, default=elide_chain.OPS, help="length of the chain")
    options = parser.parse_args(arguments)
    options.output.mkdir(parents=True, exist_ok=True)

    chosen = [models[name] for name in options.models]
    figures = [
        *headlines.compiled(chosen),
        *headlines.bufferized(chosen),
        *headlines.elision_time(options.ops),
    ]
    conditions = {"models": ", ".join(options.models), **headlines.conditions()}
    listed = "".join(f"- {name}: {value}\n" for name, value in conditions.items())
    text = f"{table(figures)}\n\n{listed}"
    print(text, end="")
    (options.output / "figures.md").write_text(f"{text}\n![The same figures](figures.svg)\n")
    plot(figures).savefig(options.output / "figures.svg")


if __name__ == "__main__":
    main()
