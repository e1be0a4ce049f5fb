"""Measures the counts and times of the passes, each beside its peer."""

import platform
import re
import shutil
from importlib.metadata import version
from typing import NamedTuple

import numpy as np
import psutil

import lastuse
from benchmarks import compiled_copies, elide_chain, one_shot
from lastuse.datalog.engines import engine_versions


class Figure(NamedTuple):
    measure: str
    lastuse: float
    #: None where the peer is not installed.
    peer: float | None
    peer_name: str
    method: str


def compiled(models):
    ours, theirs = np.sum([compiled_copies.count(model) for model in models], axis=0).tolist()
    method = "`stream.cmd.copy` after IREE's scheduling, summed over the models"
    return [Figure("copies once compiled", ours, theirs, "IREE", method)]


def bufferized(models):
    ours = one_shot.static_counts(*(lastuse.optimize(model / "tensor.mlir") for model in models))
    theirs, method = [None, None], "summed over the models, under One-Shot's better setting"
    if shutil.which(one_shot.MLIR_OPT):
        settings = [
            one_shot.static_counts(*(one_shot.by_one_shot(model, first) for model in models))
            for first in one_shot.SETTINGS.values()
        ]
        theirs = list(map(min, *settings))
    return [
        Figure(f"{kind} once bufferized", *counts, "One-Shot", f"`{op}`, {method}")
        for (kind, op), *counts in zip(one_shot.COUNTED_OPS.items(), ours, theirs, strict=True)
    ]


def elision_time(ops):
    return [
        Figure(
            f"seconds to elide, on {row['engine']}",
            round(row["ours_seconds"], 2),
            round(row["peer_seconds"], 2),
            "iree-opt",
            f"one run of each whole process, on a chain of {ops:,} ops",
        )
        for row in elide_chain.measure(ops)
    ]


def conditions():
    """The versions and the machine."""
    mlir = "not installed"
    if shutil.which(one_shot.MLIR_OPT):
        mlir = re.search(r"version (\S+)", one_shot.mlir_opt("", "--version"))[1]
    memory = psutil.virtual_memory().total / 2**30
    return {
        "lastuse": lastuse.__version__,
        **engine_versions(),
        "IREE": version("iree-base-compiler"),
        "MLIR": mlir,
        "Python": platform.python_version(),
        "machine": f"{platform.system()} {platform.machine()}, {psutil.cpu_count()} cores, {memory:.0f} GiB",
    }
