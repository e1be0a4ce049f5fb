"""The figures of a report, drawn by Matplotlib as SVG images."""

import io
import warnings
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure as Canvas
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from lastuse.analysis.table_formats import printable
from lastuse.explanations.findings.finding import count_of, size_text, size_unit
from lastuse.explanations.report.lifetimes import Kind, Timeline
from lastuse.explanations.report.page import Figure

_COLOURS: dict[Kind, str] = {"borrowed": "#a8b0ba", "allocation": "#3b76b8", "copy": "#d1432f"}
_MOST_LIFETIMES = 30
_MOST_BARS = 15
_MOST_STEPS = 1000
_LONGEST_LABEL = 36
_WIDTH = 7.6
_STYLE: dict[Any, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "lastuse",
    "text.parse_math": False,
    "text.usetex": False,
}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))


def memory_figure(timeline: Timeline) -> Figure:
    """Live bytes above the lifetimes of the copies, then of the largest buffers, own ones first."""
    ranked = sorted(
        timeline.buffers,
        key=lambda b: (b.kind != "copy", b.kind == "borrowed", -(b.bytes or 0), b.first - b.last),
    )
    shown = sorted(ranked[:_MOST_LIFETIMES], key=lambda buffer: buffer.first)
    heights = (1.9, 0.3 + 0.16 * len(shown))
    with _canvas(sum(heights) + 0.7) as canvas:
        above, below = canvas.subplots(2, sharex=True, height_ratios=heights)
        _draw_live_bytes(above, timeline)
        below.barh(
            range(len(shown)),
            [buffer.last - buffer.first + 1 for buffer in shown],
            left=[buffer.first for buffer in shown],
            color=[_COLOURS[buffer.kind] for buffer in shown],
            tick_label=[f"{_label(buffer.name)}, {size_text(buffer.bytes)}" for buffer in shown],
        )
        lines = timeline.lines
        below.set(xlabel="source line, in the order of the optimised ops", xlim=(0, len(lines)))
        below.set_ylim(len(shown) - 0.4, -0.6)
        below.xaxis.set_major_locator(MaxNLocator(integer=True))
        below.xaxis.set_major_formatter(lambda x, _: lines[int(x)] if 0 <= x < len(lines) else "")
        legend = [Patch(color=colour, label=kind) for kind, colour in _COLOURS.items()]
        canvas.legend(handles=legend, loc="outside upper right", ncols=3, frameon=False)
        caption = (
            f"@{timeline.function}: live bytes, at most {size_text(timeline.peak)}, and the "
            f"lifetimes of {len(shown)} of its {count_of(len(timeline.buffers), 'buffer')}."
        )
        if unsized := sum(buffer.bytes is None for buffer in timeline.buffers):
            caption += f" The bytes leave out {unsized:,} of dynamic size."
        return _image(canvas, caption)


def _draw_live_bytes(axes: Any, timeline: Timeline) -> None:
    kinds, stride = list(_COLOURS), -(-len(timeline.lines) // _MOST_STEPS)
    edges = [*range(0, len(timeline.lines), stride), len(timeline.lines)]
    unit, name = size_unit(timeline.peak)
    for count in range(len(kinds), 0, -1):
        live = timeline.live_bytes(*kinds[:count])
        # Each step shows the most of its ops, so that no peak is lost.
        steps = [max(live[at : at + stride]) / unit for at in edges[:-1]]
        axes.stairs(steps, edges, fill=True, color=_COLOURS[kinds[count - 1]])
    axes.set_ylabel(f"live {name}")
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))


def bar_figure(caption: str, labels: Sequence[str], amounts: Sequence[float], unit: str) -> Figure:
    """The first bars only, from the top."""
    labels, amounts = labels[:_MOST_BARS], amounts[:_MOST_BARS]
    with _canvas(0.8 + 0.24 * len(labels)) as canvas:
        axes = canvas.subplots()
        names, colour = list(map(_label, labels)), _COLOURS["allocation"]
        bars = axes.barh(range(len(labels)), amounts, tick_label=names, color=colour)
        axes.bar_label(bars, fmt="{:,.0f}", padding=3)
        axes.set(xlabel=unit, xlim=(0, 1.15 * max([1, *amounts])))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.invert_yaxis()
        return _image(canvas, caption)


@contextmanager
def _canvas(height: float) -> Iterator[Canvas]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        # The browser draws the text, with fonts of its own.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield Canvas((_WIDTH, height), layout="constrained")


def _label(text: str) -> str:
    text = printable(text)
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 3]}..."


def _image(canvas: Canvas, caption: str) -> Figure:
    file = io.BytesIO()
    canvas.savefig(file, format="svg", metadata=_NO_METADATA)
    return Figure(caption, f"data:image/svg+xml;base64,{b64encode(file.getvalue()).decode()}")
