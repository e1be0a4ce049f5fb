"""`lastuse opt` beside `iree-opt` on a real export: MiniLM, 180 MB of which most is weights.

Needs `pip install onnx huggingface_hub`, and downloads the model.
"""

import sys
import tempfile
from pathlib import Path

import lastuse
from benchmarks.processes import TOOLS, cost_of

#: The most that `opt` may take, as a multiple of what `iree-opt` takes to read and print.
GOALS = {"seconds": 5, "megabytes": 3}


def download_minilm() -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))


def _cost(*command: str | Path) -> dict[str, float]:
    """The least wall time and peak memory of three runs, each as a whole process."""
    runs = [
        (cost.seconds, cost.peak_bytes / 2**20) for cost in (cost_of(*command) for _ in range(3))
    ]
    return dict(zip(GOALS, map(min, zip(*runs, strict=True)), strict=True))


def measure() -> list[dict]:
    """One row for time and one for memory."""
    with tempfile.TemporaryDirectory() as folder:
        stream, output = Path(folder, "stream.mlir"), Path(folder, "out.mlir")
        lastuse.compile(download_minilm(), flags=["--compile-to=stream"], keep=folder)
        peer = _cost(TOOLS / "iree-opt", stream, "-o", output)
        ours = _cost(TOOLS / "lastuse", "opt", stream, "-o", output)
    return [
        {
            "measure": unit,
            "lastuse": round(ours[unit], 2),
            "iree-opt": round(peer[unit], 2),
            "ratio": round(ours[unit] / peer[unit], 2),
            "goal": goal,
        }
        for unit, goal in GOALS.items()
    ]


def main() -> int:
    rows = measure()
    for row in rows:
        print(", ".join(f"{name} {value}" for name, value in row.items()))
    return int(any(row["ratio"] > row["goal"] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
