"""Times the NumPy backend on three models beside the same models written directly in NumPy.

Each model's `tensor.mlir` is scaled up until arrays dominate. It runs bufferized, and as the stream
IR that IREE lowers it to, with its copies elided. Only the run is timed, translation included.
"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.processes import verdict
from lastuse.analysis.solver import Solver
from lastuse.backend import random_inputs, run_module
from lastuse.datalog.engines import load_rules
from lastuse.frontend.reader import read_module
from lastuse.frontend.settings import Settings
from lastuse.rewrite.pipeline import run_passes

MODELS = Path(__file__).parent.parent / "examples" / "models"
GOAL = 1.5
REPEATS = 3
F32 = np.float32


def heat_stencil(start, source, top, bottom, rate):
    grid = start.copy()
    for _ in range(20):
        middle = grid[1:-1, 1:-1]
        around = grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:]
        grid[1:-1, 1:-1] = middle + rate * (around - 4 * middle) + 0.01 * source[1:-1, 1:-1]
        grid[0], grid[-1] = top, bottom
        grid[:, 0], grid[:, -1] = grid[:, 1], grid[:, -2]
    return grid, np.square(grid - start).sum()


def mlp_adam(batches, targets, *weights):
    weights, losses = list(weights), np.zeros(len(batches), F32)
    means, variances = ([np.zeros_like(weight) for weight in weights] for _ in range(2))
    for step, (batch, target) in enumerate(zip(batches, targets, strict=True), 1):
        hidden = np.tanh(batch @ weights[0] + weights[1])
        error = hidden @ weights[2] + weights[3] - target
        losses[step - 1] = np.square(error).sum() / 64
        outer = error / 32
        inner = (outer @ weights[2].T) * (1 - hidden * hidden)
        gradients = batch.T @ inner, inner.sum(0), hidden.T @ outer, outer.sum(0)
        rate = F32(0.01 * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step))
        for index, gradient in enumerate(gradients):
            means[index] = 0.9 * means[index] + 0.1 * gradient
            variances[index] = 0.999 * variances[index] + 0.001 * gradient * gradient
            weights[index] = weights[index] - rate * means[index] / (
                np.sqrt(variances[index]) + 1e-6
            )
    return *weights, losses


def kv_decoder(tokens, keys, values, words, places, gains, *weights):
    def normalized(x, gain):
        return x / np.sqrt(x @ x / 32 + 1e-5) * gain

    tokens, keys, values = tokens.copy(), keys.copy(), values.copy()
    for place in range(4, 15):
        x = words[tokens[place]] + places[place]
        visible = np.arange(len(tokens)) <= place
        for layer in range(2):
            query, key, value, mix, widen, narrow = weights[6 * layer : 6 * layer + 6]
            h = normalized(x, gains[2 * layer])
            keys[layer, place], values[layer, place] = (
                (h @ key).reshape(2, -1),
                (h @ value).reshape(2, -1),
            )
            scores = (keys[layer].swapaxes(0, 1) @ (h @ query).reshape(2, -1, 1))[..., 0] / 4
            scores = np.where(visible, scores, -1e9)
            shares = np.exp(scores - scores.max(1, keepdims=True))
            shares /= shares.sum(1, keepdims=True)
            x = x + (shares[:, None] @ values[layer].swapaxes(0, 1)).ravel() @ mix
            h = normalized(x, gains[2 * layer + 1]) @ widen
            x = x + (h * 0.5 * (1 + np.tanh(0.797884583 * (h + 0.044715 * h * h * h)))) @ narrow
        logits = words @ normalized(x, gains[4])
        tokens[place + 1] = logits.argmax()
    return tokens, keys, values, logits


#: For each model: the NumPy version, and what each extent, offset or largest index becomes.
SCALED = {
    "heat_stencil": (heat_stencil, {32: 1536, 31: 1535, 30: 1534}),
    "mlp_adam": (mlp_adam, {16: 256, 12: 768, 32: 2000, 4: 384}),
    "kv_decoder": (kv_decoder, {16: 768, 32: 1536, 64: 6144, 48: 16384, 47: 16383}),
}


def scaled_text(name):
    """The model with larger numbers in its shapes, its slices and its index constants."""
    sizes = SCALED[name][1]

    def scale(match):
        return re.sub(r"(?<![^x<[ ])\d+", lambda n: str(sizes.get(int(n[0]), n[0])), match[0])

    text = (MODELS / name / "tensor.mlir").read_text()
    return re.sub(r"tensor<[^>]*>|\[[^\[\]]*\]|constant \d+ : index", scale, text)


def stream_text(tensor_text):
    """What IREE makes of a tensor program, just before it inserts copies."""
    with tempfile.TemporaryDirectory() as dumps:
        flags = [
            "--iree-hal-target-device=local",
            "--iree-hal-local-target-device-backends=llvm-cpu",
            "--iree-llvmcpu-target-cpu=generic",
            "--compile-to=stream",
            "--mlir-disable-threading",
            "--mlir-print-ir-before=iree-stream-materialize-copy-on-write",
            "--mlir-print-ir-module-scope",
            f"--mlir-print-ir-tree-dir={dumps}",
        ]
        command = [Path(sys.executable).parent / "iree-compile", "-", *flags]
        subprocess.run(command, input=tensor_text, text=True, check=True, capture_output=True)
        return min(Path(dumps).rglob("*.mlir")).read_text()


def optimized(text, name):
    module = read_module(text.encode(), name)
    run_passes(module, Solver(load_rules("default"), "clingo", Settings()), None)
    return module


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def measure_model(name):
    direct, text = SCALED[name][0], scaled_text(name)
    for form, source in (("stream", stream_text(text)), ("bufferized", text)):
        module = optimized(source, name)
        # Small weights keep the arithmetic away from saturation.
        inputs = [x / 16 if x.dtype == F32 else x for x in random_inputs(module, "main", 0)]
        ours, peers = [], []
        for _ in range(REPEATS):
            seconds, outcome = timed(run_module, module, "main", inputs, overwrite_resources=True)
            ours.append(seconds)
            seconds, expected = timed(direct, *inputs)
            peers.append(seconds)
        for found, wanted in zip(outcome.results, expected, strict=True):
            assert np.linalg.norm(found - wanted) <= 1e-2 * np.linalg.norm(wanted), (name, form)
        yield {
            "work": f"run {name}, {form}",
            "ours_seconds": min(ours),
            "peer": "NumPy",
            "peer_seconds": min(peers),
        }


def measure():
    """A row for each model and form, with the best of a few runs of each side."""
    return [row for name in SCALED for row in measure_model(name)]


def main():
    for row in measure():
        ours, peer = row["ours_seconds"], row["peer_seconds"]
        print(
            f"{row['work']:32} {ours:6.3f} s  NumPy {peer:6.3f} s  ratio {ours / peer:4.2f}  "
            f"{verdict(ours <= GOAL * peer)}"
        )


if __name__ == "__main__":
    main()
